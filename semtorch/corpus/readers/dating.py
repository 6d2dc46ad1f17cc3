"""Dating the records of one source: from their date field, else from the file's name, else from their URLs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from semtorch.corpus.dates.doubts import NO_YEAR, find_doubt, is_short_year, judge_short_years, with_separators
from semtorch.corpus.dates.ranges import NO_RANGE, DateRange, parse_range
from semtorch.corpus.dates.spellings import AmbiguousDateError, Precision, date_in_url, infer_style
from semtorch.corpus.readers.sources import Source
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

_URL_COLUMNS = ("url", "link", "网址", "链接")


class Dated(NamedTuple):
    dates: list[DateRange]
    unreadable: dict[int, str]  # by index: the date as it was written, and what is wrong with it
    short_years: dict[int, str]  # by index
    by_url: bool
    by_name: bool


def url_date(columns: dict[str, str]) -> str | None:
    return next((date_in_url(value) for name, value in columns.items() if name.lower() in _URL_COLUMNS), None)


def date_records(
    source: Source, lines: list[int], written: list[str | None], in_urls: list[str | None], settings: DataSettings
) -> Dated:
    # A few addresses that happen to hold a date do not make an undated corpus dated.
    by_url = source.date == NO_RANGE and written.count(None) == len(written) > 2 * in_urls.count(None)
    written = in_urls if by_url else written
    distinct = [text for text in dict.fromkeys(written) if text is not None]
    parsed: dict[str | None, DateRange] = dict.fromkeys(distinct, NO_RANGE)
    parsed[None] = NO_RANGE if distinct else source.date
    known = [text for text in distinct if text.strip().removesuffix(".0") not in NO_YEAR]
    spelled = with_separators(known)
    style = infer_style(spelled, settings.day_first)
    faults = {}
    if not by_url and (doubt := find_doubt(spelled, style)):
        raise SemtorchError(f"{source.place}: {doubt}")
    for text, spelling in zip(known, spelled, strict=True):
        try:
            parsed[text] = parse_range(spelling, style)
        except AmbiguousDateError as error:
            raise SemtorchError(f"{source.place}, line {lines[written.index(text)]}: {text[:60]!r} {error}") from None
        except ValueError as error:
            faults[text] = f"{text[:60]!r} is not a date: {error}"
    short = {text: text for text in known if is_short_year(text) and text not in faults}

    def by_index(found: dict[str, str]) -> dict[int, str]:
        return {index: found[text] for index, text in enumerate(written) if text in found} if found else {}

    by_name = parsed[None] != NO_RANGE
    return Dated([parsed[text] for text in written], by_index(faults), by_index(short), by_url, by_name)


def settle_short_years(
    documents: pd.DataFrame, short_years: dict[int, str], sources: Sequence[Source]
) -> dict[int, str]:
    """Once all the dates are read: years without a century are refused, and codes for unknown become faults."""
    if not short_years:
        return {}
    rows = np.array(list(short_years))
    written = list(short_years.values())
    others = documents.drop(index=rows)
    days = others["day"][others["precision"] != Precision.UNDATED].to_numpy().astype("datetime64[D]")
    is_code, no_century = judge_short_years(written, np.unique(days.astype("datetime64[Y]").astype(int) + 1970))
    if no_century.any():
        first = documents.iloc[rows[no_century.argmax()]]
        raise SemtorchError(
            f"{sources[first['source']].place}, line {first['line']}: {written[no_century.argmax()]!r} is a year of "
            "two digits, which could be in any century. Write all four, or AD 79 for the first century."
        )
    documents.loc[rows[is_code], ["day", "precision"]] = 0
    return {row: f"{short_years[row]!r} is not a date: it seems to be a code for unknown" for row in rows[is_code]}
