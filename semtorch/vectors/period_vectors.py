"""The vectors of all periods, in one space."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.errors import listed
from semtorch.files import read_array, read_json, write_array, write_json
from semtorch.vectors.feature_vectors import FeatureVectors
from semtorch.vectors.frames import Frames
from semtorch.vectors.word_vectors import WordVectors

_SPARSE_FIELDS = ("data", "indices", "indptr")


@dataclass
class PeriodVectors:
    """One table, in which each period has rows only for the words that it uses enough."""

    words: list[str]  # of all periods, most frequent first
    periods: list[str]
    counts: sparse.csr_array | None  # (periods, words); None for vectors that were trained elsewhere
    row_offsets: np.ndarray  # where each period's rows start, and the end
    row_words: np.ndarray  # each row's index in `words`, rising within a period
    table: Any  # (rows, dim), dense or sparse
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    frames: Frames | None = None  # what the columns are, for model=features

    def __repr__(self) -> str:
        return f"PeriodVectors({len(self.words):,} words, dim {self.table.shape[1]:,}, periods {listed(self.periods)})"

    @classmethod
    def stack(
        cls, words: list[str], periods: list[str], counts: sparse.csr_array | None, parts: list[tuple[np.ndarray, Any]]
    ) -> "PeriodVectors":
        """From each period's word indices and their vectors."""
        offsets = np.cumsum([0, *(len(indices) for indices, _ in parts)])
        indices = np.concatenate([indices for indices, _ in parts]).astype(np.int32)
        tables = [rows for _, rows in parts]
        table = sparse.vstack(tables, "csr") if sparse.issparse(tables[0]) else np.concatenate(tables, dtype=np.float32)
        order = np.lexsort((indices, np.repeat(np.arange(len(parts)), np.diff(offsets))))
        if (np.diff(order) < 0).any():
            indices = indices[order]
            table = table[order]
        return cls(words, periods, counts, offsets, indices, table)

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.table)

    def of_period(self, period: int) -> tuple[np.ndarray, Any]:
        """A period's word indices and their vectors; dense ones are a view."""
        rows = slice(*self.row_offsets[period : period + 2])
        return self.row_words[rows], self.table[rows]

    def row_periods(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.periods)), np.diff(self.row_offsets))

    def row_counts(self) -> np.ndarray | None:
        return None if self.counts is None else np.asarray(self.counts[self.row_periods(), self.row_words.copy()])

    def word_vectors(self, period: int) -> WordVectors:
        indices, vectors = self.of_period(period)
        used = {}
        if self.counts is not None:
            uses = self.counts[[period]]
            used = {self.words[word]: count for word, count in zip(uses.indices, uses.data.tolist(), strict=True)}
        parts = [self.words[index] for index in indices.tolist()], vectors, self.periods[period], used, self.tokenizer
        if self.frames is None:
            return WordVectors(*parts)
        counts = self.frames.counts[slice(*self.row_offsets[period : period + 2])]
        return FeatureVectors(self.frames._replace(counts=counts), *parts)

    def pooled(self, most_words: int | None = None) -> WordVectors:
        """Each word's mean over all periods, by count. `most_words` keeps to the most frequent."""
        size = min(most_words or len(self.words), len(self.words))
        counts = self.row_counts()
        rows = np.flatnonzero(self.row_words < size)
        words = self.row_words[rows]
        weights = np.ones(len(rows)) if counts is None else counts[rows]
        shares = (weights / np.bincount(words, weights)[words]).astype(np.float32)
        table = sparse.csr_array((shares, (words, rows)), (size, len(self.row_words))) @ self.table
        return WordVectors(self.words[:size], table, tokenizer=self.tokenizer)

    def regrouped(
        self,
        new_period: np.ndarray,
        new_word: np.ndarray,
        words: list[str],
        periods: list[str],
        counts: sparse.csr_array,
    ) -> "PeriodVectors":
        """Merge or drop periods: each new row is the mean of its old ones, by count. An index of -1 drops."""
        period = new_period[self.row_periods()].astype(np.int64)
        word = new_word[self.row_words]
        kept = np.flatnonzero((period >= 0) & (word >= 0))
        weights = np.asarray(self.row_counts(), np.float32)
        cells, cell = np.unique((period * len(words) + word)[kept], return_inverse=True)
        shares = (weights[kept] / np.bincount(cell, weights[kept])[cell]).astype(np.float32)
        table = sparse.csr_array((shares, (cell, kept)), (len(cells), len(word))) @ self.table
        offsets = np.searchsorted(cells, np.arange(len(periods) + 1) * len(words))
        return PeriodVectors(words, periods, counts, offsets, (cells % len(words)).astype(np.int32), table)

    def save(self, folder: Path) -> dict[str, Any]:
        """Returns the part's entry for the manifest."""
        write_json(folder / "words.json", self.words)
        arrays = {"row_offsets": self.row_offsets, "row_words": self.row_words}
        if self.frames:
            write_json(folder / "frames.json", self.frames.names.to_pylist())
        for name, matrix in (
            ("table", self.table),
            ("counts", self.counts),
            ("frames", self.frames and self.frames.counts),
        ):
            if sparse.issparse(matrix):
                arrays |= {f"{name}_{part}": getattr(matrix, part) for part in _SPARSE_FIELDS}
            elif matrix is not None:
                arrays[name] = matrix
        for name, array in arrays.items():
            write_array(folder / f"{name}.npy", array)
        layout = "sparse" if self.is_sparse else "dense"
        return {
            "layout": layout,
            "dim": self.table.shape[1],
            "counts": self.counts is not None,
            "frames": bool(self.frames),
        }

    @classmethod
    def load(cls, folder: Path, periods: list[str], part: dict[str, Any]) -> "PeriodVectors":
        def matrix(name: str, shape: tuple[int, int]) -> sparse.csr_array:
            loaded = sparse.csr_array(
                tuple(read_array(folder / f"{name}_{f}.npy") for f in _SPARSE_FIELDS), shape=shape
            )
            loaded.check_format()  # SciPy trusts indices blindly
            return loaded

        words = read_json(folder / "words.json")
        offsets = read_array(folder / "row_offsets.npy")
        rows = read_array(folder / "row_words.npy")
        counts = matrix("counts", (len(periods), len(words))) if part["counts"] else None
        is_dense = part["layout"] == "dense"
        table = read_array(folder / "table.npy") if is_dense else matrix("table", (len(rows), part["dim"]))
        frames = None
        if part.get("frames"):
            import pyarrow as pa

            frames = Frames(pa.array(read_json(folder / "frames.json"), pa.string()), matrix("frames", table.shape))
        return cls(words, periods, counts, offsets, rows, table, frames=frames)
