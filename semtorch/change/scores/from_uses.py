"""Scoring change from a vector for each use: a transformer's, or the user's own."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from scipy.spatial.distance import jensenshannon

from semtorch.change.scores.flags import find_flags
from semtorch.change.scores.from_texts import TextScorer
from semtorch.change.scores.from_vectors import Changes
from semtorch.change.scores.senses import cluster_senses, sense_table
from semtorch.change.significance.evidence import Evidence, Timeline, assess_words, conclude
from semtorch.change.significance.units import Units, make_units
from semtorch.change.significance.vocabulary import timeline_of
from semtorch.change.table import finish_table, scored_words
from semtorch.change.usage.encoded import encoded_styles
from semtorch.change.usage.metric import learn_metric
from semtorch.change.usage.space import centre_strata, remove_styles, sum_by_unit
from semtorch.compute import Compute
from semtorch.errors import SemtorchError
from semtorch.settings import ChangeSettings, JobSettings
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.search import cosine_distances, row_products
from semtorch.vectors.usages import Usages

METHOD = "average pairwise distance, version 1"
_LEAST_SAMPLED_USES = 5  # on each side of a comparison


def score_contextual(usages: Usages, vectors: PeriodVectors, scorer: TextScorer) -> Changes:
    """The changes and the senses of a corpus's sampled uses."""
    corpus = scorer.corpus
    settings = scorer.settings
    design = scorer.design
    senses = cluster_senses(usages, scorer.compute.seed)
    documents = usages.uses["document"].to_numpy()
    table = scored_words(vectors, settings.min_count)
    summary: dict[str, Any] = {}
    if len(table):
        words = table.index.to_numpy(copy=True)
        compared = usages.normalized
        if design.strata is not None:
            compared = centre_strata(compared, usages.uses["word"].to_numpy(), design.strata[documents])
        timeline = timeline_of(corpus)
        asked = scorer.are_asked(words)
        assessed = _assess(usages, compared, words, design.all_units, timeline, settings, scorer.compute)
        evidence = conclude(assessed, design.units, timeline, asked & settings.test, design.explain())
        table = _with_scores(table, usages, compared, senses, evidence)
        summary = evidence.summary
        table["flags"] = find_flags(corpus, words, evidence.sides)
    store = corpus.store
    dates = pd.DataFrame(
        {
            "day": store.documents["day"].to_numpy()[documents],
            "date": pd.Series(map(store.date, documents), dtype=object),
        }
    )
    described = sense_table(usages, senses, vectors.words, vectors.periods, dates if corpus.ordered else None)
    return Changes(finish_table(table, vectors, settings), METHOD, summary, described)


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
    names = list(map(str, names))
    labels = list(map(str, labels))
    usages = Usages(pd.DataFrame({"word": word, "period": period, "document": np.arange(len(word))}), vectors)
    means = usages.period_means(names, labels, sparse.csr_array((np.ones(len(word), np.int64), (period, word))))
    timeline = Timeline(labels, np.arange(len(labels), dtype=float) if ordered else None)
    settings = ChangeSettings(min_count=min_count, numbers=True)
    compute = Compute.of(JobSettings(seed=seed))
    all_units = [make_units(period, keys, None, "units", seed)]
    table = scored_words(means, min_count)
    if len(table):
        assessed = _assess(usages, usages.normalized, table.index.to_numpy(), all_units, timeline, settings, compute)
        table = _with_scores(
            table,
            usages,
            usages.normalized,
            None,
            conclude(assessed, all_units[0], timeline, np.ones(len(table), bool)),
        )
    return finish_table(table, means, settings)


def _assess(
    usages: Usages,
    vectors: np.ndarray,
    words: np.ndarray,
    all_units: list[Units],
    timeline: Timeline,
    settings: ChangeSettings,
    compute: Compute,
) -> pd.DataFrame:
    slot = pd.Index(words).get_indexer(usages.uses["word"])
    by_unit = []
    for units in all_units:
        sums = sum_by_unit(vectors, slot, len(words), units.of_document[usages.uses["document"]], len(units))
        remove_styles(sums, encoded_styles(usages, units))
        by_unit.append(sums)
    family = None if usages.reference else len(words)
    # A sample may be smaller than min_count, and uses in repeated passages count towards that but are no evidence.
    least = min(-(-settings.min_count // 2), _LEAST_SAMPLED_USES)
    with compute.torch_threads():
        metric = (
            learn_metric(by_unit[0], compute.device) if family else torch.eye(vectors.shape[1], device=compute.device)
        )
        return assess_words(by_unit, all_units, metric, timeline, least, compute, family, settings.test).table


def _with_scores(
    table: pd.DataFrame, usages: Usages, vectors: np.ndarray, senses: np.ndarray | None, evidence: Evidence
) -> pd.DataFrame:
    """The distances across each word's strongest contrast, and the test's columns."""
    words = len(table)
    slot = table.index.get_indexer(usages.uses["word"])
    side = (evidence.sides[slot, usages.uses["period"]] > 0).astype(np.int64)
    sums, counts = sum_by_unit(vectors, slot, words, side, 2)
    first, second = sums / np.where(counts > 0, counts, np.nan)[:, :, None]
    apd = 1 - row_products(first, second)  # for unit vectors, the mean over all pairs
    table = table.assign(change=apd, apd=apd, prt=cosine_distances(first, second))
    if senses is not None:
        shares = sum_by_unit(np.eye(senses.max() + 1)[senses], slot, words, side, 2).sums
        table["sense_divergence"] = jensenshannon(*shares, base=2, axis=1)
    return table.join(evidence.table.set_index(table.index))
