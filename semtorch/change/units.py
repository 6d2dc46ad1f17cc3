"""The units that the test deals to periods at random. They must be independent, so coarse ones come first."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from semtorch.corpus.corpus import LEFT_OUT, Corpus
from semtorch.corpus.dates import Precision
from semtorch.corpus.periods import blocks_of_time, steps_for
from semtorch.errors import SemtorchError
from semtorch.settings import ChangeSettings

DOCUMENTS = "document"
_PLENTY = 40  # finer units than these would add little power
_MOST = 128  # more units are tied into bundles, which are just as exchangeable and far cheaper to deal
_MOST_STRATIFIED = 512
_RUNS = 48
_LEAST_REPRINT_TOKENS = 30  # shorter texts are often alike by chance
_DEALS_PER_WORD, _ENOUGH_DEALS = 20, 20_000  # a lone word needs p <= .05 / words


@dataclass
class Units:
    of_document: np.ndarray  # LEFT_OUT for a document in no period
    period: np.ndarray  # of each unit
    stratum: np.ndarray  # of each unit; deals stay within one
    description: str

    def __len__(self) -> int:
        return len(self.period)

    def smallest_p(self) -> float:
        """About the smallest p-value possible: one over the ways to deal the most even split of the periods."""
        strata, periods = (np.unique(values, return_inverse=True)[1] for values in (self.stratum, self.period))
        cells = np.zeros((strata.max() + 1, periods.max() + 1), np.int64)
        np.add.at(cells, (strata, periods), 1)
        before, total = cells.cumsum(1)[:, :-1], cells.sum(1)
        if not before.size:
            return 1.0
        chosen = before[:, np.abs(before.sum(0) - total.sum() / 2).argmin()]
        ways = sum(
            math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) for n, k in zip(total, chosen, strict=True)
        )
        return min(1.0, math.exp(-ways) * (2 if (2 * chosen == total).all() else 1))


def units_of_test(corpus: Corpus, settings: ChangeSettings, strata: np.ndarray | None, seed: int) -> Units:
    """`settings.words` is a list, or None."""
    words = len(settings.words) if settings.words else int(corpus.comparable(settings.min_count).sum())
    return choose_units(corpus, settings.unit, strata, max(words, 1), seed)


def choose_units(corpus: Corpus, unit: str | None, strata: np.ndarray | None, words: int, seed: int) -> Units:
    """`unit` is a column, "document", a length of time such as "1y", or None for the coarsest that is plentiful."""
    store, documents = corpus.store, corpus.documents()
    days, precisions = (store.documents[name].to_numpy()[documents] for name in ("day", "precision"))
    dated = bool((precisions != Precision.UNDATED).all())

    hashes = _content_hashes(corpus, store.documents["family"].to_numpy()[documents], seed)
    original = _first_copies(corpus, documents, hashes)

    def units(keys: np.ndarray, description: str, order: np.ndarray | None = None) -> Units:
        return make_units(corpus.document_period, keys[original], strata, description, seed, order)

    def by_document() -> Units:
        return units(np.arange(len(documents)), "documents", hashes)

    if unit == DOCUMENTS:
        return by_document()
    if unit is not None and str(unit)[:1].isdigit() and dated:
        return units(blocks_of_time(unit, days, "change.unit"), f"blocks of {unit}")
    if unit is not None:
        values = store.column(str(unit), "change.unit")[documents]
        if (values == "").any():
            raise SemtorchError(f"change.unit={unit} is empty in {(values == '').sum():,} documents. Fill it in.")
        return units(pd.factorize(values, sort=True)[0], f"values of {unit}")
    if not dated:
        sizes, periods = np.diff(store.document_offsets)[documents], corpus.document_period[documents]
        totals, before = np.bincount(periods, sizes), pd.Series(sizes).groupby(periods).cumsum().to_numpy() - sizes
        runs = np.ceil(totals / totals.sum() * _RUNS).clip(min=4)
        return units(
            ((before + sizes / 2) * runs[periods] // totals[periods]).astype(int), "runs of adjacent documents"
        )

    finest = None
    for step in reversed(steps_for(Precision(precisions.min()))):
        blocks = units(blocks_of_time(step, days, "change.unit"), f"blocks of {step}")
        # A group that is one unit looks the same under every deal.
        if blocks.smallest_p() * min(_DEALS_PER_WORD * words, _ENOUGH_DEALS) <= 1 and (
            corpus.ordered or len(blocks) >= 4 * len(corpus.periods)
        ):
            finest = blocks
            if len(blocks) >= _PLENTY:
                break
    return finest or by_document()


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
    period, stratum = periods[first], np.zeros(len(first), np.int64)
    if strata is not None and (strata[used][first][unit] == strata[used]).all():
        stratum = strata[used][first].astype(np.int64)
    cells = np.unique(stratum * (period.max() + 1) + period, return_inverse=True)[1]
    if stratum.any() and cells.max() >= _MOST_STRATIFIED:  # words are still compared within strata, but deals are free
        stratum, cells = np.zeros_like(stratum), np.unique(period, return_inverse=True)[1]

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
        unit, period, stratum = bundle[unit], period[kept], stratum[kept]
        description += f" in {len(kept)} bundles"
    of_document = np.full(len(document_period), LEFT_OUT, np.int64)
    of_document[used] = unit
    return Units(of_document, period, stratum, description)


def _first_copies(corpus: Corpus, documents: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """For each document, the first of its copies in its period. A reprint is no new evidence, so it joins that unit."""
    places = np.arange(len(documents))
    first = pd.Series(places).groupby([hashes, corpus.document_period[documents]]).transform("first").to_numpy()
    return np.where(np.diff(corpus.store.document_offsets)[documents] >= _LEAST_REPRINT_TOKENS, first, places)


def _content_hashes(corpus: Corpus, documents: np.ndarray, seed: int) -> np.ndarray:
    """From each document's length and sixteen of its words, so the order of the files plays no part."""
    start, stop = corpus.store.document_offsets[documents], corpus.store.document_offsets[documents + 1]
    hashes = pd.util.hash_array(stop - start) + np.uint64(seed)
    for sixteenth in range(16):
        words = corpus.word_of_type[corpus.store.tokens[start + (stop - start) * sixteenth // 16]]
        hashes = pd.util.hash_array(hashes + words.astype(np.uint64))
    return hashes
