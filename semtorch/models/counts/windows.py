"""How often each word stands near each other word."""

from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from semtorch.corpus.corpus import Corpus
from semtorch.jit import compiled

_CHUNK_TOKENS = 1 << 23
_MOST_THREADS = 8  # each holds a matrix of its own
_GAP = -1


def count_windows(
    corpus: Corpus, starts: np.ndarray, stops: np.ndarray, window: int, threads: int, size: int | None = None
) -> sparse.csr_array:
    """Counts (words, words) within `window` places in these sentences, among the `size` most frequent words.

    Other words are dropped first, as in word2vec.
    """
    threads = min(threads, _MOST_THREADS)
    size = min(size or len(corpus.words), len(corpus.words))
    tokens = np.asarray(corpus.store.tokens)

    def count_chunk(sentences: np.ndarray) -> sparse.csr_array:
        index = _index(tokens, corpus.word_of_type, starts[sentences], stops[sentences], window, size)
        counts, columns, lengths = _count_rows(*index, window, size)
        return sparse.csr_array((counts, columns, np.append(0, lengths.cumsum()).astype(np.int32)), shape=(size, size))

    # Equal chunks, the same number for each thread; a thread adds up its own.
    ends = np.cumsum(stops - starts + window)
    pieces = threads * -(-int(ends[-1]) // (threads * _CHUNK_TOKENS))
    chunks = np.split(np.arange(len(starts)), np.searchsorted(ends, np.arange(1, pieces) * ends[-1] // pieces))
    with ThreadPoolExecutor(threads) as pool:
        return reduce(
            add, pool.map(lambda first: reduce(add, map(count_chunk, chunks[first::threads])), range(threads))
        )


@compiled
def _index(
    tokens: np.ndarray, word_of_type: np.ndarray, starts: np.ndarray, stops: np.ndarray, window: int, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The words with a window's gap around each sentence; their places sorted by word; where each word's begin."""
    stream = np.full((stops - starts).sum() + (len(starts) + 1) * window, _GAP, np.int32)
    offsets = np.zeros(size + 1, np.int64)
    end = window
    for sentence in range(len(starts)):
        for position in range(starts[sentence], stops[sentence]):
            word = word_of_type[tokens[position]]
            if 0 <= word < size:
                stream[end] = word
                offsets[word + 1] += 1
                end += 1
        end += window
    offsets = offsets.cumsum()
    places = np.empty(offsets[-1], np.uint32)
    filled = offsets.copy()
    for place in range(end):
        if stream[place] != _GAP:
            places[filled[stream[place]]] = place
            filled[stream[place]] += 1
    return stream, places, offsets


@compiled
def _count_rows(
    stream: np.ndarray, places: np.ndarray, offsets: np.ndarray, window: int, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One word at a time, in a dense row that stays in the cache. Returns counts, columns and row lengths."""
    room = np.minimum(np.diff(offsets) * 2 * window, size).sum() + 1
    counts = np.empty(room, np.float32)
    columns = np.empty(room, np.int32)
    lengths = np.zeros(len(offsets) - 1, np.int64)
    end = 0
    row = np.zeros(size + 1, np.int32)
    seen = np.empty(size + 2, np.int32)  # shifted by one, for the gap
    for word in range(size):
        uses = places[offsets[word] : offsets[word + 1]]
        first = end
        distinct = 0
        if len(uses) * window * 32 > size:  # scanning the whole row is then faster than listing what was seen
            for place in uses:
                for near in range(place - window, place + window + 1):
                    row[np.uint32(stream[np.uint64(near)] + 1)] += 1
            row[word + 1] -= len(uses)
            for column in range(size):
                columns[end] = column
                counts[end] = row[column + 1]
                end += row[column + 1] > 0
            row[:] = 0
        else:
            for place in uses:
                for near in range(place - window, place + window + 1):
                    slot = stream[near] + 1 if near != place else 0
                    seen[distinct] = slot
                    distinct += row[slot] == 0
                    row[slot] += 1
            for slot in np.sort(seen[:distinct])[1:]:
                columns[end] = slot - 1
                counts[end] = row[slot]
                row[slot] = 0
                end += 1
            row[0] = 0
        lengths[word] = end - first
    return counts[:end].copy(), columns[:end].copy(), lengths
