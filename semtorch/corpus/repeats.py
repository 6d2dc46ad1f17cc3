"""Finding documents that repeat another, word for word or nearly.

MinHash proposes pairs, and each pair is then compared exactly, so that chance never removes a document.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from semtorch.jit import compiled

_LEAST_TOKENS, _LEAST_NEAR_TOKENS = 8, 20  # shorter texts are often alike by chance
_SHINGLE = 4  # words
_SHARED = 0.75  # of the longer document's shingles
_BANDS, _BAND_ROWS = 16, 3
_BINS, _EMPTY = _BANDS * _BAND_ROWS, 0xFFFF


def find_repeats(tokens: np.ndarray, word_of_type: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each document, the first document of its family of copies; itself if it has none."""
    sizes, everyone = np.diff(offsets), np.arange(len(offsets) - 1)
    exact = np.where(sizes >= _LEAST_TOKENS, _first_alike(hash_spans(tokens, word_of_type, offsets)), everyone)
    distinct = np.flatnonzero((exact == everyone) & (sizes >= _LEAST_NEAR_TOKENS))
    spans = np.stack([offsets[distinct], offsets[distinct + 1]], axis=1)
    signatures, proposed = _sign(tokens, word_of_type, spans), []
    for band in np.split(signatures, _BANDS, axis=1):
        first = _first_alike(band.astype(np.int64) @ (1 << 16 * np.arange(_BAND_ROWS)))
        later = np.flatnonzero(first != np.arange(len(first)))
        proposed.append((later * len(first) + first[later])[_may_be_alike(signatures, later, first[later])])
    later, first = np.divmod(np.unique(np.concatenate(proposed)), max(len(distinct), 1))
    near = _are_alike(tokens, word_of_type, spans[later], spans[first])
    edges = np.append(everyone, distinct[later[near]]), np.append(exact, distinct[first[near]])
    graph = sparse.coo_array((np.ones(len(edges[0]), bool), edges), (len(sizes), len(sizes)))
    return _first_alike(connected_components(graph, directed=False)[1])


def _first_alike(keys: np.ndarray) -> np.ndarray:
    codes = pd.factorize(keys)[0]
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[codes]


@compiled
def _mix(value: np.uint64, word: int) -> np.uint64:
    value = (value + np.uint64(word + 1)) * np.uint64(0x9E3779B97F4A7C15)
    return value ^ (value >> np.uint64(29))


@compiled
def hash_spans(tokens: np.ndarray, word_of_type: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """64 bits for the words between each offset and the next."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for index in range(len(hashes)):
        value = np.uint64(0)
        for token in tokens[offsets[index] : offsets[index + 1]]:
            value = _mix(value, word_of_type[token])
        hashes[index] = value
    return hashes


@compiled
def _shingles(tokens: np.ndarray, word_of_type: np.ndarray, span: np.ndarray) -> np.ndarray:
    words = word_of_type[tokens[span[0] : span[1]]]
    hashes = np.empty(len(words) - _SHINGLE + 1, np.uint64)
    for place in range(len(hashes)):
        value = np.uint64(0)
        for step in range(_SHINGLE):
            value = _mix(value, words[place + step])
        hashes[place] = value
    return hashes


@compiled
def _sign(tokens: np.ndarray, word_of_type: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """One-permutation MinHash (Li, Owen and Zhang 2012): 16 bits of the least hash that falls in each bin."""
    signatures, least = np.empty((len(spans), _BINS), np.uint16), np.empty(_BINS, np.uint64)
    for index in range(len(spans)):
        least[:] = np.uint64(0xFFFFFFFFFFFFFFFF)
        for value in _shingles(tokens, word_of_type, spans[index]):
            slot = ((value >> np.uint64(32)) * np.uint64(_BINS)) >> np.uint64(32)
            least[slot] = min(least[slot], value)
        signatures[index] = least & np.uint64(_EMPTY)
    return signatures


@compiled
def _may_be_alike(signatures: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    likely = np.empty(len(left), np.bool_)
    for pair in range(len(left)):
        same = filled = 0
        for slot in range(_BINS):
            a, b = signatures[left[pair], slot], signatures[right[pair], slot]
            same += a == b != _EMPTY
            filled += a != _EMPTY or b != _EMPTY
        likely[pair] = 3 * same >= filled
    return likely


@compiled
def _are_alike(tokens: np.ndarray, word_of_type: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A shingle that recurs within a text counts once: texts made of the same few formulas are not copies."""
    alike = np.empty(len(left), np.bool_)
    for pair in range(len(left)):
        a, b = _shingles(tokens, word_of_type, left[pair]), _shingles(tokens, word_of_type, right[pair])
        alike[pair] = len(set(a) & set(b)) >= _SHARED * max(len(a), len(b))
    return alike
