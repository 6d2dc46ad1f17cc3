"""All the estimators side by side, and the choice among them by leave-one-out error."""

from typing import NamedTuple

import torch
from scipy import stats
from torch import Tensor, nn

from semtorch.errors import SemtorchError
from semtorch.projections.estimators import METRICS, Known, McShaneWhitney, Weighted
from semtorch.projections.kriging import Kriging

ESTIMATORS = ("kriging", "mean", "averaged", "closer", "mcshane_whitney")
_SURE = 0.99


class Transferred(NamedTuple):
    estimates: Tensor  # (estimators, terms, targets), in the order of ESTIMATORS
    lower: Tensor  # (terms, targets): McShane's and Whitney's bounds
    upper: Tensor
    errors: Tensor  # (estimators, terms): the RMSE of leaving out each word of the universe; NaN for a single word
    chosen: str


class Transfer(nn.Module):
    """`auto` takes kriging, unless another's leave-one-out error is clearly lower.

    On a few words the lowest error is mostly luck, and to follow it would do worse than the plain mean.
    """

    def __init__(self, metric: str = "euclidean", shared_k: bool = False, estimator: str = "auto") -> None:
        super().__init__()
        if metric not in METRICS or estimator not in ("auto", *ESTIMATORS):
            raise SemtorchError(
                f"task.metric is one of {', '.join(METRICS)}, and task.estimator one of auto, {', '.join(ESTIMATORS)}."
            )
        self.estimator = estimator
        self.lipschitz = McShaneWhitney(metric, shared_k)
        self.estimators = [Kriging(), *(Weighted(kind, metric) for kind in ESTIMATORS[1:4]), self.lipschitz]

    def forward(self, known: Known, targets: Tensor) -> Transferred:
        estimates = torch.stack([estimator(known, targets) for estimator in self.estimators])
        words = len(known.universe)
        squares = known.projections.new_full((len(ESTIMATORS), *known.projections.shape), torch.nan)
        if words > 1:
            squares = (torch.stack([e.leave_one_out(known) for e in self.estimators]) - known.projections) ** 2  # type: ignore[operator]
        chosen = (
            self.estimator if self.estimator != "auto" else ESTIMATORS[_choose(squares.mean(1)) if words > 2 else 0]
        )
        return Transferred(estimates, *self.lipschitz.bounds(known, targets), squares.mean(2).sqrt(), chosen)


def _choose(squares: Tensor) -> int:
    """From squared errors (estimators, words), by a paired t-test against the first."""
    gains = squares[0] - squares
    words = squares.shape[1]
    clear = gains.mean(1) > stats.t.ppf(_SURE, words - 1) * gains.std(1) / words**0.5
    return int((gains.mean(1) * clear).argmax()) if clear.any() else 0
