"""What the tasks that open texts or train several models share."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.run.announcing import announce_corpus, announcing
from semtorch.run.reopening import reopen_corpus, settings_of
from semtorch.run.run import Run
from semtorch.settings import CONTEXTS, TrainSettings

STATIC_MODELS = ("joint", "sgns", "ppmi", "svd")
log = logging.getLogger(__name__)


def model_settings(settings: TrainSettings, models: str | Sequence[str]) -> dict[str, TrainSettings]:
    quiet = replace(settings, trainer=replace(settings.trainer, progress=False))
    chosen = {}
    for name in [models] if isinstance(models, str) else models:
        # A model that cannot take the run's frames is compared with its window.
        contexts = settings.model.contexts if settings.model.contexts in CONTEXTS.get(name, ()) else None
        chosen[name] = quiet.with_keywords({"model": name, "model.contexts": contexts})
    return chosen


@contextmanager
def telling_steps(settings: TrainSettings) -> Iterator[None]:
    """Print the task's own steps, and only warnings from the many runs inside it."""
    log.setLevel(logging.INFO if settings.trainer.progress else logging.WARNING)
    with announcing(False):
        yield


def run_and_settings(data: Any, keywords: dict[str, Any], **for_texts: Any) -> tuple[Run | None, TrainSettings]:
    """`data` is a run, which has its own settings, or anything that `semtorch.train` takes."""
    run = data if isinstance(data, Run) else None
    return run, settings_of(run, keywords if run else {"data.path": data, **for_texts, **keywords})


def open_corpus(data: Any, keywords: dict[str, Any]) -> tuple[Corpus, TrainSettings]:
    """The corpus of a run, or of anything that `semtorch.train` takes."""
    run, settings = run_and_settings(data, keywords)
    with announcing(settings.trainer.progress):
        corpus = reopen_corpus(run, settings.data) if run else Corpus.open(settings.data)
        announce_corpus(corpus)
    return corpus, settings


def open_periods(data: Any, keywords: dict[str, Any]) -> tuple[Corpus, TrainSettings]:
    corpus, settings = open_corpus(data, keywords)
    if len(corpus.periods) < 2:
        raise SemtorchError("This task needs two periods or more. Set data.periods or data.period.")
    return corpus, settings
