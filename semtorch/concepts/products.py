"""Products of sparse matrices whose result is dense, which SciPy would first build as a sparse one."""

import numpy as np
from scipy import sparse

from semtorch.jit import compiled


def dense_product(*pairs: tuple[sparse.csr_array, sparse.csr_array]) -> np.ndarray:
    """The sum of `left @ right` over the pairs, in float32."""
    total = np.zeros((pairs[0][0].shape[0], pairs[0][1].shape[1]), np.float32)
    for left, right in pairs:
        if total.shape != (left.shape[0], right.shape[1]) or left.shape[1] != right.shape[0]:
            raise ValueError(f"{left.shape} @ {right.shape} is not {total.shape}")  # the loop checks no bounds
        _add_product(*((part.indptr, part.indices, part.data) for part in (left.tocsr(), right.tocsr())), total)
    return total


@compiled
def _add_product(left: tuple[np.ndarray, ...], right: tuple[np.ndarray, ...], total: np.ndarray) -> None:
    starts, middles, weights = left
    middle_starts, columns, values = right
    for row in range(len(total)):
        sums = total[row]
        for at in range(starts[row], starts[row + 1]):
            weight = weights[at]
            middle = middles[at]
            # An unsigned index is not tested for counting from the end.
            for cell in range(np.uint64(middle_starts[middle]), np.uint64(middle_starts[middle + 1])):
                sums[np.uint64(columns[cell])] += weight * values[cell]
