"""The space in which usages are compared. It is learned from all periods pooled, so it is blind to dates."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from semtorch.change.usage.space import OWN_DIRECTION, UnitSums

_KEPT_DIM = 64
_WORDS_PER_DIM = 4  # with fewer words, their covariance is not known
_BETWEEN_POWER = 0.75
_BLOCK_FLOATS = 1 << 20


def word_blocks(words: int, floats_per_word: int) -> Iterator[slice]:
    size = max(1, _BLOCK_FLOATS // floats_per_word)
    return (slice(start, start + size) for start in range(0, words, size))


def _centred(usages: UnitSums, block: slice, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The units' sums (words, units, dim) around each word's mean, the means, and the words' counts."""
    sums, counts = (torch.from_numpy(part[:, block]).to(device).transpose(0, 1) for part in usages)
    total = counts.sum(1, keepdim=True).clamp(min=1)
    means = sums.sum(1) / total
    return torch.addcmul(sums, counts[:, :, None], means[:, None], value=-1), means, total


def learn_metric(usages: UnitSums, device: torch.device) -> Tensor:
    """A map (dim, kept) that stretches what tells words apart, and shrinks what varies within any one word."""
    units, words, dim = usages.sums.shape
    if words < _WORDS_PER_DIM * dim:
        return torch.eye(dim, device=device)
    within, between = (torch.zeros(dim, dim, dtype=torch.float64, device=device) for _ in range(2))
    for block in word_blocks(words, units * dim):
        residuals, means, counts = _centred(usages, block, device)
        scaled = (residuals / counts.sqrt()[:, None]).reshape(-1, dim)
        within += scaled.T @ scaled
        between += means.T @ means
    variances, axes = torch.linalg.eigh(within / words)
    whiten = axes * variances.clamp(min=variances[-1].item() * 1e-4 + 1e-20).rsqrt()
    variances, axes = torch.linalg.eigh(whiten.T @ (between / words) @ whiten)
    return (whiten @ (axes * variances.clamp(min=0) ** (_BETWEEN_POWER / 2)))[:, -_KEPT_DIM:].float()


def unit_residuals(usages: UnitSums, metric: Tensor) -> np.ndarray:
    """(words, units, kept): how far each unit's uses of a word lie from its mean, summed."""
    units, words, dim = usages.sums.shape
    result = np.empty((words, units, metric.shape[1]), np.float32)
    for block in word_blocks(words, units * dim):
        residuals, means, counts = _centred(usages, block, metric.device)
        # If every use is alike, only rounding is left, and that is not exchangeable between units of unlike size.
        residuals *= (residuals.abs().amax((1, 2)) > 1e-5 * counts[:, 0] * means.abs().amax(1) / units)[:, None, None]
        residuals = residuals @ metric
        own = torch.nn.functional.normalize(means @ metric, dim=1)[:, None]
        result[block] = torch.baddbmm(residuals, residuals @ own.mT, own, alpha=OWN_DIRECTION).cpu().numpy()
    return result
