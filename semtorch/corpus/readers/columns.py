"""Rows with named fields become records: which field is the text, and which the date."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from semtorch.corpus.dates.spellings import month_number
from semtorch.corpus.readers.records import NoTextError, Record
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

MOST_TITLE_ROWS = 20
MONTH_COLUMNS = ("month", "月", "月份")
DAY_COLUMNS = ("day", "日")
Row = tuple[int, dict[str, Any]]  # with its line


class Names(NamedTuple):
    kind: str
    ranks: tuple[tuple[str, ...], ...]  # an earlier rank wins; two names of one rank are a doubt for the user to settle
    last_resort: str
    beside_the_point: str  # a word that makes a name with a telling part mean something else


_TEXT = Names(
    "text",
    (("text",), ("content", "contents", "body", "fulltext", "正文", "内容", "文本"), ("sentence", "speech")),
    r".*(正文|[内內]容|文本|全文|原文)|article|tokens",
    r"funding|acknowledge?ments?|references?|copyright|licen[cs]e|alt|link|anchor|title|caption|header|footer|notes?"
    r"|conflicts?|disclosure|statement|affiliations?",
)
_DATE = Names(
    "date",
    (
        ("date", "日期"),
        ("year", "年份", "年"),
        ("publication_date", "publication date", "pub_date", "date_published"),
        ("publication_year", "publication year", "pub_year", "year_published"),
        ("datetime", "timestamp", "published", "时间"),
    ),
    r".*(日期|时间|時間|年份|年度|年代)|pubdate|created_at|published_at|publish_time",
    r"(ingest|crawl|scrap|access|retriev|download|import|export|upload|add|modifi|updat|revis|digiti[sz])\w*"
    r"|(scan|collect|fetch|harvest|index|archiv|load|ocr|process|extract|captur)(ed|ned|ing|e)?|birth|death|born|died|"
    r".*(采集|抓取|爬取|入库|更新|下载|出生).*",
)
_ABSTRACTS = ("abstract", "摘要")  # the text only where there is no other
_SAMPLED_ROWS = 20
_FAR_LONGER = 3

ANY_DATE = "<date>"  # as the text column: for a table that has only dates and numbers


def _matching(names: Iterable[str], chosen: str | None, usual: Names) -> list[str]:
    if chosen == ANY_DATE:
        chosen = None
        usual = _DATE._replace(last_resort=rf"{_DATE.last_resort}|time|month|period")
    keys = {name: name.strip().lower() for name in names}
    for rank in ((chosen.strip().lower(),),) if chosen else usual.ranks:
        if exact := [name for name, key in keys.items() if key in rank]:
            return [chosen] if chosen in exact else exact
    if chosen:
        return []
    parts = {name: set(re.split(r"[\W_]+", key)) for name, key in keys.items()}  # speech_text, "Publication date"
    telling = {usual.ranks[0][0], usual.ranks[1][0]}
    counts = {"id", "length", "count", "type", "url", "lang", "language"}
    partial = [name for name in keys if parts[name] & telling and not parts[name] & counts]
    found = [name for name, key in keys.items() if name in partial or re.fullmatch(usual.last_resort, key)]
    if all(any(re.fullmatch(usual.beside_the_point, part) for part in parts[name]) for name in found):
        return [name for name, key in keys.items() if key in _ABSTRACTS and usual is _TEXT]
    return found


def names_a_date(name: str) -> bool:
    return bool(_matching([name], None, _DATE))


def find_columns(names: Sequence[str], settings: DataSettings, place: str) -> tuple[str | None, str | None]:
    def find(chosen: str | None, usual: Names) -> str | None:
        found = _matching(names, chosen, usual)
        kind = usual.kind
        if len(found) > 1:
            raise SemtorchError(f"{place}: {' and '.join(found)} could each be the {kind}. Set data.{kind}_column.")
        if found and names.count(found[0]) > 1:
            raise SemtorchError(f"{place}: two columns are named {found[0]}. Rename one.")
        return found[0] if found else None

    return find(settings.text_column, _TEXT), find(settings.date_column, _DATE)


def has_text_column(names: Iterable[str], settings: DataSettings) -> bool:
    return bool(_matching(names, settings.text_column, _TEXT))


def _no_column(kind: str, chosen: str | None, names: Iterable[str], place: str) -> SemtorchError:
    if chosen == ANY_DATE:
        return NoTextError(f"{place} has no column named date or year. Give it one, with a row for each date.")
    wanted = f"no column {chosen}" if chosen else f"no {kind} column"
    listed = ", ".join(name[:40] for name in islice(names, 20))
    error = NoTextError if kind == "text" else SemtorchError
    return error(f"{place} has {wanted}; its columns are: {listed}. Name it with data.{kind}_column=NAME.")


def find_header(rows: list[list[str]], settings: DataSettings, place: str) -> int:
    """Which of the rows near the top is the header: the one that names the most of our columns."""
    usual = {settings.text_column.strip().lower()} if settings.text_column else set(chain(*_TEXT.ranks))
    usual = set(chain(*_DATE.ranks)) if settings.text_column == ANY_DATE else usual

    def merit(index: int) -> tuple[bool, bool, bool]:
        text = _matching(rows[index], settings.text_column, _TEXT)
        date = _matching(rows[index], settings.date_column, _DATE)
        exact = any(name.strip().lower() in usual for name in text)
        return exact, bool(date) and date != text, bool(text) and len(rows[index]) > 1

    best = max(range(len(rows)), key=merit)
    if not has_text_column(rows[best], settings):
        widest = max(rows[:4], key=len)
        raise _no_column("text", settings.text_column, rows[best] if any(merit(best)) else widest, place)
    find_columns(rows[best], settings, place)
    return best


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None or pd.isna(value) is True else str(value)


def _flattened(row: dict[str, Any]) -> dict[str, Any]:
    """`{"meta": {"date": 1}}` also has `meta.date`."""
    nested = [(name, value) for name, value in row.items() if isinstance(value, dict)]
    return row | {f"{name}.{key}": inner for name, value in nested for key, inner in value.items()} if nested else row


def _joined(parts: Any, place: str) -> str:
    """A list of words, of paragraphs, or of lists of words."""
    parts = [" ".join(map(str, part)) if isinstance(part, list | tuple | np.ndarray) else part for part in parts]
    if not all(isinstance(part, str) for part in parts):
        raise SemtorchError(f"{place} is not text. Set data.text_column.")
    return ("\n" if 2 * sum(" " in part or "。" in part[:-1] for part in parts) > len(parts) else " ").join(parts)


def _date_of(row: dict[str, Any], key: str) -> str:
    """A year takes the month and the day from columns of their own."""
    date = as_text(row[key])
    year = next((name for name in row if name.strip().lower() in _DATE.ranks[1]), key)
    if year != key and re.fullmatch(r"[0-3]?\d(\.0)?", date):  # `date` is the day of the month
        return _date_of(row | {DAY_COLUMNS[0]: date}, year)
    if key.strip().lower() in _DATE.ranks[1] and re.fullmatch(r"\d{3,4}(\.0)?", date):
        for names in (MONTH_COLUMNS, DAY_COLUMNS):
            part = next((as_text(row[name]) for name in row if name.strip().lower() in names), "").removesuffix(".0")
            part = str(month_number(part) or part) if names is MONTH_COLUMNS else part
            if not (part.isdecimal() and int(part)):
                break
            date = f"{date.removesuffix('.0')}-{part}"
    return date


def _check_guess(rows: list[Row | Record], settings: DataSettings, place: str) -> None:
    """A column is not believed if another holds far more, and its name only hints at text or it holds only labels."""
    tables = [_flattened(row[1]) for row in rows if not isinstance(row, Record)]
    guess = find_columns([*tables[0]], settings, place)[0] if tables and not settings.text_column else None
    if guess is None:
        return
    words = Counter[str]()
    for row in tables:
        words.update({name: len(cell.split()) for name, cell in row.items() if isinstance(cell, str)})
    cells = [as_text(row.get(guess)) for row in tables]
    holds_labels = all(cell.isascii() and len(cell.split()) == 1 for cell in cells) and len(set(cells)) < len(cells) / 2
    if guess.strip().lower() in chain(*_TEXT.ranks, _ABSTRACTS) and not holds_labels:
        return
    longest = max(words, key=words.__getitem__, default=guess)
    if guess in words and words[longest] > _FAR_LONGER * max(words[guess], 10 * len(tables)):
        raise SemtorchError(f"{place}: {guess} and {longest} could each be the text. Set data.text_column.")


def to_records(rows: Iterable[Row | Record], settings: DataSettings, place: str) -> Iterator[Record]:
    """The rows' keys may differ from row to row. Broken records pass through."""
    layouts: dict[tuple[str, ...], tuple[str | None, str | None]] = {}
    rows = iter(rows)
    _check_guess(first := list(islice(rows, _SAMPLED_ROWS)), settings, place)
    for item in chain(first, rows):
        if isinstance(item, Record):
            yield item
            continue
        line = item[0]
        row = _flattened(item[1])
        names = tuple(row)
        if names not in layouts:
            layouts[names] = find_columns(names, settings, place)
        text_key, date_key = layouts[names]
        date = _date_of(row, date_key) if date_key else None
        text = row.pop(text_key) if text_key else None
        if isinstance(text, list | tuple | np.ndarray):
            text = _joined(text, f"{place}, line {line}: {text_key}")
        elif isinstance(text, dict | bytes):
            raise SemtorchError(f"{place}, line {line}: {text_key} is not text. Set data.text_column.")
        columns = {name.strip(): as_text(value) for name, value in row.items() if name.strip()}
        fault = None if text_key else "it has no text field"
        yield Record(line, as_text(text), date, columns, fault=fault, text_column=text_key, date_column=date_key)
    if layouts and not any(text_key for text_key, _ in layouts.values()):
        raise _no_column("text", settings.text_column, next(iter(layouts)), place)
    if layouts and settings.date_column and not any(date_key for _, date_key in layouts.values()):
        raise _no_column("date", settings.date_column, next(iter(layouts)), place)
