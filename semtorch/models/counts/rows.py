"""Each period's weighted counts, one period at a time, and the vectors that they give."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from semtorch.compute import Compute, require_memory
from semtorch.corpus.corpus import Corpus
from semtorch.models.counts.settings import WeightedCounts
from semtorch.models.counts.weighting import apply_weighting
from semtorch.models.counts.windows import count_windows
from semtorch.vectors.alignment import align_periods
from semtorch.vectors.frames import Frames
from semtorch.vectors.period_vectors import PeriodVectors


def _words_by_period(corpus: Corpus) -> list[np.ndarray]:
    offsets, row_words = corpus.rows()
    return np.split(row_words, offsets[1:-1])


def window_rows(corpus: Corpus, model: WeightedCounts, window: int, threads: int) -> Iterator[sparse.csr_array]:
    for period, words in enumerate(_words_by_period(corpus)):
        sentences = corpus.store.sentences_of(corpus.documents(period))
        yield apply_weighting(count_windows(corpus, *sentences, window, threads), model)[words]


def frame_rows(corpus: Corpus, model: WeightedCounts, frames: Frames) -> Iterator[sparse.csr_array]:
    for start, stop in pairwise(corpus.rows()[0]):
        yield apply_weighting(frames.counts[start:stop], model)


def stack_rows(corpus: Corpus, rows: Iterable[np.ndarray | sparse.csr_array]) -> PeriodVectors:
    parts = list(zip(_words_by_period(corpus), rows, strict=True))
    return PeriodVectors.stack(corpus.words, corpus.periods, corpus.counts, parts)


def factorise_rows(
    corpus: Corpus, rows: Iterable[sparse.csr_array], dim: int, power: float, compute: Compute
) -> PeriodVectors:
    from semtorch.models.counts.svd import truncated_svd  # with torch

    # The table and its copy, and the factorisation's float64 bases.
    needed = 8 * dim * (len(corpus.rows()[1]) + 4 * len(corpus.words))
    require_memory(needed, "Lower model.dim, raise data.min_count, or use fewer periods.")
    tables = []
    for matrix in rows:
        with compute.torch_threads():
            left, values = truncated_svd(matrix, dim, compute)
        tables.append(left * np.where(values > 0, values, 1) ** power)
    vectors = stack_rows(corpus, tables)
    align_periods(vectors)
    return vectors
