"""task=indicators: which words move with a table of indicators, or jump at its events."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from semtorch.change.table import SIGNIFICANT
from semtorch.errors import SemtorchError
from semtorch.run.run import Run
from semtorch.social.curves import chosen_words, main_curves, mean_usages, standardised
from semtorch.social.indicators import read_indicators
from semtorch.social.relations import LEAST_POINTS, relate, with_q_values
from semtorch.tasks.results import Result
from semtorch.tasks.showing import as_text


def indicators(
    run: Run,
    path: Any,
    words: Any = None,
    lags: int = 3,
    measure: str = "meaning",
    day_first: bool | None = None,
    encoding: str | None = None,
) -> Result:
    """`path` is a table file or a DataFrame. `measure` is `meaning` or `frequency`, and `lags` is in periods."""
    study = run.study
    if path is None or measure not in ("meaning", "frequency"):
        raise SemtorchError("task=indicators needs task.path=TABLE, and task.measure=meaning or frequency.")
    if len(run.periods) < LEAST_POINTS or not run.header["periods"][0].get("days"):
        raise SemtorchError(
            f"Telling a relation from a trend takes {LEAST_POINTS} dated periods or more, and this run has "
            f"{len(run.periods)}. Train with shorter ones, such as data.period=1y."
        )
    spans, steps = _even_steps(np.array([period["days"] for period in run.header["periods"]]))
    numbers, events = read_indicators(path, spans, day_first, encoding)
    chosen = chosen_words(study, words)
    uses = np.array([study.uses(word) for word in chosen])
    if measure == "meaning":
        curves = main_curves(mean_usages(study, chosen), uses)[1]
    else:
        curves = np.log((uses + 0.5) / [period["tokens"] for period in run.header["periods"]])
    series = pd.DataFrame(curves.T, steps, [study.vectors.words[word] for word in chosen]).reindex(numbers.index)
    # An event is met by a jump in either direction. Ranks keep one huge jump from deciding all.
    jumps = series.diff().abs()
    jumps = ((jumps.rank() - 0.5) / jumps.count()).apply(stats.norm.ppf)
    tables = [relate(*pair, lags) for pair in ((series, numbers), (jumps, events)) if len(pair[1].columns)]
    if not tables:
        raise SemtorchError("The table has neither a column of numbers nor an event. Check task.path.")
    table = with_q_values(pd.concat(tables))

    found = table[table["q_value"] <= SIGNIFICANT]
    tested = int(table["p_value"].count())
    if not tested:
        raise SemtorchError(
            f"No word and indicator share {LEAST_POINTS} periods in which both vary beyond a trend. "
            "Check the table's dates, or choose more frequent words."
        )
    conclusion = (
        f"{len(found):,} of {tested:,} pairs are related beyond their trends (q <= .05). A positive lag means that the "
        "word follows. A relation is not a cause."
    )
    best = table.iloc[0]
    if best["indicator"] not in numbers:
        series = jumps
        numbers = events
    shown = pd.DataFrame({best["word"]: series[best["word"]], f"{best['indicator']} ": numbers[best["indicator"]]})
    title = f"the closest pair: lag {best['lag']}, q = {best['q_value']:.2g}"
    lines = standardised(shown).iloc[steps].assign(period=run.periods).melt("period", var_name="word")
    details = {"series": series.iloc[steps].set_axis(pd.Index(run.periods, name="(period)")).reset_index()}
    metrics = {"related": len(found), "tested": tested, "measure": measure, "lags": lags}
    drawn = {"indicators": study.table("curves", title, lines)}
    return Result(
        "indicators", metrics, table, details, conclusion=conclusion, shown=as_text(table.head(20)), drawn=drawn
    )


def _even_steps(spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The periods with those put back that had no documents, so that a lag is a length of time; and the run's own."""
    length = np.median(np.diff(spans))
    steps = []
    every: list[tuple[int, int]] = []
    for (start, stop), following in zip(spans, np.append(spans[1:, 0], spans[-1, 1]), strict=True):
        steps.append(len(every))
        edges = np.linspace(stop, following, round((following - stop) / length) + 1).round().astype(int)
        # Months and years differ in length, so the gap's edges go back to the calendar.
        unit = "D" if length < 28 else "M"
        edges = (
            (edges + 15 * (unit == "M"))
            .astype("datetime64[D]")
            .astype(f"datetime64[{unit}]")
            .astype("datetime64[D]")
            .astype(int)
        )
        every += [(start, stop), *pairwise(edges)]
    return np.array(every), np.array(steps)
