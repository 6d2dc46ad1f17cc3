"""Scoring change from a model's vectors together with the evidence of the texts."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from semtorch.change.scores.flags import find_flags
from semtorch.change.scores.from_vectors import Changes, score_vectors, vector_distances
from semtorch.change.scores.z_scores import combine
from semtorch.change.significance.design import Design, plan_test
from semtorch.change.table import are_asked, finish_table, scored_words
from semtorch.change.usage.space import UsageSpace
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.settings import ChangeSettings
from semtorch.vectors.period_vectors import PeriodVectors

if TYPE_CHECKING:
    from semtorch.change.significance.evidence import Evidence

log = logging.getLogger(__name__)


@dataclass
class TextScorer:
    """All that the texts say of the words that two periods use enough. It then scores any model of that corpus."""

    corpus: Corpus
    settings: ChangeSettings
    design: Design
    compute: Compute
    _words: np.ndarray | None = None

    @classmethod
    def plan(cls, corpus: Corpus, settings: ChangeSettings, compute: Compute) -> "TextScorer":
        """The quick part, which finds mistakes in the settings before any training."""
        design = plan_test(corpus, settings, compute.seed)
        if settings.test and (sentence := design.explain()):
            log.warning("%s", sentence)
        return cls(corpus, settings, design, compute)

    def test(self) -> pd.DataFrame:
        """The test alone, which needs no model: a row for each word that two periods use enough."""
        words = np.flatnonzero(self.corpus.comparable(max(self.settings.min_count, self.corpus.min_count)))
        table = pd.DataFrame({"word": [self.corpus.words[word] for word in words]})
        return table.join(self._assess(words, distances=False)[0].table)[self.are_asked(words)].reset_index(drop=True)

    def score(self, vectors: PeriodVectors) -> Changes:
        table = scored_words(vectors, self.settings.min_count)
        if table.empty:
            return score_vectors(vectors, self.settings)
        words = table.index.to_numpy(copy=True)
        if self._words is None or not np.array_equal(words, self._words):
            self._words = words
            self._evidence, self._usage, self._space = self._assess(words, distances=True)
            self._evidence.table["flags"] = find_flags(self.corpus, words, self._evidence.sides)
        evidence = self._evidence
        topic, typicality = self._usage
        # The model's vectors know nothing of strata, so they are left out where the user asks for those.
        own = [vector_distances(vectors, words, evidence.sides)] if self.settings.within is None else []
        table["change"] = combine(evidence.frequency, [*own, topic], typicality)
        table = table.join(evidence.table.set_index(table.index))
        method = "z-scores of vector and usage distances, version 2" if own else "z-score of usage distance, version 2"
        return Changes(finish_table(table, vectors, self.settings), method, evidence.summary, space=self._space)

    def are_asked(self, words: np.ndarray) -> np.ndarray:
        names = [self.corpus.words[word] for word in words]
        return are_asked(names, self.settings.numbers, self.settings.words, self.corpus.store.tokenizer)

    def _assess(self, words: np.ndarray, distances: bool) -> tuple["Evidence", np.ndarray, UsageSpace]:
        from semtorch.change.significance.vocabulary import assess_vocabulary  # with torch

        asked = self.are_asked(words)
        return assess_vocabulary(self.design, words, asked, self.settings.min_count, self.compute, distances)
