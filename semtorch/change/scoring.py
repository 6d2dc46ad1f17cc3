"""Scoring change from a model's vectors together with the evidence of the texts."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from semtorch.change.amount import combine
from semtorch.change.flags import find_flags
from semtorch.change.table import finish_table, is_scored, scored_words, spellings
from semtorch.change.units import Units, units_of_test
from semtorch.change.vector_scores import Changes, score_vectors, vector_distances
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.settings import ChangeSettings
from semtorch.vectors.period_vectors import PeriodVectors

if TYPE_CHECKING:
    from semtorch.change.evidence import Evidence

_LEAST_SPANNING = 0.2


def read_strata(corpus: Corpus, settings: ChangeSettings) -> np.ndarray | None:
    if settings.within is None:
        return None
    strata, used = pd.factorize(corpus.store.column(settings.within, "change.within"), sort=True)[0], corpus.documents()
    spanned = pd.Series(corpus.document_period[used]).groupby(strata[used]).transform("nunique").to_numpy() > 1
    share = np.average(spanned, weights=np.diff(corpus.store.document_offsets)[used])
    if share < _LEAST_SPANNING and len(corpus.periods) > 1:
        raise SemtorchError(
            f"change.within={settings.within} leaves too little to compare: {share:.0%} of the text has a value that "
            f"occurs in two periods. To treat each value as independent, set change.unit={settings.within} instead."
        )
    return strata


@dataclass
class TextScorer:
    """All that the texts say of the words that two periods use enough. It then scores any model of that corpus."""

    corpus: Corpus
    settings: ChangeSettings
    wanted: list[str] | None
    units: Units
    strata: np.ndarray | None
    compute: Compute
    _words: np.ndarray | None = None

    @classmethod
    def plan(
        cls,
        corpus: Corpus,
        settings: ChangeSettings,
        wanted: list[str] | None,
        compute: Compute,
        strata: np.ndarray | None = None,
    ) -> "TextScorer":
        """The quick part, which finds mistakes in the settings before any training."""
        strata = read_strata(corpus, settings) if strata is None else strata
        units = units_of_test(corpus, replace(settings, words=wanted), strata, compute.seed)
        return cls(corpus, settings, wanted, units, strata, compute)

    def test(self) -> pd.DataFrame:
        """The test alone, which needs no model: a row for each word that two periods use enough."""
        least = max(self.settings.min_count, self.corpus.min_count)
        words = np.flatnonzero(self.corpus.comparable(least))
        named = spellings(self.wanted, self.corpus.store.tokenizer)
        words = words[[is_scored(self.corpus.words[word], self.settings, named) for word in words]]
        table = pd.DataFrame({"word": [self.corpus.words[word] for word in words]})
        return table.join(self._weigh(words, distances=False)[0].table)

    def score(self, vectors: PeriodVectors) -> Changes:
        table = scored_words(vectors, self.settings, self.wanted)
        if table.empty:
            return score_vectors(vectors, self.settings, self.wanted)
        words = table.index.to_numpy(copy=True)
        if self._words is None or not np.array_equal(words, self._words):
            self._words, (self._evidence, self._usage) = words, self._weigh(words, distances=True)
            self._evidence.table["flags"] = find_flags(self.corpus, words, self._evidence.sides)
        evidence, (topic, typicality) = self._evidence, self._usage
        # The model's vectors know nothing of strata.
        own = [vector_distances(vectors, words, evidence.sides)] if self.strata is None else []
        table["change"] = combine(evidence.frequency, [*own, topic], typicality)
        table = table.join(evidence.table.set_index(table.index))
        method = "vector and usage standing 1" if own else "usage standing 1"
        return Changes(finish_table(table, vectors, self.settings.min_count, self.wanted), method, evidence.summary)

    def _weigh(self, words: np.ndarray, distances: bool) -> tuple["Evidence", np.ndarray]:
        from semtorch.change.weighing import weigh_corpus  # with torch

        named = spellings(self.wanted, self.corpus.store.tokenizer)
        is_tested = np.array([not named or self.corpus.words[word] in named for word in words])
        return weigh_corpus(
            self.corpus, words, is_tested, self.units, self.strata, self.settings.min_count, self.compute, distances
        )
