"""The units whose periods the test permutes: documents, blocks of time, or the values of a column."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from semtorch.corpus.corpus import LEFT_OUT

_MOST = 128  # more units are tied into bundles, which are just as exchangeable and far cheaper to permute
_MOST_STRATIFIED = 512
_MOST_SLABS = 12


@dataclass
class Units:
    of_document: np.ndarray  # LEFT_OUT for a document in no period
    period: np.ndarray  # of each unit
    stratum: np.ndarray  # of each unit; permutations stay within one
    description: str
    cluster: np.ndarray | None = None  # of each unit, where several are permuted as one: a writer in two periods

    def __len__(self) -> int:
        return len(self.period)

    def permuted(self) -> "Units":
        """The clusters, each in the period of most of its documents; without clusters, the units themselves."""
        if self.cluster is None:
            return self
        used = self.of_document != LEFT_OUT
        sizes = pd.Series(np.bincount(self.of_document[used]))
        largest = sizes.groupby(self.cluster).idxmax().to_numpy()
        of_document = np.where(used, self.cluster[self.of_document], LEFT_OUT)
        return Units(of_document, self.period[largest], self.stratum[largest], self.description)

    def permute(self, random: np.random.Generator, count: int) -> np.ndarray:
        """(count, units): the units' periods, shuffled within each stratum."""
        shuffled = (self.stratum + random.random((count, len(self)))).argsort(axis=1)
        periods = np.empty_like(shuffled)
        np.put_along_axis(periods, shuffled, self.period[np.argsort(self.stratum, kind="stable")], axis=1)
        return periods

    def smallest_p(self) -> float:
        """About the smallest p-value possible: one over the ways to permute the most even split of the periods."""
        if self.cluster is not None:
            return self.permuted().smallest_p()
        strata, periods = (np.unique(values, return_inverse=True)[1] for values in (self.stratum, self.period))
        cells = np.zeros((strata.max() + 1, periods.max() + 1), np.int64)
        np.add.at(cells, (strata, periods), 1)
        before = cells.cumsum(1)[:, :-1]
        total = cells.sum(1)
        if not before.size:
            return 1.0
        chosen = before[:, np.abs(before.sum(0) - total.sum() / 2).argmin()]
        ways = sum(
            math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) for n, k in zip(total, chosen, strict=True)
        )
        return min(1.0, math.exp(-ways) * (2 if (2 * chosen == total).all() else 1))


def make_contrasts(periods: int, ordered: bool) -> np.ndarray:
    """(contrasts, periods): the periods on one side of each comparison.

    In time: all after a split, and each inner stretch for a meaning that came and went. For groups: each one.
    """
    if not ordered:
        return np.eye(periods, dtype=bool)
    slab = np.arange(periods) * min(periods, _MOST_SLABS) // periods
    later = np.arange(1, slab[-1] + 1)[:, None]
    return np.concatenate([slab >= later, slab == later[:-1]])


def make_units(
    document_period: np.ndarray,
    keys: np.ndarray,
    strata: np.ndarray | None,
    description: str,
    seed: int,
    order: np.ndarray | None = None,
) -> Units:
    """The documents in periods that share a key and a period form a unit. `order` sorts units into bundles."""
    used = document_period != LEFT_OUT
    periods = document_period[used].astype(np.int64)
    _, first, unit = np.unique(keys * (periods.max() + 1) + periods, return_index=True, return_inverse=True)
    period = periods[first]
    stratum = np.zeros(len(first), np.int64)
    if strata is not None and (strata[used][first][unit] == strata[used]).all():
        stratum = strata[used][first].astype(np.int64)
    cells = np.unique(stratum * (period.max() + 1) + period, return_inverse=True)[1]
    if stratum.any() and cells.max() >= _MOST_STRATIFIED:  # words are still compared within strata, but permuted freely
        stratum = np.zeros_like(stratum)
        cells = np.unique(period, return_inverse=True)[1]

    description = f"{len(first):,} {description}"
    sizes = np.bincount(cells)
    bundle_size = len(first) / max(_MOST, 2 * len(sizes) if len(sizes) < _MOST_STRATIFIED else 0)
    if bundle_size > 1:
        order = np.random.default_rng(seed).random(len(first)) if order is None else order[first]
        rank = np.empty(len(first), np.int64)
        rank[np.lexsort((order, cells))] = np.arange(len(first))
        bundles = np.round(sizes / bundle_size).clip(min=1).astype(np.int64)
        place = (rank - (sizes.cumsum() - sizes)[cells]) * bundles[cells] // sizes[cells]
        _, kept, bundle = np.unique((bundles.cumsum() - bundles)[cells] + place, return_index=True, return_inverse=True)
        unit = bundle[unit]
        period = period[kept]
        stratum = stratum[kept]
        description += f" in {len(kept)} bundles"
    of_document = np.full(len(document_period), LEFT_OUT, np.int64)
    of_document[used] = unit
    return Units(of_document, period, stratum, description)


def make_clusters(
    document_period: np.ndarray, keys: np.ndarray, strata: np.ndarray | None, description: str, seed: int
) -> Units:
    """The same where all the documents of a key are permuted together, also if some lie in another period."""
    used = document_period != LEFT_OUT
    periods = document_period[used].astype(np.int64)
    main_period = document_period.copy()
    sizes = pd.DataFrame({"key": keys, "period": periods}).value_counts().reset_index()
    main_period[used] = sizes.drop_duplicates("key").set_index("key")["period"][keys]
    clusters = make_units(main_period, keys, strata, description, seed)
    if (main_period == document_period).all():
        return clusters
    cells, unit = np.unique(clusters.of_document[used] * (periods.max() + 1) + periods, return_inverse=True)
    cluster, period = np.divmod(cells, periods.max() + 1)
    of_document = np.full(len(document_period), LEFT_OUT, np.int64)
    of_document[used] = unit
    return Units(of_document, period, clusters.stratum[cluster], clusters.description, cluster)
