"""Dates as whole days since 1970-01-01 with their precision. Negative years are BCE."""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np


class Precision(IntEnum):
    """Saved in stores: never renumber."""

    UNDATED = 0
    YEAR = 1
    MONTH = 2
    DAY = 3


class Date(NamedTuple):
    day: int  # the first day that it can mean
    precision: Precision


class AmbiguousDateError(ValueError):
    """Day and month could be either way round."""


UNDATED = Date(0, Precision.UNDATED)
NUMPY_UNITS = {Precision.YEAR: "Y", Precision.MONTH: "M", Precision.DAY: "D"}

_MISSING = {"", "na", "n/a", "nan", "nat", "null", "none", "unknown", "undated", "n.d.", "-", "?"}
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_TIME = re.compile(r"[t ,]+\d{1,2}:\d\d.*$")
_YEAR = re.compile(r"(-?\d{1,4})(?:\.0+|年)?")
_BCE = re.compile(r"(\d{1,4}) ?bce?")
_YEAR_FIRST = re.compile(r"(-?\d{3,4})[-/.年] ?(\d{1,2})(?:[-/.月] ?(\d{1,2})日?|月)?")
_COMPACT = re.compile(r"([12]\d{3})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4})")
_NAMED_MONTH = re.compile(
    r"(?:[a-z]+, )?(?:(\d{1,2})(?:st|nd|rd|th|\.)?[ -])?([a-z]{3,})\.?(?: (\d{1,2})(?:st|nd|rd|th)?)?,?[ -](\d{3,4})"
)
_IN_PATH = re.compile(r"(?<!\d)(1\d{3}|20\d\d)(?:([-_./]?)(0[1-9]|1[0-2])(?:\2(0[1-9]|[12]\d|3[01]))?)?(?!\d)")


def make_date(year: int | str, month: int | str | None = None, day: int | str | None = None) -> Date:
    first = np.datetime64(int(year) - 1970, "Y")
    if month is None:
        return Date(day_number(first), Precision.YEAR)
    month_start = first + np.timedelta64(int(month) - 1, "M")
    exact = day_number(month_start) + (0 if day is None else int(day) - 1)
    if not (1 <= int(month) <= 12 and day_number(month_start) <= exact < day_number(month_start + 1)):
        raise ValueError("no such day in the calendar")
    return Date(exact, Precision.MONTH if day is None else Precision.DAY)


def day_number(moment: np.datetime64) -> int:
    return int(moment.astype("datetime64[D]").astype(np.int64))


def _tidy(text: str) -> str:
    return _TIME.sub("", " ".join(unicodedata.normalize("NFKC", text).lower().split()))


def parse_date(text: str, day_first: bool | None = None) -> Date:
    """Read a date as it is written; a time of day is ignored. Raises ValueError for anything else.

    >>> parse_date("2 Jan 1970"), parse_date("1971").day
    (Date(day=1, precision=<Precision.DAY: 3>), 365)
    """
    return _parse_tidy(_tidy(text), day_first)


@lru_cache(maxsize=100_000)
def _parse_tidy(text: str, day_first: bool | None) -> Date:
    if text in _MISSING:
        return UNDATED
    if found := _YEAR.fullmatch(text) or _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return make_date(*found.groups())
    if found := _BCE.fullmatch(text):
        return make_date(-int(found[1]))
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, found.groups())
        if day_first is None and first != second and max(first, second) <= 12:
            raise AmbiguousDateError(text)
        return make_date(year, second, first) if day_first else make_date(year, first, second)
    if found := _NAMED_MONTH.fullmatch(text):
        for number, name in enumerate(_MONTHS, 1):
            if name.startswith(found[2]):
                return make_date(found[4], number, found[1] or found[3])
    raise ValueError("not a known spelling")


def infer_day_first(texts: Sequence[str]) -> bool | None:
    """Whether dates like 6/7/2012 put the day first, if some date among them settles it."""
    for text in dict.fromkeys(texts):
        if (found := _YEAR_LAST.fullmatch(_tidy(text))) and max(int(found[1]), int(found[2])) > 12:
            return int(found[1]) > 12
    return None


def are_sessions(texts: Sequence[str]) -> bool:
    """Whether dates like 2002-03 and 2003-04 are really pairs of years, which look like months."""
    found = [re.fullmatch(r"(\d{4})[-/](\d\d)", text) for text in map(_tidy, texts) if text not in _MISSING]
    return len(found) > 1 and all(pair and (int(pair[1]) + 1) % 100 == int(pair[2]) for pair in found)


def dates_in_names(names: Sequence[str]) -> list[Date]:
    """The date in each relative path, such as `1990/a.txt` or `news-2012-07-06.txt`."""

    def shape(name: str) -> str:
        return re.sub(r"\d+", "0", name)

    dates = [_date_in_name(name) for name in names]
    # Beside doc_0007.txt, doc_1990.txt is a serial number.
    serial = {shape(name) for name, date in zip(names, dates, strict=True) if date == UNDATED}
    return [UNDATED if shape(name) in serial else date for name, date in zip(names, dates, strict=True)]


def _date_in_name(name: str) -> Date:
    candidates = list(_IN_PATH.finditer(name))
    for stands_out in (r"(?<![^/])\d+(/|$)", r"(?<![^\W_])\d"):  # a folder of its own; not the end of a word
        if len({found[1] for found in candidates}) > 1:
            candidates = [
                found for found in candidates if re.compile(stands_out).match(name, found.start())
            ] or candidates
    is_range = len(candidates) == 2 and name[candidates[0].end() : candidates[1].start()] == "-"
    if len({found[1] for found in candidates}) != 1 and not is_range:
        return UNDATED
    found = candidates[0]
    try:
        return make_date(found[1], found[3], found[4])
    except ValueError:
        return make_date(found[1])
