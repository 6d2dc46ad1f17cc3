"""Estimating projections on new words from those on a universe. All are differentiable, and batched over terms."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

METRICS = ("euclidean", "cosine")


class Known(NamedTuple):
    projections: Tensor  # (terms, n)
    universe: Tensor  # (n, dim): the words' vectors
    terms: Tensor | None = None  # (terms, dim); zeros for a term that has no vector
    totals: Tensor | None = None  # (n,): the denominators, where they are known


def distances(left: Tensor, right: Tensor, metric: str) -> Tensor:
    """(len(left), len(right)). Equal vectors are at exactly 0."""
    if metric == "cosine":
        chords = distances(nn.functional.normalize(left), nn.functional.normalize(right), "euclidean")
        return torch.where(chords > 1e-6, chords**2 / 2, 0)  # rounding would make parallel vectors a cliff
    return torch.cdist(left, right, compute_mode="donot_use_mm_for_euclid_dist")


def averaged_weights(d: Tensor) -> Tensor:
    """w = (1 − d / Σd) / (n − 1), along the last axis.

    >>> averaged_weights(torch.tensor([1.0, 3.0])).tolist()
    [0.75, 0.25]
    """
    n = d.shape[-1]
    total = d.sum(-1, keepdim=True)
    shares = torch.where(total > 0, d / total.clamp(min=torch.finfo(d.dtype).tiny), 1 / n)
    return (1 - shares) / (n - 1) if n > 1 else torch.ones_like(d)


def closer_weights(d: Tensor) -> Tensor:
    """With r = d / max d in rising order, w = (1 − r) times all earlier r; the farthest word takes the rest.

    Words at one distance share their weights equally, so that the order of the list plays no part.

    >>> closer_weights(torch.tensor([4.0, 1.0, 2.0])).tolist()
    [0.125, 0.75, 0.125]
    """
    rising, order = d.sort(-1)
    r = rising / rising[..., -1:].clamp(min=torch.finfo(d.dtype).tiny)
    earlier = torch.cat([torch.ones_like(r[..., :1]), r[..., :-1].cumprod(-1)], -1)
    weights = torch.cat([(earlier * (1 - r))[..., :-1], earlier[..., -1:]], -1)
    tie = (rising.diff(dim=-1, prepend=rising[..., :1]) > 0).cumsum(-1)
    shared = torch.zeros_like(d).scatter_reduce(-1, tie, weights, "mean", include_self=False).gather(-1, tie)
    return shared.gather(-1, order.argsort(-1))


def _off_diagonal(size: int, device: torch.device) -> Tensor:
    return ~torch.eye(size, dtype=torch.bool, device=device)


class Weighted(nn.Module):
    """An average of the known projections: `averaged`, `closer`, or their plain `mean`."""

    def __init__(self, kind: str, metric: str = "euclidean") -> None:
        super().__init__()
        even = lambda d: torch.ones_like(d) / d.shape[-1]  # noqa: E731
        self.weights = {"averaged": averaged_weights, "closer": closer_weights, "mean": even}[kind]
        self.metric = metric

    def forward(self, known: Known, targets: Tensor) -> Tensor:
        """(terms, m), for the vectors (m, dim) of the new words."""
        return known.projections @ self.weights(distances(targets, known.universe, self.metric)).T

    def leave_one_out(self, known: Known) -> Tensor:
        """(terms, n): each word of the universe, estimated from the others."""
        d = distances(known.universe, known.universe, self.metric)
        others = _off_diagonal(len(d), d.device)
        return (
            known.projections @ torch.zeros_like(d).masked_scatter(others, self.weights(d[others].view(len(d), -1))).T
        )


class McShaneWhitney(nn.Module):
    """The midpoint of the least and the greatest Lipschitz extension, max(p − K d) and min(p + K d).

    K is the steepest slope between two words at a distance above 0: each term's own, the largest of all terms if
    `shared`, or the number `constant`. Only with one K for all is the estimate Lipschitz in the term.
    """

    def __init__(self, metric: str = "euclidean", shared: bool = False, constant: float | None = None) -> None:
        super().__init__()
        self.metric = metric
        self.shared = shared
        self.constant = constant

    def forward(self, known: Known, targets: Tensor) -> Tensor:
        return torch.stack(self.bounds(known, targets)).mean(0)

    def bounds(self, known: Known, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Each (terms, m). They are not cut to the range from 0 to 1."""
        slope = self._constants(known)[0]
        d = distances(targets, known.universe, self.metric)
        return self._extend(known.projections, slope.expand(-1, len(d)), d, torch.zeros_like(d))

    def leave_one_out(self, known: Known) -> Tensor:
        d = distances(known.universe, known.universe, self.metric)
        itself = torch.zeros_like(d).fill_diagonal_(torch.inf)
        return torch.stack(self._extend(known.projections, self._constants(known)[1], d, itself)).mean(0)

    def _constants(self, known: Known) -> tuple[Tensor, Tensor]:
        """K as (terms, 1), and without each word as (terms, n)."""
        d = distances(known.universe, known.universe, self.metric)
        inverse = torch.where(d > 0, 1 / d.clamp(min=1e-30), 0)
        words = torch.arange(len(d), device=d.device)
        parts = []
        for p in in_batches(known.projections, d.numel()):
            slopes = nn.functional.pad((p[:, :, None] - p[:, None]).abs() * inverse, (0, 1))
            (first, second), (partner, _) = (part.unbind(2) for part in slopes.topk(2, dim=2))
            # Without word j, each other word keeps its steepest slope unless that led to j.
            without = torch.where(partner[:, None] == words[:, None], second[:, None], first[:, None])
            parts.append(
                torch.cat([first.amax(1, keepdim=True), (without * _off_diagonal(len(d), d.device)).amax(2)], 1)
            )
        constants = torch.cat(parts)
        if self.constant is not None:
            constants = torch.full_like(constants, self.constant)
        elif self.shared:
            constants = constants.amax(0).expand_as(constants)
        return constants[:, :1], constants[:, 1:]

    @staticmethod
    def _extend(projections: Tensor, slopes: Tensor, d: Tensor, barred: Tensor) -> tuple[Tensor, Tensor]:
        lower = []
        upper = []
        for p, slope in zip(in_batches(projections, d.numel()), in_batches(slopes, d.numel()), strict=True):
            reach = slope[:, :, None] * d + barred
            lower.append((p[:, None] - reach).amax(2))
            upper.append((p[:, None] + reach).amin(2))
        return torch.cat(lower), torch.cat(upper)


def in_batches(rows: Tensor, numbers_per_row: int) -> tuple[Tensor, ...]:
    return rows.split(max(1, (1 << 21) // max(numbers_per_row, 1)))
