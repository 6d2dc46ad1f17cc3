"""A view of a store: its documents in periods, and the words that are used often enough."""

import logging
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from semtorch.corpus.build import open_store
from semtorch.corpus.dates import Precision
from semtorch.corpus.periods import (
    MOST_PERIODS,
    Span,
    choose_spans,
    label,
    last_days,
    spans_from_edges,
    spans_from_step,
)
from semtorch.corpus.selection import Selection
from semtorch.corpus.store import Store
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

log = logging.getLogger(__name__)

LEFT_OUT = -1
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

    @classmethod
    def open(
        cls, settings: DataSettings, store: Store | None = None, counted: tuple[list[str], Any] | None = None
    ) -> "Corpus":
        """`counted` has the words and their counts, where this view was made before."""
        spans = None if settings.periods is None else spans_from_edges(settings.periods)
        store = store or open_store(settings)
        selection, ordered = Selection(store), settings.group is None
        selection.filter(settings.filter)
        names, spans, period = (_assign_periods if ordered else _assign_groups)(selection, spans, settings)
        if not settings.keep_repeats:
            selection.leave_out_repeats(period, across_periods=spans is not None)
        period = np.where(selection.kept, period, LEFT_OUT).astype(np.int32)
        if counted:
            rank = pd.Index(counted[0]).get_indexer(store.words[0]).astype(np.int32)
            corpus = cls(
                store, names, spans, period, counted[0], rank[store.words[1]], counted[1], settings.min_count, ordered
            )
        else:
            corpus = cls.view(store, names, spans, period, settings.min_count, ordered)
        corpus.left_out, corpus.left_out_examples = selection.counts(), selection.examples()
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
        enough = self.counts >= self.min_count
        return enough.indptr.astype(np.int64), enough.indices.astype(np.int32)

    def documents(self, period: int | None = None) -> np.ndarray:
        """The documents of one period, or of all."""
        return np.flatnonzero(self.document_period != LEFT_OUT if period is None else self.document_period == period)

    def account(self) -> dict[str, Any]:
        """What became of the input, for metrics.json."""
        return {
            "documents_read": len(self.document_period),
            "documents_kept": len(self.documents()),
            "documents_left_out": self.left_out,
            "left_out_examples": self.left_out_examples,
            "cleaned": "boilerplate" in self.store.manifest,
            "boilerplate": self.store.manifest.get("boilerplate"),
            "words_per_period": dict(zip(self.periods, self.period_sizes.tolist(), strict=True)),
        }

    def describe_periods(self) -> list[dict[str, Any]]:
        documents = np.bincount(self.document_period[self.document_period != LEFT_OUT])
        return [
            {"name": name, "days": self.spans and list(self.spans[index]), "documents": int(count), "tokens": int(size)}
            for index, (name, count, size) in enumerate(zip(self.periods, documents, self.period_sizes, strict=True))
        ]


def _assign_periods(
    selection: Selection, spans: list[Span] | None, settings: DataSettings
) -> tuple[list[str], list[Span] | None, np.ndarray]:
    """Period names, their days, and each document's period."""
    store, sources, names = selection.store, selection.store.manifest["sources"], selection.store.manifest["entries"]
    has_dates = (selection.kept & ((store.documents["precision"] != Precision.UNDATED) | selection.faulty)).any()
    listed = all(source["by_line"] or (source.get("by_url") and len(names) > 1) for source in sources)
    if spans is None and settings.period is None and (listed or not has_dates):
        period = np.array([source["entry"] for source in sources])[store.documents["source"].to_numpy()]
        remedy = "Remove it from data.path."
        if len(names) == 1:
            log.info("No dates were found, so there is one period. For more, set data.date_column or list files.")
    else:
        spans, period = _locate(selection, spans, settings)
        names, days = [label(span) for span in spans], store.documents["day"][store.documents["precision"] > 0]
        first, last = np.array([days.min(), days.max()], "datetime64[D]")
        remedy = (
            f"The dates run from {first} to {last}; change data.periods{' or data.filter' * bool(settings.filter)}."
        )
    selection.check_losses(settings.max_unusable)
    for index in np.setdiff1d(np.arange(len(names)), period[selection.kept]):
        raise SemtorchError(f"Period {names[index]} is empty. {remedy}")
    return names, spans, period


def _assign_groups(
    selection: Selection, spans: list[Span] | None, settings: DataSettings
) -> tuple[list[str], None, np.ndarray]:
    """The same for the values of a column. `spans` only choose which documents take part."""
    values = selection.store.column(str(settings.group), "data.group")
    if spans:
        _locate(selection, spans, settings)
    selection.check_losses(settings.max_unusable)
    selection.leave_out(f"no {settings.group}", values == "")
    codes, names = pd.factorize(values[selection.kept], sort=True)
    if not 1 <= len(names) <= MOST_PERIODS:
        raise SemtorchError(
            f"data.group={settings.group} has {len(names):,} values. Choose a column with 1 to {MOST_PERIODS:,}."
        )
    groups = np.full(len(values), LEFT_OUT)
    groups[selection.kept] = codes
    return names.tolist(), None, groups


def _locate(selection: Selection, spans: list[Span] | None, settings: DataSettings) -> tuple[list[Span], np.ndarray]:
    """The periods of time, and each document's among them. Those in none are left out."""
    selection.leave_out_undated()
    store, dated = selection.store, selection.kept
    if not dated.any():
        selection.check_losses(settings.max_unusable)
    days, precisions = store.documents["day"].to_numpy(), store.documents["precision"].to_numpy()
    if settings.period is not None:
        spans = spans_from_step(settings.period, days[dated])
    elif spans is None:
        spans = choose_spans(days[dated], precisions[dated], selection.sizes[dated])
    edges = np.ravel(spans)
    slot = np.searchsorted(edges, days, "right")  # odd inside a period, even in a gap
    straddles = dated & (slot != np.searchsorted(edges, last_days(days, precisions), "right"))
    if straddles.any():
        precision = Precision(precisions[straddles.argmax()]).name.lower()
        raise SemtorchError(
            f"{'data.period' if settings.period else 'data.periods'} is finer than the dates: "
            f"{store.place(straddles.argmax())} is dated only to the {precision}. Use periods of whole {precision}s."
        )
    selection.leave_out("outside the periods", slot % 2 == 0)
    return spans, slot // 2


def _count_words(store: Store, document_period: np.ndarray, period_count: int) -> sparse.csr_array:
    """Uses of each of the store's words in each period, in one pass with bounded memory."""
    offsets, tokens = store.document_offsets, np.asarray(store.tokens)
    (words, word_index), rows = store.words, []
    for period in range(period_count):
        counts = np.zeros(len(word_index), np.int64)
        edges = offsets[np.flatnonzero(np.diff(document_period == period, prepend=False, append=False))]
        pending, size = [], 0
        for start, stop in edges.reshape(-1, 2).tolist():
            for first in range(start, stop, _COUNTING_TOKENS):
                pending.append(tokens[first : min(stop, first + _COUNTING_TOKENS)])
                size += len(pending[-1])
                if size >= _COUNTING_TOKENS:
                    counts += np.bincount(np.concatenate(pending), minlength=len(counts))
                    pending, size = [], 0
        if pending:
            counts += np.bincount(np.concatenate(pending), minlength=len(counts))
        rows.append(sparse.csr_array(np.bincount(word_index, counts, len(words)).astype(np.int64)[None]))
    return sparse.vstack(rows, format="csr")
