"""Nearest neighbours by cosine."""

from typing import Any

import numpy as np
from scipy import sparse

_SCORES_AT_ONCE = 1 << 22


def unit_rows(vectors: Any) -> Any:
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


def nearest(queries: Any, units: Any, count: int, excluded: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The `count` rows of `units` (rows, dim) nearest to each of `queries` (n, dim), and their cosines, best first.

    `excluded` (n, k) lists rows that each query must not return; they sort last, with a cosine of -inf.

    >>> nearest(np.array([[2.0, 0.1]]), np.eye(2), 1)[0].tolist()
    [[0]]
    """
    count = min(count, units.shape[0])
    rows, cosines = np.empty((queries.shape[0], count), np.int64), np.empty((queries.shape[0], count), np.float32)
    batch = max(1, _SCORES_AT_ONCE // units.shape[0])
    for start in range(0, queries.shape[0], batch):
        part = slice(start, start + batch)
        scores = unit_rows(dense(queries[part])).astype(units.dtype) @ units.T
        if excluded is not None:
            np.put_along_axis(scores, excluded[part], -np.inf, axis=1)
        best = _best_columns(scores, count)
        rows[part] = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), kind="stable"), 1)
        cosines[part] = np.take_along_axis(scores, rows[part], 1)
    return rows, cosines


def _best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """In no order. Maxima are far quicker than partitions, and the best lie in the groups with the best maxima."""
    queries, width = scores.shape
    depth = int(np.sqrt(width / max(count, 1)))
    if depth < 4 or not count:
        return np.argpartition(scores, -count)[:, width - count :]
    groups = width // depth
    maxima = scores[:, : groups * depth].reshape(queries, depth, groups).max(axis=1)
    members = np.argpartition(maxima, -count)[:, -count:, None] + groups * np.arange(depth)
    columns = np.hstack([members.reshape(queries, -1), np.tile(np.arange(groups * depth, width), (queries, 1))])
    return np.take_along_axis(columns, np.argpartition(np.take_along_axis(scores, columns, 1), -count)[:, -count:], 1)
