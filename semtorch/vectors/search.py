"""Nearest neighbours by cosine."""

import numpy as np

_SCORES_AT_ONCE = 1 << 23


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1; a row of zeros has no direction and stays as it is."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def nearest(
    queries: np.ndarray, units: np.ndarray, count: int, excluded: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` rows of `units` (rows, dim) nearest to each of `queries` (n, dim), and their cosines, best first.

    `excluded` (n, k) lists rows that each query must not return; they sort last, with a cosine of -inf.

    >>> nearest(np.array([[2.0, 0.1]]), np.eye(2), 1)[0].tolist()
    [[0]]
    """
    count = min(count, len(units))
    rows, cosines = np.empty((len(queries), count), np.int64), np.empty((len(queries), count), np.float32)
    batch = max(1, _SCORES_AT_ONCE // len(units))
    for start in range(0, len(queries), batch):
        part = slice(start, start + batch)
        scores = unit_rows(queries[part]).astype(units.dtype) @ units.T
        if excluded is not None:
            np.put_along_axis(scores, excluded[part], -np.inf, axis=1)
        best = scores.argmax(1)[:, None] if count == 1 else np.argpartition(scores, -count)[:, len(units) - count :]
        rows[part] = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), kind="stable"), 1)
        cosines[part] = np.take_along_axis(scores, rows[part], 1)
    return rows, cosines
