"""Records from JSON and JSON lines."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from semtorch.corpus.readers.columns import Row, find_columns, has_text_column, to_records
from semtorch.corpus.readers.records import OpenFile, Record, broken
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

_decode = json.JSONDecoder(strict=False).decode


def read_jsonl(file: OpenFile, settings: DataSettings) -> Iterator[Record]:
    return to_records(_rows_of_lines(file.lines(settings)), settings, file.place)


def _rows_of_lines(lines: Iterable[str]) -> Iterator[Row | Record]:
    for number, line in enumerate(lines, 1):
        if line.strip() in ("", "[", "]"):
            continue
        try:
            row = _decode(line.lstrip("\ufeff").rstrip("\n,"))  # files that were joined keep their byte-order marks
        except (ValueError, RecursionError) as error:
            yield broken(number, f"not JSON: {getattr(error, 'msg', 'too deep or too long')}")
        else:
            yield (number, row) if isinstance(row, dict) else broken(number, "not a JSON object")


def read_json(file: OpenFile, settings: DataSettings) -> Iterator[Record]:
    """A record's line is its number in the list."""
    content = file.whole(settings)
    try:
        value = _decode(content) if content.strip() else []
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data":
            return to_records(_rows_of_lines(content.split("\n")), settings, file.place)
        cause = f", line {error.lineno}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise SemtorchError(
            f"{file.place}{cause} is not JSON ({getattr(error, 'msg', 'too deep or too long')}). "
            "Mend it there; if the file was cut off, copy it again."
        ) from None
    rows = (item if isinstance(item, dict) else {"text": item} for item in _items(value, settings, file.place))
    return to_records(enumerate(rows, 1), settings, file.place)


def _items(value: Any, settings: DataSettings, place: str) -> list[Any]:
    """The records of a list, of an object that wraps one, of pandas' layouts, or the one record that it is."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if {"columns", "data"} <= value.keys():
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    parts = list(value.values())
    lists = [key for key, part in value.items() if isinstance(part, list) and part and isinstance(part[0], dict)]
    lists = [key for key in lists if has_text_column(value[key][0], settings)]
    if settings.record in lists or (len(lists) == 1 and not has_text_column(value.keys() - lists, settings)):
        shared = {key: part for key, part in value.items() if key.lower() in ("date", "year")}
        items = value[settings.record if settings.record in lists else lists[0]]
        return (
            items
            if find_columns([*items[0]], settings, place)[1]
            else [shared | item if isinstance(item, dict) else item for item in items]
        )
    if has_text_column(value, settings):
        by_column = all(isinstance(part, list | dict) for part in parts) and len(set(map(len, parts))) == 1
        return pd.DataFrame(value, dtype=object).to_dict("records") if by_column else [value]
    if lists:
        raise SemtorchError(f"{place}: {' and '.join(lists[:5])} could each hold the records. Set data.record.")
    inner = [part for part in parts if isinstance(part, dict)]
    if inner and len(inner) == len(parts) and has_text_column(inner[0], settings):
        by_year = all(re.fullmatch(r"(1[5-9]|20)\d\d(-\d\d){0,2}", key) for key in value)
        return [{"year": key} | part for key, part in value.items()] if by_year else parts
    for items in (_items(part, settings, place) for part in inner):
        if items and isinstance(items[0], dict) and has_text_column(items[0], settings):
            return items
    return next((part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)), [value])
