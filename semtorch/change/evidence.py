"""What the usages say about each word, whichever model gave the vectors: whether, how and when it changed."""

import logging
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.stats import false_discovery_control

from semtorch.change.metric import learn_metric, unit_residuals, word_blocks
from semtorch.change.permutation import contrast_statistics, make_contrasts, permutation_test
from semtorch.change.shape import STEP, TEMPORARY, find_shapes
from semtorch.change.table import SIGNIFICANT
from semtorch.change.units import Units
from semtorch.change.usage import UnitSums
from semtorch.compute import Compute

log = logging.getLogger(__name__)


@dataclass
class Timeline:
    periods: list[str]
    times: np.ndarray | None  # where each period lies; None for unordered groups


class Weighed(NamedTuple):
    """Some of the words, before the false discovery rate of all says which are significant."""

    table: pd.DataFrame  # p_value, deals, choice, frequency; and shape, point, earliest, latest and peak in time
    contrasts: np.ndarray  # (contrasts, periods)
    metric: torch.Tensor


@dataclass
class Evidence:
    table: pd.DataFrame  # the test's columns of changes.csv
    sides: np.ndarray  # (words, periods): 1 on one side of the word's strongest contrast, and -1 on the other
    frequency: np.ndarray  # n₁n₂/n across it
    summary: dict[str, Any]


def weigh_words(
    usages: UnitSums,
    units: Units,
    timeline: Timeline,
    tested: np.ndarray,
    family: int,
    min_count: int,
    compute: Compute,
) -> Weighed:
    """`tested` picks the words that get a p-value. They share one false discovery rate with `family` words in all."""
    ordered, metric = timeline.times is not None, learn_metric(usages, compute.device)
    residuals, counts = unit_residuals(usages, metric), np.ascontiguousarray(usages.counts.T)
    contrasts = make_contrasts(len(timeline.periods), ordered)
    choice, frequency = _strongest(residuals, counts, contrasts[:, units.period], min_count)
    p, deals = np.full((2, len(counts)), np.nan)
    if len(tested) and _testable(units, ordered):
        p[tested], deals[tested] = permutation_test(
            residuals, counts, tested, units, ordered, min_count, compute, family
        )
    table = pd.DataFrame({"p_value": p, "deals": deals, "choice": choice, "frequency": frequency})
    if timeline.times is not None:
        table = table.join(find_shapes(residuals, counts, units.period, timeline.times, min_count))
    return Weighed(table, contrasts, metric)


def conclude(weighed: pd.DataFrame, units: Units, timeline: Timeline, family: int) -> Evidence:
    """From the tables of all the words that were weighed."""
    ordered, names = timeline.times is not None, np.array(timeline.periods, object)
    p, q, choice = weighed["p_value"].to_numpy(), np.full(len(weighed), np.nan), weighed["choice"].to_numpy()
    q[np.isfinite(p)] = false_discovery_control(p[np.isfinite(p)])
    significant, note = q <= SIGNIFICANT, _too_few_units(units, ordered, family) if family else None
    if note:
        log.warning("%s", note)

    table = pd.DataFrame({"p_value": p, "q_value": q, "deals": pd.array(weighed["deals"], "Int64")})
    if not ordered:
        table["peak_period"] = np.where(significant & (len(names) > 2), names[choice], None)
    else:
        table["shape"] = weighed["shape"].where(significant)
        for column, source, shape in (
            ("change_point", "point", STEP),
            ("change_point_earliest", "earliest", STEP),
            ("change_point_latest", "latest", STEP),
            ("peak_period", "peak", TEMPORARY),
        ):
            table[column] = np.where(table["shape"] == shape, names[weighed[source]], None)
    summary = {
        "units": units.description,
        "tested_words": int(np.isfinite(p).sum()),
        "significant_words": int(significant.sum()) if np.isfinite(p).any() else None,
        "test_note": note,
    }
    sides = np.where(make_contrasts(len(names), ordered), 1, -1).astype(np.int8)[choice]
    return Evidence(table, sides, weighed["frequency"].to_numpy(), summary)


def _strongest(residuals: np.ndarray, counts: np.ndarray, sides: np.ndarray, min_count: int) -> tuple[np.ndarray, ...]:
    choices, frequencies = [], []
    for block in word_blocks(len(counts), max(residuals[0].size, len(sides) * residuals.shape[2])):
        tensors = torch.from_numpy(residuals[block]), torch.from_numpy(counts[block]), torch.from_numpy(sides).float()
        values, inside, outside = contrast_statistics(*tensors)
        fewer = torch.minimum(inside, outside)
        best = torch.where(fewer >= min_count, values, fewer - min_count).argmax(1, keepdim=True)
        choices.append(best[:, 0].numpy())
        frequencies.append((inside * outside / (inside + outside)).gather(1, best)[:, 0].numpy())
    return np.concatenate(choices), np.concatenate(frequencies)


def _testable(units: Units, ordered: bool) -> bool:
    return units.smallest_p() <= SIGNIFICANT and (ordered or len(units) > units.period.max() + 1)


def _too_few_units(units: Units, ordered: bool, words: int) -> str | None:
    remedy = "If finer units are independent, name them with change.unit, or split the texts into more documents."
    if not _testable(units, ordered):
        return f"With only {units.description}, no word could be significant, so nothing was tested. {remedy}"
    together = int(np.ceil(units.smallest_p() * words / SIGNIFICANT))
    if together > 5:
        return f"With only {units.description}, fewer than {together:,} changed words could not be detected. {remedy}"
    return None
