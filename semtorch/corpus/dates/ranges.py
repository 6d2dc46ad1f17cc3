"""Documents that are dated to a stretch of time: a quarter, a decade, a range of years."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semtorch.corpus.dates.spellings import UNDATED, Date, Precision, Style, make_date, parse_date, tidy

_QUARTER = re.compile(r"(\d{4})[-/. 年]? ?(?:q([1-4])|第?([1-4一二三四])季度)|(?:q([1-4])|([1-4])q)[-/. ]?(\d{4})")
_DECADE = re.compile(r"(1\d\d|20\d)(?:0'?s|0年代|-\??)")
_YEARS = re.compile(r"(?:between )?(\d{3,4})(?: ?[-–—~/] ?| and | to )(\d{4}|\d{3}|1[3-9]|[2-9]\d|00)年?")
_IN_NAME = re.compile(r"(?<!\d)(1\d{3}|20\d\d)(?:[-–](1\d{3}|20\d\d)(?!\d)|(?<=0)s(?![a-z]))")


class DateRange(NamedTuple):
    day: int  # the first
    precision: Precision
    length: int = 1  # in years, months or days, as the precision says


NO_RANGE = DateRange(*UNDATED)


def parse_range(text: str, style: Style) -> DateRange:
    """Any date, or a stretch.

    >>> [parse_range(text, Style()).length for text in ("1990", "1990-Q3", "1990s", "[165-?]", "1650-55")]
    [1, 3, 10, 10, 6]
    """
    plain = tidy(text).rstrip(".")
    if found := _QUARTER.fullmatch(plain):
        quarter = "1234一二三四".index(found[2] or found[3] or found[4] or found[5]) % 4
        return DateRange(*make_date(found[1] or found[6], 3 * quarter + 1), 3)
    if found := _DECADE.fullmatch(plain):
        return DateRange(*make_date(found[1] + "0"), 10)
    if found := _YEARS.fullmatch(plain):
        first = int(found[1])
        last = int(found[1][: -len(found[2])] + found[2])
        last += 100 * (found[2] == "00")
        if last > first and (len(found[2]) > 2 or last - first <= 10):
            return DateRange(*make_date(first), last - first + 1)
    return DateRange(*parse_date(text, style))


def ranges_in_names(names: Sequence[str], dates: Sequence[Date]) -> list[DateRange]:
    """The `dates` that were found in the names, with the whole of `1900-1949/` or `1990s.txt` where they start one."""

    def years_of(name: str, date: Date) -> tuple[int, int] | None:
        spans = [(int(found[1]), int(found[2] or int(found[1]) + 9)) for found in _IN_NAME.finditer(name)]
        spans = [(first, last) for first, last in spans if date == make_date(first) and last > first]
        return min(spans) if spans and str(spans[0][0]) not in _IN_NAME.sub("", name) else None

    spans = list(map(years_of, names, dates))
    firsts, lasts = np.array([span for span in spans if span], int).reshape(-1, 2).T
    stops_before_last = np.isin(lasts, firsts).any()  # 1900-1950 beside 1950-2000
    return [
        DateRange(*date, span[1] - span[0] + (not stops_before_last) if span else 1)
        for date, span in zip(dates, spans, strict=True)
    ]
