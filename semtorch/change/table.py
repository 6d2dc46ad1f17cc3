"""The table of changes.csv: which words it has, its columns and its order."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.settings import ChangeSettings
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.search import cosine_distances

SIGNIFICANT = 0.05
_NUMBERS = ["change", "cosine_distance", "p_value", "q_value"]
_LABELS = ["change_point", "shape", "change_point_earliest", "change_point_latest", "peak_period", "flags"]


def scored_words(vectors: PeriodVectors, min_count: int) -> pd.DataFrame:
    """The words that two periods use enough, by their index, with the plain distance from first to last.

    Scores compare a word with all of these, so that they do not depend on which words the table is to show.
    """
    counts = vectors.row_counts()
    rows = np.arange(len(vectors.row_words)) if counts is None else np.flatnonzero(counts >= min_count)
    ends = pd.Series(rows).groupby(vectors.row_words[rows]).agg(["min", "max"])
    ends = ends[ends["min"] < ends["max"]]
    first = ends["min"].to_numpy()
    last = ends["max"].to_numpy()
    periods = np.array(vectors.periods, object)[vectors.row_periods()]
    columns = {
        "word": [vectors.words[index] for index in ends.index],
        "cosine_distance": cosine_distances(vectors.table[first], vectors.table[last]),
        "first_period": periods[first],
        "last_period": periods[last],
        "count": pd.array(
            [None] * len(ends) if vectors.counts is None else vectors.counts.sum(axis=0)[ends.index], "Int64"
        ),
    }
    return pd.DataFrame(columns, index=ends.index)


def are_asked(words: Iterable[str], numbers: bool, wanted: list[str] | None, tokenizer: Tokenizer) -> np.ndarray:
    """Which words the table shows. Years and paragraph numbers would fill its top, so they come only on request."""
    if wanted is None:
        return np.array([numbers or not word.isdecimal() for word in words], bool)
    named = {*wanted, *map(tokenizer.normalize, wanted)}
    return np.array([word in named for word in words], bool)


def finish_table(table: pd.DataFrame, vectors: PeriodVectors, settings: ChangeSettings) -> pd.DataFrame:
    """Every column, empty where unknown. Significant words come first, and the largest change first."""
    wanted = settings.words
    table = table[are_asked(table["word"], settings.numbers, wanted, vectors.tokenizer)]
    fixed = ["word", *_NUMBERS, *_LABELS]
    table = table.reindex(columns=[*fixed, *(name for name in table if name not in fixed)])
    table = table.astype(dict.fromkeys(_NUMBERS, float) | dict.fromkeys(_LABELS, object))
    if wanted is not None:
        table = _exactly(table, wanted, vectors, settings.min_count)
    order = np.lexsort((-table["change"].fillna(-np.inf), ~(table["q_value"] <= SIGNIFICANT)))
    return table.iloc[order].reset_index(drop=True)


def _exactly(table: pd.DataFrame, wanted: list[str], vectors: PeriodVectors, min_count: int) -> pd.DataFrame:
    """The rows of the wanted words as the user spelled them, with a note on each that has no score."""
    totals = [None] * len(vectors.words) if vectors.counts is None else vectors.counts.sum(axis=0).tolist()
    uses = dict(zip(vectors.words, totals, strict=True))

    embedded = {vectors.words[index] for index in np.unique(vectors.row_words)}

    def reason(form: str) -> str:
        if form in embedded:
            return f"fewer than two periods have a vector and {min_count} uses of it (change.min_count)"
        if form in uses:
            return "no vector: rarer than data.min_count in each period, or not a target of the contextual model"
        if (parts := vectors.tokenizer.tokenize(form)) != [form]:
            return f"not one word: the tokenizer reads it as [{', '.join(parts)}]"
        return "absent from the periods, or rarer than data.min_count"

    forms = [word if word in uses else vectors.tokenizer.normalize(word) for word in wanted]
    rows = table.set_index("word").reindex(forms).reset_index(drop=True)
    rows.insert(0, "word", wanted)
    rows["count"] = pd.array([uses.get(form) for form in forms], "Int64")
    rows["note"] = [
        reason(form) if np.isnan(change) else None for form, change in zip(forms, rows["change"], strict=True)
    ]
    return rows
