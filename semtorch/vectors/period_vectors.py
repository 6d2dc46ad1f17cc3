"""The vectors of all periods, in one space."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from semtorch.files import read_json, replacing, write_json
from semtorch.vectors.word_vectors import WordVectors


@dataclass
class PeriodVectors:
    """One table, in which each period has rows only for the words that it uses enough."""

    words: list[str]  # of all periods, most frequent first
    periods: list[str]
    counts: sparse.csr_array  # (periods, words)
    row_offsets: np.ndarray  # where each period's rows start, and the end
    row_words: np.ndarray  # each row's index in `words`, rising within a period
    table: np.ndarray  # (rows, dim)

    def of_period(self, period: int) -> tuple[np.ndarray, np.ndarray]:
        """A period's word indices, and a view of their vectors."""
        rows = slice(*self.row_offsets[period : period + 2])
        return self.row_words[rows], self.table[rows]

    def uses(self, period: int) -> np.ndarray:
        """The period's count of every word."""
        return self.counts[[period]].toarray()[0]

    def word_vectors(self, period: int) -> WordVectors:
        indices, vectors = self.of_period(period)
        uses = self.uses(period)
        used = {self.words[index]: int(uses[index]) for index in np.flatnonzero(uses).tolist()}
        return WordVectors([self.words[index] for index in indices.tolist()], vectors, self.periods[period], used)

    def save(self, folder: Path) -> None:
        write_json(folder / "words.json", self.words)
        arrays = {
            "counts": self.counts.data,
            "count_words": self.counts.indices,
            "count_offsets": self.counts.indptr,
            "row_offsets": self.row_offsets,
            "row_words": self.row_words,
            "table": self.table,
        }
        for name, array in arrays.items():
            with replacing(folder / f"{name}.npy") as scratch, scratch.open("wb") as stream:
                np.save(stream, array, allow_pickle=False)

    @classmethod
    def load(cls, folder: Path, periods: list[str]) -> "PeriodVectors":
        def array(name: str) -> np.ndarray:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r", allow_pickle=False))

        words = read_json(folder / "words.json")
        parts = array("counts"), array("count_words"), array("count_offsets")
        counts = sparse.csr_array(parts, shape=(len(periods), len(words)))
        counts.check_format()
        return cls(words, periods, counts, array("row_offsets"), array("row_words"), array("table"))
