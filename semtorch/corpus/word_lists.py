"""Lists of words that a user names: typed, or in a file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from semtorch.errors import SemtorchError
from semtorch.files import open_text


def read_word_list(
    given: str | os.PathLike[str] | Iterable[str] | None, setting: str = "change.words"
) -> list[str] | None:
    """From a file with one word on each line, or from a list."""
    if given is None:
        return None
    if isinstance(given, str | os.PathLike):
        if not Path(given).expanduser().exists():
            raise SemtorchError(f"No such file: {given}. {setting} takes a file with one word on each line, or [a,b].")
        with open_text(Path(given).expanduser()) as stream:
            given = list(stream)
    words = list(dict.fromkeys(filter(None, (str(line).strip() for line in given))))
    if not words:
        raise SemtorchError(f"{setting} is empty. It needs one word on each line.")
    return words


def named_words(given: Any, setting: str) -> list[str]:
    """The same where a list may also be written `a,b`. A name with a file's ending is a file."""
    given = str(given) if isinstance(given, int) else given
    is_word = isinstance(given, str) and not (Path(given).suffix[1:].islower() and len(Path(given).suffix) == 4)
    return read_word_list(given.replace("，", ",").split(",") if is_word and "/" not in given else given, setting) or []
