"""Each kind of model behind one call, and the scoring that suits it."""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semtorch.change.scores.from_texts import TextScorer
from semtorch.change.scores.from_vectors import Changes, score_vectors
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.models.counts.vectors import count_vectors
from semtorch.models.skipgram.ranks import find_place
from semtorch.settings import SKIP_GRAM, TrainSettings
from semtorch.vectors.alignment import align_periods
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.usages import Usages


@dataclass
class Trained:
    vectors: PeriodVectors
    metrics: dict[str, Any] = field(default_factory=dict)
    usages: Usages | None = None


Fit = Callable[[dict[str, Any], Path | None], Trained]  # from the run's header and the path of its checkpoint


def prepare(corpus: Corpus, settings: TrainSettings, wanted: list[str] | None) -> tuple[TrainSettings, Fit]:
    """All that can refuse the job. Returns the settings with their defaults settled, and the long part."""
    compute, name = Compute.of(settings), settings.model.name
    frames, parsing = None, dict[str, Any]()
    if name == "features" or settings.model.contexts not in (None, "window"):
        from semtorch.models.counts.frames import count_frames

        frames, parsing = count_frames(corpus, settings, compute.threads)
    if name in SKIP_GRAM:
        from semtorch.models.skipgram.fit import build_module, fit  # Lightning takes seconds to import
        from semtorch.models.skipgram.modules import with_epochs

        settings = replace(settings, model=with_epochs(settings.model, corpus))
        module = build_module(corpus, settings, find_place(settings.trainer), frames)

        def train(header: dict[str, Any], checkpoint: Path | None) -> Trained:
            vectors, metrics = fit(module, corpus, settings, header, checkpoint)
            return Trained(vectors, metrics | parsing)

        return settings, train
    if name == "contextual":
        from semtorch.models.contextual.model import ContextualModel

        model = ContextualModel(corpus, settings, wanted, compute)
        return replace(settings, model=model.settings), lambda *_: from_usages(model.embed(), corpus)
    if name == "custom":
        function = _find_function(str(settings.model.function))
        return settings, lambda *_: Trained(_train_custom(function, corpus, settings))
    if name in ("ppmi", "svd", "features"):
        return settings, lambda *_: Trained(count_vectors(corpus, settings.model, compute, frames), parsing)
    raise SemtorchError(f"model={name} does not learn from texts. Choose another model.")


def from_usages(usages: Usages, corpus: Corpus) -> Trained:
    return Trained(usages.period_means(corpus.words, corpus.periods, corpus.counts), usages=usages)


def score(trained: Trained, scorer: TextScorer) -> tuple[Changes, pd.DataFrame | None]:
    """The changes, and the senses of a contextual model."""
    trained.vectors.tokenizer = scorer.corpus.store.tokenizer
    if trained.usages is not None:
        from semtorch.change.scores.from_uses import score_contextual  # with torch

        return score_contextual(trained.usages, trained.vectors, scorer)
    if not scorer.settings.test:
        return score_vectors(trained.vectors, scorer.settings, scorer.wanted), None
    return scorer.score(trained.vectors), None


def _find_function(name: str) -> Callable[..., Any]:
    module, _, function = name.rpartition(".")
    try:
        return getattr(importlib.import_module(module), function)
    except (ImportError, AttributeError) as error:
        raise SemtorchError(f"model.function={name} cannot be imported ({error}). Put it on PYTHONPATH.") from None


@dataclass
class _Sentences:
    """One period's sentences as lists of words, as often as they are asked for."""

    corpus: Corpus
    period: int

    def __iter__(self) -> Iterator[list[str]]:
        store = self.corpus.store
        words = np.array(store.words[0], object)[store.words[1]]
        for start, stop in zip(*store.sentences_of(self.corpus.documents(self.period)), strict=True):
            yield words[store.tokens[start:stop]].tolist()


def _train_custom(function: Callable[..., Any], corpus: Corpus, settings: TrainSettings) -> PeriodVectors:
    index, parts = pd.Index(corpus.words), []
    for period in range(len(corpus.periods)):
        words, vectors = function(_Sentences(corpus, period), settings)
        found, vectors = index.get_indexer(list(words)), np.asarray(vectors)
        if vectors.ndim != 2 or len(vectors) != len(found) or len(set(words)) < len(found) or (found < 0).all():
            raise SemtorchError(f"{settings.model.function} must return distinct words of the corpus, and a row each.")
        known = (found >= 0) & vectors.any(axis=1)
        parts.append((found[known], vectors[known]))
    joined = PeriodVectors.stack(corpus.words, corpus.periods, corpus.counts, parts)
    align_periods(joined)
    return joined
