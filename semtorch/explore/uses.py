"""A vector for each use of a word: the run's own vectors of the words around it, with all periods pooled."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from semtorch.corpus.occurrences import scan, words_around
from semtorch.explore.study import Study
from semtorch.vectors.context_space import CONTEXT_WORDS, context_space, topic_weights
from semtorch.vectors.search import dense, normalize_rows

WINDOW = 10
_MOST_USES, _LEAST_USES_OF_A_PERIOD = 8000, 200
_SKETCH_DIM = 128
_NEARNESS = (1 - (np.abs(np.r_[-WINDOW:0, 1 : WINDOW + 1]) - 1) / WINDOW).astype(np.float32)


Columns = dict[str, Any]  # a table as arrays: for one word at a time, pandas would cost more than the work


class Uses(NamedTuple):
    word: int
    where: Columns  # position, document, period; for a contextual run, also text, start and end
    vectors: np.ndarray  # (uses, dim)

    def among(self, periods: np.ndarray) -> np.ndarray:
        return np.isin(self.where["period"], periods, kind="table")

    def mean(self, periods: np.ndarray) -> np.ndarray:
        chosen = self.vectors[self.among(periods)]
        return chosen.sum(axis=0) / max(len(chosen), 1)


def columns_by(table: pd.DataFrame, key: str, values: Iterable[Any]) -> Iterator[tuple[np.ndarray, Columns]]:
    """For each value of a column: the numbers of its rows, and those rows."""
    groups, columns = table.groupby(key).indices, {name: column.to_numpy() for name, column in table.items()}
    for value in values:
        rows = groups.get(value, np.zeros(0, int))
        yield rows, {name: column[rows] for name, column in columns.items()}


def pooled_contexts(study: Study) -> np.ndarray:
    table = study.vectors.pooled(CONTEXT_WORDS).vectors
    if study.vectors.is_sparse:  # a count sketch keeps the angles between sparse rows, roughly
        random, width = np.random.default_rng(0), table.shape[1]
        signs = random.choice(np.array([-1, 1], np.float32), width)
        table = table @ sparse.csr_array((signs, (np.arange(width), random.integers(_SKETCH_DIM, size=width))))
    uses = study.corpus.counts.sum(axis=0)[:CONTEXT_WORDS]
    return context_space(normalize_rows(dense(table)), uses, topic_weights(uses))


def sample_uses(study: Study, words: Sequence[int], every_use: bool = False) -> Iterator[Uses]:
    """For each word, a sample of its uses that does not depend on the other words asked for."""
    if study.usages is not None:
        for word, (rows, where) in zip(words, columns_by(study.usages.uses, "word", words), strict=True):
            yield Uses(word, where, study.usages.normalized[rows])
        return

    corpus, contexts = study.corpus, pooled_contexts(study)
    most = np.inf if every_use else max(_LEAST_USES_OF_A_PERIOD, _MOST_USES / len(corpus.periods))
    distinct, slot = np.unique(words), np.zeros(len(corpus.words), int)
    slot[distinct], rates = np.arange(len(distinct)), most / corpus.counts[:, distinct].toarray().clip(min=1)
    parts = [
        part[pd.util.hash_array(part["position"].to_numpy()) / 2.0**64 < rates[part["period"], slot[part["word"]]]]
        for part in scan(corpus, np.isin(corpus.word_of_type, distinct))
    ]
    for word, (_, where) in zip(words, columns_by(pd.concat(parts), "word", words), strict=True):
        around = words_around(corpus, where["position"], WINDOW)
        weights = _NEARNESS * ((around >= 0) & (around < len(contexts)) & (around != word))
        offsets = np.arange(0, around.size + 1, 2 * WINDOW)
        bags = (weights.ravel(), around.clip(0, len(contexts) - 1).ravel(), offsets)
        yield Uses(word, where, normalize_rows(sparse.csr_array(bags, (len(around), len(contexts))) @ contexts))
