"""Measures of association between counts."""

from typing import Any

import numpy as np


def log_dice(together: Any, first: Any, second: Any) -> Any:
    """14 + log₂(2 f(a, b) / (f(a) + f(b))), which does not depend on the size of a corpus (Rychlý 2008).

    >>> float(log_dice(5, 5, 15))
    13.0
    """
    return 14 + np.log2(2 * together / (first + second))


def g_squared(observed: np.ndarray, sizes: Any) -> np.ndarray:
    """Dunning's G² for each column of counts (parts, items), against an even spread over parts of these sizes."""
    expected = np.outer(np.divide(sizes, np.sum(sizes)), observed.sum(axis=0))
    return 2 * (observed * np.log(np.where(observed > 0, observed / expected, 1))).sum(axis=0)
