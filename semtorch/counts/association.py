"""logDice (Rychlý 2008), which does not depend on the size of a corpus."""

from typing import Any

import numpy as np


def log_dice(together: Any, first: Any, second: Any) -> Any:
    """14 + log₂(2 f(a, b) / (f(a) + f(b))).

    >>> float(log_dice(5, 5, 15))
    13.0
    """
    return 14 + np.log2(2 * together / (first + second))
