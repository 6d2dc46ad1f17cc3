"""Roget's Thesaurus of 1911, in either layout of Project Gutenberg's etext 22."""

import re
from pathlib import Path
from typing import NamedTuple

from semtorch.errors import SemtorchError
from semtorch.files import open_text

_HEAD = re.compile(r"^[ \t]*(?:#(\d+[a-z]?)\.?|(252a)) (?!oil)", re.MULTILINE)
_COMMENT = re.compile(r"<--.*?-->|\[1](?: [A-Z][^\n]*\n)?", re.DOTALL)  # an editor's, or a footnote
_LEVELS = (r"CLASS [IV]+$", r"(?i:division) \(", r"(?i:section) [IV]+\b", r"\d\. ", r"\(\d\) ", r"")
_PART = re.compile(r"(?<![\w.])(?<!&c\. )(N|V|Adj|Adv|Int|Phr)\.")
_PARTS = {"N": "n", "V": "v", "Adj": "a", "Adv": "r"}
_ASIDE = re.compile(r"\[[^][]*]|\{[^{}]*}|<gr/.*?/gr>|\([^()]*\)|[_|!*@#]")
_REFERENCE = re.compile(r"&c\b.*|\d.*", re.DOTALL)
_ENTRY = re.compile(r"[A-Za-z][A-Za-z' -]*")


class Head(NamedTuple):
    number: str
    name: str
    path: tuple[int, ...]  # for each level of headings, how many have begun so far
    entries: list[tuple[str, str, int]]  # a word, its part of speech, and its paragraph's place in that part


def read_roget(path: Path) -> list[Head]:
    with open_text(path) as stream:
        text = _COMMENT.sub("", stream.read()).replace("—", "--")
    start = re.search(r"^\s*CLASS I\s*$", text, re.MULTILINE)
    text = re.split(r"End of the Project Gutenberg|\*\*\* ?END OF", text[start.start() :] if start else "")[0]
    before, *parts = _HEAD.split(text)
    heads = []
    counts = [0] * len(_LEVELS)
    headings = _split_headings(before)[1]
    for number, lettered, chunk in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if headings:
            level = min(next(n for n, form in enumerate(_LEVELS) if re.match(form, line)) for line in headings)
            counts[level:] = [count + 1 for count in counts[level:]]
        body, headings = _split_headings(chunk)
        heads.append(Head(number or lettered, _name(body), tuple(counts), _entries(body)))
    if not heads or (heads[0].number, heads[-1].number) != ("1", "1000"):
        found = f"it ends at head {heads[-1].number}" if heads else "it has no heads"
        raise SemtorchError(f"{path} is not the whole of Roget's Thesaurus: {found}. Get Project Gutenberg's etext 22.")
    return heads


def _split_headings(chunk: str) -> tuple[str, list[str]]:
    """A head's own text, and the headings that follow it: between `%` lines, or as bare lines after a gap."""
    body, *marked = re.split(r"^%\s*$", chunk, flags=re.MULTILINE)
    if marked:
        return body, [line.strip() for line in "".join(marked).splitlines() if line.strip()]
    paragraphs = re.split(r"\n(?:[ #]*\n)+", chunk.strip("\n #"))
    headings = list[str]()
    while paragraphs and _is_heading(paragraphs[-1]):
        headings += [line.strip().replace("_(", "(") for line in paragraphs.pop().splitlines()]
    return "\n".join(paragraphs), headings


def _is_heading(paragraph: str) -> bool:
    named = any(re.match(form, paragraph.lstrip()) for form in _LEVELS[:-1])
    plain = re.fullmatch(
        r"(?:(?:_?(?:\(\w+\) |- ?)?[A-Z][\w ,]++|_\d\. [\w ]++)\n?)++|_?General\.?_?\.?", paragraph.strip()
    )
    return (named or bool(plain)) and not re.search(r";|&c|--\s*N\.", paragraph)


def _name(body: str) -> str:
    title = " ".join(_ASIDE.sub("", re.split(r"--|\bN\.", _ASIDE.sub(" ", body), maxsplit=1)[0]).split())
    return re.split(r"[.\d]", title.lstrip(". "))[0].strip(" ,").capitalize()


def _entries(body: str) -> list[tuple[str, str, int]]:
    _, *parts = _PART.split(_ASIDE.sub("", body))
    entries = []
    for marker, part in zip(parts[::2], parts[1::2], strict=True):
        # Only full stops part the paragraphs in both layouts.
        part = re.sub(r"&c\.? ?(?:(?:adj|n|v|adv)\b\.?)?", "&c ", " ".join(part.split()))
        for place, paragraph in enumerate(part.split(".") if marker in _PARTS else ()):
            for item in re.split(r"[,;]", paragraph):
                if _ENTRY.fullmatch(word := _REFERENCE.sub("", item).strip()) and not word.endswith("-"):
                    entries.append((word.lower(), _PARTS[marker], place))
    return entries
