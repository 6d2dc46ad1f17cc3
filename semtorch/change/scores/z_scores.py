"""How much a word changed, on a scale that rare and frequent words share.

Any distance between periods grows as a word gets rarer, so each is measured against words of like frequency.
"""

import numpy as np
import pandas as pd

LEAST_PEERS = 101
# Where the peers hardly move at all, a shift that is tiny in itself must not come out as large.
_SMALL_DISTANCE = 0.05
_SMALL_TYPICALITY = 0.03
_MAD_TO_SD = 1.4826
_UNUSUAL_TYPICALITY = 1.7  # standard deviations; below that it is mostly noise


def z_scores_among_peers(values: np.ndarray, frequency: np.ndarray, least_spread: float = 0.05) -> np.ndarray:
    """Robust standard deviations above the median of the words nearest in frequency."""
    known = np.flatnonzero(np.isfinite(values))
    order = known[np.argsort(frequency[known], kind="stable")]
    series = pd.Series(values[order])
    peers = max(LEAST_PEERS, len(order) // 15)
    excess = series - series.rolling(peers, center=True, min_periods=1).median()
    spread = excess.abs().rolling(2 * peers, center=True, min_periods=1).median() * _MAD_TO_SD
    result = np.full(len(values), np.nan)
    result[order] = excess / spread.clip(lower=least_spread)
    return result


def combine(frequency: np.ndarray, distances: list[np.ndarray], typicality: np.ndarray | None = None) -> np.ndarray:
    """The `change` score: the mean z-score of the distances, plus an unusual shift in how typical the uses are."""
    z_scores = pd.DataFrame([z_scores_among_peers(np.log(d + _SMALL_DISTANCE), frequency) for d in distances])
    change = z_scores.mean().to_numpy()
    if typicality is None:
        return change
    return change + np.nan_to_num(
        z_scores_among_peers(typicality, frequency, _SMALL_TYPICALITY) - _UNUSUAL_TYPICALITY
    ).clip(min=0)
