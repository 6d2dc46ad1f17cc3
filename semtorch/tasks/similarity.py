"""task=similarity: how well each period's vectors agree with rated word pairs, or solve analogies."""

import math
import os
from pathlib import Path

import numpy as np
import pandas as pd

from semtorch.corpus.readers.score_lists import read_lines, score_column, scored_rows
from semtorch.errors import SemtorchError
from semtorch.run.run import Run
from semtorch.tasks.results import Result
from semtorch.vectors.search import nearest, row_products
from semtorch.vectors.word_vectors import WordVectors

_FORMS = "Each line needs two words and a score, or four words (a is to b as c is to d)."


def similarity(run: Run, path: str | os.PathLike[str] | None, period: str | None = None) -> Result:
    """`spearman` for word pairs or `accuracy` for analogies: the mean over periods, weighted by their items.

    Items with a word that a period lacks are left out of its score, and `coverage` is the share that remains.
    """
    if not path:
        raise SemtorchError("task=similarity needs task.path=FILE, with word pairs or analogies.")
    items = read_items(Path(path).expanduser())
    metric = "spearman" if "score" in items else "accuracy"
    rows, details = [], []
    for name in [run[period].period] if period else run.periods:
        value, scored = score_items(run[name], items)
        rows.append({"period": name, metric: value, "scored": len(scored), "coverage": len(scored) / len(items)})
        details.append(scored.assign(period=name))
    table = pd.DataFrame(rows)
    if not table["scored"].any():
        raise SemtorchError(f"No item of {path} has all its words in the vocabulary. Check the file's language.")
    known = table.dropna(subset=metric)
    mean = np.average(known[metric], weights=known["scored"]) if len(known) else math.nan
    metrics = {metric: mean, "coverage": table["coverage"].mean(), "items": len(items), "periods": rows}
    return Result("similarity", metrics, table, {"items": pd.concat(details)})


def score_items(vectors: WordVectors, items: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    """The score, and the items that the vocabulary covers with what the vectors say of each."""
    words = items.drop(columns=["score", "section"], errors="ignore").to_numpy()
    codes, distinct = pd.factorize(words.ravel())
    rows = np.array([-1 if (row := vectors.find(word)) is None else row for word in distinct], np.int64)[codes]
    known = (rows.reshape(words.shape) >= 0).all(axis=1)
    rows = rows.reshape(words.shape)[known]
    normalized, scored = vectors.normalized, items[known].copy()
    if "score" in items:
        scored["cosine"] = row_products(normalized[rows[:, 0]], normalized[rows[:, 1]])
        enough = len(scored) > 2 and scored["score"].nunique() > 1 and scored["cosine"].nunique() > 1
        return scored[["score", "cosine"]].corr("spearman").iloc[0, 1] if enough else math.nan, scored
    queries = normalized[rows[:, 1]] - normalized[rows[:, 0]] + normalized[rows[:, 2]]
    best = nearest(queries, normalized, 1, rows[:, :3])[0][:, 0]
    scored["answer"], scored["correct"] = [vectors.index_to_key[row] for row in best], best == rows[:, 3]
    return scored["correct"].mean(), scored


def read_items(path: Path) -> pd.DataFrame:
    """Rated pairs (word1, word2, score), or analogies (a, b, c, d, section) if the file has no numbers."""
    lines = read_lines(path)
    if score_column(lines, path) is not None:
        pairs = [(*words, score) for _, words, score in scored_rows(lines, 2, path)]
        return pd.DataFrame(pairs, columns=["word1", "word2", "score"]).dropna(ignore_index=True)
    questions, section = [], ""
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
