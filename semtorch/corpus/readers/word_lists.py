"""Lists of words that a user names: typed, or in a file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from semtorch.errors import SemtorchError
from semtorch.files import open_text

_COMMA = re.compile("[,，]")
_FILE_ENDING = re.compile(r".\.[a-z]{3}$")


def named_words(given: str | int | os.PathLike[str] | Iterable[str] | None, setting: str) -> list[str]:
    """From a list, from `a,b`, from one word, or from a file with a word on each line. None gives no words.

    >>> named_words("mouse", "change.words"), named_words("a, b，a", "change.words")
    (['mouse'], ['a', 'b'])
    """
    if given is None:
        return []
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _names_a_file(given)):
        path = Path(given).expanduser()
        if not path.exists():
            raise SemtorchError(f"No such file: {given}. {setting} takes a file with a word on each line, [a] or a,b.")
        with open_text(path) as stream:
            lines = list(stream)
    else:
        lines = _COMMA.split(str(given)) if isinstance(given, str | int) else list(given)
    words = list(dict.fromkeys(filter(None, (str(line).strip() for line in lines))))
    if not words:
        raise SemtorchError(f"{setting} is empty. It needs one word on each line.")
    return words


def _names_a_file(text: str) -> bool:
    if os.path.isfile(os.path.expanduser(text)):  # noqa: PTH111, PTH113 (they never raise)
        return True
    return not _COMMA.search(text) and ("/" in text or _FILE_ENDING.search(text) is not None)
