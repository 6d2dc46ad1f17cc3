"""Truncated SVD of a sparse matrix, on the CPU or a GPU."""

import warnings

import numpy as np
import torch
from scipy import sparse

from semtorch.compute import Compute

_EXTRA_COLUMNS = 12
_ITERATIONS = 7


def truncated_svd(
    matrix: sparse.csr_array, dim: int, compute: Compute, iterations: int = _ITERATIONS
) -> tuple[np.ndarray, np.ndarray]:
    """U (rows, dim) and the singular values, by randomised subspace iteration (Halko, Martinsson and Tropp 2011).

    Columns past the matrix's rank are zero.
    """
    device = compute.device
    forward = _on_device(matrix, device)
    backward = _on_device(matrix.T.tocsr(), device)
    columns = min(dim + _EXTRA_COLUMNS, *matrix.shape)
    start = torch.randn(matrix.shape[1], columns, generator=torch.Generator().manual_seed(compute.seed))
    basis = _orthonormal(forward @ start.to(device))
    for _ in range(iterations):
        basis = _orthonormal(forward @ (backward @ basis))
    projected = (backward @ basis).double()
    squares, turn = torch.linalg.eigh(projected.T @ projected)
    left = (basis @ turn.flip(1)[:, :dim].float()).cpu().numpy()
    values = squares.flip(0)[:dim].clamp(min=0).sqrt()
    missing = dim - left.shape[1]
    return np.pad(left, ((0, 0), (0, missing))), np.pad(values.float().cpu().numpy(), (0, missing))


def _orthonormal(columns: torch.Tensor) -> torch.Tensor:
    """An orthonormal basis from the small Gram matrix, which is several times faster than QR."""
    exact = columns.double()
    squares, turn = torch.linalg.eigh(exact.T @ exact)
    return (exact @ (turn * torch.where(squares > squares[-1] * 1e-13, squares.rsqrt(), 0))).float()


def _on_device(matrix: sparse.csr_array, device: torch.device) -> torch.Tensor:
    offsets, columns, values = map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # "sparse tensors are in beta"
        return torch.sparse_csr_tensor(offsets, columns, values.float(), matrix.shape, check_invariants=False).to(
            device
        )
