"""The vector of one use of a word. The test, the score and the trajectories all build it here.

It has three parts of fixed length: the topic (a wide window), and the words just left and just right, which tell
grammatical roles and phrases apart. Nothing here sees a date, or the test would not be exact. Nor does it see where
sentences end, since that depends on how each period's texts were typed or scanned.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from semtorch.files import read_array, write_array
from semtorch.vectors.search import normalize_rows

if TYPE_CHECKING:
    from semtorch.corpus.corpus import Corpus

TOPIC_DIM = 96
SIDE_DIM = 32
DIM = TOPIC_DIM + 2 * SIDE_DIM
TOPIC_WINDOW = 10
SIDE_WINDOW = 2
SIDE_LENGTH = 0.6  # the topic's is 1
OWN_DIRECTION = 0.7  # how much extra a word's own direction counts: a new or lost sense makes uses less or more typical


class UnitSums(NamedTuple):
    sums: np.ndarray  # (units, words, dim)
    counts: np.ndarray  # (units, words)


@dataclass(repr=False)
class UsageSpace:
    """All that is needed to build any use's vector as the test saw it."""

    topics: np.ndarray  # (frequent words, TOPIC_DIM)
    sides: np.ndarray  # (frequent words, SIDE_DIM)
    repeat_edges: np.ndarray  # the token positions at which repeated passages start and stop, in turn
    styles: np.ndarray  # (units, DIM): the shift that all words of a unit share
    metric: np.ndarray  # (DIM, kept)

    def is_repeated(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.repeat_edges, positions, "right") % 2 == 1

    def plain_vectors(
        self, corpus: "Corpus", positions: np.ndarray, bounds: tuple[np.ndarray, np.ndarray]
    ) -> np.ndarray:
        """(uses, DIM), from the tokens within `bounds`. `sums.py` has the same as a loop, for a whole corpus."""
        steps = np.r_[-TOPIC_WINDOW:0, 1 : TOPIC_WINDOW + 1]
        tokens = np.asarray(corpus.store.tokens)
        places = positions[:, None] + steps
        around = corpus.word_of_type[tokens.take(places, mode="clip")]
        counts = (
            (places >= bounds[0][:, None]) & (places < bounds[1][:, None]) & (around >= 0) & (around < len(self.topics))
        )
        counts &= around != corpus.word_of_type[tokens[positions], None]

        def part(table: np.ndarray, chosen: np.ndarray, window: int) -> np.ndarray:
            weights = counts[:, chosen] * (1 - (np.abs(steps[chosen]) - 1) / window).astype(np.float32)
            offsets = np.arange(len(positions) + 1) * weights.shape[1]
            bags = weights.ravel(), around[:, chosen].clip(0, len(table) - 1).ravel(), offsets
            return normalize_rows(sparse.csr_array(bags, (len(positions), len(table))) @ table)

        near = np.abs(steps) <= SIDE_WINDOW
        left, right = (SIDE_LENGTH * part(self.sides, near & side, SIDE_WINDOW) for side in (steps < 0, steps > 0))
        return np.hstack([part(self.topics, steps != 0, TOPIC_WINDOW), left, right])

    def save(self, folder: Path) -> None:
        for entry in fields(self):
            write_array(folder / f"{entry.name}.npy", getattr(self, entry.name))

    @classmethod
    def load(cls, folder: Path) -> "UsageSpace":
        return cls(*(read_array(folder / f"{entry.name}.npy") for entry in fields(cls)))


def centre_strata(vectors: np.ndarray, words: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Each use moved by the gap between its word's mean overall and its mean in that stratum."""
    if not len(vectors):
        return vectors
    frame = pd.DataFrame(vectors)
    gaps = frame.groupby(words).transform("mean") - frame.groupby([words, strata]).transform("mean")
    return vectors + gaps.to_numpy(np.float32)


def sum_by_unit(vectors: np.ndarray, slot: np.ndarray, words: int, unit: np.ndarray, units: int) -> UnitSums:
    """`slot` is each use's word among the `words`. A use whose slot or unit is -1 is left out."""
    kept = np.flatnonzero((slot >= 0) & (unit >= 0))
    cells = unit[kept] * words + slot[kept]
    members = sparse.csr_array((np.ones(len(kept), np.float32), (cells, kept)), (units * words, len(vectors)))
    counts = np.bincount(cells, minlength=units * words).astype(np.float32)
    return UnitSums((members @ vectors).reshape(units, words, vectors.shape[1]), counts.reshape(units, words))


def find_styles(witnesses: UnitSums) -> np.ndarray:
    """(units, dim). A shift that all these words share in a unit is its style or its news, and no word's meaning."""
    means = witnesses.sums.sum(axis=0, dtype=np.float64) / witnesses.counts.sum(axis=0).clip(min=1)[:, None]
    shifts = [
        (sums.sum(axis=0, dtype=np.float64) - counts @ means) / max(counts.sum(), 1)
        for sums, counts in zip(*witnesses, strict=True)
    ]
    return np.array(shifts, np.float32)


def remove_styles(usages: UnitSums, styles: np.ndarray) -> None:
    for sums, counts, style in zip(*usages, styles, strict=True):
        sums -= counts[:, None] * style
