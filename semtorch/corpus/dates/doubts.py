"""Dates that each look fine, and that together show that they mean something else."""

import datetime
import re
from collections.abc import Sequence

import numpy as np

from semtorch.corpus.dates.spellings import Style, tidy

NO_YEAR = ("0", "0000", "0000-00-00", "9999", "9998", "9997", "8888", "-999", "-9999")  # codes for unknown
_CODES = (-1, -2, -7, -8, -9, -88, -98, -99, 88, 97, 98, 99, 888, 997, 998, 999)  # unless real years lie near
_NEAR_YEARS = 300
_MODERN = 1500
_MONTH = "(0[1-9]|1[0-2])"
_DAY = r"(0[1-9]|[12]\d|3[01])"
_SIX_DIGITS = re.compile(rf"\d\d{_MONTH}{_DAY}|{_DAY}{_MONTH}\d\d|{_MONTH}{_DAY}\d\d|{_MONTH}(1[5-9]|20)\d\d")
_YEAR_LAST = re.compile(r"([0-3]?\d)([0-3]\d)((?:1[5-9]|20)\d\d)")
_UNIX_EPOCH = datetime.date(1970, 1, 1)
_EXCEL_EPOCH = datetime.date(1899, 12, 30)


def _numbers(texts: Sequence[str]) -> list[str]:
    plain = (text.strip().removesuffix(".0") for text in texts)
    return [text for text in plain if text.isdecimal() and text not in NO_YEAR]


def with_separators(texts: Sequence[str]) -> list[str]:
    """Dates like 25122013 as 25-12-2013, if all the numbers are like that. The usual rules then settle the order."""
    if not all(map(_YEAR_LAST.fullmatch, _numbers(texts))):
        return list(texts)
    return [
        "-".join(found.groups()) if (found := _YEAR_LAST.fullmatch(t.strip().removesuffix(".0"))) else t for t in texts
    ]


def find_doubt(texts: Sequence[str], style: Style) -> str | None:
    """What is wrong with one file's distinct dates, and the fix."""
    return _pairs_of_years(texts) or _decimal_years(texts) or _packed_digits(texts) or _odd_counts(texts, style)


def _pairs_of_years(texts: Sequence[str]) -> str | None:
    dated = [text for text in map(tidy, texts) if any(map(str.isdecimal, text))]
    found = [pair for text in dated if (pair := re.fullmatch(r"(\d{4})[-/](\d\d|\d{4})", text))]
    follow = [(int(pair[1]) + 1) % 100 == int(pair[2]) % 100 for pair in found]
    if len(found) > max(1, len(dated) / 2) and all(follow) and any(len(pair[2]) == 2 for pair in found):
        return f"dates like {found[0][0]} seem to be pairs of years. Keep only the first year."
    return None


def _decimal_years(texts: Sequence[str]) -> str | None:
    endings = {found[1]: found[0] for text in texts if (found := re.fullmatch(r"\d{4}\.(\d\d?)", text.strip()))}
    if "1" in endings and "10" not in endings and endings.keys() & {"09", "9", "11"}:
        return "dates like 2012.1 were saved as numbers, so January and October look alike. Write them like 2012-01."
    parts = endings.keys() - {"0"}
    if len(endings) > 1 and parts and (parts <= {"1", "2", "3", "4"} or parts <= {"25", "5", "50", "75"}):
        return (
            f"dates like {endings[max(parts)]} could be quarters, months or fractions of a year. "
            "Write them like 1990-Q2 or 1990-02."
        )
    return None


def _packed_digits(texts: Sequence[str]) -> str | None:
    """120706 is also July 1207, and 50706 one of Excel's days."""
    numbers = _numbers(texts)
    if len(numbers) > 3 and all(re.fullmatch(r"(19|20)\d\d[1-4]", number) for number in numbers):
        return f"dates like {numbers[0]} may be a year and a quarter. Write them like 1990-Q1 or 1954-06-26."
    if not numbers or not all(len(number) in (5, 6) and _SIX_DIGITS.fullmatch(number.zfill(6)) for number in numbers):
        return None
    if all(re.fullmatch(rf"{'(1[5-9]|20)' if len(numbers) == 1 else '(19|20)'}\d\d{_MONTH}", n) for n in numbers):
        return None
    # Excel's days can look so by chance, but not many that lie far apart.
    if all(len(number) == 5 for number in numbers) and len({number[:3] for number in numbers}) < 8:
        return None
    return f"dates like {numbers[0]} may have a year of two digits. Write them like 2012-07-06 or 1207-06."


def _odd_counts(texts: Sequence[str], style: Style) -> str | None:
    numbers = sorted(_numbers(texts), key=int)
    if not style.ticks_per_day or not numbers:
        return None
    usual = numbers[len(numbers) // 2]
    excel = style.ticks_per_day == 1
    days_so_far = (datetime.date.today() - (_EXCEL_EPOCH if excel else _UNIX_EPOCH)).days
    if int(usual) // style.ticks_per_day > days_so_far + 366 or (not excel and len(usual) < 9):
        kind = "Excel's day numbers" if excel else "Unix times"
        return f"dates like {usual} would be in an unlikely year as {kind}. Write them like 2012-07-06."
    return None


def is_short_year(text: str) -> bool:
    """A bare number that only the other years of the corpus can explain."""
    return bool(re.fullmatch(r"-?\d{1,3}(\.0+)?", text.strip()))


def judge_short_years(written: Sequence[str], other_years: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of some short years are codes for unknown, and which may have lost their century."""
    years = np.array([int(float(text)) for text in written])
    is_code = np.isin(years, _CODES)
    real = np.unique(np.concatenate([other_years, years[~is_code]]))
    for code in np.unique(years[is_code]):
        if (np.abs(real - code) <= _NEAR_YEARS).any() if len(real) else code > 0:
            is_code &= years != code
    two_digits = (years >= 0) & (years < 100) & ~is_code
    beside = np.concatenate([other_years, years[~two_digits & ~is_code]])
    return is_code, two_digits & (beside >= _MODERN).all()
