"""From a corpus to the evidence on its words, a share of them at a time."""

import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from semtorch.change.scores.usage_distances import usage_distances
from semtorch.change.significance.design import Design
from semtorch.change.significance.evidence import Evidence, Timeline, assess_words, conclude
from semtorch.change.usage.sums import context_vectors, sum_usages, word_shares
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.repeats.passages import find_repeated_tokens

log = logging.getLogger(__name__)


def timeline_of(corpus: Corpus) -> Timeline:
    times = np.arange(len(corpus.periods), dtype=float) if corpus.spans is None else np.mean(corpus.spans, axis=1)
    return Timeline(corpus.periods, times if corpus.ordered else None)


def assess_vocabulary(
    design: Design, words: np.ndarray, asked: np.ndarray, min_count: int, compute: Compute, distances: bool
) -> tuple[Evidence, np.ndarray]:
    """The evidence and, if wanted, the usage distances (2, words). All words are tested, `asked` about or not."""
    corpus, all_units = design.corpus, design.all_units
    timeline, tables, moved = timeline_of(corpus), [], np.full((2, len(words)), np.nan)
    log.info("Testing %s words by permuting %s.", f"{asked.sum():,}", design.units.description)
    least = -(-min_count // 2)  # uses in repeated passages count towards min_count, and are no evidence
    with compute.torch_threads(), ThreadPoolExecutor(1) as beside:
        finding = beside.submit(find_repeated_tokens, corpus, compute.seed)
        contexts, repeated = context_vectors(corpus, compute), finding.result()
        for share in word_shares(len(words), sum(map(len, all_units))):
            usages = [
                sum_usages(corpus, words[share], contexts, repeated, units, design.strata, compute)
                for units in all_units
            ]
            table, contrasts, metric = assess_words(usages, all_units, timeline, least, compute, len(words))
            tables.append(table.set_index(share))
            if distances:
                sides = contrasts[:, design.units.period]
                moved[:, share] = usage_distances(usages[0], metric, sides, table["choice"].to_numpy())
            del usages  # before the next share's are made
    return conclude(pd.concat(tables).sort_index(), design.units, timeline, asked, design.explain()), moved
