"""Finding documents that repeat another, word for word or nearly.

MinHash proposes pairs, and each pair is then compared exactly, so that chance never removes a document.
"""

import numpy as np
import pandas as pd

from semtorch.jit import compiled

_LEAST_TOKENS = 8
_LEAST_NEAR_TOKENS = 20  # shorter texts are often alike by chance
_SHINGLE = 4  # words
_SHARED = 0.75  # of the longer document's shingles
_BANDS = 16
_BAND_ROWS = 3
_BINS = _BANDS * _BAND_ROWS
_EMPTY = 0xFFFF


def find_repeats(
    tokens: np.ndarray, word_of_type: np.ndarray, offsets: np.ndarray, order: np.ndarray, chain: bool = False
) -> np.ndarray:
    """For each document, the original that it repeats; itself if there is none. Originals come first in `order`.

    An original repeats no other, so a text that is revised a little every year is not all one family. With `chain`,
    which is how version 2 read, it is.
    """
    sizes = np.diff(offsets)[order]
    everyone = np.arange(len(order))
    exact = np.where(sizes >= _LEAST_TOKENS, _first_alike(hash_spans(tokens, word_of_type, offsets)[order]), everyone)
    distinct = np.flatnonzero((exact == everyone) & (sizes >= _LEAST_NEAR_TOKENS))
    spans = _spans(offsets, order[distinct])
    later, earlier = _propose(_sign(tokens, word_of_type, spans), with_latest=not chain)
    original = everyone.copy()
    if chain:
        from scipy.sparse import coo_array, csgraph

        near = _are_alike(tokens, word_of_type, spans[later], spans[earlier])
        graph = coo_array((np.ones(near.sum(), bool), (later[near], earlier[near])), (len(spans), len(spans)))
        original[distinct] = distinct[_first_alike(csgraph.connected_components(graph, directed=False)[1])]
    else:
        original[distinct] = distinct[_originals(tokens, word_of_type, spans, later, earlier)]
    family = np.empty_like(order)
    family[order] = order[original[exact]]
    return family


def are_copies(
    tokens: np.ndarray, word_of_type: np.ndarray, offsets: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """For pairs of documents of one family."""
    return _are_alike(tokens, word_of_type, _spans(offsets, left), _spans(offsets, right))


def _spans(offsets: np.ndarray, documents: np.ndarray) -> np.ndarray:
    return np.stack([offsets[documents], offsets[documents + 1]], axis=1)


def _propose(signatures: np.ndarray, with_latest: bool) -> tuple[np.ndarray, np.ndarray]:
    """Sorted pairs of a text and an earlier one that shares a band of its signature: the first, and the latest."""
    everyone = np.arange(len(signatures))
    proposed = []
    for band in np.split(signatures, _BANDS, axis=1):
        first = _first_alike(band.astype(np.int64) @ (1 << 16 * np.arange(_BAND_ROWS)))
        later = np.flatnonzero(first != everyone)
        candidates = [first[later]]
        if with_latest:
            latest = pd.Series(later).groupby(first[later]).shift(fill_value=-1).to_numpy()
            candidates.append(np.maximum(latest, first[later]))
        for earlier in candidates:
            proposed.append((later * len(first) + earlier)[_may_be_alike(signatures, later, earlier)])
    return np.divmod(np.unique(np.concatenate(proposed)), max(len(signatures), 1))


def _first_alike(keys: np.ndarray) -> np.ndarray:
    codes = pd.factorize(keys)[0]
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[codes]


@compiled
def mix(value: np.uint64, word: int) -> np.uint64:
    value = (value + np.uint64(word + 1)) * np.uint64(0x9E3779B97F4A7C15)
    return value ^ (value >> np.uint64(29))


@compiled
def hash_spans(tokens: np.ndarray, word_of_type: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """64 bits for the words between each offset and the next."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for index in range(len(hashes)):
        value = np.uint64(0)
        for token in tokens[offsets[index] : offsets[index + 1]]:
            value = mix(value, word_of_type[token])
        hashes[index] = value
    return hashes


@compiled
def _shingles(tokens: np.ndarray, word_of_type: np.ndarray, span: np.ndarray) -> np.ndarray:
    words = word_of_type[tokens[span[0] : span[1]]]
    hashes = np.empty(len(words) - _SHINGLE + 1, np.uint64)
    for place in range(len(hashes)):
        value = np.uint64(0)
        for step in range(_SHINGLE):
            value = mix(value, words[place + step])
        hashes[place] = value
    return hashes


@compiled
def _sign(tokens: np.ndarray, word_of_type: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """One-permutation MinHash (Li, Owen and Zhang 2012): 16 bits of the least hash that falls in each bin."""
    signatures = np.empty((len(spans), _BINS), np.uint16)
    least = np.empty(_BINS, np.uint64)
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
            a = signatures[left[pair], slot]
            b = signatures[right[pair], slot]
            same += a == b != _EMPTY
            filled += a != _EMPTY or b != _EMPTY
        likely[pair] = 3 * same >= filled
    return likely


@compiled
def _is_alike(tokens: np.ndarray, word_of_type: np.ndarray, left: np.ndarray, right: np.ndarray) -> bool:
    """A shingle that recurs within a text counts once: texts made of the same few formulas are not copies."""
    a = _shingles(tokens, word_of_type, left)
    b = _shingles(tokens, word_of_type, right)
    return np.array_equal(a, b) or len(set(a) & set(b)) >= _SHARED * max(len(a), len(b))


@compiled
def _are_alike(tokens: np.ndarray, word_of_type: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    alike = np.empty(len(left), np.bool_)
    for pair in range(len(left)):
        alike[pair] = _is_alike(tokens, word_of_type, left[pair], right[pair])
    return alike


@compiled
def _originals(
    tokens: np.ndarray, word_of_type: np.ndarray, spans: np.ndarray, later: np.ndarray, earlier: np.ndarray
) -> np.ndarray:
    original = np.arange(len(spans))
    compared_with = np.full(len(spans), -1)
    for pair in range(len(later)):
        text = later[pair]
        candidate = original[earlier[pair]]
        if original[text] == text and compared_with[candidate] != text:
            compared_with[candidate] = text
            if _is_alike(tokens, word_of_type, spans[text], spans[candidate]):
                original[text] = candidate
    return original
