"""The Triton kernel: one program is one lane, and a tile is a few small matrix products on the tensor cores."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from semtorch.models.skipgram.kernels.contract import TILE, Weights, Windows


def train_windows(weights: Weights, windows: Windows, rates: tuple[float, float], lanes: int) -> Tensor:
    tiles, draws = windows.negatives.shape
    totals = torch.zeros(lanes, 2, device=weights.inputs.device)
    train_lane[(lanes,)](
        *weights,
        *windows[:5],
        totals,
        len(windows.input_rows),
        tiles,
        triton.cdiv(tiles, lanes),
        windows.negative_weight,
        *rates,
        **launch_settings(weights.inputs.shape[1], windows.window, draws),
    )
    return totals.sum(0)


def launch_settings(width: int, window: int, draws: int) -> dict[str, Any]:
    targets = min(triton.next_power_of_2(TILE + 2 * window + draws), 64)
    columns = min(triton.next_power_of_2(width), 128)
    return {
        "WIDTH": width,
        "WINDOW": window,
        "DRAWS": draws,
        "TILE": TILE,
        "TARGETS": targets,
        "COLUMNS": columns,
        "num_warps": 4,
        "num_stages": 1,  # pipelining would read rows even earlier, and so staler
    }


@triton.jit(do_not_specialize=["positions", "tiles", "steps"])
def train_lane(
    inputs: tl.tensor,
    outputs: tl.tensor,
    input_damping: tl.tensor,
    output_damping: tl.tensor,
    input_rows: tl.tensor,
    output_rows: tl.tensor,
    sentences: tl.tensor,
    radii: tl.tensor,
    negatives: tl.tensor,
    totals: tl.tensor,
    positions: tl.tensor,
    tiles: tl.tensor,
    steps: tl.tensor,
    negative_weight: tl.tensor,
    first_rate: tl.tensor,
    last_rate: tl.tensor,
    WIDTH: tl.constexpr,
    WINDOW: tl.constexpr,
    DRAWS: tl.constexpr,
    TILE: tl.constexpr,
    TARGETS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    lane = tl.program_id(0)
    slots = tl.arange(0, TILE)
    loss = tl.zeros([TILE], tl.float32)
    pairs = tl.zeros([TILE], tl.float32)
    tile = lane * steps
    last_tile = tl.minimum(lane * steps + steps, tiles)
    while tile < last_tile:
        rate = first_rate + (last_rate - first_rate) * (tile - lane * steps + 0.5) / steps
        position = tile * TILE + slots
        row = tl.load(input_rows + position, position < positions, -1)
        radius = tl.load(radii + position, position < positions, 0).to(tl.int32)
        sentence = tl.load(sentences + position, position < positions, -1)
        row_step = rate * tl.load(input_damping + row, row >= 0, 0.0)
        contexts = tl.zeros([TILE], tl.float32)

        # A tile's targets are its contexts and then its negatives. Usual settings need one round of each loop.
        for first_target in range(0, TILE + 2 * WINDOW + DRAWS, TARGETS):
            index = first_target + tl.arange(0, TARGETS)
            context = tile * TILE - WINDOW + index
            draw = index - (TILE + 2 * WINDOW)
            is_context = (draw < 0) & (context >= 0) & (context < positions)
            is_negative = (draw >= 0) & (draw < DRAWS)
            target = tl.load(output_rows + context, is_context, 0)
            target += tl.load(negatives + tile * DRAWS + draw, is_negative, 0)
            distance = tl.abs(context[None, :] - position[:, None])
            same_sentence = tl.load(sentences + context, is_context, -2)[None, :] == sentence[:, None]
            in_window = (distance > 0) & (distance <= radius[:, None]) & same_sentence & (row >= 0)[:, None]
            contexts += tl.sum(in_window.to(tl.float32), 1)
            pull = tl.where(is_negative[None, :], -negative_weight * contexts[:, None], in_window.to(tl.float32))
            is_target = is_context | is_negative
            target_step = rate * tl.load(output_damping + target, is_target, 0.0)

            v = _read(inputs, row, row >= 0, 0, WIDTH, COLUMNS)
            u = _read(outputs, target, is_target, 0, WIDTH, COLUMNS)
            logits = tl.dot(v, tl.trans(u))
            for column in tl.static_range(COLUMNS, WIDTH, COLUMNS):
                more_u = _read(outputs, target, is_target, column, WIDTH, COLUMNS)
                logits = tl.dot(_read(inputs, row, row >= 0, column, WIDTH, COLUMNS), tl.trans(more_u), logits)

            error = tl.where(pull > 0, -logits, logits)
            decay = tl.exp(-tl.abs(error))
            loss += tl.sum(tl.abs(pull) * (tl.maximum(error, 0.0) + tl.log(1 + decay)), 1)
            # The rate comes in after the products, where small steps cannot underflow half precision.
            gradient = (pull * tl.where(error > 0, 1.0, decay) / (1 + decay)).to(tl.float16)

            for column in tl.static_range(0, WIDTH, COLUMNS):
                if column > 0:
                    v = _read(inputs, row, row >= 0, column, WIDTH, COLUMNS)
                    u = _read(outputs, target, is_target, column, WIDTH, COLUMNS)
                v_change = tl.dot(gradient, u) * row_step[:, None]
                u_change = tl.dot(tl.trans(gradient), v) * target_step[:, None]
                _add(inputs, row, row >= 0, column, v_change, WIDTH, COLUMNS)
                _add(outputs, target, is_target, column, u_change, WIDTH, COLUMNS)
        pairs += contexts
        tile += 1
    tl.store(totals + 2 * lane, tl.sum(loss))
    tl.store(totals + 2 * lane + 1, tl.sum(pairs))


@triton.jit
def _cells(
    table: tl.tensor,
    rows: tl.tensor,
    used: tl.tensor,
    first_column: tl.tensor,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> Any:
    columns = first_column + tl.arange(0, COLUMNS)
    return table + rows.to(tl.int64)[:, None] * WIDTH + columns[None, :], used[:, None] & (columns < WIDTH)[None, :]


@triton.jit
def _read(
    table: tl.tensor,
    rows: tl.tensor,
    used: tl.tensor,
    first_column: tl.tensor,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> Any:
    cells, mask = _cells(table, rows, used, first_column, WIDTH, COLUMNS)
    return tl.load(cells, mask, 0.0, cache_modifier=".cg").to(tl.float16)  # atomics do not refresh the L1 cache


@triton.jit
def _add(
    table: tl.tensor,
    rows: tl.tensor,
    used: tl.tensor,
    first_column: tl.tensor,
    change: tl.tensor,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> Any:
    cells, mask = _cells(table, rows, used, first_column, WIDTH, COLUMNS)
    tl.atomic_add(cells, change, mask, sem="relaxed")
