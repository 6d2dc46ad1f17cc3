"""Lists of words that a user names: typed, or in a file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from semtorch.errors import SemtorchError
from semtorch.files import open_text

_COMMA = re.compile("[,，]")


def read_word_list(
    given: str | os.PathLike[str] | Iterable[str] | None, setting: str = "change.words"
) -> list[str] | None:
    """From a file with one word on each line, or from a list."""
    if given is None:
        return None
    if isinstance(given, str) and _COMMA.search(given) and not os.path.exists(os.path.expanduser(given)):  # noqa: PTH110, PTH111
        given = _COMMA.split(given)
    if isinstance(given, str | os.PathLike):
        if not Path(given).expanduser().exists():
            raise SemtorchError(f"No such file: {given}. {setting} takes a file with a word on each line, [a] or a,b.")
        with open_text(Path(given).expanduser()) as stream:
            given = list(stream)
    words = list(dict.fromkeys(filter(None, (str(line).strip() for line in given))))
    if not words:
        raise SemtorchError(f"{setting} is empty. It needs one word on each line.")
    return words


def named_words(given: Any, setting: str) -> list[str]:
    """The same where one word may stand alone. A name with a file's ending is a file."""
    given = str(given) if isinstance(given, int) else given
    is_word = isinstance(given, str) and not (Path(given).suffix[1:].islower() and len(Path(given).suffix) == 4)
    return read_word_list(_COMMA.split(given) if is_word and "/" not in given else given, setting) or []
