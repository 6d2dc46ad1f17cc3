"""Dates as whole days since 1970-01-01 with their precision. Negative years are BCE."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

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
    """It can be read in two ways, and only the user knows which. The message follows the date and gives the fix."""


UNDATED = Date(0, Precision.UNDATED)
NUMPY_UNITS = {Precision.YEAR: "Y", Precision.MONTH: "M", Precision.DAY: "D"}

_MISSING = {
    "",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "nat",
    "null",
    "none",
    "unknown",
    "undated",
    "n.d.",
    "-",
    "?",
    "不详",
    "未知",
}
# English, German, French, Spanish, Italian, Portuguese and Dutch. A name may be cut to its first three letters.
_MONTHS = (
    "january jänner janvier enero gennaio janeiro januari",
    "february février febrero febbraio fevereiro februari",
    "march märz mars marzo março maart",
    "april avril abril aprile",
    "mayo mai maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "augustus août agosto",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_TIME = re.compile(
    r"(?:[t ,]+(?:at )?|(?<=日) ?)(?:星期. ?|周. ?|[上下]午 ?)*\d{1,2}(?::\d\d|[时時点]).*?( [12]\d{3})?$"
)
_DECORATION = re.compile(r"^\[?(?:(?:c|ca|circa)\.? ?(?=\d))?|(?:\??\]|(?<=\d)\?|(?:-00){1,2}| ?\(?(?:星期|周).\)?)$")
_HAN_NUMBER = re.compile(r"[〇○零一二三四五六七八九十]+(?=[年月日])")
_HAN_DIGITS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
_YEAR = re.compile(r"(?:a\.?d\.? ?|公元)?(-?\d{1,4})(?:\.0+|年| ?(?:a\.?d|c\.?e)\.?)?")
_BCE = re.compile(r"(\d{1,4}) ?b\.?c\.?(?:e\.?)?|(?:公元)?前(\d{1,4})年?")
_YEAR_FIRST = re.compile(r"(-?\d{3,4}) ?[-/.年m] ?(\d{1,2})(?: ?[-/.月] ?(\d{1,2}) ?[日号z.]?| ?月)?")
_COMPACT = re.compile(r"(1[0-9]\d\d|20\d\d)(0[1-9]|1[0-2])(?:([0-3]\d)(?:t?(?:[0-5]\d){2,3}z?)?)?(?:\.0+)?")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4})")
_MONTH_AND_YEAR = re.compile(r"(\d{1,2})[-/.](\d{4})")
_SHORT_YEAR = re.compile(r"\d{1,2}[-/. ](\d{1,2}|[a-z]{3,})[-/. ]\d\d|[a-z]{3}-\d\d")
_NAMED_MONTH = re.compile(
    r"(?:[^\W\d]+\.?,? )??(?:(\d{1,2})(?:st|nd|rd|th|er|\.)?[ /-]?(?:de |of )?)?([^\W\d]{3,})\.?"
    r"(?: (\d{1,2})(?:st|nd|rd|th)?)?(?:,| de)?[ /-]?(\d{4}|(?<=\D)\d{3})"
)
_AROUND_A_YEAR = re.compile(
    r"\b(anno|an|dom(ini)?|printed|gedruckt|in|im|en|the|year|yeare|yeere|jahre?|année|año|of|our|lord|circa|ca|"
    r"spring|summer|autumn|fall|winter)\b|\bl'|\ba\.d\b|(?<=\d)[][().,;:? ]+$|(?<!\d)[][().,;:? ]+|[][().,;:? ]+(?!\d)"
)
_ROMAN = {"m": 1000, "d": 500, "c": 100, "l": 50, "x": 10, "v": 5, "i": 1, "j": 1}
_EBOOK = re.compile(r"(?<![^/])(pg\d+|\d+-0)\.[\w.]+$")  # Project Gutenberg's numbers
_NUMBER = re.compile(r"-?\d{1,19}(?:\.\d+)?(?:e\+?\d\d)?")
_EXCEL_EPOCH = -25569  # 1899-12-30
_LAST_EXCEL_DAY = 73050  # 2099-12-31 as Excel counts
_IN_PATH = re.compile(
    r"(?<!\d)(1\d{3}|20\d\d)(?:([-_./]?)(0[1-9]|1[0-2])(?:\2(0[1-9]|[12]\d|3[01]))?)?(?!\d)",
)
_ENGLISH_MONTH = "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|(sept?|oct|nov|dec)(.?.?ber)?"
_SPELLED_IN_PATH = re.compile(
    r"(?<![^\W_])(\d{1,4}[ _]?bce?|(\d\d?[ _-])?(" + _ENGLISH_MONTH + r")[ _-](\d\d?,?[ _])?\d{4})(?![^\W_])"
    r"|(?<!\d)(前?\d{1,4}年(\d\d?月(\d\d?日)?)?|\d{4}[-_./]\d\d?[-_./]\d\d?(?!\d))",
    re.IGNORECASE,
)
_SPAN_OF_YEARS = re.compile(r"(?<!\d)(\d{3}0s|\d{4}-\d{4})/")
_YEAR_OF_WEB = r"(?<!\d)(?P<year>199\d|20[0-3]\d)"
_IN_URL = [
    re.compile(_YEAR_OF_WEB + pattern)
    for pattern in (
        r"[-/_]?(?P<month>0[1-9]|1[0-2])[-/_]?(?P<day>[0-3]\d)(?!\d)",
        r"[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?=[/_.-]|$)",
        r"(?<=/\d{4})[-/]?(?P<month>0[1-9]|1[0-2])(?P<day>)/",
    )
]


class Style(NamedTuple):
    """What a whole column settles and one date cannot."""

    day_first: bool | None = None
    ticks_per_day: int = 0  # 1 for Excel's day numbers, 86,400 and up for Unix times, 0 where numbers are dates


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


def write_date(date: Date, length: int = 1) -> str | None:
    """`length` counts the years, months or days of a range.

    >>> [write_date(parse_date(text)) for text in ("July 2012", "-91", "636", "")], write_date(make_date(1990), 10)
    (['2012-07', '91 BCE', '636', None], '1990/1999')
    """
    if date.precision == Precision.UNDATED:
        return None
    first = np.datetime64(int(date.day), "D").astype(f"datetime64[{NUMPY_UNITS[date.precision]}]")
    ends = map(str, dict.fromkeys([first, first + int(length) - 1]))
    return "/".join(f"{end.lstrip('-0')} BCE" if end.startswith("-") else end.lstrip("0") for end in ends)


def tidy(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    text = _TIME.sub(lambda time: time[1] or "", text if text.isascii() else _HAN_NUMBER.sub(_in_digits, text))
    return _DECORATION.sub("", text)


def _in_digits(number: re.Match[str]) -> str:
    tens, ten, ones = number[0].translate(_HAN_DIGITS).partition("十")
    return f"{tens or 1}{ones or 0}" if ten else tens


def parse_date(text: str, style: Style = Style()) -> Date:  # noqa: B008
    """Read a date as it is written; a time of day is ignored. Raises ValueError for anything else.

    >>> parse_date("2 Jan 1970"), parse_date("一九七一年").day
    (Date(day=1, precision=<Precision.DAY: 3>), 365)
    """
    return _parse_tidy(tidy((date_in_url(text) or "") if "://" in text else text), style)


def is_date(text: str) -> bool:
    try:
        return len(text) < 100 and parse_date(text) != UNDATED
    except ValueError:
        return False


@lru_cache(maxsize=100_000)
def _parse_tidy(text: str, style: Style) -> Date:
    if text in _MISSING:
        return UNDATED
    if style.ticks_per_day and _NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text):
        return _counted_date(float(text), style.ticks_per_day)
    if found := _YEAR.fullmatch(text) or _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return make_date(*found.groups())
    if found := _BCE.fullmatch(text):
        return make_date(-int(found[1] or found[2]))
    if found := _MONTH_AND_YEAR.fullmatch(text):
        return make_date(found[2], found[1])
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, found.groups())
        if style.day_first is None and first != second and max(first, second) <= 12:
            raise AmbiguousDateError(
                "could have the day or the month first. Set data.day_first=true or data.day_first=false."
            )
        if (second if style.day_first else first) > 12 >= min(first, second):
            raise AmbiguousDateError(
                f"does not have the {'day' if style.day_first else 'month'} first, as the other dates or "
                "data.day_first say. Write all the dates in one order."
            )
        return make_date(year, second, first) if style.day_first else make_date(year, first, second)
    if _SHORT_YEAR.fullmatch(text):
        raise AmbiguousDateError("has a year of two digits, which could be in any century. Write all four.")
    if (found := _NAMED_MONTH.fullmatch(text)) and (month := month_number(found[2])):
        return make_date(found[4], month, found[1] or found[3])
    return make_date(_year_of_imprint(text))


def month_number(name: str) -> int | None:
    """From a month's name, or a beginning of it that no other has."""
    months = [number for number, names in enumerate(_MONTHS, 1) if f" {name.lower().strip(' .')}" in f" {names}"]
    return months[0] if len(months) == 1 else None


def _year_of_imprint(text: str) -> int:
    """As title pages and catalogues give it. What a cataloguer added in brackets comes last, and is right.

    >>> [_year_of_imprint(text) for text in ("anno dom. 1660.", "1780 [i.e. 1781", "m.dc.lxx.", "spring 1990")]
    [1660, 1781, 1670, 1990]
    """
    rest = _AROUND_A_YEAR.sub("", text)
    if found := re.fullmatch(r"[mdclxvij]*(\d{4})", rest) or re.fullmatch(r"\d{4}ie(\d{4})", rest):
        return int(found[1])
    if re.fullmatch(r"m(cm|cd|d?c{,4})(xc|xl|l?x{,4})(ix|iv|v?[ij]{,4})", rest) and len(rest) > 2:
        values = [_ROMAN[letter] for letter in rest]
        return sum(-value if value < following else value for value, following in pairwise([*values, 0]))
    raise ValueError("not a known spelling")


def _counted_date(ticks: float, ticks_per_day: int) -> Date:
    if ticks_per_day == 1 and 0 < ticks < 2100:
        raise AmbiguousDateError("could be a year or, like its neighbours, an Excel day. Write dates like 2012-07-06.")
    day = int(ticks // ticks_per_day) + (_EXCEL_EPOCH if ticks_per_day == 1 else 0)
    if not (ticks > 0 or ticks_per_day > 1) or not -200_000 < day <= _LAST_EXCEL_DAY + _EXCEL_EPOCH:
        raise ValueError("a number out of range")
    return Date(day, Precision.DAY)


def infer_style(texts: Sequence[str], day_first: bool | None) -> Style:
    """A day over 12 settles the order of dates like 6/7/2012, and the usual size of numbers says what they count."""
    plain = [tidy(text) for text in texts]
    for found in filter(None, map(_YEAR_LAST.fullmatch, plain)):
        if day_first is None and max(int(found[1]), int(found[2])) > 12:
            day_first = int(found[1]) > 12
    numbers = [0 if _COMPACT.fullmatch(text) else abs(float(text)) for text in plain if _NUMBER.fullmatch(text)]
    usual = float(np.quantile(numbers, 0.6, method="higher")) if numbers else 0
    if usual >= 1e7:
        return Style(day_first, 86_400 * 1000 ** int(max(0, np.log10(usual) - 7) // 3))
    return Style(day_first, int(3000 <= usual <= _LAST_EXCEL_DAY))


def date_in_url(url: str) -> str | None:
    """A date of at least a month in a web address, in ISO form.

    >>> [date_in_url(f"http://a.cn/{path}") for path in ("20120706/n347.shtml", "2012/07/x", "2012/n20120799.html")]
    ['2012-07-06', '2012-07', None]
    """
    path = "/" + unquote(url).partition("//")[2].partition("/")[2]
    for found in (found for pattern in _IN_URL for found in pattern.finditer(path)):
        with suppress(ValueError):
            make_date(found["year"], found["month"], found["day"] or None)
            return "-".join(f"{int(part):02}" for part in found.groups() if part)
    return None


def dates_in_names(names: Sequence[str]) -> list[Date]:
    """The date in each relative path, such as `1990/a.txt` or `news-2012-07-06.txt`."""

    def shape(name: str) -> str:
        return re.sub(r"\d+", "0", name)

    if any(map(_EBOOK.search, names)):
        names = [re.sub(r"(?<![^/])(pg)?\d+(-[08])?(?=[./][^/]*$)", "", name) for name in names]
    # A folder for a decade, or a span of years, dates only the files that have no date of their own.
    own = [_date_in_name(_SPAN_OF_YEARS.sub("", name)) for name in names]
    dates = [_date_in_name(name) if date == UNDATED else date for name, date in zip(names, own, strict=True)]
    # Beside fic_1850_77.txt, the year of fic_1851_1234.txt is the first number too.
    fields: dict[str, set[int]] = {}
    for name in names:
        years = {at for at, number in enumerate(re.findall(r"\d+", name)) if re.fullmatch(r"1\d{3}|20\d\d", number)}
        fields[shape(name)] = fields.get(shape(name), years) & years
    for index, name in enumerate(names):
        if dates[index] == UNDATED and len(fields[shape(name)]) == 1:
            dates[index] = make_date(re.findall(r"\d+", name)[min(fields[shape(name)])])
    # Beside doc_0007.txt, doc_1990.txt is a serial number.
    serial = {shape(name) for name, date in zip(names, dates, strict=True) if date == UNDATED}
    return [UNDATED if shape(name) in serial else date for name, date in zip(names, dates, strict=True)]


def _date_in_name(name: str) -> Date:
    candidates = list(_IN_PATH.finditer(name))
    for spelled in _SPELLED_IN_PATH.finditer(name) if len({found[1] for found in candidates}) <= 1 else ():
        with suppress(ValueError):
            date = parse_date(re.sub(r"(?<=\d)_(?=\d)", "-", spelled[0]).replace("_", " "))
            if not candidates or (candidates[0][1] in spelled[0] and date.precision > Precision.YEAR):
                return date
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
