"""The Numba kernel. It runs one lane without the interpreter lock; threads call it side by side on shared weights."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor

from semtorch.jit import compiled
from semtorch.sgns.kernels.contract import NO_ROW, ROW_ALIGNMENT, TILE, Weights, Windows
from semtorch.sgns.kernels.simd import add_scaled, dot, load, prefetch, store, zeros

f32 = np.float32


def train_windows(weights: Weights, windows: Windows, rates: tuple[float, float], lanes: int) -> Tensor:
    if lanes != 1:
        raise ValueError("The Numba kernel runs one lane; call it from several threads for more.")
    arguments = [part.numpy() if isinstance(part, Tensor) else part for part in (*weights, *windows)]
    kernel = _compile(weights.inputs.shape[1] // ROW_ALIGNMENT)
    # Scratch rows come from torch, whose memory starts on a cache line.
    scratch = torch.zeros(2 * TILE + 2 * windows.window + windows.negatives.shape[1], weights.inputs.shape[1])
    return torch.tensor(kernel(*arguments, *rates, scratch.numpy()))


@compiled
def _to_gradients(logits: np.ndarray, pulls: np.ndarray, count: int, rate: np.float32) -> np.float32:
    """Turn logits into steps in place, and return their loss. Series stand in for exp and log so that it vectorises."""
    loss = f32(0)
    for pair in range(count):
        error = -logits[pair] if pulls[pair] > 0 else logits[pair]
        x = min(abs(error), f32(16)) * f32(-1 / 32)
        decay = f32(1) + x * (f32(1) + x * (f32(1 / 2) + x * (f32(1 / 6) + x * f32(1 / 24))))
        for _ in range(5):
            decay *= decay  # exp(-|error|)
        logits[pair] = rate * pulls[pair] * (f32(1) if error > 0 else decay) / (f32(1) + decay)
        z = decay / (f32(2) + decay)
        log1p = z * (f32(2) + z * z * (f32(2 / 3) + z * z * (f32(2 / 5) + z * z * f32(2 / 7))))
        loss += abs(pulls[pair]) * (max(error, f32(0)) + log1p)
    return loss


@cache
def _compile(lines: int) -> Callable[..., tuple[float, float]]:
    """The kernel for rows of this many cache lines. A constant width lets whole rows live in registers."""
    width, tile_size = lines * ROW_ALIGNMENT, TILE  # closure values are part of Numba's cache key; globals are not

    def kernel(
        inputs: np.ndarray,
        outputs: np.ndarray,
        input_damping: np.ndarray,
        output_damping: np.ndarray,
        input_rows: np.ndarray,
        output_rows: np.ndarray,
        sentences: np.ndarray,
        radii: np.ndarray,
        negatives: np.ndarray,
        negative_weight: float,
        window: int,
        first_rate: float,
        last_rate: float,
        scratch: np.ndarray,
    ) -> tuple[float, float]:
        positions, (tiles, draws) = len(input_rows), negatives.shape
        # A tile's targets are its negatives and then its contexts; a pair is one position with one target.
        targets = np.empty(draws + tile_size + 2 * window, np.int64)
        pair_targets = np.empty(tile_size * (draws + 2 * window), np.uint32)
        pulls, steps = np.empty(len(pair_targets), f32), np.empty(len(pair_targets), f32)
        pair_ends = np.zeros(tile_size + 1, np.uint64)
        loss, context_pairs = 0.0, 0

        for tile in range(tiles):
            start, stop = tile * tile_size, min(tile * tile_size + tile_size, positions)
            low, high = max(start - window, 0), min(stop + window, positions)
            used = draws + high - low
            for target in range(used):
                targets[target] = negatives[tile, target] if target < draws else output_rows[low + target - draws]

            pair = np.uint64(0)
            for position in range(start, stop):
                ahead = min(position + tile_size, positions - 1)
                prefetch(inputs, max(input_rows[ahead], 0) * width, lines)
                prefetch(outputs, output_rows[min(ahead + window, positions - 1)] * width, lines)
                for draw in range(position - start, draws, tile_size):
                    prefetch(outputs, negatives[min(tile + 1, tiles - 1), draw] * width, lines)

                if input_rows[position] != NO_ROW:
                    first = pair
                    for context in range(max(position - radii[position], 0), min(position + radii[position] + 1, high)):
                        pair_targets[pair], pulls[pair] = draws + context - low, 1
                        pair += np.uint64(
                            (context != position) & (sentences[np.uint64(context)] == sentences[position])
                        )
                    contexts = int(np.int64(pair - first))
                    context_pairs += contexts
                    for draw in range(draws):
                        pair_targets[pair], pulls[pair] = draw, -negative_weight * contexts
                        pair += np.uint64(1)
                    v = load(inputs, input_rows[position] * width, lines)
                    for each in range(first, pair):
                        steps[each] = dot(v, load(outputs, targets[pair_targets[each]] * width, lines))
                pair_ends[position - start + 1] = pair

            rate = f32(first_rate + (last_rate - first_rate) * (tile + 0.5) / tiles)
            loss += _to_gradients(steps, pulls, pair, rate)

            # Steps gather in scratch rows, so that a row which other threads share is written once a tile.
            for slot in range(stop - start):
                v, v_step = load(inputs, max(input_rows[start + slot], 0) * width, lines), zeros(lines)
                for each in range(pair_ends[slot], pair_ends[slot + 1]):
                    step, offset = steps[each], (tile_size + pair_targets[each]) * width
                    v_step = add_scaled(v_step, step, load(outputs, targets[pair_targets[each]] * width, lines))
                    store(scratch, offset, add_scaled(load(scratch, offset, lines), step, v))
                store(scratch, slot * width, v_step)
            for slot in range(stop - start):
                row = input_rows[start + slot]
                if row != NO_ROW:
                    v, v_step = load(inputs, row * width, lines), load(scratch, slot * width, lines)
                    store(inputs, row * width, add_scaled(v, input_damping[row], v_step))
            for target in range(used):
                row, offset = targets[target], (tile_size + target) * width
                u, u_step = load(outputs, row * width, lines), load(scratch, offset, lines)
                store(outputs, row * width, add_scaled(u, output_damping[row], u_step))
                store(scratch, offset, zeros(lines))
        return loss, float(context_pairs)

    return compiled(kernel)
