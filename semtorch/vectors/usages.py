"""A vector for each use of some words."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from semtorch.files import read_array, replacing, write_array
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.search import normalize_rows

_TEXT_COLUMNS = ["text", "start", "end"]


@dataclass
class Usages:
    uses: pd.DataFrame  # word and period as indices, document; and position, text, start and end where they are known
    vectors: np.ndarray  # (uses, dim)
    reference: "Usages | None" = None  # uses of ordinary words, the same whichever words were asked for

    def __repr__(self) -> str:
        return f"Usages({len(self.uses):,} uses of {self.uses['word'].nunique():,} words, dim {self.vectors.shape[1]})"

    @cached_property
    def normalized(self) -> np.ndarray:
        return self.standardised(self.vectors)

    def standardised(self, vectors: np.ndarray) -> np.ndarray:
        """Of length 1, with each dimension scaled by its spread first, since a few would otherwise rule every cosine.

        Without ordinary words, the targets give the spread and a centre. Over a handful of words that would take away
        the words themselves, so they are then left as they are.
        """
        known = self.reference or self
        if known.uses["word"].nunique() < 10:
            return normalize_rows(vectors)
        centre = 0 if self.reference else self.vectors.mean(axis=0)
        return normalize_rows((vectors - centre) / known.vectors.std(axis=0).clip(min=1e-9))

    def sums(self, groups: np.ndarray, size: int) -> np.ndarray:
        members = sparse.csr_array(
            (np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), (size, len(groups))
        )
        return members @ self.normalized

    def period_means(self, words: list[str], periods: list[str], counts: sparse.csr_array) -> PeriodVectors:
        keys = self.uses["period"].to_numpy(np.int64) * len(words) + self.uses["word"].to_numpy()
        cells, cell, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        offsets = np.searchsorted(cells, np.arange(len(periods) + 1) * len(words))
        means = (self.sums(cell, len(cells)) / sizes[:, None]).astype(np.float32)
        return PeriodVectors(words, periods, counts, offsets, (cells % len(words)).astype(np.int32), means)

    def without_text(self) -> "Usages":
        return replace(self, uses=self.uses.drop(columns=_TEXT_COLUMNS, errors="ignore"))

    def save(self, folder: Path) -> None:
        write_array(folder / "vectors.npy", self.vectors)
        with replacing(folder / "uses.parquet") as scratch:
            self.uses.to_parquet(scratch)
        if self.reference:
            self.reference.without_text().save(folder / "reference")

    @classmethod
    def load(cls, folder: Path) -> "Usages":
        reference = cls.load(folder / "reference") if (folder / "reference").exists() else None
        return cls(pd.read_parquet(folder / "uses.parquet"), read_array(folder / "vectors.npy"), reference)
