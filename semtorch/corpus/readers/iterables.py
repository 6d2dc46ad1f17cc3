"""Documents from any Python iterable. It may run only once, so its items are set down in a temporary file."""

import dataclasses
import json
import re
import tempfile
from collections.abc import Iterable, Mapping
from typing import IO, Any

from semtorch.corpus.dates.spellings import is_date
from semtorch.corpus.readers.columns import as_text
from semtorch.errors import SemtorchError


def spool(items: Iterable[Any]) -> IO[bytes]:
    """The items as JSON lines."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as its source)
    for number, item in enumerate(items, 1):
        row = {str(key): _plain(value) for key, value in _as_row(item, number).items()}
        file.write(json.dumps(row, default=as_text).encode() + b"\n")
    return file


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        raise SemtorchError("The documents hold bytes. Decode them first, as in text.decode('utf-8').")
    return value.tolist() if getattr(value, "ndim", 0) else value


def _may_be_date(value: Any) -> bool:
    return is_date(str(value)) or bool(re.fullmatch(r"[\d/.: -]+", str(value)))


def _is_dated_text(first: Any, second: Any) -> bool:
    """A list of two may also be a sentence of two words."""
    return not isinstance(first, str) or not isinstance(second, str) or (_may_be_date(first) and len(second) > 20)


def _as_row(item: Any, number: int) -> Mapping[Any, Any]:
    if isinstance(item, Mapping):
        return item
    if hasattr(item, "_asdict"):
        return item._asdict()
    if dataclasses.is_dataclass(item):
        return vars(item)
    if isinstance(item, tuple | list) and len(item) == 2 and (isinstance(item, tuple) or _is_dated_text(*item)):
        first, second = item
        date_first = not isinstance(first, str | list) or (_may_be_date(first) and not _may_be_date(second))
        return {"date": first, "text": second} if date_first else {"date": second, "text": first}
    if isinstance(item, str | bytes | list | None):
        return {"text": item}
    raise SemtorchError(
        f"Document {number} is a {type(item).__name__}. Give a dict with text and date, a (date, text) pair, "
        "a text, or a list of words."
    )
