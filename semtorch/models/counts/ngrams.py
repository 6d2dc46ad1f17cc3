"""Wildcard n-grams, such as `the * chased`. At the edge of a sentence the window shifts inward: `chased the *`."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from semtorch.corpus.corpus import Corpus
from semtorch.jit import compiled
from semtorch.models.counts.observations import tally
from semtorch.vectors.frames import WILDCARD, Frames

_ROOM = 2**63 - 1


def count_ngrams(corpus: Corpus, size: int, min_count: int, threads: int) -> Frames:
    """A frame is a number: the wildcard's place, and then a digit for each other word (0 where a sentence is short).

    Where the next digit would not fit in 63 bits, the numbers so far are replaced by their ranks.
    """
    store = corpus.store
    offsets, row_words = corpus.rows()
    words, word_of_type = store.words
    tokens = np.asarray(store.tokens)
    spans = [store.sentences_of(corpus.documents(period)) for period in range(len(corpus.periods))]
    parts = [
        (period, *part)
        for period, (starts, stops) in enumerate(spans)
        for part in zip(*(np.array_split(edges, threads) for edges in (starts, stops)), strict=True)
    ]
    ends = np.cumsum([0, *(np.sum(stops - starts) for _, starts, stops in parts)])
    codes = np.empty(ends[-1], np.int64)
    rows = np.empty(ends[-1], np.int32)
    radix = len(words) + 1
    bound = size
    done = 0
    steps = list[np.ndarray | int]()

    def add_digits(index: int) -> None:
        period, starts, stops = parts[index]
        row_of_word = np.full(len(corpus.words) + 1, -1, np.int32)  # the last stands for rare words
        row_of_word[row_words[offsets[period] : offsets[period + 1]]] = np.arange(*offsets[period : period + 2])
        own = slice(*ends[index : index + 2])
        _add_digits(
            tokens,
            word_of_type,
            row_of_word[corpus.word_of_type],
            starts,
            stops,
            size,
            done,
            digits,
            radix,
            codes[own],
            rows[own],
        )

    def rank() -> int:
        distinct, codes[:] = np.unique(codes, return_inverse=True)
        steps.append(distinct)
        return len(distinct)

    with ThreadPoolExecutor(threads) as pool:
        while done < size - 1:
            bound = rank() if bound * radix > _ROOM else bound
            digits = max(n for n in range(1, size - done) if bound * radix**n <= _ROOM)
            list(pool.map(add_digits, range(len(parts))))
            steps.append(digits)
            bound = bound * radix**digits
            done = done + digits
    if bound << len(row_words).bit_length() > _ROOM:
        rank()
    counts, frames = tally(codes, rows, len(row_words), min_count, threads)

    columns = []
    for step in reversed(steps):
        frames = step[frames] if isinstance(step, np.ndarray) else frames
        for _ in range(step if isinstance(step, int) else 0):
            frames, digit = np.divmod(frames, radix)
            columns.append(digit)
    return Frames(_names(words, frames, columns[::-1]), sparse.csr_array(counts))


def _names(words: list[str], places: np.ndarray, digits: list[np.ndarray]) -> pa.Array:
    spelled = pa.array([None, *words, WILDCARD], pa.string())
    columns = [*digits, digits[0]]
    chosen = [
        np.where(at == places, len(words) + 1, np.where(at < places, columns[at], columns[at - 1]))
        for at in range(len(columns))
    ]
    return pc.binary_join_element_wise(*map(spelled.take, chosen), " ", null_handling="skip")


@compiled
def _add_digits(
    tokens: np.ndarray,
    word_of_type: np.ndarray,
    row_of_type: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    size: int,
    done: int,
    digits: int,
    radix: int,
    codes: np.ndarray,
    rows: np.ndarray,
) -> None:
    at = 0
    for sentence in range(len(starts)):
        text = tokens[starts[sentence] : stops[sentence]]
        for position in range(len(text)):
            first = max(0, min(position - size // 2, len(text) - size))
            code = codes[at] if done else position - first
            for digit in range(done, done + digits):
                other = first + digit + (first + digit >= position)
                code = code * radix + (word_of_type[text[other]] + 1 if other < len(text) else 0)
            codes[at] = code
            rows[at] = row_of_type[text[position]] if len(text) > 1 else -1
            at += 1
