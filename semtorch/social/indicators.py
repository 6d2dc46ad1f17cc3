"""The user's table of indicators or events, brought to a run's periods."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from semtorch.corpus.dates import Precision, infer_style, parse_date
from semtorch.corpus.periods import last_days
from semtorch.corpus.readers.columns import ANY_DATE, as_text
from semtorch.corpus.sources import read_table
from semtorch.errors import SemtorchError

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "..", "...", ":", "?"}
_POINT = re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d*)(\.\d*)?(e[-+]?\d+)?")
_COMMA = re.compile(r"[-+]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?(e[-+]?\d+)?")
_EVENT_COLUMNS = ("event", "events", "事件")


def read_indicators(
    source: str | os.PathLike[str] | pd.DataFrame, spans: np.ndarray, day_first: bool | None, encoding: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Indicators as their mean in each of `spans` (periods, 2), and events as 1 in the periods that have one.

    A table is one of events if it has an `event` column or no numbers. A `type` column makes a series of each value.
    """
    place = "the table" if isinstance(source, pd.DataFrame) else str(source)
    table = read_table(source if isinstance(source, pd.DataFrame) else Path(source).expanduser(), encoding)
    written = table.pop(ANY_DATE)
    period = _periods_of(written, spans, day_first, place)
    every, names = range(len(spans)), {name.strip().lower(): name for name in table}
    if not (period >= 0).any():
        raise SemtorchError(f"No date of {place} lies in the run's periods. Check its dates.")
    numbers = {} if names.keys() & _EVENT_COLUMNS else {name: _numbers(table[name], place) for name in table}
    indicators = pd.DataFrame({name: values for name, values in numbers.items() if values is not None})
    if not indicators.empty:
        if (twice := written.duplicated() & indicators.notna().any(axis=1) & (period >= 0)).any():
            raise SemtorchError(
                f"{place}, line {twice.idxmax()}: {written[twice.idxmax()]} has a second row. "
                "Give one row for each date, and a column for each indicator or country."
            )
        return indicators.groupby(period).mean().reindex(every), pd.DataFrame(index=every)
    kinds = (
        table[names["type"]].map(as_text).replace("", "events") if "type" in names else pd.Series("events", table.index)
    )
    events = pd.crosstab(period, kinds).reindex(every, fill_value=0).clip(upper=1)
    return pd.DataFrame(index=every), events.rename_axis(index=None, columns=None)


def _periods_of(written: pd.Series, spans: np.ndarray, day_first: bool | None, place: str) -> pd.Series:
    style, dates = infer_style(written.tolist(), day_first), []
    for line, text in written.items():
        try:
            dates.append(parse_date(text, style))
        except ValueError as error:
            raise SemtorchError(f"{place}, line {line}: {text[:60]!r} is not a clear date ({error})") from None
    days, precisions = np.array(dates, np.int64).reshape(-1, 2).T
    first, last = (np.searchsorted(spans.ravel(), edge, "right") for edge in (days, last_days(days, precisions)))
    if (straddles := (precisions != Precision.UNDATED) & (first != last)).any():
        raise SemtorchError(
            f"{place}, line {written.index[straddles.argmax()]}: {written.iloc[straddles.argmax()]} spans several of "
            "the run's periods. Train with periods that are no finer than the table's dates."
        )
    return pd.Series(np.where((precisions != Precision.UNDATED) & (first % 2 == 1), first // 2, -1), written.index)


def _numbers(cells: pd.Series, place: str) -> pd.Series | None:
    """None for a column of text."""
    texts = cells.map(as_text).str.normalize("NFKC").str.lower().str.replace("−", "-")
    texts = texts[~texts.str.strip().isin(_MISSING)].str.replace(r"[\s%$€£¥'’]", "", regex=True)
    fits = [texts.str.fullmatch(form.pattern) & texts.str.contains(r"\d") for form in (_POINT, _COMMA)]
    if (fits[0] | fits[1]).sum() <= len(texts) / 2:
        return None
    if not (fits[0].all() or fits[1].all()):
        line = max(fits, key=sum).idxmin()
        raise SemtorchError(
            f"{place}, line {line}: {cells[line]!r} in {cells.name} is not a number. Mend it or leave it empty."
        )
    # Where both readings fit, as 1,234 does, they differ by a factor that no correlation sees.
    plain = texts.str.replace(",", "") if fits[0].all() else texts.str.replace(".", "").str.replace(",", ".")
    return plain.astype(float).reindex(cells.index)
