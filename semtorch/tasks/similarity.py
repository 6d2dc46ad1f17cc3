"""task=similarity: how well each period's vectors agree with rated word pairs, or solve analogies."""

import csv
import math
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from semtorch.errors import SemtorchError
from semtorch.files import open_text
from semtorch.run.run import Run
from semtorch.tasks.results import Result
from semtorch.vectors.search import nearest, row_products
from semtorch.vectors.word_vectors import WordVectors

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_MOST_TITLE_LINES = 10
_FORMS = "Each line needs two words and a score, or four words (a is to b as c is to d)."


def similarity(run: Run, path: str | os.PathLike[str] | None, period: str | None = None) -> Result:
    """`spearman` for word pairs or `accuracy` for analogies: the mean over the periods that can be scored.

    Items with a word that a period lacks are left out of its score, and `coverage` is the share that remains.
    """
    if not path:
        raise SemtorchError("task=similarity needs task.path=FILE, with word pairs or analogies.")
    items = read_items(Path(path).expanduser())
    metric = "spearman" if "score" in items else "accuracy"
    rows, details = [], []
    for name in [period] if period else run.periods:
        value, scored = score_items(run[name], items)
        rows.append({"period": name, metric: value, "scored": len(scored), "coverage": len(scored) / len(items)})
        details.append(scored.assign(period=name))
    table = pd.DataFrame(rows)
    if not table["scored"].any():
        raise SemtorchError(f"No item of {path} has all its words in the vocabulary. Check the file's language.")
    metrics = {metric: table[metric].mean(), "coverage": table["coverage"].mean(), "items": len(items), "periods": rows}
    return Result("similarity", metrics, table, {"items": pd.concat(details)})


def score_items(vectors: WordVectors, items: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    """The score, and the items that the vocabulary covers with what the vectors say of each."""
    words = items.drop(columns=["score", "section"], errors="ignore").to_numpy()
    row_of = {word: vectors.find(word) for word in set(words.ravel())}
    known = np.array([all(row_of[word] is not None for word in item) for item in words])
    rows = np.array([row_of[word] for word in words[known].ravel()], np.int64).reshape(-1, words.shape[1])
    units, scored = vectors.units, items[known].copy()
    if "score" in items:
        scored["cosine"] = row_products(units[rows[:, 0]], units[rows[:, 1]])
        enough = len(scored) > 2 and scored["score"].nunique() > 1 and scored["cosine"].nunique() > 1
        return scored[["score", "cosine"]].corr("spearman").iloc[0, 1] if enough else math.nan, scored
    queries = units[rows[:, 1]] - units[rows[:, 0]] + units[rows[:, 2]]
    best = nearest(queries, units, 1, rows[:, :3])[0][:, 0]
    scored["answer"], scored["correct"] = [vectors.index_to_key[row] for row in best], best == rows[:, 3]
    return scored["correct"].mean(), scored


def read_items(path: Path) -> pd.DataFrame:
    """Rated pairs (word1, word2, score) or analogies (a, b, c, d, section)."""
    lines, section = [], ""
    with open_text(path) as stream:
        for number, line in enumerate(map(str.strip, stream), 1):
            if line.startswith(":"):
                section = line[1:].strip()
            elif not line.startswith("#") and (cells := _cells(line)):
                lines.append((number, cells, section))

    column = _score_column([cells for _, cells, _ in lines], path)
    items: list[tuple[str | float, ...]] = []
    for index, (number, cells, section) in enumerate(lines):
        if column is None and len(cells) == 4:
            items.append((*cells, section))
        elif column is not None and len(cells) > max(column, 2) and _NUMBER.fullmatch(cells[column]):
            words = [cell for at, cell in enumerate(cells) if at != column]
            items.append((words[0], words[1], float(cells[column].replace(",", "."))))
        elif items or index >= _MOST_TITLE_LINES:
            raise SemtorchError(f"{path}, line {number} cannot be read. {_FORMS}")
    if not items:
        raise SemtorchError(f"{path} has no word pairs or analogies. {_FORMS}")
    return pd.DataFrame(
        items, columns=["a", "b", "c", "d", "section"] if column is None else ["word1", "word2", "score"]
    )


def _cells(line: str) -> list[str]:
    separator = next((mark for mark in "\t;," if line.count(mark) >= 2), None)
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if separator else line.split()
    return [cell.strip() for cell in cells if cell.strip()]


def _score_column(rows: list[list[str]], path: Path) -> int | None:
    """The one column that mostly holds numbers; None for analogies."""
    width = max(map(len, rows), default=0)
    numbers = [sum(len(row) > at and bool(_NUMBER.fullmatch(row[at])) for row in rows) for at in range(width)]
    columns = [at for at, count in enumerate(numbers) if count and count >= (len(rows) - _MOST_TITLE_LINES) / 2]
    columns = [at for at in columns if numbers[at] > max(numbers) / 2]
    if len(columns) > 1:
        listed = ", ".join(str(at + 1) for at in columns[:5])
        raise SemtorchError(f"{path}: columns {listed} all hold numbers. Keep only the two words and the score.")
    return columns[0] if columns else None
