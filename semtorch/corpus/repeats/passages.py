"""Finding the passages that are repeated. However often a sentence is copied, it is one piece of evidence."""

import numpy as np
import pandas as pd

from semtorch.corpus.corpus import LEFT_OUT, Corpus
from semtorch.corpus.occurrences import lines_are_wrapped
from semtorch.corpus.repeats.documents import hash_spans
from semtorch.corpus.repeats.search import find_passages
from semtorch.jit import compiled

# Twelve words in a row are seldom written twice unless they are copied. They are found as two runs of eleven that a
# Bloom filter both knows, which squares the filter's rate of error.
_RUN = 11
_LEAST_SENTENCE_TOKENS = 5
_TOKENS_PER_CELL = 4  # of 64 bits
_BITS_SET = 5
_BASE = 0x9E3779B97F4A7C15
_BASE_TO_THE_RUN = pow(_BASE, _RUN, 1 << 64)
_BLOCK_TOKENS = 4096
_LINES_IN_A_STRETCH = 200


def find_repeated_tokens(corpus: Corpus, seed: int) -> np.ndarray:
    """For each token of the store, whether another copy of its passage stands for it.

    That copy is chosen at random. Were it the earliest, every formula would belong to the first period. Only words are
    compared, so line breaks, punctuation and letter case play no part.
    """
    store = corpus.store
    repeated = np.zeros(len(store.tokens), bool)
    if store.manifest["targets"]:  # human judgments are of a gold set as it was published
        return repeated
    first_documents = _stretches(corpus)
    offsets = np.append(store.document_offsets[first_documents], store.document_offsets[-1])
    used = np.flatnonzero(corpus.document_period[first_documents] != LEFT_OUT)
    among_equals = np.random.default_rng(seed).random(len(used))
    order = used[np.lexsort((among_equals, corpus.content_hashes(first_documents[used], seed)))]
    words, word_of_type = store.words
    # From the spellings, since the store's ids depend on the order of the files.
    hash_of_type = pd.util.hash_array(np.array(words, object), categorize=False)[word_of_type]
    seen = np.zeros(int(corpus.period_sizes.sum()) // _TOKENS_PER_CELL + 1024, np.uint64)
    _mark_repeats(np.asarray(store.tokens), hash_of_type, offsets[order], offsets[order + 1], seen, repeated)
    copies = _copies_of_short_sentences(corpus, offsets, order)
    for step in range(_RUN):
        repeated[copies["start"][copies["start"] + step < copies["stop"]] + step] = True
    return repeated


def _stretches(corpus: Corpus) -> np.ndarray:
    """Where each stretch that a passage may lie in starts. It is a document, or many where each is a wrapped line."""
    documents = np.arange(len(corpus.document_period))
    if not lines_are_wrapped(corpus):
        return documents
    return documents[(documents % _LINES_IN_A_STRETCH == 0) | (np.diff(corpus.document_period, prepend=LEFT_OUT) != 0)]


def _copies_of_short_sentences(corpus: Corpus, stretch_offsets: np.ndarray, order: np.ndarray) -> pd.DataFrame:
    """Once a short sentence is seen twice, its words are looked for everywhere, however they are punctuated."""
    store = corpus.store
    text = (np.asarray(store.tokens), store.words[1])
    starts, stops = store.sentences_of(corpus.documents())
    short = (stops - starts >= _LEAST_SENTENCE_TOKENS) & (stops - starts <= _RUN)
    offsets = np.asarray(store.sentence_offsets)
    hashes = pd.Series(hash_spans(*text, offsets)[np.searchsorted(offsets, starts[short])])
    sentences = pd.DataFrame({"start": starts[short], "stop": stops[short]})
    sentences = sentences[hashes.duplicated(keep=False) & ~hashes.duplicated()]
    if sentences.empty:
        return sentences
    found = find_passages(sentences, *text, stretch_offsets)
    found = found.assign(rank=pd.Index(order).get_indexer(found["document"]))
    found = found[found["rank"] >= 0].sort_values(["rank", "start"])
    return found[found["passage"].duplicated()]


@compiled
def _mark_repeats(
    tokens: np.ndarray,
    hash_of_type: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    seen: np.ndarray,
    repeated: np.ndarray,
) -> None:
    cells = np.empty(_BLOCK_TOKENS, np.uint64)
    bits = np.empty(_BLOCK_TOKENS, np.uint64)
    known = np.empty(_BLOCK_TOKENS, np.bool_)
    for document in range(len(starts)):
        start = starts[document]
        stop = stops[document]
        rolling = np.uint64(0)
        known_in_a_row = 0
        for position in range(start, min(stop, start + _RUN - 1)):
            rolling = rolling * np.uint64(_BASE) + hash_of_type[tokens[position]]
        # Three loops, so that the one that waits for memory has no branch and can wait for many cells at once.
        for first in range(start + _RUN - 1, stop, _BLOCK_TOKENS):
            size = min(_BLOCK_TOKENS, stop - first)
            for index in range(size):
                position = first + index
                rolling = rolling * np.uint64(_BASE) + hash_of_type[tokens[position]]
                if position - _RUN >= start:
                    rolling -= np.uint64(_BASE_TO_THE_RUN) * hash_of_type[tokens[position - _RUN]]
                cells[index], bits[index] = _cell_and_bits(rolling, len(seen))
            for index in range(size):
                known[index] = seen[cells[index]] & bits[index] == bits[index]
                seen[cells[index]] |= bits[index]
            for index in range(size):
                known_in_a_row = known_in_a_row + 1 if known[index] else 0
                if known_in_a_row >= 2:
                    repeated[first + index - _RUN : first + index + 1] = True


@compiled
def _cell_and_bits(value: np.uint64, cells: int) -> tuple[np.uint64, np.uint64]:
    value = (value ^ (value >> np.uint64(32))) * np.uint64(_BASE)
    value ^= value >> np.uint64(32)
    bits = np.uint64(0)
    for step in range(_BITS_SET):
        bits |= np.uint64(1) << ((value >> np.uint64(6 * step)) & np.uint64(63))
    return ((value >> np.uint64(32)) * np.uint64(cells)) >> np.uint64(32), bits
