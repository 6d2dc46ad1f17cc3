"""How far a word's usage vectors moved: in topic, and in how typical they are of the word."""

import numpy as np
import torch
from torch import Tensor

from semtorch.change.usage.space import TOPIC_DIM, UnitSums

_RIDGE = 0.05


def usage_distances(usages: UnitSums, metric: Tensor, unit_sides: np.ndarray, choice: np.ndarray) -> np.ndarray:
    """(2, words): the shift of topic and the shift in typicality across each word's contrast, a row of `unit_sides`."""
    sums = torch.from_numpy(usages.sums)
    counts = torch.from_numpy(usages.counts)
    metric = metric.cpu()
    total = sums.sum(0)
    total_count = counts.sum(0)
    result = np.full((2, len(choice)), np.nan)
    for contrast in np.unique(choice):
        side = torch.from_numpy(unit_sides[contrast]).float()
        inside = (side @ sums.flatten(1)).view_as(total)
        inside_count = side @ counts
        both = (inside_count > 0) & (inside_count < total_count)
        first = (total - inside)[both] / (total_count - inside_count)[both, None]
        second = inside[both] / inside_count[both, None]
        shift, mean = _own_shift(first[:, :TOPIC_DIM], second[:, :TOPIC_DIM])
        topic = shift.square().sum(1) / mean.square().sum(1)
        shift, mean = _own_shift(first @ metric, second @ metric)
        typicality = (shift * mean).sum(1).abs() / mean.square().sum(1)
        chosen = choice[both.numpy()] == contrast
        result[:, np.flatnonzero(both)[chosen]] = torch.stack([topic, typicality]).numpy()[:, chosen]
    return result


def _own_shift(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Each word's shift, less what the other words' shifts predict for a word in its place; and that place."""
    mean = ((first + second) / 2).double()
    shift = (second - first).double()
    dim = mean.shape[1]
    if len(mean) < 4 * dim:
        return shift, mean
    gram = mean.T @ mean
    solved = mean @ torch.linalg.inv(gram + (_RIDGE * gram.trace() / dim + 1e-20) * torch.eye(dim))
    return (shift - solved @ (mean.T @ shift)) / (1 - (solved * mean).sum(1, keepdim=True)), mean
