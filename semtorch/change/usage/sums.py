"""The usage vectors of a whole corpus, as sums by unit. `space.py` says what one is."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from semtorch.change.significance.units import Units
from semtorch.change.usage.space import DIM, SIDE_DIM, SIDE_LENGTH, SIDE_WINDOW, TOPIC_DIM, TOPIC_WINDOW, UnitSums
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.occurrences import lines_are_wrapped, passages_of
from semtorch.jit import compiled

_PARTS = ((0, TOPIC_DIM, 1.0), (TOPIC_DIM, SIDE_DIM, SIDE_LENGTH), (TOPIC_DIM + SIDE_DIM, SIDE_DIM, SIDE_LENGTH))
_BATCH_TOKENS = 1 << 22
_MOST_SUM_BYTES = 1_000_000_000
_LEAST_WORDS_AT_ONCE = 1300


def word_batches(words: int, units: int) -> list[np.ndarray]:
    """Indices of words whose sums fit in memory together. Each batch has words of every frequency."""
    batches = -(-words // max(_LEAST_WORDS_AT_ONCE, _MOST_SUM_BYTES // (4 * DIM * units)))
    return [np.arange(batch, words, batches) for batch in range(batches)]


def sum_usages(
    corpus: Corpus,
    words: np.ndarray,
    contexts: tuple[np.ndarray, np.ndarray],
    repeated: np.ndarray,
    units: Units,
    strata: np.ndarray | None,
    compute: Compute,
) -> UnitSums:
    """Uses that are `repeated` (tokens,) do not count.

    With strata, the uses are centred as `centre_strata` would, without holding a vector for each.
    """
    text = np.asarray(corpus.store.tokens), corpus.word_of_type, repeated
    slot_of_word = np.full(len(corpus.words), -1, np.int32)
    slot_of_word[words] = np.arange(len(words))
    result = UnitSums(
        np.zeros((len(units), len(words), DIM), np.float32), np.zeros((len(units), len(words)), np.float32)
    )
    across_lines = lines_are_wrapped(corpus)

    def add(documents: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> None:
        for number, batch in enumerate(_batches(*passages_of(corpus, documents, across_lines))):
            subtotals = (np.zeros_like(sums), np.zeros_like(counts)) if number else (sums, counts)
            _add_usages(*text, *batch, *contexts, slot_of_word, *subtotals)
            if number:
                sums += subtotals[0]
                counts += subtotals[1]

    documents = corpus.documents()
    with ThreadPoolExecutor(compute.threads) as pool:
        list(pool.map(add, split_by(documents, units.of_document), result.sums, result.counts))

    if strata is not None:
        overall = result.sums.sum(axis=0) / result.counts.sum(axis=0).clip(min=1)[:, None]
        for members in split_by(documents, strata):
            sums = np.zeros_like(overall)
            counts = np.zeros(len(words), np.float32)
            add(members, sums, counts)
            shift = overall - sums / counts.clip(min=1)[:, None]
            for part in split_by(members, units.of_document):
                ranges = corpus.store.document_offsets[part], corpus.store.document_offsets[part + 1]
                _shift_usages(*text, *ranges, slot_of_word, shift, result.sums[units.of_document[part[0]]])
    return result


def _batches(starts: np.ndarray, stops: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The passages, a few million tokens at a time. Adding small numbers to a large float32 changes nothing."""
    pieces = -(-(stops - starts) // _BATCH_TOKENS)
    place = np.arange(pieces.sum()) - np.repeat(pieces.cumsum() - pieces, pieces)
    starts = np.repeat(starts, pieces) + place * _BATCH_TOKENS
    stops = np.minimum(np.repeat(stops, pieces), starts + _BATCH_TOKENS)
    edges = np.flatnonzero(np.diff((np.cumsum(stops - starts) - 1) // _BATCH_TOKENS)) + 1
    return zip(np.split(starts, edges), np.split(stops, edges), strict=True)


def split_by(documents: np.ndarray, keys: np.ndarray) -> list[np.ndarray]:
    ordered = documents[np.argsort(keys[documents], kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(keys[ordered])) + 1)


@compiled
def _add_usages(
    tokens: np.ndarray,
    word_of_type: np.ndarray,
    repeated: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    topics: np.ndarray,
    sides: np.ndarray,
    slot_of_word: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    usage = np.zeros(DIM, np.float32)
    for passage in range(len(starts)):
        words = word_of_type[tokens[starts[passage] : stops[passage]]]
        for position, word in enumerate(words):
            if word < 0 or slot_of_word[word] < 0 or repeated[starts[passage] + position]:
                continue
            usage[:] = 0
            for near in range(max(0, position - TOPIC_WINDOW), min(len(words), position + TOPIC_WINDOW + 1)):
                other = words[near]
                further = abs(near - position) - 1
                if other == word or not 0 <= other < len(topics):
                    continue
                weight = np.float32(1 - further / TOPIC_WINDOW)
                for k in range(TOPIC_DIM):
                    usage[k] += weight * topics[other, k]
                if further < SIDE_WINDOW:
                    weight = np.float32(1 - further / SIDE_WINDOW)
                    first = TOPIC_DIM + SIDE_DIM * (near > position)
                    for k in range(SIDE_DIM):
                        usage[first + k] += weight * sides[other, k]
            # Not a function of its own: Numba would round that differently before and after it is cached.
            total = sums[slot_of_word[word]]
            for first, size, length in _PARTS:
                part = usage[first : first + size]
                part_total = total[first : first + size]
                square = np.float32(1e-20)
                for k in range(size):
                    square += part[k] * part[k]
                scale = np.float32(length) / np.sqrt(square)
                for k in range(size):
                    part_total[k] += scale * part[k]
            counts[slot_of_word[word]] += 1


@compiled
def _shift_usages(
    tokens: np.ndarray,
    word_of_type: np.ndarray,
    repeated: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    slot_of_word: np.ndarray,
    shift: np.ndarray,
    sums: np.ndarray,
) -> None:
    for document in range(len(starts)):
        for position in range(starts[document], stops[document]):
            word = word_of_type[tokens[position]]
            if word >= 0 and slot_of_word[word] >= 0 and not repeated[position]:
                for k in range(DIM):
                    sums[slot_of_word[word], k] += shift[slot_of_word[word], k]
