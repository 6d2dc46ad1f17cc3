"""The laws of Hamilton, Leskovec and Jurafsky 2016: frequent words change slowly, and words of many senses fast."""

import numpy as np
import pandas as pd

from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.models.counts.weighting import ppmi
from semtorch.models.counts.windows import count_windows
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.search import cosine_distances

LAWS = {"conformity": "frequency", "innovation": "polysemy"}
_NETWORK_WORDS = 3000
_LEAST_WORDS = 20
_DRAWS = 500


def polysemy(corpus: Corpus, period: int, window: int, compute: Compute) -> np.ndarray:
    """For the most frequent words: minus the clustering coefficient in the network of words with positive PMI."""
    sentences = corpus.store.sentences_of(corpus.documents(period))
    links = ppmi(count_windows(corpus, *sentences, window, compute.threads, _NETWORK_WORDS), smoothing=1).toarray() > 0
    np.fill_diagonal(links, False)
    links = (links & links.T).astype(np.float32)
    degrees = links.sum(axis=1)
    return -((links @ links.T) * links).sum(axis=1) / np.where(degrees > 1, degrees * (degrees - 1), np.nan)


def rates_of_change(
    corpus: Corpus, vectors: PeriodVectors, min_count: int, window: int, compute: Compute
) -> pd.DataFrame:
    """For each word and step to the next period: the log distance moved, and the word's state before the step."""
    steps = []
    for period in range(len(corpus.periods) - 1):
        before, old = vectors.of_period(period)
        after, new = vectors.of_period(period + 1)
        words, first, second = np.intersect1d(before, after, return_indices=True)
        counts = corpus.counts[[period, period + 1]].toarray()[:, words]
        kept = (words < _NETWORK_WORDS) & (counts >= min_count).all(axis=0)
        step = {
            "word": [corpus.words[word] for word in words[kept]],
            "period": corpus.periods[period],
            "rate": np.log(cosine_distances(old[first[kept]], new[second[kept]]).clip(min=1e-6)),
            "frequency": np.log(counts[0, kept] / corpus.period_sizes[period]),
            "polysemy": polysemy(corpus, period, window, compute)[words[kept]],
        }
        steps.append(pd.DataFrame(step))
    return pd.concat(steps, ignore_index=True).dropna()


def estimate_laws(real: pd.DataFrame, shuffled: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each law's coefficient on real and on shuffled dates, and their difference, with intervals from resampling words.

    Rates and predictors lose their period's mean, and all are in standard deviations of the real dates.
    """
    words = pd.Index(real["word"].unique()).intersection(shuffled["word"].unique())
    if len(words) < _LEAST_WORDS:
        raise SemtorchError(f"Only {len(words)} words are frequent in two periods running. Use longer periods.")
    weights = np.random.default_rng(seed).standard_exponential((_DRAWS + 1, len(words)))
    weights[0] = 1
    columns = [*LAWS.values(), "rate"]
    draws = {}
    scale = None
    for dates, table in {"real": real, "shuffled": shuffled}.items():
        table = table[table["word"].isin(words)]
        values = (table[columns] - table.groupby("period")[columns].transform("mean")).to_numpy(float)
        scale = values.std(axis=0).clip(min=1e-12) if scale is None else scale
        values = values / scale
        products = np.zeros((len(words), 3, 3))
        np.add.at(products, words.get_indexer(table["word"]), values[:, :, None] * values[:, None])
        moments = np.tensordot(weights, products, 1)
        draws[dates] = (np.linalg.pinv(moments[:, :2, :2]) @ moments[:, :2, 2:])[..., 0]
    draws["real less shuffled"] = draws["real"] - draws["shuffled"]
    rows = [
        (law, dates, drawn[0, index], *np.quantile(drawn[1:, index], [0.025, 0.975]))
        for index, law in enumerate(LAWS)
        for dates, drawn in draws.items()
    ]
    return pd.DataFrame(rows, columns=["law", "dates", "coefficient", "low", "high"])
