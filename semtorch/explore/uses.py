"""A sample of a word's uses, with their vectors as the test saw them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from semtorch.change.usage.encoded import encoded_styles
from semtorch.change.usage.space import centre_strata
from semtorch.corpus.occurrences import lines_are_wrapped, passages_of, scan
from semtorch.explore.study import Study
from semtorch.vectors.usages import Usages

_MOST_USES = 8000
_LEAST_USES_OF_A_PERIOD = 200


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
    groups = table.groupby(key).indices
    columns = {name: column.to_numpy() for name, column in table.items()}
    for value in values:
        rows = groups.get(value, np.zeros(0, int))
        yield rows, {name: column[rows] for name, column in columns.items()}


def sample_uses(
    study: Study, words: Sequence[int], every_use: bool = False, by_sentence: bool = False
) -> Iterator[Uses]:
    """For each word, a sample that does not depend on the other words asked for.

    `every_use` has the repeated ones too. With `by_sentence`, a window stops where its sentence does.
    """
    design = study.design
    if study.usages is None:
        found = _in_the_texts(study, words, every_use, by_sentence)
        styles = study.space.styles
    else:
        found = _encoded(study.usages, words)
        styles = encoded_styles(study.usages, design.units)
    for word, where, vectors in found:
        if design.strata is not None:
            vectors = centre_strata(vectors, np.zeros(len(vectors)), design.strata[where["document"]])
        vectors = vectors - styles[design.units.of_document[where["document"]]]
        yield Uses(word, where, vectors @ study.space.metric if study.usages is None else vectors)


def _encoded(usages: Usages, words: Sequence[int]) -> Iterator[Uses]:
    for word, (rows, where) in zip(words, columns_by(usages.uses, "word", words), strict=True):
        yield Uses(word, where, usages.normalized[rows])


def _in_the_texts(study: Study, words: Sequence[int], every_use: bool, by_sentence: bool) -> Iterator[Uses]:
    corpus = study.corpus
    space = study.space
    most = np.inf if every_use else max(_LEAST_USES_OF_A_PERIOD, _MOST_USES / len(corpus.periods))
    distinct = np.unique(words)
    slot = np.zeros(len(corpus.words), int)
    slot[distinct] = np.arange(len(distinct))
    rates = most / corpus.counts[:, distinct].toarray().clip(min=1)
    parts = []
    for part in scan(corpus, np.isin(corpus.word_of_type, distinct)):
        part = part[
            pd.util.hash_array(part["position"].to_numpy()) / 2.0**64 < rates[part["period"], slot[part["word"]]]
        ]
        parts.append(part if every_use else part[~space.is_repeated(part["position"].to_numpy())])
    if by_sentence:
        starts, stops = corpus.store.sentence_offsets[:-1], corpus.store.sentence_offsets[1:]
    else:
        starts, stops = passages_of(corpus, corpus.documents(), lines_are_wrapped(corpus))
    for word, (_, where) in zip(words, columns_by(pd.concat(parts), "word", words), strict=True):
        passage = np.searchsorted(starts, where["position"], "right") - 1
        yield Uses(word, where, space.plain_vectors(corpus, where["position"], (starts[passage], stops[passage])))
