"""Scoring word vectors on rated word pairs, or on analogies."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from semtorch.corpus.readers.score_lists import read_lines, score_column, scored_rows
from semtorch.errors import SemtorchError
from semtorch.vectors.search import nearest, row_products
from semtorch.vectors.word_vectors import WordVectors

_FORMS = "Each line needs two words and a score, or four words (a is to b as c is to d)."


def metric_of(items: pd.DataFrame) -> str:
    return "spearman" if "score" in items else "accuracy"


def score_periods(periods: Iterable[WordVectors], items: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each period, and one for each item that a period covers."""
    rows = []
    details = []
    for vectors in periods:
        value, scored = score_items(vectors, items)
        coverage = len(scored) / len(items)
        rows.append({"period": vectors.period, metric_of(items): value, "scored": len(scored), "coverage": coverage})
        details.append(scored.assign(period=vectors.period))
    return pd.DataFrame(rows), pd.concat(details)


def mean_over_periods(table: pd.DataFrame, items: pd.DataFrame) -> float:
    """Weighted by the items that each covers."""
    known = table.dropna(subset=metric_of(items))
    return float(np.average(known[metric_of(items)], weights=known["scored"])) if len(known) else math.nan


def score_items(vectors: WordVectors, items: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    """The score, and the items that the vocabulary covers with what the vectors say of each."""
    words = items.drop(columns=["score", "section"], errors="ignore").to_numpy()
    codes, distinct = pd.factorize(words.ravel())
    rows = np.array([-1 if (row := vectors.find(word)) is None else row for word in distinct], np.int64)[codes]
    known = (rows.reshape(words.shape) >= 0).all(axis=1)
    rows = rows.reshape(words.shape)[known]
    normalized = vectors.normalized
    scored = items[known].copy()
    if "score" in items:
        scored["cosine"] = row_products(normalized[rows[:, 0]], normalized[rows[:, 1]])
        enough = len(scored) > 2 and scored["score"].nunique() > 1 and scored["cosine"].nunique() > 1
        return scored[["score", "cosine"]].corr("spearman").iloc[0, 1] if enough else math.nan, scored
    queries = normalized[rows[:, 1]] - normalized[rows[:, 0]] + normalized[rows[:, 2]]
    best = nearest(queries, normalized, 1, rows[:, :3])[0][:, 0]
    scored["answer"] = [vectors.index_to_key[row] for row in best]
    scored["correct"] = best == rows[:, 3]
    return scored["correct"].mean(), scored


def read_items(path: Path) -> pd.DataFrame:
    """Rated pairs (word1, word2, score), or analogies (a, b, c, d, section) if the file has no numbers."""
    lines = read_lines(path)
    if score_column(lines, path) is not None:
        pairs = [(*words, score) for _, words, score in scored_rows(lines, 2, path)]
        return pd.DataFrame(pairs, columns=["word1", "word2", "score"]).dropna(ignore_index=True)
    questions = []
    section = ""
    for number, cells in lines:
        if cells[0].startswith(":"):
            section = " ".join(cells).strip(": ")
        elif len(words := list(filter(None, cells))) == 4:
            questions.append((*words, section))
        else:
            raise SemtorchError(f"{path}, line {number} cannot be read. {_FORMS}")
    if not questions:
        raise SemtorchError(f"{path} has no word pairs or analogies. {_FORMS}")
    return pd.DataFrame(questions, columns=["a", "b", "c", "d", "section"])
