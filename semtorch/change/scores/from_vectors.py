"""Scoring change from a model's vectors alone."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from semtorch.change.scores.z_scores import LEAST_PEERS, combine
from semtorch.change.table import finish_table, scored_words
from semtorch.change.usage.space import UsageSpace
from semtorch.settings import ChangeSettings
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.search import cosine_distances, normalize_rows


class Changes(NamedTuple):
    table: pd.DataFrame
    method: str  # of the `change` column
    summary: dict[str, Any]
    senses: pd.DataFrame | None = None
    space: UsageSpace | None = None


def score_vectors(vectors: PeriodVectors, settings: ChangeSettings) -> Changes:
    """Without the texts, and so without a test."""
    table = scored_words(vectors, settings.min_count)
    words = table.index.to_numpy(copy=True)
    periods = np.array(vectors.periods, object)
    sides = (table[["last_period"]].to_numpy() == periods).astype(np.int8) - (
        table[["first_period"]].to_numpy() == periods
    )
    if len(words):
        frequency = -words.astype(float)  # imported vectors have no counts, but come in order of frequency
        if vectors.counts is not None:
            first, last = (vectors.counts[(sides == side).argmax(1), words] for side in (-1, 1))
            frequency = first / (first + last) * last
        table["change"] = combine(frequency, [vector_distances(vectors, words, sides)])
    return Changes(finish_table(table, vectors, settings), "z-score of vector distance, version 1", {})


def vector_distances(vectors: PeriodVectors, words: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The cosine distance between a word's mean vectors in the periods where `sides` (words, periods) is 1 and -1.

    Dense vectors first lose their period's mean, which is a shift of the whole period.
    """
    slot = np.full(len(vectors.words), -1)
    slot[words] = np.arange(len(words))
    rows = np.flatnonzero(slot[vectors.row_words] >= 0)
    slots = slot[vectors.row_words[rows]]
    periods = vectors.row_periods()[rows]
    counts = vectors.row_counts()
    normalized = normalize_rows(vectors.table[rows])
    if not vectors.is_sparse and len(words) >= LEAST_PEERS:
        for part in np.split(normalized, np.flatnonzero(np.diff(periods)) + 1):
            part -= part.mean(axis=0)
    weights = np.ones(len(rows), np.float32) if counts is None else counts[rows].astype(np.float32)
    first, second = (
        sparse.csr_array(
            (weights * (sides[slots, periods] == side), (slots, np.arange(len(rows)))), (len(words), len(rows))
        )
        @ normalized
        for side in (-1, 1)
    )
    return cosine_distances(normalize_rows(first), normalize_rows(second))
