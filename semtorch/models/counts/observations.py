"""Counting observations of (frame, row) with one sort."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse

from semtorch.jit import compiled


def tally(
    frames: np.ndarray, rows: np.ndarray, height: int, min_count: int, threads: int
) -> tuple[sparse.csc_array, np.ndarray]:
    """Counts (height, kept), and the frames that were seen `min_count` times. A row of -1 is no observation.

    `frames` is overwritten. Its numbers must leave room for a row's bits.
    """
    bits = height.bit_length()
    _pack(frames, rows, bits)
    if threads > 1 and len(frames) > 1 << 20:  # the halves sort side by side
        frames.partition(len(frames) // 2)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(np.ndarray.sort, np.split(frames, [len(frames) // 2])))
    else:
        frames.sort()
    counts, cells, offsets, kept = _runs(frames[frames.searchsorted(0) :], bits, min_count)
    offsets = offsets.astype(np.int32 if len(cells) < 2**31 else np.int64)
    return sparse.csc_array((counts, cells, offsets), (height, len(kept))), kept


@compiled
def _pack(frames: np.ndarray, rows: np.ndarray, bits: int) -> None:
    for at in range(len(frames)):
        frames[at] = (frames[at] << bits) + rows[at] if rows[at] >= 0 else -1


@compiled
def _runs(keys: np.ndarray, bits: int, min_count: int) -> tuple[np.ndarray, ...]:
    counts = np.empty(len(keys), np.float32)
    rows = np.empty(len(keys), np.int32)
    offsets = np.zeros(len(keys) // min_count + 1, np.int64)
    frames = np.empty(len(keys) // min_count, np.int64)
    start = cells = kept = 0
    while start < len(keys):
        stop = start + 1
        while stop < len(keys) and keys[stop] >> bits == keys[start] >> bits:
            stop += 1
        if stop - start >= min_count:
            first = start
            for at in range(start + 1, stop + 1):
                if at == stop or keys[at] != keys[first]:
                    counts[cells] = at - first
                    rows[cells] = keys[first] & ((1 << bits) - 1)
                    first = at
                    cells += 1
            frames[kept] = keys[start] >> bits
            offsets[kept + 1] = cells
            kept += 1
        start = stop
    return counts[:cells].copy(), rows[:cells].copy(), offsets[: kept + 1].copy(), frames[:kept].copy()
