"""Nearest neighbours by cosine."""

from typing import Any

import numpy as np
from scipy import sparse

_SCORES_AT_ONCE = 1 << 21
_QUERIES_AT_ONCE = 1024


def normalize_rows(vectors: Any) -> Any:
    """Dense or sparse rows scaled to length 1; a row of zeros has no direction and stays as it is."""
    if sparse.issparse(vectors):
        lengths = np.sqrt(row_products(vectors, vectors))
        return sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ vectors
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def row_products(left: Any, right: Any) -> np.ndarray:
    return (left * right).sum(axis=1)


def cosine_distances(left: Any, right: Any) -> np.ndarray:
    """Row by row; NaN where either row is all zeros."""
    lengths = np.sqrt(row_products(left, left) * row_products(right, right))
    return np.maximum(1 - row_products(left, right) / np.where(lengths > 0, lengths, np.nan), 0)


def dense(vectors: Any) -> np.ndarray:
    return vectors.toarray() if sparse.issparse(vectors) else np.array(vectors)


def nearest(
    queries: Any, normalized: Any, count: int, excluded: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` rows of `normalized` (rows, dim) nearest to each of `queries` (n, dim), with cosines, best first.

    `excluded` (n, k) lists rows that each query must not return; they sort last, with a cosine of -inf.

    >>> nearest(np.array([[2.0, 0.1]]), np.eye(2), 1)[0].tolist()
    [[0]]
    """
    excluded = np.zeros((queries.shape[0], 0), int) if excluded is None else excluded
    wanted = min(count + excluded.shape[1], normalized.shape[0])
    rows = np.empty((len(excluded), wanted), np.int64)
    cosines = np.empty((len(excluded), wanted), np.float32)
    # Sparse queries become dense, so fewer fit in memory.
    batch = max(1, min(_QUERIES_AT_ONCE, 8 * _SCORES_AT_ONCE // max(normalized.shape[1], 4 * wanted)))
    for start in range(0, len(rows) if wanted else 0, batch):
        part = slice(start, start + batch)
        rows[part], cosines[part] = _best(
            normalize_rows(dense(queries[part])).astype(normalized.dtype), normalized, wanted
        )
    cosines[(rows[:, :, None] == excluded[:, None]).any(axis=2)] = -np.inf
    order = np.argsort(-cosines, kind="stable")[:, :count]
    return np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1)


def _best(queries: np.ndarray, normalized: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The scores are made a tile at a time, and only those above a rising bar are looked at again.

    The bar is the `count`th largest among the maxima of some groups of rows, so at least that many reach it.
    """
    groups = 4 * count
    size = len(queries)
    columns = np.ascontiguousarray(queries.T)
    tile = groups * max(1, _SCORES_AT_ONCE // (groups * size))
    cells = []
    values = []
    buffer = np.empty((min(tile, normalized.shape[0]), size), columns.dtype)
    for start in range(0, normalized.shape[0], tile):
        part = normalized[start : start + tile]
        scores = part @ columns if sparse.issparse(part) else np.matmul(part, columns, out=buffer[: len(part)])
        if not start:
            maxima = scores[: len(scores) // groups * groups].reshape(-1, groups, size).max(axis=0, initial=-np.inf)
        above = np.flatnonzero(scores >= np.sort(maxima.T)[:, -count].copy())
        cells.append(above + start * size)
        values.append(scores.ravel()[above])
        np.maximum.at(maxima.ravel(), above % maxima.size, values[-1])
    row, query = np.divmod(np.concatenate(cells), size)
    score = np.concatenate(values)
    kept = np.flatnonzero(score >= np.sort(maxima.T)[:, -count][query])
    kept = kept[np.argsort(4.0 * query[kept] - score[kept], kind="stable")]  # cosines span less than 4
    best = kept[np.searchsorted(query[kept], np.arange(size))[:, None] + np.arange(count)]
    return row[best], score[best]
