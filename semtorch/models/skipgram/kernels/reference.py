"""The kernel in plain torch: the oracle for the others, and the kernel of devices that have no faster one."""

import torch
from torch import Tensor
from torch.nn.functional import pad, softplus

from semtorch.models.skipgram.kernels.contract import NO_ROW, TILE, Weights, Windows


def train_windows(weights: Weights, windows: Windows, rates: tuple[float, float], lanes: int) -> Tensor:
    """All lanes read the same weights and their updates are summed: the worst case of concurrent updates."""
    inputs, outputs, input_damping, output_damping = weights
    device = inputs.device
    window = windows.window
    tiles = len(windows.negatives)
    steps = -(-tiles // lanes)

    def by_tile(values: Tensor, margin: int, fill: int) -> Tensor:
        padded = pad(values.long(), (margin, tiles * TILE - len(values) + margin), value=fill)
        return padded.unfold(0, TILE + 2 * margin, TILE)

    input_rows = by_tile(windows.input_rows, 0, NO_ROW)
    radii = by_tile(windows.radii, 0, 0)
    context_rows = by_tile(windows.output_rows, window, 0)
    sentences = by_tile(windows.sentences, window, -1)
    distance = (torch.arange(-window, TILE + window, device=device) - torch.arange(TILE, device=device)[:, None]).abs()

    totals = torch.zeros(2, device=device)
    for step in range(steps):
        now = slice(step, None, steps)
        rate = rates[0] + (rates[1] - rates[0]) * (step + 0.5) / steps
        in_window = (  # (lanes, TILE, TILE + 2 * window)
            (distance > 0)
            & (distance <= radii[now, :, None])
            & (sentences[now, window:-window, None] == sentences[now, None, :])
            & (input_rows[now, :, None] != NO_ROW)
        ).float()
        pairs = in_window.sum(2, keepdim=True)
        negatives = windows.negatives[now].long()
        pull = torch.cat([in_window, -windows.negative_weight * pairs.expand(-1, -1, negatives.shape[1])], 2)

        rows = input_rows[now].clamp(min=0)
        targets = torch.cat([context_rows[now], negatives], 1)
        v = inputs[rows]
        u = outputs[targets]
        error = -pull.sign() * (v @ u.mT)
        gradient = rate * pull * error.sigmoid()
        inputs.index_add_(0, rows.flatten(), (gradient @ u * input_damping[rows, None]).flatten(0, 1))
        outputs.index_add_(0, targets.flatten(), (gradient.mT @ v * output_damping[targets, None]).flatten(0, 1))
        totals += torch.stack([(pull.abs() * softplus(error)).sum(), pairs.sum()])
    return totals
