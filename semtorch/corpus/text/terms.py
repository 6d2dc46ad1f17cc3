"""The user's dictionary: terms that are kept whole."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from semtorch.corpus.text.characters import is_han, to_codes, to_text
from semtorch.corpus.text.words import WORD
from semtorch.errors import SemtorchError
from semtorch.files import open_text

_JIEBA_FIELDS = re.compile(r"(\S+)(?:\s+\d+)?(?:\s+[a-z]{1,3})?")
_SPACE = ord(" ")


def read_terms(dictionary: str | os.PathLike[str] | Iterable[str] | None) -> tuple[str, ...]:
    """One term a line. `#` starts a comment, and the frequency and tag of a jieba dictionary are passed over."""
    lines: Iterable[str]
    if isinstance(dictionary, str | os.PathLike):
        path = Path(dictionary).expanduser()
        if not path.is_file():
            raise SemtorchError(f"No such file: {path}. data.dictionary takes a file with one term on each line.")
        with open_text(path) as stream:
            lines = list(stream)
    else:
        lines = dictionary or ()
    terms = set()
    for line in lines:
        term = re.split(r"(?:^|\s)#|\t", line.strip())[0].strip().strip('",;')
        if (entry := _JIEBA_FIELDS.fullmatch(term)) and is_han(to_codes(entry[1])).any():
            term = entry[1]
        terms.add(" ".join(term.replace("_", " ").split()))
    return tuple(sorted(terms - {""}))


def as_dictionary(used: Iterable[str], found: Iterable[str]) -> str:
    """A file for `data.dictionary`: the terms already in use, then the new ones."""
    heading = "# Recurring terms that were split. Delete those that are none, and give this file as data.dictionary."
    return "\n".join([*used, heading, *found, ""])


@cache
def _folding() -> tuple[np.ndarray, np.ndarray]:
    """For each code point below 65,536: its lower case, or a space if it may part a term; and whether words have it."""
    characters = [chr(code) for code in range(0x10000)]
    folded = [" " if c.isspace() or c in "-‐‑'’" else c.lower()[0] for c in characters]
    inside = [c == "_" or WORD.fullmatch("a" + c) is not None for c in characters]
    return to_codes("".join(folded)), np.array(inside)


class TermJoiner:
    """Writes `human rights` as `human_rights`, in any letter case and across hyphens and line breaks."""

    def __init__(self, phrases: list[list[str]], dotless_i: bool) -> None:
        from ahocorasick_rs import AhoCorasick

        self._lower = _folding()[0].copy()
        if dotless_i:
            self._lower[ord("I")] = ord("ı")
        self._search = AhoCorasick([to_text(self._fold(to_codes(" ".join(parts)))) for parts in phrases])

    def _fold(self, codes: np.ndarray) -> np.ndarray:
        return np.where(codes < 0x10000, self._lower[codes & 0xFFFF], codes)

    def __call__(self, text: str) -> tuple[str, np.ndarray]:
        """The joined text, and each of its characters' place in `text`."""
        codes = to_codes(text).copy()
        folded = self._fold(codes)
        gap = folded == _SPACE
        kept = ~(gap & np.roll(gap, 1))  # a run of spaces matches one
        places = np.flatnonzero(kept)
        inside = np.append(_folding()[1][codes[kept] & 0xFFFF], False)
        found = self._search.find_matches_as_indexes(to_text(folded[kept]), overlapping=True)
        in_term = np.zeros(len(codes), bool)
        done = 0
        for _, start, stop in sorted(found, key=lambda match: (match[1], -match[2])):
            if start >= done and not inside[start - 1] and not inside[stop]:
                in_term[places[start] : places[stop - 1]] = True
                done = stop
        codes[in_term & gap] = ord("_")
        origin = np.flatnonzero(kept | ~in_term)
        return to_text(codes[origin]), origin
