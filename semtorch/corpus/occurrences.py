"""Finding the uses of words among the tokens, and the words around them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from semtorch.corpus.corpus import LEFT_OUT, Corpus

_SCANNED_TOKENS = 1 << 22
_SHORT_LINE_TOKENS = 20
_OTHER_LAYOUT = 1.5  # the ratio between two files' mean lines


def scan(corpus: Corpus, is_wanted: np.ndarray) -> Iterator[pd.DataFrame]:
    """The `position`, `document`, `period` and `word` of the uses of some of the store's types, a part at a time."""
    store = corpus.store
    tokens = np.asarray(corpus.store.tokens)
    for first in range(0, len(tokens), _SCANNED_TOKENS):
        positions = first + np.flatnonzero(is_wanted.take(tokens[first : first + _SCANNED_TOKENS]))
        documents = np.searchsorted(store.document_offsets, positions, "right") - 1
        found = {"position": positions, "document": documents, "period": corpus.document_period[documents]}
        uses = pd.DataFrame(found | {"word": corpus.word_of_type[tokens[positions]]})
        yield uses[uses["period"] != LEFT_OUT]


def lines_are_wrapped(corpus: Corpus) -> bool:
    """Whether each line is a document, and some period's lines are short and far shorter than another's."""
    if not all(source["by_line"] for source in corpus.store.manifest["sources"]):
        return False
    lengths = corpus.period_sizes / np.bincount(corpus.document_period[corpus.documents()])
    return lengths.min() < min(_SHORT_LINE_TOKENS, lengths.max() / _OTHER_LAYOUT)


def passages_of(corpus: Corpus, documents: np.ndarray, across_lines: bool) -> tuple[np.ndarray, np.ndarray]:
    """Where some documents, in rising order, start and stop. With `across_lines`, those that touch are one passage."""
    starts = corpus.store.document_offsets[documents]
    stops = corpus.store.document_offsets[documents + 1]
    if not across_lines:
        return starts, stops
    apart = starts[1:] != stops[:-1]
    return starts[np.append(True, apart)], stops[np.append(apart, True)]


def sentence_bounds(corpus: Corpus, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.asarray(corpus.store.sentence_offsets)
    after = np.searchsorted(offsets, positions, "right")
    return offsets[after - 1], offsets[after]


def types_around(corpus: Corpus, positions: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """(uses, steps): the type that lies so many places from each use, or -1 outside its sentence."""
    starts, stops = sentence_bounds(corpus, positions)
    near = positions[:, None] + steps
    inside = (near >= starts[:, None]) & (near < stops[:, None])
    return np.where(inside, np.asarray(corpus.store.tokens).take(near, mode="clip"), -1)


def words_around(corpus: Corpus, positions: np.ndarray, window: int) -> np.ndarray:
    """(uses, 2 window): the words on either side, or -1 for a rare word and outside the sentence."""
    types = types_around(corpus, positions, np.r_[-window:0, 1 : window + 1])
    return np.where(types < 0, -1, corpus.word_of_type[types])
