"""The tokens of a store that is being written, from which passages can still be taken out."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

_MOVED_TOKENS = 1 << 22


@dataclass
class TokenFile:
    path: Path
    offsets: dict[str, np.ndarray]  # where sentences, lines and documents start, and the end
    marks: dict[str, np.ndarray]  # the positions of some tokens, which go when those do

    def tokens(self) -> np.ndarray:
        """Drop it before `remove`: Windows cannot shorten a file that is mapped."""
        return np.asarray(np.memmap(self.path, "<i4", "r"))

    def replace(self, positions: np.ndarray, types: np.ndarray) -> None:
        tokens = np.memmap(self.path, "<i4", "r+")
        tokens[positions] = types
        tokens.flush()

    def remove(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Close the gaps of some passages, in rising order and apart. Returns where the gaps now lie."""
        edges = np.stack([starts, stops], axis=1).ravel()
        end = self.offsets["documents"][-1]
        written = 0
        with self.path.open("r+b") as file:
            for first in range(0, end, _MOVED_TOKENS):
                file.seek(4 * first)
                part = np.frombuffer(file.read(4 * _MOVED_TOKENS), "<i4")
                low, high = np.searchsorted(edges, [first, first + len(part)], "right")
                lengths = np.diff(edges[low:high], prepend=first, append=first + len(part))
                kept = part[np.repeat(np.arange(low, high + 1) % 2 == 0, lengths)]
                file.seek(4 * written)
                file.write(kept.data)
                written += len(kept)
            file.truncate(4 * written)

        gone = np.append(0, np.cumsum(stops - starts))
        for name, offsets in self.offsets.items():
            before = np.searchsorted(starts, offsets)  # passages that start before each offset
            moved = np.maximum(offsets, np.append(0, stops)[before]) - gone[before]
            self.offsets[name] = moved if name == "documents" else moved[np.diff(moved, prepend=-1) > 0]
        for name, marks in self.marks.items():
            passed = np.searchsorted(edges, marks, "right")
            self.marks[name] = (marks - gone[passed // 2])[passed % 2 == 0]
        return starts - gone[:-1]
