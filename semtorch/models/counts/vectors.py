"""`model=ppmi`, `model=svd` and `model=features`."""

import numpy as np
from scipy import sparse

from semtorch.compute import Compute, require_memory
from semtorch.corpus.corpus import Corpus
from semtorch.models.counts.weighting import weigh
from semtorch.models.counts.windows import count_windows
from semtorch.settings import ModelSettings
from semtorch.vectors.alignment import align_periods
from semtorch.vectors.frames import Frames
from semtorch.vectors.period_vectors import PeriodVectors


def count_vectors(
    corpus: Corpus, settings: ModelSettings, compute: Compute, frames: Frames | None = None
) -> PeriodVectors:
    """Sparse rows share their columns: the vocabulary, or the frames. SVD rows are UΣ^power, aligned."""
    offsets, row_words = corpus.rows()
    if settings.name == "svd":  # the table and its copy, and the factorisation's float64 bases
        needed = 8 * settings.dim * (len(row_words) + 4 * len(corpus.words))
        require_memory(needed, "Lower model.dim, raise data.min_count, or use fewer periods.")
    parts: list[tuple[np.ndarray, np.ndarray | sparse.csr_array]] = []
    for period in range(len(corpus.periods)):
        words = row_words[offsets[period] : offsets[period + 1]]
        if frames:
            rows = weigh(frames.counts[offsets[period] : offsets[period + 1]], settings)
        else:
            sentences = corpus.store.sentences_of(corpus.documents(period))
            rows = weigh(count_windows(corpus, *sentences, settings.window, compute.threads), settings)[words]
        parts.append((words, _factorised(rows, settings, compute) if settings.name == "svd" else rows))
    vectors = PeriodVectors.stack(corpus.words, corpus.periods, corpus.counts, parts)
    if settings.name == "svd":
        align_periods(vectors)
    else:
        vectors.frames = frames
    return vectors


def _factorised(rows: sparse.csr_array, settings: ModelSettings, compute: Compute) -> np.ndarray:
    from semtorch.models.counts.svd import truncated_svd  # with torch

    with compute.torch_threads():
        left, values = truncated_svd(rows, settings.dim, compute)
    return left * np.where(values > 0, values, 1) ** settings.power
