"""The interval of a share."""

from typing import Any

import numpy as np

Z_95 = 1.959964


def wilson(hits: Any, trials: Any) -> tuple[Any, Any]:
    """Wilson's 95% interval; NaN where there are no trials, or more hits than trials.

    >>> np.round(wilson(np.array([1, 50]), np.array([1, 100])), 2).tolist()
    [[0.21, 0.4], [1.0, 0.6]]
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        trials = np.where((trials > 0) & (hits <= trials), trials, np.nan)
        middle = hits + Z_95**2 / 2
        reach = Z_95 * np.sqrt(hits * (trials - hits) / trials + Z_95**2 / 4)
        return np.maximum((middle - reach) / (trials + Z_95**2), 0), np.minimum(
            (middle + reach) / (trials + Z_95**2), 1
        )
