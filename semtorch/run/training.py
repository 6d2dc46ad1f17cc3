"""`semtorch.train`, and what lies around the pipeline: further ranks, resuming, and runs that are finished."""

import inspect
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_overloads, overload

from semtorch import own_files
from semtorch.corpus.corpus import Corpus
from semtorch.models.concepts import Concepts
from semtorch.models.header import describe_run, request_of
from semtorch.models.interface import TrainSettings
from semtorch.models.registry import DEFAULT_MODEL
from semtorch.models.skipgram.ranks import find_place
from semtorch.models.skipgram.settings import SkipGram
from semtorch.run import folder
from semtorch.run.announcing import announcing
from semtorch.run.destination import Destination
from semtorch.run.keywords import dotted, lacking_shared, section, settings_from
from semtorch.run.loading import load
from semtorch.run.pipeline import fit, run_pipeline, with_word_lists
from semtorch.run.run import Run
from semtorch.run.saved_texts import settings_to_resume
from semtorch.settings import ChangeSettings, DataSettings, JobSettings, TrainerSettings

if TYPE_CHECKING:
    from semtorch.concepts.base import Base

log = logging.getLogger(__name__)


@overload
def train(data: object = None, *, model: Literal["concepts"], **settings: object) -> "Base": ...  # type: ignore[overload-overlap]
@overload
def train(
    data: object = None,
    *,
    periods: Sequence[object] | None = None,
    period: str | None = None,
    group: str | None = None,
    text_column: str | None = None,
    date_column: str | None = None,
    filter: str | Mapping[str, object] | None = None,
    language: str | None = None,
    dictionary: str | Sequence[str] | None = None,
    min_count: int = DataSettings.min_count,
    model: str = DEFAULT_MODEL,
    dim: int = SkipGram.dim,
    window: int = SkipGram.window,
    epochs: int | None = None,
    words: str | Iterable[str] | None = None,
    test: bool = ChangeSettings.test,
    unit: str | None = None,
    within: str | None = None,
    accelerator: str = TrainerSettings.accelerator,
    progress: bool = TrainerSettings.progress,
    logger: object = None,
    callbacks: object = None,
    threads: int | None = None,
    seed: int = JobSettings.seed,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = JobSettings.overwrite,
    **settings: object,
) -> Run: ...
def train(data: object = None, **settings: object) -> "Run | Base | None":
    """Train word vectors for each period, and score how much each word changed.

    Args:
        data: a file, a folder, a list of those, a DataFrame or an iterable of documents. None is the bundled corpus.
        periods: edges, as in `[1946, 1990, 2025]`. Without these, `period` or `group`, they are chosen from the data.
        period: a calendar step, such as "10y", "1q" or "1m".
        group: a column whose values are compared, in place of periods.
        text_column, date_column: needed only where their names leave doubt.
        filter: which documents to keep, as in `{"country": ["CHN", "IND"]}`.
        language: a code such as "zh", or "lzh" for classical Chinese.
        dictionary: terms to keep whole, or a file of them.
        min_count: the uses that a word needs for a vector.
        model: "joint", "sgns", "ppmi", "svd", "features", "contextual", "vectors" or "custom". For "concepts", see
            `learn_concepts`.
        dim, window, epochs: as in word2vec, for the models that have them. The epochs suit the size of the corpus.
        words: the only words to score, or a file of them.
        test, unit, within: whether to test the changes; what the test permutes; a column to compare within.
        accelerator: "auto", "cpu" or "gpu".
        progress: False prints only warnings.
        logger, callbacks: Lightning's, for skip-gram.
        threads: None is all cores.
        seed: of every random choice.
        out, overwrite: the folder to save the run in, where it also resumes; and whether to replace a run there.
        **settings: any other of docs/settings.md, without its section.

    Returns:
        The run. Where several nodes train together, all but the first get None.
    """
    return train_with(settings_from(_for_named_model(dotted({"data.path": data, **settings}))))


# So that `help` shows the parameters, while a call passes on only those that were given.
train.__signature__ = inspect.signature(get_overloads(train)[-1])  # type: ignore[attr-defined]


def _for_named_model(keywords: dict[str, Any]) -> dict[str, Any]:
    """A loop over models is Python's sweep."""
    name = keywords.get("model.name")
    unused = lacking_shared(section(keywords, "model"), [name]) if name else []
    return {key: value for key, value in keywords.items() if key.removeprefix("model.") not in unused}


def train_with(
    settings: TrainSettings, default_out: Path | None = None, keep_finished: bool = False
) -> "Run | Base | None":
    """With `keep_finished`, a run in `out` that has the same texts and settings is the result, as in a sweep."""
    destination = Destination(settings, default_out)
    follows = find_place(settings.trainer).rank > 0
    # Every rank makes these checks, so that none waits for another that has left.
    if keep_finished and destination.path and (finished := _finished_run(settings, destination.path)):
        return None if follows else finished
    destination.check()
    if follows:  # rank 0 alone scores and saves
        fit(Corpus.open(settings.data), settings)
        return None
    with announcing(settings.trainer.progress), destination:
        if isinstance(settings.model, Concepts):
            from semtorch.run.concepts import learn_and_save

            return learn_and_save(settings.model, settings, destination)
        return run_pipeline(settings_to_resume(settings, destination.path), destination)


def _finished_run(settings: TrainSettings, path: Path) -> Run | None:
    if settings.overwrite or not folder.is_run(path) or not settings.model.reads_texts:
        return None
    run = load(path)
    asked = describe_run(with_word_lists(settings), Corpus.open(settings.data))
    if not isinstance(run, Run) or request_of(run.header) != request_of(asked):
        return None
    with announcing(settings.trainer.progress):
        log.info("%s holds this run already.", path)
    if not (path / own_files.REPORT).exists():  # it is written last, and may have been cut off
        run.report(path / own_files.REPORT)
    return run
