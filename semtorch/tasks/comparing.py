"""What the tasks that open texts or train several models share."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.models.interface import TrainSettings
from semtorch.run.announcing import announce_corpus, announcing
from semtorch.run.keywords import dotted, lacking_shared, model_like, refuse_unused, section, task_settings
from semtorch.run.pipeline import with_word_lists
from semtorch.run.run import Run
from semtorch.run.saved_texts import reopen_corpus

log = logging.getLogger(__name__)


def split_keywords(keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """All but the `model.*` settings; and those, which are for the models that are compared."""
    keywords = dotted(keywords)
    of_models = section(keywords, "model")
    of_models.pop("name", None)
    return {key: value for key, value in keywords.items() if not key.startswith("model.")}, of_models


def model_settings(
    settings: TrainSettings, names: str | Sequence[str], typed: dict[str, Any]
) -> dict[str, TrainSettings]:
    """Each model takes those of the `typed` settings that it has."""
    models = [model_like(settings.model, name, typed) for name in ([names] if isinstance(names, str) else names)]
    lacking = lacking_shared(typed, [model.name for model in models])
    refuse_unused({key: value for key, value in typed.items() if key not in lacking}, models)
    chosen = {model.name: quietly(replace(settings, model=model)) for model in models}
    for each in chosen.values():
        each.check()
    return chosen


def quietly(settings: TrainSettings) -> TrainSettings:
    return replace(settings, trainer=replace(settings.trainer, progress=False))


@contextmanager
def telling_steps(settings: TrainSettings) -> Iterator[None]:
    """Print the task's own steps, and only warnings from the many runs inside it."""
    log.setLevel(logging.INFO if settings.trainer.progress else logging.WARNING)
    with announcing(False):
        yield


def run_and_settings(data: Any, keywords: dict[str, Any], **for_texts: Any) -> tuple[Run | None, TrainSettings]:
    """`data` is a run, which has its own settings, or anything that `semtorch.train` takes."""
    if isinstance(data, Run):
        return data, task_settings(data.header, keywords)
    return None, task_settings(None, {"data.path": data, **for_texts, **keywords})


def open_corpus(data: Any, keywords: dict[str, Any]) -> tuple[Corpus, TrainSettings]:
    """The corpus of a run, or of anything that `semtorch.train` takes."""
    run, settings = run_and_settings(data, keywords)
    with announcing(settings.trainer.progress):
        corpus = reopen_corpus(run.header, settings.data) if run else Corpus.open(settings.data)
        announce_corpus(corpus)
    return corpus, with_word_lists(settings)


def open_periods(data: Any, keywords: dict[str, Any]) -> tuple[Corpus, TrainSettings]:
    corpus, settings = open_corpus(data, keywords)
    if len(corpus.periods) < 2:
        raise SemtorchError("This task needs two periods or more. Set data.periods or data.period.")
    return corpus, settings
