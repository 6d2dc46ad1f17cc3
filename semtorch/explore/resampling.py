"""A word's mean usage in each period, and how that mean varies when the documents are drawn again."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from semtorch.change.usage.space import sum_by_unit
from semtorch.explore.study import Study
from semtorch.explore.uses import Uses

DRAWS = 200
_BUNDLES = 32  # a period's documents are drawn in this many random bundles, which is as valid and far cheaper
_LEAST_DOCUMENTS = 5  # a period of fewer documents is drawn by passages
_PASSAGE_TOKENS = 500
_LEAST_BUNDLES = 1.5
_LEAST_UNITS = 3  # counted by their shares of the uses
_Z = 1.96


class Means(NamedTuple):
    means: np.ndarray  # (periods, dim); NaN in a period that is not shown
    noise: np.ndarray  # (periods, draws, dim): what a draw adds to the mean; NaN where one document has all the uses
    unchanged: np.ndarray  # (periods, draws, dim): the means that the same draws give if nothing has changed


class Resampler:
    """The Bayesian bootstrap (Rubin 1981). All words get the same draws, so they can be compared within one."""

    def __init__(self, study: Study) -> None:
        self.study = study
        corpus = study.corpus
        order = np.random.default_rng(study.seed).permutation(len(corpus.document_period))
        self._bundle = pd.Series(order).groupby(corpus.document_period).rank().to_numpy(np.int64) % _BUNDLES
        self._by_passage = np.bincount(corpus.document_period[corpus.documents()]) < _LEAST_DOCUMENTS
        self._weights: dict[tuple[int, int], np.ndarray] = {}

    def means(self, uses: Uses) -> Means:
        """With noise from drawing documents."""
        return self._resample(self._sums(uses, self._bundles(uses), _BUNDLES), uses, _LEAST_BUNDLES)

    def _bundles(self, uses: Uses) -> np.ndarray:
        where = uses.where
        passage = where["position"] // _PASSAGE_TOKENS if "position" in where else np.arange(len(uses.vectors))
        return np.where(self._by_passage[where["period"]], passage % _BUNDLES, self._bundle[where["document"]])

    @cached_property
    def _place_in_period(self) -> np.ndarray:
        periods = self.study.design.units.period
        return pd.Series(periods).groupby(periods).cumcount().to_numpy()

    def unit_means(self, uses: Uses) -> Means | None:
        """With noise from drawing the test's units, such as years, whose documents share their news."""
        units = self.study.design.units
        place = self._place_in_period
        if place.max() + 1 < _LEAST_UNITS:
            return None
        sums = self._sums(uses, place[units.of_document[uses.where["document"]]], place.max() + 1)
        return self._resample(sums, uses, _LEAST_UNITS)

    def side_means(self, uses: Uses, split: np.ndarray) -> Means:
        """For two sides in place of the periods, with thin periods too, and noise from drawing the test's units."""
        units = self.study.design.units
        by_unit = sum_by_unit(
            uses.vectors, np.zeros(len(uses.vectors), int), 1, units.of_document[uses.where["document"]], len(units)
        )
        inside = np.stack([~split[units.period], split[units.period]])[:, :, None]
        return self._resample((inside * by_unit.sums[:, 0], inside * by_unit.counts), uses, _LEAST_BUNDLES)

    def period_means(self, uses: Uses) -> np.ndarray:
        sums, counts = self._sums(uses, np.zeros(len(uses.vectors), int), 1)
        return (sums / counts)[:, 0]

    def _sums(self, uses: Uses, cluster: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Sums (periods, clusters, dim) and counts (periods, clusters, 1), which are NaN in a period not shown."""
        sums, counts = sum_by_unit(
            uses.vectors, cluster, size, uses.where["period"].astype(np.int64), len(self.study.periods)
        )
        counts[~(self.study.shown(uses.word) & counts.any(axis=1))] = np.nan
        return sums, counts[:, :, None]

    def _resample(self, by_cluster: tuple[np.ndarray, np.ndarray], uses: Uses, least: float) -> Means:
        sums, counts = by_cluster
        periods, size = counts.shape[:2]
        pooled = uses.vectors.sum(axis=0) / max(len(uses.vectors), 1)
        if (periods, size) not in self._weights:
            random = np.random.default_rng([self.study.seed, size])
            self._weights[periods, size] = random.standard_exponential((periods, DRAWS, size), np.float32)
        weights = self._weights[periods, size]
        with np.errstate(divide="ignore", invalid="ignore"):
            total = counts.sum(axis=1)
            means = sums.sum(axis=1) / total
            clusters = total**2 / (counts**2).sum(axis=1)
            # This bootstrap's variance falls short by (k - 1) / (k + 1) with k clusters.
            scale = np.where(clusters >= least, np.sqrt((clusters + 1) / (clusters - 1)), np.nan)[:, None]
            noise = (weights * (scale / (weights @ counts))) @ (sums - counts * means[:, None])
            # The pooled mean has its own noise already, so only the differences between periods are added.
            shares = np.nan_to_num(total[:, 0] / np.nansum(total))
        return Means(means, noise, pooled + noise - np.tensordot(shares, np.nan_to_num(noise), 1))


def cosines(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.einsum("...d,...d->...", a, b)

    with np.errstate(divide="ignore", invalid="ignore"):
        return dot(left, right) / np.sqrt(dot(left, left) * dot(right, right))


def with_interval(statistic: Callable[..., np.ndarray], words: list[Means], unbiased: bool) -> np.ndarray:
    """(3, periods): a statistic of the words' means (periods, draws, dim), and its 95% interval.

    Noise draws every cosine towards 0, most where uses are few. With `unbiased` that pull is taken out again.
    """
    value = statistic(*(word.means[:, None] for word in words))[:, 0]
    drawn = statistic(*(word.means[:, None] + word.noise for word in words))
    if unbiased:
        value = value + np.nan_to_num(value - drawn.mean(axis=1))
    margin = _Z * drawn.std(axis=1)
    return np.stack([value, value - margin, value + margin])
