"""From a corpus to the evidence on its words, a batch of them at a time."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import torch

from semtorch.change.scores.usage_distances import usage_distances
from semtorch.change.significance.design import Design
from semtorch.change.significance.evidence import Evidence, Timeline, assess_words, conclude
from semtorch.change.usage.contexts import CONTEXT_WORDS, context_vectors
from semtorch.change.usage.metric import learn_metric
from semtorch.change.usage.space import UnitSums, UsageSpace, find_styles, remove_styles
from semtorch.change.usage.sums import sum_usages, word_batches
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.repeats.passages import find_repeated_tokens

log = logging.getLogger(__name__)

_WORDS_FOR_A_SPACE = 1000  # enough for its metric


def timeline_of(corpus: Corpus) -> Timeline:
    times = np.arange(len(corpus.periods), dtype=float) if corpus.spans is None else np.mean(corpus.spans, axis=1)
    return Timeline(corpus.periods, times if corpus.ordered else None)


def assess_vocabulary(
    design: Design, words: np.ndarray, asked: np.ndarray, min_count: int, compute: Compute, distances: bool
) -> tuple[Evidence, np.ndarray, UsageSpace]:
    """The evidence, the usage distances (2, words) if wanted, and the space. All words are tested, `asked` or not."""
    timeline = timeline_of(design.corpus)
    tables = []
    moved = np.full((2, len(words)), np.nan)
    log.info("Testing %s words by permuting %s.", f"{asked.sum():,}", design.units.description)
    least = -(-min_count // 2)  # uses in repeated passages count towards min_count, and are no evidence
    with compute.torch_threads():
        for batch, usages, space in _sums_by_batch(design, words, compute):
            metric = torch.from_numpy(space.metric).to(compute.device)
            table, contrasts = assess_words(usages, design.all_units, metric, timeline, least, compute, len(words))
            tables.append(table.set_index(batch))
            if distances:
                sides = contrasts[:, design.units.period]
                moved[:, batch] = usage_distances(usages[0], metric, sides, table["choice"].to_numpy())
            usages.clear()  # before the next batch's are made
    evidence = conclude(pd.concat(tables).sort_index(), design.units, timeline, asked, design.explain())
    return evidence, moved, space


def learn_space(design: Design, min_count: int, compute: Compute) -> UsageSpace:
    """The space alone, for a run that has not saved one."""
    corpus = design.corpus
    words = np.flatnonzero(corpus.comparable(max(min_count, corpus.min_count)))
    if not len(words):
        words = np.arange(min(len(corpus.words), CONTEXT_WORDS))
    with compute.torch_threads():
        return next(_sums_by_batch(design, words[:: max(1, len(words) // _WORDS_FOR_A_SPACE)], compute))[2]


def _sums_by_batch(
    design: Design, words: np.ndarray, compute: Compute
) -> Iterator[tuple[np.ndarray, list[UnitSums], UsageSpace]]:
    """Each batch of the words, with its sums for each of `design.all_units`. The first settles the space for all."""
    corpus = design.corpus
    with ThreadPoolExecutor(1) as beside:
        finding = beside.submit(find_repeated_tokens, corpus, compute.seed)
        contexts = context_vectors(corpus, compute)
        repeated = finding.result()
    space = None
    styles: list[np.ndarray] = []
    for batch in word_batches(len(words), sum(map(len, design.all_units))):
        usages = [
            sum_usages(corpus, words[batch], contexts, repeated, units, design.strata, compute)
            for units in design.all_units
        ]
        styles = styles or list(map(find_styles, usages))
        for number, style in enumerate(styles):
            remove_styles(usages[number], style)
        if space is None:
            edges = np.flatnonzero(np.diff(repeated, prepend=False))
            space = UsageSpace(*contexts, edges, styles[0], learn_metric(usages[0], compute.device).cpu().numpy())
        yield batch, usages, space
