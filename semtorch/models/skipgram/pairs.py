"""Skip-gram on other contexts than a window (Levy and Goldberg 2014): each (word, frame) is a sentence of two."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.models.skipgram.settings import JOINT, SkipGram
from semtorch.settings import JobSettings
from semtorch.vectors.frames import Frames


def with_frames(
    corpus: Corpus, model: SkipGram, settings: JobSettings, threads: int
) -> tuple[Corpus, SkipGram, dict[str, Any]]:
    """The corpus and the model that the kernel then trains, and the metrics of counting."""
    from semtorch.models.counts.frames import count_frames

    frames, metrics = count_frames(corpus, model, settings.data.language, threads)
    pairs = as_pairs(corpus, frames, model.shared_contexts, settings.seed)
    # Periods that share no frame are separate models, though they train together.
    return pairs, replace(model, name=JOINT, window=1), metrics


def as_pairs(corpus: Corpus, frames: Frames, shared_contexts: bool, seed: int) -> Corpus:
    """The same words and rows, with the frames as further words that are only contexts. A period is one document."""
    offsets, row_words = corpus.rows()
    cells = frames.counts.tocoo()
    first = len(corpus.words)
    period = np.searchsorted(offsets, cells.row, "right") - 1
    contexts = cells.col.astype(np.int64)
    if not shared_contexts:
        contexts = np.unique(period * len(frames.names) + contexts, return_inverse=True)[1]
    counts = cells.data.astype(np.int64)
    sizes = np.bincount(period, counts, len(corpus.periods)).astype(np.int64)
    if not sizes.all():
        raise SemtorchError(
            f"Period {corpus.periods[sizes.argmin()]} has no frames. Use longer periods, or lower data.min_count."
        )
    pairs = np.repeat(np.stack([row_words[cells.row], first + contexts], axis=1).astype(np.int32), counts, axis=0)
    random = np.random.default_rng(seed)
    for part in np.split(pairs.view(np.int64)[:, 0], sizes.cumsum()[:-1]):
        random.shuffle(part)
    store = copy.copy(corpus.store)
    size = first + contexts.max() + 1
    store.tokens = pairs.ravel()
    store.sentence_offsets = np.arange(0, pairs.size + 1, 2)
    store.document_offsets = 2 * np.append(0, sizes.cumsum())
    of_contexts = sparse.csr_array((counts, (period, contexts)), (len(sizes), size - first))
    return replace(
        corpus,
        store=store,
        document_period=np.arange(len(sizes), dtype=np.int32),
        words=corpus.words + [""] * (size - first),
        word_of_type=np.arange(size, dtype=np.int32),
        counts=sparse.hstack([corpus.counts, of_contexts], "csr"),
        first_context=first,
    )
