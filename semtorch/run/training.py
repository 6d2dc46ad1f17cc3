"""From texts to a saved run."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from semtorch import own_files
from semtorch.change.scores.from_texts import TextScorer
from semtorch.change.scores.from_vectors import score_vectors
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.readers.sources import entry_names, path_entries
from semtorch.corpus.readers.word_lists import named_words, read_word_list
from semtorch.corpus.split_terms import find_split_terms
from semtorch.errors import SemtorchError
from semtorch.files import write_json
from semtorch.models.skipgram.ranks import find_place
from semtorch.run import folder as layout
from semtorch.run import models
from semtorch.run.announcing import announce_corpus, announcing
from semtorch.run.header import describe_run, job_of, outcome_of
from semtorch.run.reopening import settings_to_resume
from semtorch.run.run import Run, load
from semtorch.settings import SKIP_GRAM, TrainSettings
from semtorch.vectors.importing import join_periods, read_vectors

log = logging.getLogger(__name__)


def train(data: Any = None, **keywords: Any) -> Any:
    """Train word vectors for each period, and score how much each word changed.

    `data` is a file, a folder, a list of those, a DataFrame or an iterable of documents; None is the bundled
    State of the Union corpus.

    The keywords are the command line's settings without their section: `periods=[1946, 1990, 2025]`, `period="10y"`,
    `model="sgns"`, `dim=300`, `seed=2`. With `out="runs/un"` the run is saved there, and resumes if it was stopped.
    It returns a `Run`; with `model="concepts"`, `data` is a dictionary and it returns a `Base`. On several nodes,
    only the first returns a run.
    """
    return train_with(TrainSettings().with_keywords({"data.path": data, **keywords}))


def train_with(settings: TrainSettings, default_out: Path | None = None, keep_finished: bool = False) -> Any:
    """Without `settings.out`, the run takes the first folder named after `default_out` that is free or its own.

    With `keep_finished`, a run in `out` that has the same texts and settings is the result, as in a repeated sweep.
    """
    started = time.perf_counter()
    settings.check()
    home = None if settings.out is None else Path(settings.out).expanduser()
    # Every rank makes these checks, so that none waits for another that has left.
    if keep_finished and (finished := _finished_run(settings, home)):
        return None if find_place(settings.trainer).rank else finished
    kind, sections = settings.model.name, (settings.data, settings.model, settings.change, settings.report)
    inputs = own_files.named_files(value for section in sections for value in vars(section).values())
    if home:
        layout.check_writable(home, kind, settings.overwrite, inputs)
    if find_place(settings.trainer).rank:
        return _follow(settings)
    settings, wanted = _with_word_lists(settings)

    with announcing(settings.trainer.progress), ExitStack() as held:

        def claim(job: dict[str, Any] | None) -> layout.Claim | None:
            nonlocal home
            if home:
                return held.enter_context(layout.claim(home, kind, job, settings.overwrite, inputs))
            for home in layout.numbered(default_out) if default_out else ():
                with suppress(layout.FolderTakenError):
                    return held.enter_context(layout.claim(home, kind, job, inputs=inputs))
            return None

        if settings.model.name == "concepts":
            base = _train_concepts(settings, claim)
            base.path = home
            return base
        if settings.model.name == "vectors":
            run, folder = _align_imported(settings, wanted), None
        else:
            settings = settings_to_resume(settings, home)
            corpus = Corpus.open(settings.data)
            announce_corpus(corpus)
            scorer = TextScorer.plan(corpus, settings.change, wanted, Compute.of(settings))
            settings, fit = models.prepare(corpus, settings, wanted)
            header = describe_run(settings, corpus)
            # Only checkpoints need the folder early.
            folder = claim(job_of(header)) if settings.model.name in SKIP_GRAM else None
            trained = fit(header, folder.checkpoint if folder else None)
            del fit
            run = scored_run(header, trained, scorer)
        run.metrics["total_seconds"] = time.perf_counter() - started
        if folder := folder or claim(None):
            run.write(folder)
            run.metrics["total_seconds"] = time.perf_counter() - started  # now with the report
            write_json(folder.results / own_files.METRICS, run.saved_metrics())
    run.path = home
    return run


def _with_word_lists(settings: TrainSettings) -> tuple[TrainSettings, list[str] | None]:
    """With the words in place of their files, on which the run must not depend."""
    wanted = read_word_list(settings.change.words)
    report = replace(settings.report, words=named_words(settings.report.words, "report.words") or None)
    return replace(settings, change=replace(settings.change, words=wanted), report=report), wanted


def _finished_run(settings: TrainSettings, home: Path | None) -> Run | None:
    """The run in `home`, if it has these texts and settings."""
    if not home or settings.overwrite or not layout.is_run(home) or settings.model.name in ("concepts", "vectors"):
        return None
    run, corpus, (settings, wanted) = load(home), Corpus.open(settings.data), _with_word_lists(settings)
    header = describe_run(models.prepare(corpus, settings, wanted)[0], corpus)
    if not isinstance(run, Run) or outcome_of(run.header) != outcome_of(header):
        return None
    with announcing(settings.trainer.progress):
        log.info("%s holds this run already.", home)
    if not (home / own_files.REPORT).exists():  # it is written last, and may have been cut off
        run.report(home / own_files.REPORT)
    return run


def _follow(settings: TrainSettings) -> None:
    """A further rank trains its share. Rank 0 alone scores and saves."""
    corpus = Corpus.open(settings.data)
    settings, fit = models.prepare(corpus, settings, None)
    fit(describe_run(settings, corpus), None)


def train_on(corpus: Corpus, settings: TrainSettings, wanted: list[str] | None = None) -> models.Trained:
    """Train on a corpus that is already open, and save nothing."""
    settings, fit = models.prepare(corpus, settings, wanted)
    return fit(describe_run(settings, corpus), None)


def scored_run(header: dict[str, Any], trained: models.Trained, scorer: TextScorer) -> Run:
    started, corpus = time.perf_counter(), scorer.corpus
    changes, senses = models.score(trained, scorer)
    metrics = {
        **trained.metrics,
        "tokens": int(corpus.period_sizes.sum()),
        "vocabulary": len(corpus.words),
        **corpus.account(),
        **({"split_terms": find_split_terms(corpus)} if corpus.store.tokenizer.language == "zh" else {}),
        "scored_words": int(changes.table["change"].notna().sum()),
        **changes.summary,
        "scoring_seconds": time.perf_counter() - started,
    }
    parts = {"scores": changes.table, "senses": senses, "usages": trained.usages}
    header = header | {"change_method": changes.method, "design": scorer.design.record()}
    return Run(header, trained.vectors, metrics, parts)


def _train_concepts(settings: TrainSettings, claim: Callable[[None], layout.Claim | None]) -> Any:
    from semtorch.run.concepts import learn_base, write_base

    earlier = settings.model.base
    earlier = load(earlier) if isinstance(earlier, str | Path) else earlier
    if isinstance(earlier, Run):
        raise SemtorchError(f"model.base={settings.model.base} is not a base. Give a run of model=concepts.")
    base = learn_base(settings, earlier)
    if folder := claim(None):
        write_base(base, folder, settings)
    return base


def _align_imported(settings: TrainSettings, wanted: list[str] | None) -> Run:
    data, change = settings.data, settings.change
    if data.path is None or data.periods or data.period or data.group or change.unit or change.within:
        raise SemtorchError(
            "model=vectors takes one file of vectors for each period, as in data.path=1990.txt,2020.txt, "
            "and no settings that need texts (data.period, data.periods, data.group, change.unit, change.within)."
        )
    paths = path_entries(data.path)
    vectors = join_periods(entry_names(paths), [read_vectors(path, data.encoding or "utf-8") for path in paths])
    changes = score_vectors(vectors, change, wanted)
    header = describe_run(settings) | {"periods": [{"name": name} for name in vectors.periods]}
    metrics = {"vocabulary": len(vectors.words), "scored_words": int(changes.table["change"].notna().sum())}
    return Run(header | {"change_method": changes.method}, vectors, metrics, {"scores": changes.table})
