"""`model=custom`: the user's own function trains each period."""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from semtorch.errors import SemtorchError
from semtorch.models.counts.models import Svd
from semtorch.models.interface import Job, Model, Trained, importable
from semtorch.models.skipgram.settings import SkipGram

if TYPE_CHECKING:
    from semtorch.corpus.corpus import Corpus


@dataclass
class Custom(Model):
    """The other settings are for the function to read, as `settings.model.dim`."""

    name: str = "custom"
    function: str | None = None  # module.name
    dim: int = SkipGram.dim
    window: int = SkipGram.window
    negatives: int = SkipGram.negatives
    sample: float = SkipGram.sample
    epochs: int | None = None
    learning_rate: float = SkipGram.learning_rate
    weighting: str = Svd.weighting
    smoothing: float = Svd.smoothing
    shift: float = Svd.shift
    power: float = Svd.power

    def check(self) -> None:
        if "." not in (self.function or ""):
            raise SemtorchError("model=custom needs model.function=module.name. See docs/evaluation.md.")

    def fit(self, job: Job) -> Trained:
        import numpy as np
        import pandas as pd

        from semtorch.vectors.alignment import align_periods
        from semtorch.vectors.period_vectors import PeriodVectors

        corpus = job.corpus
        function = _find_function(importable(self.function or "", "model.function"))
        vocabulary = pd.Index(corpus.words)
        parts = []
        for period in range(len(corpus.periods)):
            words, rows = function(_Sentences(corpus, period), job.settings)
            found = vocabulary.get_indexer(list(words))
            rows = np.asarray(rows)
            if rows.ndim != 2 or len(rows) != len(found) or len(set(words)) < len(found) or (found < 0).all():
                raise SemtorchError(f"{self.function} must return distinct words of the corpus, and a row each.")
            known = (found >= 0) & rows.any(axis=1)
            parts.append((found[known], rows[known]))
        vectors = PeriodVectors.stack(corpus.words, corpus.periods, corpus.counts, parts)
        align_periods(vectors)
        return Trained(vectors)

    def describe(self, metrics: dict[str, Any]) -> str:
        return f"Word vectors were trained for each period by {self.function}, and aligned by orthogonal Procrustes."


def _find_function(name: str) -> Callable[..., Any]:
    module, _, function = name.rpartition(".")
    try:
        return getattr(importlib.import_module(module), function)
    except (ImportError, AttributeError) as error:
        raise SemtorchError(f"model.function={name} cannot be imported ({error}). Put it on PYTHONPATH.") from None


@dataclass
class _Sentences:
    """One period's sentences as lists of words, as often as they are asked for."""

    corpus: "Corpus"
    period: int

    def __iter__(self) -> Iterator[list[str]]:
        import numpy as np

        store = self.corpus.store
        words = np.array(store.words[0], object)[store.words[1]]
        for start, stop in zip(*store.sentences_of(self.corpus.documents(self.period)), strict=True):
            yield words[store.tokens[start:stop]].tolist()
