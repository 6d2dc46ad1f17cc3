"""A view of a store: its documents in periods, and the words that are used often enough."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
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
    left_out: dict[str, int]  # documents, by reason
    words: list[str]  # most frequent first
    word_of_type: np.ndarray  # from the store's ids to `words`; LEFT_OUT for a rare word
    counts: sparse.csr_array  # (periods, words)
    min_count: int
    ordered: bool = True  # False for groups, such as parties

    @classmethod
    def open(cls, settings: DataSettings, store: Store | None = None) -> "Corpus":
        spans = None if settings.periods is None else spans_from_edges(settings.periods)
        store = store or open_store(settings)
        if settings.group is not None:
            return cls.view(store, *_assign_groups(store, settings.group, spans), settings.min_count, ordered=False)
        return cls.view(store, *_assign_periods(store, spans, settings.period), settings.min_count)

    @classmethod
    def view(
        cls,
        store: Store,
        names: list[str],
        spans: list[Span] | None,
        document_period: np.ndarray,
        left_out: dict[str, int],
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
        return cls(store, names, spans, document_period, left_out, words, rank[word_index], counts, min_count, ordered)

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

    def describe_periods(self) -> list[dict[str, Any]]:
        documents = np.bincount(self.document_period[self.document_period != LEFT_OUT])
        return [
            {"name": name, "days": self.spans and list(self.spans[index]), "documents": int(count), "tokens": int(size)}
            for index, (name, count, size) in enumerate(zip(self.periods, documents, self.period_sizes, strict=True))
        ]


def _assign_periods(
    store: Store, spans: list[Span] | None, step: str | None
) -> tuple[list[str], list[Span] | None, np.ndarray, dict[str, int]]:
    """Period names, their days, each document's period, and the documents left out by reason."""
    lengths = np.diff(store.document_offsets)
    days, precisions = store.documents["day"].to_numpy(), store.documents["precision"].to_numpy()
    has_words = lengths > 0
    dated = has_words & (precisions != Precision.UNDATED)
    left_out = {"empty": int((~has_words).sum())}
    sources = store.manifest["sources"]

    if spans is None and step is None and (not dated.any() or all(source["by_line"] for source in sources)):
        names = store.manifest["entries"]
        entry = np.array([source["entry"] for source in sources])[store.documents["source"].to_numpy()]
        document_period = np.where(has_words, entry, LEFT_OUT)
        remedy = "Remove it from data.path."
        if len(names) == 1:
            log.info("No dates were found, so there is one period. For more, set data.date_column or list files.")
    else:
        left_out["no date"] = int((has_words & ~dated).sum())
        if left_out["no date"] > dated.sum():
            raise SemtorchError(
                f"{left_out['no date']:,} of {has_words.sum():,} documents have no date, the first at "
                f"{_place(store, has_words & ~dated)}. Name the date column with data.date_column, or put one year "
                "(1000 to 2099) in every file's name. To compare undated files, list them and set no periods."
            )
        if step is not None:
            spans = spans_from_step(step, days[dated])
        elif spans is None:
            spans = choose_spans(days[dated], precisions[dated], lengths[dated])
        names = [label(span) for span in spans]
        document_period = _locate(store, spans, dated, "data.period" if step else "data.periods")
        left_out["outside the periods"] = int((dated & (document_period == LEFT_OUT)).sum())
        first, last = np.array([days[dated].min(), days[dated].max()], "datetime64[D]")
        remedy = f"The dates run from {first} to {last}; change data.periods."

    for index in np.setdiff1d(np.arange(len(names)), document_period):
        raise SemtorchError(f"Period {names[index]} is empty. {remedy}")
    return names, spans, document_period.astype(np.int32), {why: n for why, n in left_out.items() if n}


def _assign_groups(
    store: Store, column: str, spans: list[Span] | None
) -> tuple[list[str], None, np.ndarray, dict[str, int]]:
    """The same for the values of a column. `spans` only choose which documents take part."""
    values, used = store.column(column, "data.group"), np.diff(store.document_offsets) > 0
    left_out = {"empty": int((~used).sum())}
    if spans:
        _, _, document_period, left_out = _assign_periods(store, spans, None)
        used = document_period != LEFT_OUT
    left_out[f"no {column}"] = int((used & (values == "")).sum())
    used &= values != ""
    names, codes = np.unique(values[used], return_inverse=True)
    if not 1 <= len(names) <= MOST_PERIODS:
        raise SemtorchError(
            f"data.group={column} has {len(names):,} values. Choose a column with 1 to {MOST_PERIODS:,}."
        )
    groups = np.full(len(values), LEFT_OUT, np.int32)
    groups[used] = codes
    return names.tolist(), None, groups, {why: n for why, n in left_out.items() if n}


def _locate(store: Store, spans: list[Span], dated: np.ndarray, setting: str) -> np.ndarray:
    days, precisions = store.documents["day"].to_numpy(), store.documents["precision"].to_numpy()
    edges = np.ravel(spans)
    slot = np.searchsorted(edges, days, "right")  # odd inside a period, even in a gap
    straddles = dated & (slot != np.searchsorted(edges, last_days(days, precisions), "right"))
    if straddles.any():
        precision = Precision(precisions[straddles.argmax()]).name.lower()
        raise SemtorchError(
            f"{setting} is finer than the dates: {_place(store, straddles)} is dated only to the {precision}. "
            f"Use periods of whole {precision}s."
        )
    return np.where(dated & (slot % 2 == 1), slot // 2, LEFT_OUT)


def _place(store: Store, chosen: np.ndarray) -> str:
    document = store.documents.iloc[int(chosen.argmax())]
    return f"{store.manifest['sources'][document['source']]['name']}, line {document['line']}"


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
