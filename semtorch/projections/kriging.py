"""Our own estimator: a logistic trend in a word's likeness to the term, and kriging of what that leaves."""

import torch
from torch import Tensor, nn

from semtorch.projections.estimators import Known, in_batches

_SLOPE = 1.2
_SLOPE_SPREAD = 1.0  # the prior of b, for a rare term; a term that is nearly everywhere has less room
_WORD_SPREAD = 0.5  # of logits, between words
_RANGE = 1.5  # of cosine distance
_NUGGET = 0.15
_SAMPLING = 60  # a residual's noise is the nugget, plus this over its total
_USUAL_TOTAL = 100  # stands in where only projections are known
_STEPS = 6


class Kriging(nn.Module):
    """A word that is like the term is found with it more often, and words that are alike have alike projections.

    logit p = a + b · cosine(word, term). With a few words b keeps near its prior; with many, the counts decide it. The
    residuals are then carried over by a Gaussian process on cosine distance, in which a rare word counts for less.
    """

    def forward(self, known: Known, targets: Tensor) -> Tensor:
        universe = nn.functional.normalize(known.universe)
        noise = self._noise(known)
        targets = nn.functional.normalize(targets)
        weights = torch.linalg.solve(_covariance(universe, universe) + noise.diag(), _covariance(universe, targets)).T
        likeness = self._likeness(known, universe), self._likeness(known, targets)
        return _estimate(known.projections, *likeness, _totals(known)[None], weights)

    def leave_one_out(self, known: Known) -> Tensor:
        universe = nn.functional.normalize(known.universe)
        precision = torch.linalg.inv(_covariance(universe, universe) + self._noise(known).diag())
        others = 1 - torch.eye(len(universe), dtype=universe.dtype, device=universe.device)
        weights = -precision / precision.diag()[:, None] * others
        likeness = self._likeness(known, universe)
        batches = zip(*(in_batches(part, others.numel()) for part in (known.projections, likeness)), strict=True)
        return torch.cat([_estimate(p, like, like, _totals(known) * others, weights) for p, like in batches])

    @staticmethod
    def _noise(known: Known) -> Tensor:
        return _NUGGET + _SAMPLING / _totals(known)

    @staticmethod
    def _likeness(known: Known, universe: Tensor) -> Tensor:
        if known.terms is None:
            return universe.new_zeros(len(known.projections), len(universe))
        return nn.functional.normalize(known.terms) @ universe.T


def _totals(known: Known) -> Tensor:
    return known.universe.new_full((len(known.universe),), _USUAL_TOTAL) if known.totals is None else known.totals


def _covariance(left: Tensor, right: Tensor) -> Tensor:
    return ((left @ right.T - 1) / _RANGE).exp()


def _estimate(p: Tensor, likeness: Tensor, new_likeness: Tensor, totals: Tensor, weights: Tensor) -> Tensor:
    """`totals` is (1, n), or (m, n) where each new word has its own trend. A total of 0 leaves a word out."""
    p = p.clamp(0, 1)[:, None]
    x = likeness[:, None]
    level = (((p * totals).sum(2, keepdim=True) + 0.25) / (totals.sum(1, keepdim=True) + 0.5)).clamp(1e-9, 1 - 1e-9)
    # Words differ for more reasons than sampling, so past some size a count says little more.
    trials = totals / (1 + totals * _WORD_SPREAD**2 * level * (1 - level))
    centre = (trials * x).sum(2, keepdim=True) / trials.sum(2, keepdim=True)
    slope = _SLOPE * (1 - level) ** 2
    x = x - centre
    a = level.logit()
    b = slope
    prior = _SLOPE_SPREAD**-2
    for _ in range(_STEPS):  # Newton's method, one coefficient at a time
        fitted = (a + b * x).sigmoid()
        error = trials * (p - fitted)
        curvature = trials * fitted * (1 - fitted)
        # A faint pull to the start keeps `a` finite where every projection is 0 or 1.
        step = (error.sum(2, keepdim=True) + 0.01 * (level.logit() - a)) / (curvature.sum(2, keepdim=True) + 0.01)
        a = a + step.clamp(-2, 2)
        b = b + ((error * x).sum(2, keepdim=True) + prior * (slope - b)) / (
            (curvature * x**2).sum(2, keepdim=True) + prior
        )
    residuals = p - (a + b * x).sigmoid()
    trend = (a[..., 0] + b[..., 0] * (new_likeness - centre[..., 0])).sigmoid()
    carried = residuals[:, 0] @ weights.T if len(totals) == 1 else (residuals * weights).sum(2)
    return (trend + carried).clamp(0, 1)
