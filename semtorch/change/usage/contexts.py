"""Word vectors made fit for adding up, so that a sum of them describes a context."""

import numpy as np

CONTEXT_WORDS = 30_000


def topic_weights(uses: np.ndarray) -> np.ndarray:
    """The most frequent words say little about a topic."""
    return np.minimum(1, np.sqrt(1e-3 * uses.sum() / uses))


def context_space(normalized: np.ndarray, uses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Unit vectors (words, dim) centred, half whitened and weighted. A row of zeros stays one."""
    mass = uses * weights / (uses * weights).sum()
    known = normalized.any(axis=1)
    centred = normalized - mass @ normalized
    variances, axes = np.linalg.eigh((centred.T * mass) @ centred)
    half_whitened = centred @ (axes * variances.clip(variances[-1] * 1e-6 + 1e-20) ** -0.25)
    return (half_whitened * (weights * known)[:, None]).astype(np.float32)
