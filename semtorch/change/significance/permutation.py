"""Did a word's usage change at all? The units' periods are permuted, and thousands of permutations are one product."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.stats import false_discovery_control
from torch import Tensor

from semtorch.change.significance.units import Units, make_contrasts
from semtorch.change.table import SIGNIFICANT
from semtorch.change.usage.metric import word_blocks
from semtorch.compute import Compute

_FIRST_PERMUTATIONS = 255
_ENOUGH_EXCEEDING = 50  # p is then known to about 14%
_ROWS_AT_ONCE = 4096
_PERMUTATIONS_OF_A_LONE_WORD = 30_000
_TIE = 1e-3  # a permutation that only reorders the real one differs from it by rounding
_ELEMENTWISE_FLOATS = 8  # for each word and side


class Residuals(NamedTuple):
    sums: np.ndarray  # (words, units, dim), around each word's mean
    counts: np.ndarray  # (words, units)
    units: Units

    def by_cluster(self) -> "Residuals":
        if self.units.cluster is None:
            return self
        members = np.eye(self.units.cluster.max() + 1, dtype=np.float32)[self.units.cluster]
        return Residuals(members.T @ self.sums, self.counts @ members, self.units.permuted())

    def narrowed(self) -> "Residuals":
        """The test needs only the products between a word's units, and those fit in as many dimensions as units."""
        if self.sums.shape[2] < 2 * self.sums.shape[1]:
            return self
        return self._replace(sums=torch.linalg.qr(torch.from_numpy(self.sums).mT, mode="r").R.mT.numpy())

    def chance_distance(self, contrasts: np.ndarray) -> np.ndarray:
        """(words, contrasts): the squared distance that these units give by chance, as they vary within periods."""
        periods = np.eye(contrasts.shape[1], dtype=np.float32)[self.units.period]
        uses = self.counts @ periods
        means = (periods.T @ self.sums) / uses.clip(min=1)[:, :, None]
        shares = self.counts / uses.clip(min=1)[:, self.units.period]
        squares = np.square(self.sums - self.counts[:, :, None] * means[:, self.units.period]).sum(axis=2)
        by_period = (squares / (1 - shares).clip(min=0.1)) @ periods  # a mean lies near the units that it is made of
        inside = (uses @ contrasts.T) / uses.sum(axis=1, keepdims=True).clip(min=1)
        return (1 - inside) ** 2 * (by_period @ contrasts.T) + inside**2 * (by_period @ ~contrasts.T)


def contrast_statistics(residuals: Tensor, counts: Tensor, sides: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """n₁n₂/n times the squared distance between the means of two sides, with n₁ and n₂, each (words, sides).

    `residuals` is (words, units, dim), `counts` (words, units), and `sides` (sides, units) marks one side with 1.
    """
    inside = counts @ sides.T
    outside = counts.sum(1, keepdim=True) - inside
    squares = torch.linalg.vector_norm(sides @ residuals, dim=2).square()
    return squares * (inside + outside) / (inside * outside).clamp(min=1), inside, outside


def _squares(sums: Tensor, sides: Tensor) -> Tensor:
    """(words, sides): the squared length of the sum over each side's units."""
    result = sums.new_empty(len(sums), len(sides))  # one piece: many small ones fragment the heap
    # A CPU wants each product to stay in its cache, and a GPU wants few launches.
    floats = max(sides.shape) * sums.shape[2] // (256 if sums.is_cuda else 1)
    for block in word_blocks(len(sums), max(floats, 1)):
        result[block] = torch.linalg.vector_norm(sides @ sums[block], dim=2)
    return result.square_()


def _statistic(
    sums: Tensor, counts: Tensor, sides: Tensor, ordered: bool, min_count: int, excess: Tensor | None
) -> Tensor:
    """(words, permutations) from sides (permutations, contrasts, units); -inf where a side has too few uses.

    For each contrast it is the z-score of Chen and Qin (2010): the squared distance between the two means, less what
    each unit adds alone, over the standard error of the rest. So it holds where one side's units are smaller or more
    varied than the other's, which a plain distance does not. `excess` (words, contrasts) is a distance that the real
    periods owe to chance and a permutation does not, and the real one is shrunk in proportion.
    """
    rows = sides.flatten(0, 1)
    total = counts.sum(1, keepdim=True)
    own = sums.square().sum(2)
    scale = own.sum(1, keepdim=True).clamp(min=1e-30)
    own /= scale
    inside = counts @ rows.T
    # With residuals that sum to 0, the difference of means weighs a unit inside by n₂/n, and one outside by -n₁/n.
    within = (1 - inside / total).square()
    without = (inside / total).square()
    expected = within * (own @ rows.T) + without * (own @ (1 - rows).T)
    alone = within.square() * (own.square() @ rows.T) + without.square() * (own.square() @ (1 - rows).T)
    variance = torch.maximum(expected.square() - alone, 1e-4 * expected.square()).clamp(min=1e-30)
    squares = _squares(sums, rows) / scale
    if excess is not None:
        squares *= expected / (expected + excess / scale).clamp(min=1e-30)
    z = ((squares - expected) * variance.rsqrt()).unflatten(1, sides.shape[:2])
    enough = ((inside >= min_count) & (total - inside >= min_count)).unflatten(1, sides.shape[:2])
    if ordered:
        return torch.where(enough, z, -torch.inf).amax(2)
    return torch.where(enough.any(2), (z * enough).sum(2) / enough.sum(2).sqrt(), -torch.inf)


def permutation_test(
    residuals: Residuals,
    ordered: bool,
    min_count: int,
    compute: Compute,
    family: int | None,
    excess: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's p and its number of permutations.

    p = (b + 1) / (permutations + 1), where b permutations reach the real statistic. Only those in which the word could
    be scored count, as the real one was. They double for each word until its decision is settled, in a `family` that
    has one false discovery rate and of which these words are a fair sample. With no family, each word goes its own way.
    """
    device = compute.device
    random = np.random.default_rng(compute.seed)
    contrasts = torch.from_numpy(make_contrasts(residuals.units.period.max() + 1, ordered)).to(device).float()
    all_sums, all_counts, units = residuals.by_cluster().narrowed()

    def statistics(words: np.ndarray, periods: np.ndarray, excess: np.ndarray | None = None) -> Tensor:
        sides = contrasts[:, torch.from_numpy(periods).to(device)].transpose(0, 1).contiguous()
        result = torch.empty(len(words), len(periods), device=device)
        floats = max(sides[..., 0].numel() * _ELEMENTWISE_FLOATS, all_sums[0].size) // (64 if sides.is_cuda else 1)
        for block in word_blocks(len(words), max(floats, 1)):
            sums, counts = (torch.from_numpy(array[words[block]]).to(device) for array in (all_sums, all_counts))
            beyond = None if excess is None else torch.from_numpy(excess[words[block]]).to(device)
            result[block] = _statistic(sums, counts, sides, ordered, min_count, beyond)
        return result

    observed = statistics(np.arange(len(all_counts)), units.period[None], excess)
    testable = observed[:, 0].isfinite().cpu().numpy()
    observed -= _TIE * (1 + observed.abs())
    exceeding, permutations = np.zeros((2, len(testable)))
    active = np.flatnonzero(testable)
    drawn = 0
    batch = max(1, _ROWS_AT_ONCE // len(contrasts))
    shares = (family or len(testable)) / len(testable)
    most = np.clip(2 * shares * len(active) / SIGNIFICANT, 4000, 2_000_000) if family else _PERMUTATIONS_OF_A_LONE_WORD
    while len(active) and drawn < most:
        more = max(_FIRST_PERMUTATIONS, drawn + 1)
        for done in range(0, more, batch):
            null = statistics(active, units.permute(random, min(batch, more - done)))
            exceeding[active] += (null >= observed[active]).sum(1).cpu().numpy()
            permutations[active] += null.isfinite().sum(1).cpu().numpy()
        drawn += more
        unsettled = exceeding < _ENOUGH_EXCEEDING
        if family:
            unsettled[testable] &= _near_the_cutoff(exceeding[testable], permutations[testable], shares)
        active = active[unsettled[active]]

    return np.where(testable, (exceeding + 1) / (permutations + 1), np.nan), permutations.astype(np.int64)


def _near_the_cutoff(exceeding: np.ndarray, permutations: np.ndarray, shares: float) -> np.ndarray:
    """Words whose p, give or take three standard errors, could still fall on either side of the cutoff."""

    def cutoff(p: np.ndarray, errors: int) -> float:
        found = (false_discovery_control(p.clip(max=1)) <= SIGNIFICANT).sum()
        elsewhere = (shares - 1) * max(0, found + errors * np.sqrt(found + 1))
        return SIGNIFICANT * max(1, found + elsewhere) / (shares * len(p))

    low = (np.sqrt(exceeding) - 1.5).clip(min=0) ** 2 / (permutations + 1)
    high = (np.sqrt(exceeding + 1) + 1.5) ** 2 / (permutations + 1)
    return (low <= cutoff(low, 3)) & (high >= cutoff((exceeding + 1) / (permutations + 1), -3))
