"""Scoring change from a vector for each use: a transformer's, or the user's own."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import jensenshannon

from semtorch.change.evidence import Timeline, conclude, weigh_words
from semtorch.change.flags import find_flags
from semtorch.change.scoring import TextScorer
from semtorch.change.senses import cluster_senses, sense_table
from semtorch.change.table import finish_table, scored_words
from semtorch.change.units import Units, make_units
from semtorch.change.usage import UnitSums, remove_unit_means
from semtorch.change.vector_scores import Changes
from semtorch.change.weighing import timeline_of
from semtorch.compute import Compute
from semtorch.errors import SemtorchError
from semtorch.settings import ChangeSettings, TrainSettings
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.search import cosine_distances, row_products
from semtorch.vectors.usages import Usages

METHOD = "average pairwise distance 1"
_WORDS_FOR_STYLE = 30  # the mean of fewer would carry one word's change into the others


def score_contextual(usages: Usages, vectors: PeriodVectors, scorer: TextScorer) -> tuple[Changes, pd.DataFrame]:
    """The changes and the senses of a corpus's sampled uses."""
    corpus, settings, documents = scorer.corpus, scorer.settings, usages.uses["document"].to_numpy()
    strata = None if scorer.strata is None else scorer.strata[documents]
    senses = cluster_senses(usages, scorer.compute.seed)
    table, summary, sides = _score(
        usages, vectors, senses, scorer.units, strata, timeline_of(corpus), settings, scorer.wanted, scorer.compute
    )
    if len(table):
        table["flags"] = find_flags(corpus, table.index.to_numpy(copy=True), sides)
    changes = Changes(finish_table(table, vectors, settings.min_count, scorer.wanted), METHOD, summary)
    store = corpus.store
    dates = pd.DataFrame(
        {
            "day": store.documents["day"].to_numpy()[documents],
            "date": pd.Series(map(store.date, documents), dtype=object),
        }
    )
    return changes, sense_table(usages, senses, vectors.words, vectors.periods, dates if corpus.ordered else None)


def score_usages(
    vectors: Any, words: Any, periods: Any, units: Any = None, ordered: bool = True, min_count: int = 20, seed: int = 1
) -> pd.DataFrame:
    """The table of changes.csv from your own usage vectors (uses, dim), with each use's word and period.

    Periods are taken in sorted order. `units` names each use's document, or whatever else is independent; without
    it, every use counts as independent.

    >>> random = np.random.default_rng(0)
    >>> vectors, years = random.normal(size=(200, 8)) + 1, [1900, 2000] * 100
    >>> vectors[1:100:2, :4] -= 3
    >>> table = score_usages(vectors, ["plane"] * 100 + ["tree"] * 100, years)
    >>> table["word"].tolist(), (table["q_value"] <= 0.05).tolist()
    (['plane', 'tree'], [True, False])
    """
    vectors = np.asarray(vectors, np.float32)
    units = np.arange(len(vectors)) if units is None else units
    if (
        vectors.ndim != 2
        or not len(vectors) == len(words) == len(periods) == len(units)
        or not np.isfinite(vectors).all()
    ):
        raise SemtorchError("Give finite vectors of shape (uses, dim), with one word, period and unit for each use.")
    (word, names), (period, labels), (keys, _) = (
        pd.factorize(pd.Series(v), sort=True) for v in (words, periods, units)
    )
    if min(word.min(), period.min(), keys.min()) < 0:
        raise SemtorchError("Some uses have no word, period or unit. Leave those out.")
    names, labels = list(map(str, names)), list(map(str, labels))
    usages = Usages(pd.DataFrame({"word": word, "period": period, "document": np.arange(len(word))}), vectors)
    means = usages.period_means(names, labels, sparse.csr_array((np.ones(len(word), np.int64), (period, word))))
    timeline = Timeline(labels, np.arange(len(labels), dtype=float) if ordered else None)
    settings, compute = ChangeSettings(min_count=min_count, numbers=True), Compute.of(TrainSettings(seed=seed))
    dealt = make_units(period, keys, None, "units", seed)
    table = _score(usages, means, None, dealt, None, timeline, settings, None, compute)[0]
    return finish_table(table, means, min_count, None)


def _score(
    usages: Usages,
    vectors: PeriodVectors,
    senses: np.ndarray | None,
    units: Units,
    strata: np.ndarray | None,
    timeline: Timeline,
    settings: ChangeSettings,
    wanted: list[str] | None,
    compute: Compute,
) -> tuple[pd.DataFrame, dict[str, Any], np.ndarray]:
    """Returns the unfinished table, the test's summary, and the sides (words, periods) that the scores compare."""
    table = scored_words(vectors, settings, wanted)
    words, slot = len(table), table.index.get_indexer(usages.uses["word"])
    if not words:
        return table, {}, np.zeros((0, len(vectors.periods)))
    slot = np.where(slot < 0, words, slot)  # a spare slot takes the uses of unscored words

    def totals(groups: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        cells = groups * (words + 1) + slot
        sums, counts = usages.sums(cells, size * (words + 1)), np.bincount(cells, minlength=size * (words + 1))
        return sums.reshape(size, words + 1, -1)[:, :words], counts.reshape(size, -1)[:, :words].astype(np.float32)

    if strata is not None:
        usages = _within(usages, strata)
    by_unit = UnitSums(*totals(units.of_document[usages.uses["document"]], len(units)))
    if words >= _WORDS_FOR_STYLE:
        remove_unit_means(by_unit)
    least = int(min(settings.min_count, usages.uses.groupby(["word", "period"]).size().max()))  # uses are a sample
    with compute.torch_threads():
        tested = np.arange(words * settings.test)
        weighed = weigh_words(by_unit, units, timeline, tested, len(tested), least, compute)
    evidence = conclude(weighed.table, units, timeline, len(tested))

    side = (evidence.sides[np.minimum(slot, words - 1), usages.uses["period"]] > 0).astype(np.int64)
    sums, counts = totals(side, 2)
    first, second = sums / np.where(counts > 0, counts, np.nan)[:, :, None]
    table["change"] = table["apd"] = 1 - row_products(first, second)  # for unit vectors, the mean over all pairs
    table["prt"] = cosine_distances(first, second)
    if senses is not None:
        shares = np.zeros((2, words + 1, senses.max() + 1))
        np.add.at(shares, (side, slot, senses), 1)
        table["sense_divergence"] = jensenshannon(*shares[:, :words], base=2, axis=1)
    return table.join(evidence.table.set_index(table.index)), evidence.summary, evidence.sides


def _within(usages: Usages, strata: np.ndarray) -> Usages:
    """Each use moved by the gap between its word's mean overall and its mean in that stratum."""
    frame, word = pd.DataFrame(usages.units), usages.uses["word"].to_numpy()
    moved = Usages(usages.uses, usages.vectors)
    moved.units = (
        frame + frame.groupby(word).transform("mean") - frame.groupby([word, strata]).transform("mean")
    ).to_numpy(np.float32)
    return moved
