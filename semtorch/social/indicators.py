"""The user's table of indicators or events, brought to a run's periods."""

import logging
import os
import re

import numpy as np
import pandas as pd

from semtorch.corpus.dates.doubts import find_doubt, with_separators
from semtorch.corpus.dates.periods import last_days
from semtorch.corpus.dates.ranges import parse_range
from semtorch.corpus.dates.spellings import Precision, infer_style
from semtorch.corpus.readers.columns import ANY_DATE, DAY_COLUMNS, MONTH_COLUMNS, as_text
from semtorch.corpus.readers.score_lists import NO_NUMBER
from semtorch.corpus.readers.sources import read_table
from semtorch.errors import SemtorchError

log = logging.getLogger(__name__)

_POINT = re.compile(r"[-+]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?(e[-+]?\d+)?")
_COMMA = re.compile(r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?(e[-+]?\d+)?")
_EVENT_COLUMNS = ("event", "events", "事件")
_NO_EVENT = {*NO_NUMBER, "0", "0.0", "no", "false"}
_SCALES = {
    name: 10.0**power
    for power, names in {
        3: "k thousand 千",
        4: "万 萬",
        6: "m mn million",
        8: "亿 億",
        9: "b bn billion",
        12: "tn trillion 万亿",
    }.items()
    for name in names.split()
}
_UNIT = rf"(?<=\d)({'|'.join(_SCALES)})$"
_NEARLY_A_NUMBER = r"\D{0,4}\d[\d.,]*\D{0,10}"  # with a currency, a unit or a footnote: to be refused, not passed over


def read_indicators(
    source: str | os.PathLike[str] | pd.DataFrame, spans: np.ndarray, day_first: bool | None, encoding: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Indicators as their mean in each of `spans` (periods, 2), and events as 1 in the periods that have one.

    Events are the filled cells of an `event` column, or all rows of a table with no numbers. A `type` column makes a
    series of each of its values.
    """
    source = source.to_frame(source.name or "indicator") if isinstance(source, pd.Series) else source
    place = "the table" if isinstance(source, pd.DataFrame) else str(source)
    table = read_table(source, encoding)
    written = table.pop(ANY_DATE)
    period = _periods_of(written, spans, day_first, place)
    every = range(len(spans))
    if not (period >= 0).any():
        raise SemtorchError(f"No date of {place} lies in the run's periods. Check its dates.")
    names = {name.strip().lower(): name for name in table}
    # Counts of events, or kinds as numbers, are indicators like any other.
    labels = {
        name: names[name] for name in (*_EVENT_COLUMNS, "type") if name in names and not _counts(table[names[name]])
    }
    event = next((labels[name] for name in _EVENT_COLUMNS if name in labels), None)
    happens = ~table[event].str.strip().str.lower().isin(_NO_EVENT) if event else pd.Series(False, table.index)
    if event and "type" in names:
        labels["type"] = names["type"]
    others = [name for name in table if name.strip().lower() not in (*labels, *MONTH_COLUMNS, *DAY_COLUMNS)]
    # In a list of events that has several on one date, the numbers only describe each.
    measures = [] if happens.all() and written.duplicated().any() else others
    indicators = pd.DataFrame(
        {name: values for name in measures if (values := _numbers(table[name], place)) is not None}, table.index
    )
    if unused := [name for name in others if name not in indicators]:
        why = "they hold no numbers" if measures else "several events share a date"
        taken = " Each row is taken as an event." if indicators.empty and not event else ""
        log.warning("%s: these columns are no indicators, as %s: %s.%s", place, why, ", ".join(unused), taken)
    if (twice := written.duplicated() & indicators.notna().any(axis=1) & (period >= 0)).any():
        raise SemtorchError(
            f"{place}, line {twice.idxmax()}: {written[twice.idxmax()]} has a second row. "
            "Give one row for each date, and a column for each indicator or country."
        )
    happens |= indicators.empty and not event
    kinds = table[names["type"]].replace("", "events") if "type" in labels else pd.Series("events", table.index)
    events = pd.crosstab(period[happens], kinds[happens]).reindex(every, fill_value=0).clip(upper=1)
    return indicators.groupby(period).mean().reindex(every), events.rename_axis(index=None, columns=None)


def _counts(cells: pd.Series) -> bool:
    """Whether they are numbers, and not just 0 and 1."""
    numbers = pd.to_numeric(cells[cells.str.strip() != ""], errors="coerce")
    return bool(numbers.notna().all() and (~numbers.isin([0, 1])).any())


def _periods_of(written: pd.Series, spans: np.ndarray, day_first: bool | None, place: str) -> pd.Series:
    spelled = with_separators(written.tolist())
    style = infer_style(spelled, day_first)
    dates = []
    if doubt := find_doubt(list(dict.fromkeys(spelled)), style):
        raise SemtorchError(f"{place}: {doubt}")
    for line, text in zip(written.index, spelled, strict=True):
        try:
            dates.append(parse_range(text, style))
        except ValueError as error:
            raise SemtorchError(f"{place}, line {line}: {text[:60]!r} is not a clear date ({error})") from None
    days, precisions, lengths = np.array(dates, np.int64).reshape(-1, 3).T
    ends = days, last_days(days, precisions, lengths)
    first, last = (np.searchsorted(spans.ravel(), end, "right") for end in ends)
    if (straddles := (precisions != Precision.UNDATED) & (first != last)).any():
        raise SemtorchError(
            f"{place}, line {written.index[straddles.argmax()]}: {written.iloc[straddles.argmax()]} spans several of "
            "the run's periods. Train with periods that are no finer than the table's dates."
        )
    return pd.Series(np.where((precisions != Precision.UNDATED) & (first % 2 == 1), first // 2, -1), written.index)


def _numbers(cells: pd.Series, place: str) -> pd.Series | None:
    """None for a column of text."""
    texts = cells.map(as_text).str.normalize("NFKC").str.lower().str.replace("−", "-")
    texts = texts[~texts.str.strip().isin(NO_NUMBER)].str.replace(r"[\s%$€£¥'’]", "", regex=True)
    texts = texts.str.replace(r"^\((.*)\)$", r"-\1", regex=True)  # as accountants write a loss
    units = texts.str.extract(_UNIT)[0]
    texts = texts.str.replace(_UNIT, "", regex=True)
    fits = [texts.str.fullmatch(form.pattern) & texts.str.contains(r"\d") for form in (_POINT, _COMMA)]
    if texts.str.fullmatch(_NEARLY_A_NUMBER).sum() <= len(texts) / 2 and fits[0].sum() <= len(texts) / 2:
        return None
    if not (fits[0].all() or fits[1].all()):
        line = max(fits, key=sum).idxmin()
        raise SemtorchError(
            f"{place}, line {line}: {cells[line]!r} in {cells.name} is not a number. Mend it or leave it empty."
        )
    plain = texts.str.replace(",", "") if fits[0].all() else texts.str.replace(".", "").str.replace(",", ".")
    values = plain.astype(float)
    marked = texts.str.contains("[.,]")
    # Where both readings fit, as 1,234 does, only the numbers without a mark can show that it matters.
    jump = values[marked].abs().median() / max(values[~marked].abs().median(), 1) if not marked.all() else 1
    if fits[0].all() and fits[1].all() and (jump > 100 or jump < 0.01):
        raise SemtorchError(
            f"{place}, line {marked.idxmax()}: {cells[marked.idxmax()]!r} in {cells.name} could be a decimal or "
            "thousands. Write it without a mark for thousands, and with a point for decimals."
        )
    return (values * units.map(_SCALES).fillna(1).astype(float)).reindex(cells.index)
