"""Each rank trains its own copy of the weights on its share of the text. After every round they combine their steps."""

import math
import textwrap
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from semtorch.errors import SemtorchError
from semtorch.models.skipgram.kernels.contract import Windows

LOST_RANK = "Another process of this job stopped, or cannot be reached. Run the same command to go on."
_ROUNDS_PER_RANK = 24  # in one model's training
_SHARE_TOKENS = (1 << 12, 1 << 25)  # at least and at most, for each rank in a round
_OVERSHOOT = 1.5  # at 2, training diverges; at 1, it learns more slowly
_MESSAGE_FLOATS = 1 << 21


def round_length(progress: float, model_tokens: int, ranks: int) -> float:
    """As a share of the model's training. Early rounds are short, since young copies drift apart fastest."""
    rounds = _ROUNDS_PER_RANK * ranks
    least, most = (ranks * tokens / model_tokens for tokens in _SHARE_TOKENS)
    return min(max((2 * math.sqrt(progress) + 1 / rounds) / rounds, least), most)


def round_edges(progress: tuple[float, float], model_tokens: int, ranks: int) -> list[float]:
    """Cut a stretch of training into rounds."""
    edges = [progress[0]]
    stop = progress[1]
    while edges[-1] + 1.5 * (length := round_length(edges[-1], model_tokens, ranks)) < stop:
        edges.append(edges[-1] + length)
    return [*edges, stop]


def together(operation: Callable[..., Any], tensor: Tensor, *arguments: Any) -> Tensor:
    """A collective operation on a tensor, in place."""
    try:
        operation(tensor, *arguments)
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        raise SemtorchError(f"{LOST_RANK} (torch says: {textwrap.shorten(str(error), 200)})") from None
    return tensor


def combine(sums: Tensor, squares: Tensor) -> Tensor:
    """One step for each row, from the sum (rows, width) of the ranks' steps and of their squared lengths (rows, 1).

    Steps at right angles have learned different things, and add up. Equal steps have each learned the same, and their
    sum would overshoot: they count as one and a half. The factor min(1, 1.5 Σ|d|² / |Σd|²) does both.

    >>> combine(torch.tensor([[2.0, 0.0], [1.0, 1.0]]), torch.tensor([[2.0], [2.0]])).tolist()
    [[1.5, 0.0], [1.0, 1.0]]
    """
    return sums * (_OVERSHOOT * squares / _squares(sums)).nan_to_num_(1).clamp_(max=1)


def _squares(rows: Tensor) -> Tensor:
    return torch.linalg.vector_norm(rows, dim=1, keepdim=True).square_()


class Exchange:
    """Only the rows that some rank has moved are sent."""

    def __init__(self, inputs: Tensor, outputs: Tensor) -> None:
        self.tables = [together(dist.broadcast, table, 0) for table in (inputs, outputs)]
        self.agreed = [table.clone() for table in self.tables]
        self.sizes = [len(inputs) + 1, len(outputs)]  # NO_ROW marks the extra one
        self.moved = torch.zeros(sum(self.sizes), dtype=torch.uint8, device=inputs.device)

    def note(self, windows: Windows) -> None:
        inputs, outputs = self.moved.split(self.sizes)
        inputs[windows.input_rows] = outputs[windows.output_rows] = outputs[windows.negatives] = 1

    def end_round(self) -> None:
        marks = together(dist.all_reduce, self.moved, dist.ReduceOp.MAX).split(self.sizes)
        for table, agreed, moved in zip(self.tables, self.agreed, marks, strict=True):
            for rows in moved[: len(table)].nonzero().squeeze(1).split(_MESSAGE_FLOATS // table.shape[1]):
                before = agreed.index_select(0, rows)
                steps = table.index_select(0, rows).sub_(before)
                sums = together(dist.all_reduce, torch.cat([steps, _squares(steps)], 1))
                before += combine(sums[:, :-1], sums[:, -1:])
                table.index_copy_(0, rows, before)
                agreed.index_copy_(0, rows, before)
        self.moved.zero_()
