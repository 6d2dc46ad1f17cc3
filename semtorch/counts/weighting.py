"""From counts to association weights."""

import numpy as np
from scipy import sparse


def ppmi(counts: sparse.csr_array, smoothing: float = 0.75, shift: float = 1.0) -> sparse.csr_array:
    """max(0, log(P(c | w) / P(c)) - log shift), where P(c) follows the contexts' counts to the power `smoothing`.

    >>> ppmi(sparse.csr_array([[3.0, 1.0], [1.0, 3.0]])).toarray().astype(float).round(3).tolist()
    [[0.405, 0.0], [0.0, 0.405]]
    """
    contexts = np.bincount(counts.indices, counts.data, counts.shape[1]) ** smoothing
    words = counts @ np.ones(counts.shape[1])
    ratios = counts.data / np.repeat((words * shift).astype(np.float32), np.diff(counts.indptr))
    ratios /= (contexts / contexts.sum().clip(1)).astype(np.float32)[counts.indices]
    weights = np.log(ratios.clip(min=1), dtype=np.float32)
    positive = sparse.csr_array((weights, counts.indices.copy(), counts.indptr.copy()), shape=counts.shape)
    positive.eliminate_zeros()
    return positive
