"""Rotating separately trained periods into one space (orthogonal Procrustes)."""

import logging

import numpy as np

from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.search import normalize_rows

log = logging.getLogger(__name__)


def align_periods(vectors: PeriodVectors) -> None:
    """Rotate each period in place. Cosines within a period stay as they are.

    The period with the most words stays still, and each further one is fitted to the mean of those before it, on unit
    vectors of the words that they share. A chain from period to period would add up its errors instead.
    """
    dim = vectors.table.shape[1]
    sums = np.zeros((len(vectors.words), dim), np.float32)
    seen = np.zeros(len(vectors.words), bool)
    thin = []
    for period in np.argsort(-np.diff(vectors.row_offsets), kind="stable").tolist():
        words, rows = vectors.of_period(period)
        shared = seen[words]
        if seen.any() and shared.sum() < 2 * dim:
            thin.append(vectors.periods[period])
        if shared.any():
            # SciPy's own function brings a second pool of BLAS threads, which competes with NumPy's.
            left, _, right = np.linalg.svd(normalize_rows(rows[shared]).T @ normalize_rows(sums[words[shared]]))
            rows[:] = rows @ (left @ right)
        sums[words] += normalize_rows(rows)
        seen[words] = True
    if thin:
        log.warning(
            "Too few words are shared to align %d dimensions in %s, so distances there come out too small. "
            "Lower model.dim, or use model=joint.",
            *(dim, ", ".join(thin[:5]) + (", ..." if len(thin) > 5 else "")),
        )
