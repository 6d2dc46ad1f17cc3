"""Dating the records of one source: from their date field, else from the file's name, else from their URLs."""

import re
from typing import NamedTuple

from semtorch.corpus.dates import UNDATED, AmbiguousDateError, Date, are_sessions, date_in_url, infer_style, parse_date
from semtorch.corpus.sources import Source
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

_NO_YEAR = ("0", "0000", "0000-00-00", "9999", "-999", "-9999")  # codes for unknown
_URL_COLUMNS = ("url", "link", "网址", "链接")


class Dated(NamedTuple):
    dates: list[Date]
    unreadable: dict[int, str]  # by index: the date as it was written, and what is wrong with it
    by_url: bool


def url_date(columns: dict[str, str]) -> str | None:
    return next((date_in_url(value) for name, value in columns.items() if name.lower() in _URL_COLUMNS), None)


def date_records(
    source: Source, lines: list[int], written: list[str | None], in_urls: list[str | None], settings: DataSettings
) -> Dated:
    # A few addresses that happen to hold a date do not make an undated corpus dated.
    by_url = source.date == UNDATED and written.count(None) == len(written) > 2 * in_urls.count(None)
    written = in_urls if by_url else written
    distinct = [text for text in dict.fromkeys(written) if text is not None]
    if are_sessions(distinct) and not by_url:
        raise SemtorchError(
            f"{source.place}: dates like {distinct[0]} seem to be pairs of years. Keep only the first year."
        )
    months = {found[1] for text in distinct if (found := re.fullmatch(r"\d{4}\.(\d\d?)", text))}
    if "1" in months and "10" not in months and months & {"09", "9", "11"}:
        raise SemtorchError(
            f"{source.place}: dates like 2012.1 were saved as numbers, so January and October look alike. "
            "Write them like 2012-01."
        )
    style, faults = infer_style(distinct, settings.day_first), {}
    parsed: dict[str | None, Date] = {None: UNDATED if distinct else source.date}
    for text in distinct:
        try:
            parsed[text] = UNDATED if text.removesuffix(".0") in _NO_YEAR else parse_date(text, style)
        except AmbiguousDateError as error:
            raise SemtorchError(f"{source.place}, line {lines[written.index(text)]}: {text[:60]!r} {error}") from None
        except ValueError as error:
            parsed[text], faults[text] = UNDATED, f"{text[:60]!r} is not a date: {error}"
    unreadable = {index: faults[text] for index, text in enumerate(written) if text in faults} if faults else {}
    return Dated([parsed[text] for text in written], unreadable, by_url)
