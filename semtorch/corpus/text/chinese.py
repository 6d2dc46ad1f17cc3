"""Chinese: cutting it into words, and its two scripts."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from semtorch.corpus.text.characters import is_han, narrow, to_codes, to_text

_CLASSICAL_TERM_WEIGHT = 1000
_CHARACTERS_AT_ONCE = 1 << 20
_WRAPPED_LINE = 15  # characters


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def simplified(text: str) -> str:
    return _converter().convert(text)


@cache
def script_of(character: str) -> int:
    """1 for a character that only traditional text has, -1 for one that only simplified text has, else 0.

    >>> [script_of(character) for character in "雲云电人"]
    [1, 0, -1, 0]
    """
    if character.encode("gb2312", "ignore"):
        return 0 if character.encode("cp950", "ignore") or not is_han(to_codes(character))[0] else -1
    return int(simplified(character) != character)


class Segmenter:
    """Puts spaces between Chinese words; between characters if `classical`. Other scripts stay as they are."""

    def __init__(self, classical: bool, terms: Iterable[str]) -> None:
        import rjieba

        terms = [simplified(to_text(narrow(to_codes(term)))) for term in terms if is_han(to_codes(term)).any()]
        self._classical = classical
        self._jieba = None
        if terms or not classical:
            self._jieba = rjieba.Jieba.empty() if classical else rjieba.Jieba()
            for term in terms:
                for spelling in dict.fromkeys([term, term.upper(), term.lower()]):
                    self._jieba.add_word(spelling, _CLASSICAL_TERM_WEIGHT if classical else None, None)

    def __call__(self, text: str) -> tuple[str, np.ndarray]:
        """The spaced text, and each of its characters' place in `text`."""
        codes = narrow(to_codes(text))
        han = is_han(codes)
        cut = han | np.roll(han, 1)  # before each character
        inside = np.zeros(0, int)
        if self._jieba is not None:
            # A long line that ends between two characters was wrapped, perhaps in the middle of a word.
            breaks = np.flatnonzero(codes[:-1] == ord("\n"))
            wraps = breaks[han[breaks - 1] & han[breaks + 1] & (np.diff(breaks, prepend=-1) > _WRAPPED_LINE)]
            starts = self._word_starts(self._jieba, np.delete(codes, wraps))
            places = wraps - np.arange(len(wraps))
            cut &= np.insert(starts, places, starts[places])
            inside = wraps[~starts[places]]
        cuts = np.flatnonzero(cut)
        cuts += np.arange(len(cuts))
        advances = np.ones(len(codes) + len(cuts), np.int32)
        advances[0] = 0
        advances[cuts + 1] = 0
        origin = advances.cumsum(dtype=np.int32)
        spaced = codes.take(origin)
        spaced[cuts] = ord(" ")
        if len(inside):
            dropped = np.searchsorted(origin, inside)
            spaced = np.delete(spaced, dropped)
            origin = np.delete(origin, dropped)
        return to_text(spaced), origin

    def _word_starts(self, jieba: Any, codes: np.ndarray) -> np.ndarray:
        starts = np.zeros(len(codes) + 1, bool)
        stops = np.flatnonzero(codes == ord("。")) + 1 if len(codes) > _CHARACTERS_AT_ONCE else np.zeros(0, int)
        edges = stops[np.flatnonzero(np.diff(stops // _CHARACTERS_AT_ONCE))]
        for first, part in zip([0, *edges], np.split(codes, edges), strict=True):
            text = to_text(np.maximum(part, 1))  # the converter would stop at a NUL
            converted = simplified(text)  # the dictionary is in simplified characters
            found = jieba.cut(converted if len(converted) == len(text) else text, not self._classical)
            starts[first + np.fromiter(map(len, found), np.int64, len(found)).cumsum()] = True
        return starts[:-1]
