"""Errors that the user can fix. The command line prints them without a traceback."""

import difflib
import numbers
from collections.abc import Iterable
from typing import Any


class SemtorchError(ValueError):
    """Bad input. The message names the value, the place and the fix."""

    def __init__(self, message: str = "") -> None:
        # A value from a damaged file can be of any length. The place stands before it, and the fix after.
        super().__init__(message if len(message) < 900 else f"{message[:500]} [...] {message[-300:]}")


class NotFoundError(SemtorchError, KeyError):
    """An unknown word or period. It is a KeyError too, as in gensim."""

    def __str__(self) -> str:
        return str(self.args[0])


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known names, or nothing.

    >>> did_you_mean("model.dims", ["model.dim", "seed"])
    ' Did you mean model.dim?'
    """
    close = difflib.get_close_matches(typed, list(known), n=2, cutoff=0.75)
    return f" Did you mean {' or '.join(close)}?" if close else ""


def suggest(word: str, vocabulary: list[str]) -> str:
    """The same for a word, which may only lack its letter case or its part of speech.

    >>> suggest("run", ["run_verb", "Run", "rum"])
    ' Did you mean run_verb or Run?'
    """
    key = word.casefold()
    alike = [other for other in vocabulary if key in (other.casefold(), other.casefold().rpartition("_")[0])][:3]
    return f" Did you mean {' or '.join(alike)}?" if alike else did_you_mean(word, vocabulary[:50_000])


def listed(names: Any, most: int = 8) -> str:
    """
    >>> listed(["a", "b", "c"], 2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def check_count(topn: Any) -> int:
    if not isinstance(topn, numbers.Integral) or topn < 1:
        raise SemtorchError(f"topn={topn} is not allowed. Give a whole number of at least 1.")
    return int(topn)
