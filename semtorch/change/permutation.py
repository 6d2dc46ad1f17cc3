"""Did a word's usage change at all? Units are dealt to periods at random, and thousands of deals are one product."""

import numpy as np
import torch
from scipy.stats import false_discovery_control
from torch import Tensor

from semtorch.change.metric import word_blocks
from semtorch.change.table import SIGNIFICANT
from semtorch.change.units import Units
from semtorch.compute import Compute

_MOST_SLABS = 12
_FIRST_DEALS = 255
_ENOUGH_EXCEEDING = 50  # p is then known to about 14%
_DEAL_ROWS = 4096


def make_contrasts(periods: int, ordered: bool) -> np.ndarray:
    """(contrasts, periods): the periods on one side of each comparison.

    In time: all after a split, and each inner stretch for a meaning that came and went. For groups: each one.
    """
    if not ordered:
        return np.eye(periods, dtype=bool)
    slab = np.arange(periods) * min(periods, _MOST_SLABS) // periods
    later = np.arange(1, slab[-1] + 1)[:, None]
    return np.concatenate([slab >= later, slab == later[:-1]])


def contrast_statistics(residuals: Tensor, counts: Tensor, sides: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """n₁n₂/n times the squared distance between the means of two sides, with n₁ and n₂, each (words, sides).

    `residuals` is (words, units, dim), `counts` (words, units), and `sides` (sides, units) marks one side with 1.
    """
    inside = counts @ sides.T
    outside = counts.sum(1, keepdim=True) - inside
    squares = torch.linalg.vector_norm(sides @ residuals, dim=2).square()
    return squares * (inside + outside) / (inside * outside).clamp(min=1), inside, outside


def _statistic(residuals: Tensor, counts: Tensor, sides: Tensor, ordered: bool, min_count: int) -> Tensor:
    """(words, deals) from sides (deals, contrasts, units); -1 where the deal leaves too few uses to compare."""
    values, inside, outside = contrast_statistics(residuals, counts, sides.flatten(0, 1))
    enough = ((inside >= min_count) & (outside >= min_count)).unflatten(1, sides.shape[:2])
    if not ordered:  # each group's part of the sum of squares between groups
        values = values * outside / (inside + outside)
    values = values.unflatten(1, sides.shape[:2]) * enough
    return torch.where(enough.any(2), values.amax(2) if ordered else values.sum(2), -1)


def _deal(units: Units, deals: int, generator: torch.Generator) -> Tensor:
    """(deals, units): the units' periods, shuffled within each stratum."""
    stratum = torch.from_numpy(units.stratum).to(generator.device)
    shuffled = (stratum + torch.rand(deals, len(units), generator=generator, device=generator.device).double()).argsort(
        1
    )
    periods = torch.from_numpy(units.period[np.argsort(units.stratum, kind="stable")]).to(generator.device)
    return torch.empty_like(shuffled).scatter_(1, shuffled, periods.expand(deals, -1))


def permutation_test(
    residuals: np.ndarray,
    counts: np.ndarray,
    tested: np.ndarray,
    units: Units,
    ordered: bool,
    min_count: int,
    compute: Compute,
    family: int,
) -> tuple[np.ndarray, np.ndarray]:
    """p and the number of deals for the rows `tested` of residuals (words, units, dim) and counts (words, units).

    p = (b + 1) / (deals + 1), where b deals reach the real statistic. Only deals in which the word could be scored
    count, as the real one was. The deals double for each word until its decision is settled. If these words are a
    fair share of a larger `family` that has one false discovery rate, the decision is the one in that family.
    """
    device, generator = compute.device, torch.Generator(compute.device).manual_seed(compute.seed)
    contrasts = torch.from_numpy(make_contrasts(units.period.max() + 1, ordered)).to(device).float()

    def statistics(words: np.ndarray, periods: Tensor) -> Tensor:
        sides = contrasts[:, periods].transpose(0, 1).contiguous()
        result = torch.empty(len(words), len(periods), device=device)  # one piece: many small ones fragment the heap
        # A CPU wants each product to stay in its cache, and a GPU wants few launches.
        floats = max(sides[..., 0].numel(), len(units)) * residuals.shape[2] // (1 if device.type == "cpu" else 256)
        for block in word_blocks(len(words), max(floats, 1)):
            sums, uses = (torch.from_numpy(array[words[block]]).to(device) for array in (residuals, counts))
            result[block] = _statistic(sums, uses, sides, ordered, min_count)
        return result

    observed = statistics(tested, torch.from_numpy(units.period[None]).to(device))
    testable = (observed[:, 0] >= 0).cpu().numpy()
    exceeding, deals = np.zeros(len(tested)), np.zeros(len(tested))
    active, dealt, batch = np.flatnonzero(testable), 0, max(1, _DEAL_ROWS // len(contrasts))
    shares = family / len(tested)
    most = np.clip(2 * shares * len(active) / SIGNIFICANT, 4000, 2_000_000)
    while len(active) and dealt < most:
        more = max(_FIRST_DEALS, dealt + 1)
        for done in range(0, more, batch):
            null = statistics(tested[active], _deal(units, min(batch, more - done), generator))
            # The margin makes a deal that only reorders the real one count as a tie.
            exceeding[active] += (null >= observed[active] * (1 - 1e-4)).sum(1).cpu().numpy()
            deals[active] += (null >= 0).sum(1).cpu().numpy()
        dealt += more
        unsettled = np.flatnonzero(testable)[_unsettled(exceeding[testable], deals[testable], shares)]
        active = np.intersect1d(active, unsettled)

    return np.where(testable, (exceeding + 1) / (deals + 1), np.nan), deals.astype(np.int64)


def _unsettled(exceeding: np.ndarray, deals: np.ndarray, shares: float) -> np.ndarray:
    """Words whose p, give or take three standard errors, could still fall on either side of the cutoff."""

    def cutoff(p: np.ndarray, errors: int) -> float:
        found = (false_discovery_control(p.clip(max=1)) <= SIGNIFICANT).sum()
        elsewhere = (shares - 1) * max(0, found + errors * np.sqrt(found + 1))
        return SIGNIFICANT * max(1, found + elsewhere) / (shares * len(p))

    low, high = (
        (np.sqrt(exceeding) - 1.5).clip(min=0) ** 2 / (deals + 1),
        (np.sqrt(exceeding + 1) + 1.5) ** 2 / (deals + 1),
    )
    return (
        (exceeding < _ENOUGH_EXCEEDING) & (low <= cutoff(low, 3)) & (high >= cutoff((exceeding + 1) / (deals + 1), -3))
    )
