"""Errors that the user can fix. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable


class SemtorchError(ValueError):
    """Bad input. The message names the value, the place and the fix."""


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
