"""DOAJ, arXiv and OpenAlex: how to ask each for a count, and how to read its reply."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import httpx
import regex

from semtorch.errors import SemtorchError

_PLAIN = regex.compile(r"(?=.*[\p{L}\p{Nd}])[\p{L}\p{M}\p{Nd} '’-]+")
_ATOM = "{http://www.w3.org/2005/Atom}"
_OPENSEARCH = "{http://a9.com/-/spec/opensearch/1.1/}"
_LUCENE_STOP_WORDS = frozenset(
    "a an and are as at be but by for if in into is it no not of on or such that the their then there these they "  # noqa: SIM905
    "this to was will with".split()
)
KEY_VARIABLE = "OPENALEX_API_KEY"


@dataclass(frozen=True)
class Service:
    name: str
    home: str
    seconds_between: float
    request: Callable[[str, list[str]], httpx.Request]  # from the address and the quoted phrases
    total: Callable[[httpx.Response], Any]
    passing: tuple[int, ...] = ()  # statuses that are worth another try, beside 408, 429 and the 500s
    accepts: str = "application/json"
    stop_words: frozenset[str] = frozenset()  # which it drops from a query, even inside quotes

    @property
    def address(self) -> str:
        return (os.environ.get(f"SEMTORCH_{self.name.upper()}_URL") or self.home).rstrip("/")

    def check(self, phrase: str) -> None:
        """A stop word leaves a gap inside a phrase, which matches nearly the same. At an end it is simply lost."""
        words = regex.findall(r"[\w'’]+", phrase.lower())
        if lost := [word for word in words[:1] + words[-1:] if word in self.stop_words]:
            raise SemtorchError(
                f"{self.name} ignores the word {lost[0]!r}, so its count of {phrase!r} would be of something else. "
                "Leave that out, or use another service."
            )


def quoted(phrase: str) -> str:
    """The services escape differently, so anything that one might read as syntax is refused.

    >>> quoted("Water  AND rice")
    '"water and rice"'
    """
    if not _PLAIN.fullmatch(phrase := " ".join(phrase.lower().split())):
        raise SemtorchError(
            f"{phrase!r} cannot be sent to a search service. Use only letters, digits, spaces, hyphens and apostrophes."
        )
    return f'"{phrase}"'


def _ask_doaj(address: str, phrases: list[str]) -> httpx.Request:
    query = " AND ".join(f"(title:{phrase} OR abstract:{phrase})" for phrase in phrases)
    return httpx.Request("GET", f"{address}/api/v4/search/articles/{quote(query, safe='')}", params={"pageSize": 1})


def _ask_arxiv(address: str, phrases: list[str]) -> httpx.Request:
    query = " AND ".join(f"(ti:{phrase} OR abs:{phrase})" for phrase in phrases)
    return httpx.Request("GET", f"{address}/api/query", params={"search_query": query, "start": 0, "max_results": 1})


def _ask_openalex(address: str, phrases: list[str]) -> httpx.Request:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if key and not (key.isascii() and key.isprintable()):
        raise SemtorchError(f"{KEY_VARIABLE} has characters that no key has. Copy the key again.")
    params: Any = {"filter": f"title_and_abstract.search:{' AND '.join(phrases)}", "per_page": 1, "select": "id"}
    # In a header, the key is in no address that might be logged.
    return httpx.Request(
        "GET", f"{address}/works", params=params, headers={"Authorization": f"Bearer {key}"} if key else {}
    )


def _arxiv_total(reply: httpx.Response) -> int:
    from lxml import etree

    feed = etree.fromstring(reply.content, etree.XMLParser(resolve_entities=False))
    entries = [entry.findtext(f"{_ATOM}id", "") for entry in feed.iter(f"{_ATOM}entry")]
    if any("/api/errors" in entry for entry in entries):  # an error is a feed with a total of 1
        raise ValueError(feed.findtext(f".//{_ATOM}summary"))
    total = int(feed.findtext(f"{_OPENSEARCH}totalResults"))
    if entries and not total:
        raise ValueError("a total of 0 with results")
    return total


SERVICES = {
    "doaj": Service("DOAJ", "https://doaj.org", 0.5, _ask_doaj, lambda reply: reply.json()["total"], passing=(400,)),
    "arxiv": Service(
        "arXiv", "https://export.arxiv.org", 3, _ask_arxiv, _arxiv_total, passing=(406,), accepts="application/atom+xml"
    ),
    "openalex": Service(
        "OpenAlex",
        "https://api.openalex.org",
        0.1,
        _ask_openalex,
        lambda reply: reply.json()["meta"]["count"],
        stop_words=_LUCENE_STOP_WORDS,
    ),
}
