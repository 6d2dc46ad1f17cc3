"""Scoring change from a model's vectors together with the evidence of the texts."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from semtorch.change.amount import combine
from semtorch.change.evidence import Evidence, Timeline, conclude, weigh_words
from semtorch.change.flags import find_flags
from semtorch.change.table import finish_table, is_scored, scored_words, spellings
from semtorch.change.units import Units, units_of_test
from semtorch.change.usage import context_vectors, sum_usages, word_shares
from semtorch.change.usage_distances import usage_distances
from semtorch.change.vector_scores import Changes, score_vectors, vector_distances
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.settings import ChangeSettings
from semtorch.vectors.period_vectors import PeriodVectors

log = logging.getLogger(__name__)

_LEAST_SPANNING = 0.2


def timeline_of(corpus: Corpus) -> Timeline:
    times = np.arange(len(corpus.periods), dtype=float) if corpus.spans is None else np.mean(corpus.spans, axis=1)
    return Timeline(corpus.periods, times if corpus.ordered else None)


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

    def _weigh(self, words: np.ndarray, distances: bool) -> tuple[Evidence, np.ndarray]:
        """The evidence and, if asked for, the usage distances (2, words)."""
        corpus, units, timeline = self.corpus, self.units, timeline_of(self.corpus)
        named = spellings(self.wanted, corpus.store.tokenizer)
        is_tested = np.array([not named or corpus.words[word] in named for word in words])
        family, tables, moved = int(is_tested.sum()), [], np.full((2, len(words)), np.nan)
        log.info("Testing %s words by dealing %s.", f"{family:,}", units.description)
        with self.compute.torch_threads():
            contexts = context_vectors(corpus, self.compute)
            for share in word_shares(len(words), len(units)):
                usages = sum_usages(corpus, words[share], contexts, units, self.strata, self.compute)
                tested = np.flatnonzero(is_tested[share])
                table, contrasts, metric = weigh_words(
                    usages, units, timeline, tested, family, self.settings.min_count, self.compute
                )
                tables.append(table.set_index(share))
                if distances:
                    moved[:, share] = usage_distances(
                        usages, metric, contrasts[:, units.period], table["choice"].to_numpy()
                    )
                del usages  # before the next share's are made
        return conclude(pd.concat(tables).sort_index(), units, timeline, family), moved
