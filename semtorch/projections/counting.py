"""The counts of projections in a local corpus: by document, by sentence or by window."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse

from semtorch.corpus.store.store import Store
from semtorch.jit import compiled
from semtorch.projections.matching import build_trie, find_matches

SCOPES = ("document", "sentence", "window")
_TOKENS_AT_ONCE = 1 << 22
_CELLS_AT_ONCE = 1 << 24
_DENSE_ADVANTAGE = 150  # a dense product does about this many times as many steps in a second as a sparse one


class Counter:
    """Counts one list of terms against one universe, in any documents of a store."""

    def __init__(
        self,
        store: Store,
        terms: Sequence[str],
        universe: Sequence[str],
        scope: str,
        window: int,
        threads: int,
        on_gpu: bool = False,
    ) -> None:
        self.store = store
        self.scope = scope
        self.window = window
        self.threads = threads
        self.on_gpu = on_gpu
        self.trie = build_trie(store, [*terms, *universe])
        self.terms = len(terms)
        self.words = len(universe)

    def __call__(self, documents: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Units with both (terms, words), with each word, and with each term."""
        offsets = self.store.document_offsets
        by_sentence = self.scope == "sentence"
        starts, stops = (
            self.store.sentences_of(documents) if by_sentence else (offsets[documents], offsets[documents + 1])
        )
        both = np.zeros((self.terms, self.words), np.int64)
        alone = np.zeros(self.terms + self.words, np.int64)
        cuts = np.flatnonzero(np.diff(np.cumsum(stops - starts) // _TOKENS_AT_ONCE)) + 1
        parts = list(zip(np.split(starts, cuts), np.split(stops, cuts), strict=True))
        with ThreadPoolExecutor(self.threads) as pool:
            for first in range(0, len(parts), self.threads):  # a few at a time, to bound the memory
                for matches, ends in list(pool.map(self._match, parts[first : first + self.threads])):
                    alone += np.bincount(matches[:, 0], minlength=len(alone))
                    if self.scope == "window":
                        _add_windows(matches, ends, self.window, both)
                    else:
                        both += self._together(matches[:, 0], ends)
        return both, alone[self.terms :], alone[: self.terms]

    def _match(self, spans: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        size = int((spans[1] - spans[0]).sum())
        while True:
            matches = np.empty((size, 3), np.int32)
            ends = find_matches(np.asarray(self.store.tokens), *spans, self.trie, self.scope != "window", matches)
            if ends[-1] <= size:
                return matches[: ends[-1]], ends
            size = ends[-1]

    def _together(self, items: np.ndarray, ends: np.ndarray) -> np.ndarray:
        width = self.terms + self.words
        incidence = sparse.csr_array((np.ones(len(items), np.float32), items, ends), (len(ends) - 1, width))
        advantage = _DENSE_ADVANTAGE * (100 if self.on_gpu else 1)
        if (np.diff(ends) ** 2).sum() * advantage < incidence.shape[0] * width**2:
            return (incidence[:, : self.terms].T @ incidence[:, self.terms :]).toarray().astype(np.int64)
        total = np.zeros((self.terms, self.words), np.int64)
        rows = max(1, _CELLS_AT_ONCE // width)
        for first in range(0, incidence.shape[0], rows):  # float32 counts exactly up to 16M, and a block has fewer
            total += self._product(incidence[first : first + rows].toarray()).astype(np.int64)
        return total

    def _product(self, block: np.ndarray) -> np.ndarray:
        if not self.on_gpu:  # importing torch takes longer than most counts do
            return block[:, : self.terms].T @ block[:, self.terms :]
        import torch

        from semtorch.projections.projection import Projection

        return Projection.both(*torch.from_numpy(block).cuda().split([self.terms, self.words], 1)).cpu().numpy()


@compiled
def _add_windows(matches: np.ndarray, ends: np.ndarray, window: int, both: np.ndarray) -> None:
    """For each use of a universe word, one for each term that lies within `window` places of it."""
    terms = len(both)
    counted_for = np.full(terms, -1)
    longest = 0
    for match in range(len(matches)):
        longest = max(longest, matches[match, 2] - matches[match, 1])
    for span in range(len(ends) - 1):
        nearest = ends[span]
        for use in range(ends[span], ends[span + 1]):
            word = matches[use, 0] - terms
            first = matches[use, 1]
            last = matches[use, 2]
            while matches[nearest, 1] < first - window - longest:
                nearest += 1
            other = nearest
            while word >= 0 and other < ends[span + 1] and matches[other, 1] <= last + window:
                term = matches[other, 0]
                if term < terms and matches[other, 2] >= first - window and counted_for[term] != use:
                    counted_for[term] = use
                    both[term, word] += 1
                other += 1
