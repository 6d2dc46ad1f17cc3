"""From a corpus to the evidence on its words, a share of them at a time."""

import logging

import numpy as np
import pandas as pd

from semtorch.change.evidence import Evidence, Timeline, conclude, weigh_words
from semtorch.change.units import Units
from semtorch.change.usage import context_vectors, sum_usages, word_shares
from semtorch.change.usage_distances import usage_distances
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus

log = logging.getLogger(__name__)


def timeline_of(corpus: Corpus) -> Timeline:
    times = np.arange(len(corpus.periods), dtype=float) if corpus.spans is None else np.mean(corpus.spans, axis=1)
    return Timeline(corpus.periods, times if corpus.ordered else None)


def weigh_corpus(
    corpus: Corpus,
    words: np.ndarray,
    is_tested: np.ndarray,
    units: Units,
    strata: np.ndarray | None,
    min_count: int,
    compute: Compute,
    distances: bool,
) -> tuple[Evidence, np.ndarray]:
    """The evidence and, if asked for, the usage distances (2, words)."""
    timeline = timeline_of(corpus)
    family, tables, moved = int(is_tested.sum()), [], np.full((2, len(words)), np.nan)
    log.info("Testing %s words by dealing %s.", f"{family:,}", units.description)
    with compute.torch_threads():
        contexts = context_vectors(corpus, compute)
        for share in word_shares(len(words), len(units)):
            usages = sum_usages(corpus, words[share], contexts, units, strata, compute)
            tested = np.flatnonzero(is_tested[share])
            table, contrasts, metric = weigh_words(usages, units, timeline, tested, family, min_count, compute)
            tables.append(table.set_index(share))
            if distances:
                moved[:, share] = usage_distances(
                    usages, metric, contrasts[:, units.period], table["choice"].to_numpy()
                )
            del usages  # before the next share's are made
    return conclude(pd.concat(tables).sort_index(), units, timeline, family), moved
