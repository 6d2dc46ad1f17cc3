"""From counts to association weights."""

import numpy as np
from scipy import sparse

from semtorch.jit import compiled
from semtorch.models.counts.association import log_dice
from semtorch.models.counts.settings import WeightedCounts


def apply_weighting(counts: sparse.csr_array, settings: WeightedCounts) -> sparse.csr_array:
    """By `model.weighting`. A logDice under 0, which means no association, is dropped like a negative PMI."""
    if settings.weighting == "ppmi":
        return ppmi(counts, settings.smoothing, settings.shift)
    weights = counts.copy()
    if settings.weighting == "logdice":
        rows = np.repeat(counts.sum(axis=1, dtype=float), np.diff(counts.indptr))
        columns = counts.sum(axis=0, dtype=float)
        weights.data = log_dice(counts.data, rows, columns[counts.indices]).clip(min=0).astype(np.float32)
        weights.eliminate_zeros()
    return weights


def ppmi(counts: sparse.csr_array, smoothing: float = 0.75, shift: float = 1.0) -> sparse.csr_array:
    """max(0, log(P(c | w) / P(c)) - log shift), where P(c) follows the contexts' counts to the power `smoothing`.

    >>> ppmi(sparse.csr_array([[3.0, 1.0], [1.0, 3.0]])).toarray().astype(float).round(3).tolist()
    [[0.405, 0.0], [0.0, 0.405]]
    """
    parts = counts.data, counts.indices, counts.indptr
    return sparse.csr_array(_positive_logs(*parts, counts.shape[1], float(smoothing), float(shift)), shape=counts.shape)


@compiled
def _positive_logs(
    counts: np.ndarray, columns: np.ndarray, offsets: np.ndarray, width: int, smoothing: float, shift: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    contexts = np.zeros(width)
    for cell in range(len(counts)):
        contexts[columns[cell]] += counts[cell]
    contexts = contexts**smoothing
    scales = contexts.sum() / np.maximum(contexts, 1e-30) / shift
    weights = np.empty(len(counts), np.float32)
    kept = np.empty_like(columns)
    kept_offsets = np.zeros_like(offsets)
    end = 0
    for row in range(len(offsets) - 1):
        total = counts[offsets[row] : offsets[row + 1]].astype(np.float64).sum()
        for cell in range(offsets[row], offsets[row + 1]):
            weights[end] = counts[cell] / total * scales[columns[cell]]
            kept[end] = columns[cell]
            end += weights[end] > 1
        kept_offsets[row + 1] = end
    return np.log(weights[:end]), kept[:end].copy(), kept_offsets
