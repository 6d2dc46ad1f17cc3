"""The Numba kernel. It runs one lane without the interpreter lock; threads call it side by side on shared weights."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from numba import literally
from torch import Tensor

from semtorch.jit import compiled
from semtorch.models.skipgram.kernels.contract import NO_ROW, ROW_ALIGNMENT, TILE, Weights, Windows
from semtorch.models.skipgram.kernels.simd import add_scaled, dot, load, prefetch, store, zeros

f32 = np.float32
_STRIP_LINES = 7  # of a row, that fit in the vector registers of AVX2 or NEON; a tile's strips then fit in the L1 cache

# For each row: where its pairs start and stop. For each pair: its step, and the offset of the other row.
Pairs = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def train_windows(weights: Weights, windows: Windows, rates: tuple[float, float], lanes: int) -> Tensor:
    if lanes != 1:
        raise ValueError("The Numba kernel runs one lane; call it from several threads for more.")
    arguments = [part.numpy() if isinstance(part, Tensor) else part for part in (*weights, *windows)]
    kernel = _compile(weights.inputs.shape[1] // ROW_ALIGNMENT)
    copies = torch.zeros(TILE, weights.inputs.shape[1])  # from torch, whose memory starts on a cache line
    return torch.tensor(kernel(*arguments, *rates, copies.numpy()))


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


@compiled
def _add_logits(pairs: Pairs, count: int, copies: np.ndarray, outputs: np.ndarray, column: int, lines: Any) -> None:
    literally(lines)
    starts, stops, logits, offsets = pairs
    for slot in range(count):
        v = load(copies, slot * copies.shape[1] + column, lines)
        for pair in range(starts[slot], stops[slot]):
            logits[pair] += dot(v, load(outputs, offsets[pair] + column, lines))


@compiled
def _move(side: tuple[np.ndarray, np.ndarray, np.ndarray, Pairs, np.ndarray], column: int, lines: Any) -> None:
    """A row's steps gather in registers, so that a row which other threads share is written once a tile."""
    literally(lines)
    weights, damping, rows, (starts, stops, steps, offsets), others = side
    for slot in range(len(rows)):
        if starts[slot] < stops[slot]:
            total = zeros(lines)
            offset = rows[slot] * weights.shape[1] + column
            for pair in range(starts[slot], stops[slot]):
                total = add_scaled(total, steps[pair], load(others, offsets[pair] + column, lines))
            store(weights, offset, add_scaled(load(weights, offset, lines), damping[rows[slot]], total))


@cache
def _compile(lines: int) -> Callable[..., tuple[float, float]]:
    """The kernel for rows of this many cache lines. They are cut into strips of a constant width, but for the last."""
    width = lines * ROW_ALIGNMENT
    tile_size = TILE  # closure values are part of Numba's cache key; globals are not
    strip = math.ceil(lines / math.ceil(lines / _STRIP_LINES))
    last_strip = lines % strip or strip
    stride = strip * ROW_ALIGNMENT
    last_column = width - last_strip * ROW_ALIGNMENT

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
        copies: np.ndarray,
    ) -> tuple[float, float]:
        positions = len(input_rows)
        tiles, draws = negatives.shape
        # A tile's targets are its negatives and then its contexts; a pair is one position with one target.
        targets = np.empty(draws + tile_size + 2 * window, np.int32)
        pair_targets = np.empty(tile_size * (draws + 2 * window), np.uint32)
        pulls = np.empty(len(pair_targets), f32)
        steps = np.empty(len(pair_targets), f32)
        pair_ends = np.zeros(tile_size + 1, np.uint64)
        offsets = np.empty(len(pair_targets), np.int64)
        by_position = pair_ends, pair_ends[1:], steps, offsets
        room = len(targets) * tile_size
        target_starts = np.empty(len(targets), np.uint64)
        target_stops = np.empty(len(targets), np.uint64)
        target_steps = np.empty(room, f32)
        target_offsets = np.empty(room, np.int64)
        by_target = target_starts, target_stops, target_steps, target_offsets
        loss = 0.0
        context_pairs = 0

        for tile in range(tiles):
            start = tile * tile_size
            stop = min(tile * tile_size + tile_size, positions)
            low = max(start - window, 0)
            high = min(stop + window, positions)
            used = draws + high - low
            for target in range(used):
                targets[target] = negatives[tile, target] if target < draws else output_rows[low + target - draws]
                target_starts[target] = target_stops[target] = target * tile_size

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
                        pair_targets[pair] = draws + context - low
                        pulls[pair] = 1
                        pair += np.uint64(
                            (context != position) & (sentences[np.uint64(context)] == sentences[position])
                        )
                    contexts = int(np.int64(pair - first))
                    context_pairs += contexts
                    for draw in range(draws):
                        pair_targets[pair] = draw
                        pulls[pair] = -negative_weight * contexts
                        pair += np.uint64(1)
                    for each in range(first, pair):
                        steps[each] = 0
                        offsets[each] = targets[pair_targets[each]] * width
                    store(copies, (position - start) * width, load(inputs, input_rows[position] * width, lines))
                pair_ends[position - start + 1] = pair

            for column in range(0, last_column, stride):
                _add_logits(by_position, stop - start, copies, outputs, column, strip)
            _add_logits(by_position, stop - start, copies, outputs, last_column, last_strip)
            rate = f32(first_rate + (last_rate - first_rate) * (tile + 0.5) / tiles)
            loss += _to_gradients(steps, pulls, pair, rate)

            for slot in range(stop - start):
                for each in range(pair_ends[slot], pair_ends[slot + 1]):
                    at = target_stops[pair_targets[each]]
                    target_steps[at] = steps[each]
                    target_offsets[at] = slot * width
                    target_stops[pair_targets[each]] = at + np.uint64(1)
            # The inputs move first, by the old outputs. The outputs then move by the copies of the old inputs.
            v_side = inputs, input_damping, input_rows[start:stop], by_position, outputs
            u_side = outputs, output_damping, targets[:used], by_target, copies
            for column in range(0, last_column, stride):
                _move(v_side, column, strip)
                _move(u_side, column, strip)
            _move(v_side, last_column, last_strip)
            _move(u_side, last_column, last_strip)
        return loss, float(context_pairs)

    return compiled(kernel)
