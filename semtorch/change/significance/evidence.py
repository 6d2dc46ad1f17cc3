"""What the usages say about each word, whichever model gave the vectors: whether, how and when it changed."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.stats import false_discovery_control

from semtorch.change.significance.permutation import Residuals, contrast_statistics, permutation_test
from semtorch.change.significance.shape import STEP, TEMPORARY, find_shapes
from semtorch.change.significance.units import Units, make_contrasts
from semtorch.change.table import SIGNIFICANT
from semtorch.change.usage.metric import unit_residuals, word_blocks
from semtorch.change.usage.space import UnitSums
from semtorch.compute import Compute

log = logging.getLogger(__name__)


@dataclass
class Timeline:
    periods: list[str]
    times: np.ndarray | None  # where each period lies; None for unordered groups


class Assessment(NamedTuple):
    """Some of the words, before the false discovery rate of all says which are significant."""

    table: pd.DataFrame  # p_value, permutations, choice, frequency; and shape, point, earliest, latest and peak in time
    contrasts: np.ndarray  # (contrasts, periods)


@dataclass
class Evidence:
    table: pd.DataFrame  # the test's columns of changes.csv
    sides: np.ndarray  # (words, periods): 1 on one side of the word's strongest contrast, and -1 on the other
    frequency: np.ndarray  # n₁n₂/n across it
    summary: dict[str, Any]


def assess_words(
    usages: Sequence[UnitSums],
    all_units: Sequence[Units],
    metric: torch.Tensor,
    timeline: Timeline,
    min_count: int,
    compute: Compute,
    family: int | None,
    test: bool = True,
) -> Assessment:
    """`usages` has the sums for each of `Design.all_units`. The words are a batch of a vocabulary of `family` words.

    Without a family they were picked by the user, and nothing about one of them may depend on the others.
    """
    ordered = timeline.times is not None
    units = all_units[0]
    words = usages[0].sums.shape[1]
    parts = [
        Residuals(unit_residuals(sums, metric), np.ascontiguousarray(sums.counts.T), kind)
        for sums, kind in zip(usages, all_units, strict=True)
    ]
    residuals, counts, _ = parts[0]
    contrasts = make_contrasts(len(timeline.periods), ordered)
    choice, frequency = _strongest(residuals, counts, contrasts[:, units.period], min_count)
    p, permutations = np.full((2, words), np.nan)
    if test and _testable(units, ordered):
        p[:], permutations[:] = permutation_test(
            parts[0], ordered, min_count, compute, family, _excess(parts[1:], contrasts)
        )
    table = pd.DataFrame({"p_value": p, "permutations": permutations, "choice": choice, "frequency": frequency})
    if timeline.times is not None:
        table = table.join(find_shapes(residuals, counts, units.period, timeline.times, min_count))
    return Assessment(table, contrasts)


def conclude(
    assessed: pd.DataFrame, units: Units, timeline: Timeline, asked: np.ndarray, cause: str | None = None
) -> Evidence:
    """From the tables of all the words that were tested. Those `asked` about share one false discovery rate.

    `cause` says why the units are these, where the run chose them for what their documents share.
    """
    ordered = timeline.times is not None
    names = np.array(timeline.periods, object)
    p = assessed["p_value"].where(asked).to_numpy()
    q = np.full(len(assessed), np.nan)
    choice = assessed["choice"].to_numpy()
    q[np.isfinite(p)] = false_discovery_control(p[np.isfinite(p)])
    significant = q <= SIGNIFICANT
    note = _too_few_units(units, ordered, asked.sum()) if asked.any() else None
    if note:
        log.warning("%s", note)

    table = pd.DataFrame({"p_value": p, "q_value": q, "permutations": pd.array(assessed["permutations"], "Int64")})
    if not ordered:
        table["peak_period"] = np.where(significant & (len(names) > 2), names[choice], None)
    else:
        table["shape"] = assessed["shape"].where(significant)
        for column, source, shape in (
            ("change_point", "point", STEP),
            ("change_point_earliest", "earliest", STEP),
            ("change_point_latest", "latest", STEP),
            ("peak_period", "peak", TEMPORARY),
        ):
            table[column] = np.where(table["shape"] == shape, names[assessed[source]], None)
    contrasts = make_contrasts(len(names), ordered)
    for column, end in (("split_first", contrasts.argmax(1)), ("split_last", -1 - contrasts[:, ::-1].argmax(1))):
        table[column] = np.where(significant, names[end[choice]], None)
    summary = {
        "units": units.description,
        "test_design": cause,
        "tested_words": int(np.isfinite(p).sum()),
        "significant_words": int(significant.sum()) if np.isfinite(p).any() else None,
        "test_note": note,
    }
    sides = np.where(contrasts, 1, -1).astype(np.int8)[choice]
    return Evidence(table, sides, assessed["frequency"].to_numpy(), summary)


def _excess(parts: Sequence[Residuals], contrasts: np.ndarray) -> np.ndarray | None:
    """What ties other than the permuted units add by chance, beyond single documents, which are the last part."""
    if not parts:
        return None
    *ties, documents = (part.chance_distance(contrasts) for part in parts)
    return (np.array(ties) - documents).clip(min=0).sum(axis=0).astype(np.float32)


def _strongest(residuals: np.ndarray, counts: np.ndarray, sides: np.ndarray, min_count: int) -> tuple[np.ndarray, ...]:
    choices = []
    frequencies = []
    for block in word_blocks(len(counts), max(residuals[0].size, len(sides) * residuals.shape[2])):
        tensors = torch.from_numpy(residuals[block]), torch.from_numpy(counts[block]), torch.from_numpy(sides).float()
        values, inside, outside = contrast_statistics(*tensors)
        fewer = torch.minimum(inside, outside)
        best = torch.where(fewer >= min_count, values, fewer - min_count).argmax(1, keepdim=True)
        choices.append(best[:, 0].numpy())
        frequencies.append((inside * outside / (inside + outside)).gather(1, best)[:, 0].numpy())
    return np.concatenate(choices), np.concatenate(frequencies)


def _testable(units: Units, ordered: bool) -> bool:
    units = units.permuted()
    return units.smallest_p() <= SIGNIFICANT and (ordered or len(units) > units.period.max() + 1)


def _too_few_units(units: Units, ordered: bool, words: int) -> str | None:
    remedy = "If finer units are independent, name them with change.unit, as in change.unit=document."
    if not _testable(units, ordered):
        return (
            f"With only {units.description}, the data cannot tell change from the differences between those, "
            f"so no word has a p-value or a q-value. {remedy}"
        )
    together = int(np.ceil(units.smallest_p() * words / SIGNIFICANT))
    if together > 5:
        return f"With only {units.description}, fewer than {together:,} changed words could not be detected. {remedy}"
    return None
