"""The shape of a change in time, and the date of a step. Some split always wins, so a step has to earn its name."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from semtorch.change.usage.metric import word_blocks

STEP = "step"
DRIFT = "drift"
TEMPORARY = "temporary"
_STEP_SHARE = 0.6  # of the differences between periods beyond noise
_TEMPORARY_MARGIN = 1.2  # two edges fit noise better than one
_INTERVAL = 7.35  # the 95% point of the likelihood ratio for a change point (Siegmund 1988)
_MOST_EDGES = 48


def find_shapes(
    residuals: np.ndarray, counts: np.ndarray, unit_period: np.ndarray, times: np.ndarray, min_count: int
) -> pd.DataFrame:
    """Each word's `shape`; a step's `point`, `earliest` and `latest`; and the `peak` of a temporary change.

    `residuals` is (words, units, dim) and `counts` (words, units). Periods are indices; `times` places them.
    """
    floats = residuals[0].size + _MOST_EDGES**2
    periods = torch.from_numpy(unit_period)
    clock = torch.from_numpy(times)
    parts = [
        _shapes(torch.from_numpy(residuals[block]), torch.from_numpy(counts[block]), periods, clock, min_count)
        for block in word_blocks(len(counts), floats)
    ]
    return pd.concat(parts, ignore_index=True)


def _shapes(residuals: Tensor, counts: Tensor, unit_period: Tensor, times: Tensor, min_count: int) -> pd.DataFrame:
    words = torch.arange(len(counts))
    periods = len(times)
    sums = residuals.new_zeros(len(counts), periods, residuals.shape[2]).index_add_(1, unit_period, residuals)
    uses = counts.new_zeros(len(counts), periods).index_add_(1, unit_period, counts)
    total = uses.sum(1, keepdim=True)
    sums_before = sums.cumsum(1) - sums
    uses_before = uses.cumsum(1) - uses

    def explained(squares: Tensor, inside: Tensor) -> Tensor:
        """The sum of squares that a difference between these uses and the rest accounts for."""
        enough = (inside >= min_count) & (total - inside >= min_count)
        return torch.where(enough, squares * total / (inside * (total - inside)).clamp(min=1), -1)

    steps = explained(sums_before.square().sum(2), uses_before)  # by the first period after the step
    step, point = torch.where(uses > 0, steps, -1).max(1)

    clock = ((times - times[0]) / (times[-1] - times[0])).float()
    clock = clock - (uses * clock).sum(1, keepdim=True) / total
    drift = (clock[:, :, None] * sums).sum(1).square().sum(1) / (uses * clock**2).sum(1).clamp(min=1e-9)

    edges = torch.linspace(1, periods - 1, min(periods - 1, _MOST_EDGES)).round().long()
    edge_uses = uses_before[:, edges]
    shown = uses >= 2 * min_count  # in a trajectory
    shown_before = (shown.cumsum(1) - shown.int())[:, edges] > 0
    inner = shown_before[:, :, None] & ((total - edge_uses)[:, None] >= min_count)
    stretch_uses = (edge_uses[:, None] - edge_uses[:, :, None]) * inner
    gaps = torch.cdist(sums_before[:, edges], sums_before[:, edges]).square()
    temporary, stretch = explained(gaps.flatten(1), stretch_uses.flatten(1)).max(1)
    by_period = sums.square().sum(2) / uses.clamp(min=1)
    period = torch.arange(periods)
    in_stretch = (period >= edges[stretch // len(edges), None]) & (period < edges[stretch % len(edges), None])

    # Noise shows in the units of one period. With one unit a period, it is whatever the step leaves.
    between = by_period.sum(1)
    scatter = (residuals.square().sum(2) / counts.clamp(min=1)).sum(1)
    used_periods = (uses > 0).sum(1)
    used_units = (counts > 0).sum(1)
    spare = used_units - used_periods
    noise = torch.where(spare > 2, (scatter - between) / spare, (scatter - step) / (used_units - 2).clamp(min=1))
    one_step = step - noise >= _STEP_SHARE * (between - (used_periods - 1) * noise)
    is_step = ((step >= drift) & one_step) | ((uses >= min_count).sum(1) <= 2)
    is_temporary = temporary > _TEMPORARY_MARGIN * torch.maximum(step, drift)

    # The peak is where a trajectory is highest but for noise: farthest from the first period that it shows.
    means = sums / uses.clamp(min=1)[:, :, None]
    height = (means - means[words, shown.int().argmax(1), None]).square().sum(2) - noise[:, None] / uses.clamp(min=1)
    candidates = torch.where((in_stretch & shown).any(1, keepdim=True), in_stretch & shown, in_stretch & (uses > 0))
    peak = torch.where(candidates, height, -torch.inf).argmax(1)

    direction = torch.nn.functional.normalize(sums_before[words, point], dim=1)
    along = ((residuals @ direction[:, :, None])[:, :, 0].square() / counts.clamp(min=1)).sum(1)
    variance = (along - step).clamp(min=0) / (used_units - 2).clamp(min=1)
    plausible = (steps >= 0) & (steps >= (step - _INTERVAL * variance)[:, None])
    return pd.DataFrame(
        {
            "shape": np.where(is_temporary, TEMPORARY, np.where(is_step, STEP, DRIFT)),
            "point": point.numpy(),
            "earliest": torch.where(plausible, period, periods - 1).amin(1).numpy(),
            "latest": torch.where(plausible, period, 0).amax(1).numpy(),
            "peak": peak.numpy(),
        }
    )
