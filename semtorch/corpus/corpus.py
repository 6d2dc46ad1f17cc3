"""A view of a store: its documents in periods, and the words that are used often enough."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from semtorch.corpus.assignment import LEFT_OUT, assign
from semtorch.corpus.dates.periods import Span, spans_from_edges
from semtorch.corpus.store.build import open_store
from semtorch.corpus.store.store import Store
from semtorch.errors import SemtorchError, listed
from semtorch.settings import DataSettings

_COUNTING_TOKENS = 1 << 21


@dataclass
class Corpus:
    store: Store
    periods: list[str]
    spans: list[Span] | None  # None where the periods are files, not dates
    document_period: np.ndarray  # LEFT_OUT for a document in no period
    words: list[str]  # most frequent first
    word_of_type: np.ndarray  # from the store's ids to `words`; LEFT_OUT for a rare word
    counts: sparse.csr_array  # (periods, words)
    min_count: int
    ordered: bool = True  # False for groups, such as parties
    left_out: dict[str, int] = field(default_factory=dict)  # documents, by reason
    left_out_examples: dict[str, list[str]] = field(default_factory=dict)
    first_context: int = 0  # above 0, the words from here on are only contexts, and the others never are

    def __repr__(self) -> str:
        return f"Corpus({self.period_sizes.sum():,} tokens, {len(self.words):,} words, periods {listed(self.periods)})"

    @classmethod
    def open(
        cls, settings: DataSettings, store: Store | None = None, counted: tuple[list[str], Any] | None = None
    ) -> "Corpus":
        """`counted` has the words and their counts, where this view was made before."""
        if settings.periods is not None:
            spans_from_edges(settings.periods)  # a mistake in them need not wait for the texts to be read
        store = store or open_store(settings)
        ordered = settings.group is None
        names, spans, period, selection = assign(store, settings)
        if counted:
            rank = pd.Index(counted[0]).get_indexer(store.words[0]).astype(np.int32)
            corpus = cls(
                store, names, spans, period, counted[0], rank[store.words[1]], counted[1], settings.min_count, ordered
            )
        else:
            corpus = cls.view(store, names, spans, period, settings.min_count, ordered)
        corpus.left_out = selection.counts()
        corpus.left_out_examples = selection.examples()
        return corpus

    @classmethod
    def view(
        cls,
        store: Store,
        names: list[str],
        spans: list[Span] | None,
        document_period: np.ndarray,
        min_count: int,
        ordered: bool = True,
    ) -> "Corpus":
        """Count the words of documents that already have their periods."""
        all_words, word_index = store.words
        all_counts = _count_words(store, document_period, len(names))
        for name, most in zip(names, all_counts.max(axis=1).toarray().ravel(), strict=True):
            if most < min_count:
                raise SemtorchError(
                    f"Period {name} is too small: no word is used {min_count} times in it. "
                    "Use longer periods (data.periods or data.period), more text, or a lower data.min_count."
                )
        totals = all_counts.sum(axis=0)
        frequent = np.flatnonzero(totals >= min_count).tolist()
        frequent.sort(key=all_words.__getitem__)  # ties must not depend on the order of the documents
        kept = np.array(frequent)[np.argsort(-totals[frequent], kind="stable")]
        rank = np.full(len(all_words), LEFT_OUT, np.int32)
        rank[kept] = np.arange(len(kept))
        counts = all_counts[:, kept]
        counts.sort_indices()
        words = [all_words[index] for index in kept]
        return cls(store, names, spans, document_period, words, rank[word_index], counts, min_count, ordered)

    @property
    def period_sizes(self) -> np.ndarray:
        """Tokens in each period, rare words included."""
        used = self.document_period != LEFT_OUT
        return np.bincount(self.document_period[used], np.diff(self.store.document_offsets)[used]).astype(np.int64)

    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The (period, word) pairs that get a vector: where each period's rows start, and each row's word."""
        enough = self.counts[:, : self.first_context or None] >= self.min_count
        return enough.indptr.astype(np.int64), enough.indices.astype(np.int32)

    def comparable(self, min_count: int) -> np.ndarray:
        """For each word, whether two periods use it that often."""
        return (self.counts >= min_count).sum(axis=0) >= 2

    def documents(self, period: int | None = None) -> np.ndarray:
        """The documents of one period, or of all."""
        return np.flatnonzero(self.document_period != LEFT_OUT if period is None else self.document_period == period)

    def content_hashes(self, documents: np.ndarray, seed: int) -> np.ndarray:
        """A random order that the order of the files plays no part in: from each length and sixteen of the words."""
        start = self.store.document_offsets[documents]
        stop = self.store.document_offsets[documents + 1]
        hashes = pd.util.hash_array(stop - start) + np.uint64(seed)
        for sixteenth in range(16):
            words = self.word_of_type[self.store.tokens[start + (stop - start) * sixteenth // 16]]
            hashes = pd.util.hash_array(hashes + words.astype(np.uint64))
        return hashes

    def account(self) -> dict[str, Any]:
        """What became of the input, for metrics.json."""
        manifest = self.store.manifest
        return {
            "text_column": ", ".join(manifest.get("text_columns", ())) or None,
            "date_column": ", ".join(manifest.get("date_columns", ())) or None,
            "documents_read": len(self.document_period),
            "documents_kept": len(self.documents()),
            "documents_left_out": self.left_out,
            "left_out_examples": self.left_out_examples,
            "cleaned": "boilerplate" in manifest,
            "boilerplate": manifest.get("boilerplate"),
            "words_per_period": dict(zip(self.periods, self.period_sizes.tolist(), strict=True)),
        }

    def describe_periods(self) -> list[dict[str, Any]]:
        documents = np.bincount(self.document_period[self.document_period != LEFT_OUT])
        return [
            {"name": name, "days": self.spans and list(self.spans[index]), "documents": int(count), "tokens": int(size)}
            for index, (name, count, size) in enumerate(zip(self.periods, documents, self.period_sizes, strict=True))
        ]


def _count_words(store: Store, document_period: np.ndarray, period_count: int) -> sparse.csr_array:
    """Uses of each of the store's words in each period, in one pass with bounded memory."""
    offsets = store.document_offsets
    tokens = np.asarray(store.tokens)
    words, word_index = store.words
    rows = []
    for period in range(period_count):
        counts = np.zeros(len(word_index), np.int64)
        edges = offsets[np.flatnonzero(np.diff(document_period == period, prepend=False, append=False))]
        pending = []
        size = 0
        for start, stop in edges.reshape(-1, 2).tolist():
            for first in range(start, stop, _COUNTING_TOKENS):
                pending.append(tokens[first : min(stop, first + _COUNTING_TOKENS)])
                size += len(pending[-1])
                if size >= _COUNTING_TOKENS:
                    counts += np.bincount(np.concatenate(pending), minlength=len(counts))
                    pending = []
                    size = 0
        if pending:
            counts += np.bincount(np.concatenate(pending), minlength=len(counts))
        rows.append(sparse.csr_array(np.bincount(word_index, counts, len(words)).astype(np.int64)[None]))
    return sparse.vstack(rows, format="csr")
