"""Corpora whose change is known: shuffled dates, meanings swapped, and decoys that only look like change."""

import copy

import numpy as np

from semtorch.corpus.corpus import LEFT_OUT, Corpus
from semtorch.corpus.store.store import Store
from semtorch.errors import SemtorchError

_LEAST_DOCUMENTS_PER_PERIOD = 5


def _view(corpus: Corpus, store: Store, document_period: np.ndarray) -> Corpus:
    return Corpus.view(store, corpus.periods, corpus.spans, document_period, corpus.min_count, corpus.ordered)


def shuffle_dates(corpus: Corpus, random: np.random.Generator) -> Corpus:
    """The same documents with their dates shuffled among them, so that nothing changes over time."""
    used = corpus.documents()
    source = np.arange(len(corpus.document_period))
    if len(used) < _LEAST_DOCUMENTS_PER_PERIOD * len(corpus.periods):
        raise SemtorchError(
            f"{len(used)} documents are too few to shuffle among periods. Split the texts into chapters."
        )
    source[used] = random.permutation(used)
    store = copy.copy(corpus.store)
    documents = corpus.store.documents
    store.documents = documents.assign(**{name: documents[name].to_numpy()[source] for name in ("day", "precision")})
    return _view(corpus, store, corpus.document_period[source])


class Planter:
    """Edits a copy of a corpus's tokens. No word is edited twice."""

    def __init__(self, corpus: Corpus, random: np.random.Generator, min_count: int = 20) -> None:
        self.corpus = corpus
        self.random = random
        self.tokens = np.array(corpus.store.tokens)
        self.kept = np.ones(len(corpus.store.tokens), bool)
        self.totals = corpus.counts.sum(axis=0)
        self.free = corpus.comparable(min_count) & ~np.array([w.isdecimal() for w in corpus.words])

    def pairs(self, count: int, low: float, high: float) -> np.ndarray:
        """Up to `count` random pairs (n, 2) of words next to each other in frequency, with `low` to `high` uses."""
        words = np.flatnonzero(self.free & (self.totals >= low) & (self.totals <= high))
        pairs = self.random.permutation(words[: len(words) // 2 * 2].reshape(-1, 2))[:count]
        self.free[pairs] = False
        return pairs

    def names(self, words: np.ndarray) -> list[str]:
        return [self.corpus.words[word] for word in np.ravel(words)]

    def swap(self, pairs: np.ndarray, shares: np.ndarray, groups: np.ndarray | None = None) -> None:
        """In each period, or each of `groups` of documents, a pair trades `shares` (pairs, groups) of its uses."""
        groups = self.corpus.document_period if groups is None else groups
        uses = self._uses(pairs, groups)
        for (first, second), row in zip(pairs, np.broadcast_to(shares, (len(pairs), shares.shape[-1])), strict=True):
            for group in np.flatnonzero(row):
                a, b = (self.random.permutation(uses[word][0][uses[word][1] == group]) for word in (first, second))
                size = round(row[group] * min(len(a), len(b)))
                self.tokens[a[:size]], self.tokens[b[:size]] = self.tokens[b[:size]], self.tokens[a[:size]]

    def thin(self, words: np.ndarray, shares: np.ndarray) -> None:
        """The words lose `shares` (periods,) of their uses, and keep their meaning."""
        for positions, periods in self._uses(words, self.corpus.document_period).values():
            self.kept[positions] = self.random.random(len(positions)) >= shares[periods]

    def _uses(self, words: np.ndarray, groups: np.ndarray) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        positions = np.flatnonzero(np.isin(self.corpus.word_of_type, words)[self.tokens])
        documents = np.searchsorted(self.corpus.store.document_offsets, positions, "right") - 1
        used = self.corpus.document_period[documents] != LEFT_OUT
        found = np.where(used, self.corpus.word_of_type[self.tokens[positions]], LEFT_OUT)
        return {word: (positions[found == word], groups[documents[found == word]]) for word in np.ravel(words)}

    def planted(self) -> Corpus:
        store = copy.copy(self.corpus.store)
        removed = np.flatnonzero(~self.kept)
        sentences, documents = (
            o - np.searchsorted(removed, o) for o in (store.sentence_offsets, store.document_offsets)
        )
        store.tokens = self.tokens[self.kept]
        store.sentence_offsets = np.unique(sentences)
        store.document_offsets = documents
        return _view(self.corpus, store, np.where(np.diff(documents) > 0, self.corpus.document_period, LEFT_OUT))


def average_precision(ranked: list[str], relevant: list[str]) -> float:
    """A relevant word that is missing from the ranking counts as never found.

    >>> average_precision(["a", "b", "c", "d"], ["a", "d"])
    0.75
    """
    hits = np.isin(ranked, relevant)
    return float((hits.cumsum() / np.arange(1, len(hits) + 1))[hits].sum() / len(relevant))
