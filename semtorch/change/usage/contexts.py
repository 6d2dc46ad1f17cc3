"""The vectors of the words around a use, made fit for adding up. They come from all periods pooled."""

import numpy as np

from semtorch.change.usage.space import SIDE_DIM, SIDE_WINDOW, TOPIC_DIM
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.models.counts.svd import truncated_svd
from semtorch.models.counts.weighting import ppmi
from semtorch.models.counts.windows import count_windows
from semtorch.vectors.search import normalize_rows

CONTEXT_WORDS = 30_000
_MOST_COUNTED_TOKENS = 12_000_000


def context_vectors(corpus: Corpus, compute: Compute) -> tuple[np.ndarray, np.ndarray]:
    """Vectors of the frequent words as topics and as neighbours: SVD of PPMI over all periods pooled."""
    starts, stops = corpus.store.sentences_of(corpus.documents())
    sample = np.random.default_rng(compute.seed).random(len(starts)) * (stops - starts).sum() < _MOST_COUNTED_TOKENS
    uses = corpus.counts.sum(axis=0)[:CONTEXT_WORDS]

    def embed(dim: int, window: int, weights: np.ndarray) -> np.ndarray:
        counts = count_windows(corpus, starts[sample], stops[sample], window, compute.threads, CONTEXT_WORDS)
        left, values = truncated_svd(ppmi(counts), dim, compute, iterations=2)
        return _for_adding(normalize_rows(left * np.sqrt(values)), uses, weights)

    return embed(TOPIC_DIM, 5, _topic_weights(uses)), embed(SIDE_DIM, SIDE_WINDOW, np.ones(len(uses)))


def _topic_weights(uses: np.ndarray) -> np.ndarray:
    """The most frequent words say little about a topic."""
    return np.minimum(1, np.sqrt(1e-3 * uses.sum() / uses))


def _for_adding(normalized: np.ndarray, uses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Unit vectors (words, dim) centred, half whitened and weighted. A row of zeros stays one."""
    mass = uses * weights / (uses * weights).sum()
    known = normalized.any(axis=1)
    centred = normalized - mass @ normalized
    variances, axes = np.linalg.eigh((centred.T * mass) @ centred)
    half_whitened = centred @ (axes * variances.clip(variances[-1] * 1e-6 + 1e-20) ** -0.25)
    return (half_whitened * (weights * known)[:, None]).astype(np.float32)
