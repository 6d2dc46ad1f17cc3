"""Records from CSV files, JSON lines and DataFrames."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import pandas as pd

from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

MOST_CHARACTERS = 200_000_000  # in one document
_MOST_TITLE_LINES = 20
_SEPARATORS = ",\t;|"
# Each tuple is one rank: a name of an earlier rank wins, and two of one rank are a doubt for the user to settle.
_TEXT_NAMES = (("text",), ("content", "contents", "body", "fulltext", "正文", "内容", "文本"), ("sentence", "speech"))
_DATE_NAMES = (("date", "日期"), ("year", "年份", "年"), ("datetime", "timestamp", "published", "时间"))


class Record(NamedTuple):
    line: int
    text: str
    date: str | None  # None where the table has no date column
    columns: dict[str, str]


def _matching_columns(names: Iterable[str], chosen: str | None, ranks: tuple[tuple[str, ...], ...]) -> list[str]:
    keys = {name: name.strip().lower() for name in names}
    for rank in ((chosen.strip().lower(),),) if chosen else ranks:
        if exact := [name for name, key in keys.items() if key in rank]:
            return [chosen] if chosen in exact else exact
    if chosen:
        return []
    parts = {name: set(re.split(r"[\W_]+", key)) for name, key in keys.items()}  # speech_text, "Publication date"
    counts = {"id", "length", "count", "type"}
    return [name for name in keys if parts[name] & {ranks[0][0], ranks[1][0]} and not parts[name] & counts]


def _find_columns(names: list[str], settings: DataSettings, place: str) -> tuple[str | None, str | None]:
    def find(kind: str, chosen: str | None, ranks: tuple[tuple[str, ...], ...]) -> str | None:
        found = _matching_columns(names, chosen, ranks)
        if len(found) > 1:
            raise SemtorchError(f"{place}: {' and '.join(found)} could each be the {kind}. Set data.{kind}_column.")
        if found and names.count(found[0]) > 1:
            raise SemtorchError(f"{place}: two columns are named {found[0]}. Rename one.")
        return found[0] if found else None

    return find("text", settings.text_column, _TEXT_NAMES), find("date", settings.date_column, _DATE_NAMES)


def _no_column(kind: str, chosen: str | None, names: Iterable[str], place: str) -> SemtorchError:
    wanted = f"no column {chosen}" if chosen else f"no {kind} column"
    listed = ", ".join(name[:40] for name in islice(names, 20))
    return SemtorchError(f"{place} has {wanted}; its columns are: {listed}. Name it with data.{kind}_column=NAME.")


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None or pd.isna(value) is True else str(value)


def _records(rows: Iterable[tuple[int, dict[str, Any]]], settings: DataSettings, place: str) -> Iterator[Record]:
    """Records from numbered rows, whose keys may differ from row to row."""
    layouts: dict[tuple[str, ...], tuple[str | None, str | None]] = {}
    for line, row in rows:
        names = tuple(row)
        if names not in layouts:
            layouts[names] = _find_columns(list(names), settings, place)
        text_key, date_key = layouts[names]
        text = row.pop(text_key) if text_key else None
        if isinstance(text, list) and all(isinstance(part, str) for part in text):
            text = " ".join(text)
        elif isinstance(text, list | dict | bytes):
            raise SemtorchError(f"{place}, line {line}: {text_key} is not text. Set data.text_column.")
        columns = {name.strip(): _as_text(value) for name, value in row.items() if name.strip()}
        yield Record(line, _as_text(text), columns[date_key.strip()] if date_key else None, columns)
    if layouts and not any(text_key for text_key, _ in layouts.values()):
        raise _no_column("text", settings.text_column, next(iter(layouts)), place)
    if layouts and settings.date_column and not any(date_key for _, date_key in layouts.values()):
        raise _no_column("date", settings.date_column, next(iter(layouts)), place)


def read_jsonl(stream: IO[str], settings: DataSettings, place: str) -> Iterator[Record]:
    def rows() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(stream, 1):
            if line.isspace():
                continue
            try:
                row = json.loads(line, strict=False)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "too deep or too long")
                raise SemtorchError(
                    f"{place}, line {number} is not JSON ({cause}). Put one whole object on each line."
                ) from None
            if not isinstance(row, dict):
                raise SemtorchError(f"{place}, line {number} is not a JSON object. Put one object on each line.")
            yield number, row

    return _records(rows(), settings, place)


def _find_header(lines: list[str], settings: DataSettings, place: str) -> tuple[int, str, list[str]]:
    """The line number, separator and names of the header: the row near the top that names the most of our columns."""
    rows = [
        (number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(lines, 1)
        for separator in _SEPARATORS
    ]

    usual = {settings.text_column.strip().lower()} if settings.text_column else set(chain(*_TEXT_NAMES))

    def merit(row: tuple[int, str, list[str]]) -> tuple[bool, bool, bool]:
        text = _matching_columns(row[2], settings.text_column, _TEXT_NAMES)
        date = _matching_columns(row[2], settings.date_column, _DATE_NAMES)
        exact = any(name.strip().lower() in usual for name in text)
        return exact, bool(date) and date != text, bool(text) and len(row[2]) > 1

    best = max(rows, key=merit)
    if not _matching_columns(best[2], settings.text_column, _TEXT_NAMES):
        names = best[2] if any(merit(best)) else max((row[2] for row in rows[: len(_SEPARATORS)]), key=len)
        raise _no_column("text", settings.text_column, names, place)
    return best


def read_csv(stream: IO[str], settings: DataSettings, place: str) -> Iterator[Record]:
    csv.field_size_limit(MOST_CHARACTERS)
    top = list(islice(stream, _MOST_TITLE_LINES))
    if not "".join(top).strip():
        return iter(())
    header_line, separator, names = _find_header(top, settings, place)
    _find_columns(names, settings, place)
    needed = max(index for index, name in enumerate(names, 1) if name.strip())

    def rows() -> Iterator[tuple[int, dict[str, Any]]]:
        reader = csv.reader(chain(top[header_line:], stream), delimiter=separator, skipinitialspace=True, strict=True)
        line = header_line + 1
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    if len(cells) < needed or any(cell.strip() for cell in cells[len(names) :]):
                        raise csv.Error(f"it has {len(cells)} fields, and the header has {len(names)}")
                    yield line, dict(zip(names, cells, strict=False))
                line = header_line + reader.line_num + 1
        except csv.Error as error:
            raise SemtorchError(
                f"{place}, line {line} is broken ({error}). Mend or remove that row: a text that holds "
                f'{separator!r} or quotes goes inside "quotes", with its own quotes doubled.'
            ) from None

    return _records(rows(), settings, place)


def read_frame(frame: pd.DataFrame, settings: DataSettings, place: str) -> Iterator[Record]:
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None and "date" not in frame:
        frame = frame.rename_axis("date")
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    names = [str(name) for name in frame.columns]
    _find_columns(names, settings, place)
    rows = (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))
    return _records(enumerate(rows, 1), settings, place)
