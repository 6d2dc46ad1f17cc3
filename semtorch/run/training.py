"""From texts to a saved run."""

import json
import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semtorch.change.table import METHOD, read_word_list, score_changes
from semtorch.corpus.corpus import Corpus
from semtorch.run import folder as layout
from semtorch.run.run import Run
from semtorch.settings import TrainSettings
from semtorch.version import __version__

log = logging.getLogger(__name__)


def train(data: Any = None, **keywords: Any) -> Run:
    """Train word vectors for each period, and score how much each word changed.

    `data` is a DataFrame, a file, a folder or a list of paths; None is the bundled State of the Union corpus.
    The keywords are the command line's settings without their section: `periods=[1946, 1990, 2025]`, `period="10y"`,
    `model="sgns"`, `dim=300`, `seed=2`. With `out="runs/un"` the run is saved there, and resumes if it was stopped.
    """
    return train_with(TrainSettings.from_keywords({"data.path": data, **keywords}))


def train_with(settings: TrainSettings, default_out: Path | None = None) -> Run:
    """Without `settings.out`, the run takes the first folder named after `default_out` that is free or its own."""
    started = time.perf_counter()
    settings.check()
    out = None if settings.out is None else Path(settings.out).expanduser()
    if out:
        layout.check_writable(out, settings.overwrite)
    wanted = read_word_list(settings.change)

    with announcing(settings.trainer.progress), ExitStack() as held:
        corpus = Corpus.open(settings.data)
        _announce(corpus)
        # Lightning takes seconds to import, so mistakes in the input are reported first.
        from semtorch.sgns.fit import build_module, fit
        from semtorch.sgns.modules import with_epochs

        settings = replace(settings, model=with_epochs(settings.model, corpus), threads=settings.threads or _cores())
        module = build_module(corpus, settings)
        header = _header(corpus, settings)
        if out:
            held.enter_context(layout.claim(out, _job(header), settings.overwrite))
        elif default_out:
            for out in layout.numbered(default_out):
                with suppress(layout.FolderTakenError):
                    held.enter_context(layout.claim(out, _job(header)))
                    break

        vectors, metrics = fit(module, settings, header, out / layout.CHECKPOINT if out else None)
        del module
        changes = score_changes(vectors, settings.change.min_count, wanted)
        metrics |= {
            "tokens": int(corpus.period_sizes.sum()),
            "vocabulary": len(corpus.words),
            "scored_words": int(changes["change"].notna().sum()),
            "documents_left_out": corpus.left_out,
            "total_seconds": time.perf_counter() - started,
        }
        run = Run(header, vectors, changes, metrics)
        if out:
            run.write(out)
    return run


@contextmanager
def announcing(verbose: bool) -> Iterator[None]:
    """Print the package's log while a long job runs."""
    logger, handler = logging.getLogger("semtorch"), logging.StreamHandler(sys.stdout)
    before = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO if verbose else logging.WARNING)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(before[0])
        logger.propagate = before[1]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _announce(corpus: Corpus) -> None:
    table = pd.DataFrame(corpus.describe_periods()).rename(columns={"name": "period", "tokens": "words"})
    table = table.drop(columns="days").assign(vocabulary=np.diff(corpus.rows()[0]))
    log.info("%s", table.to_string(index=False, formatters=dict.fromkeys(table.columns[1:], " {:,}".format)))
    if corpus.left_out:
        log.warning("Documents left out: %s.", ", ".join(f"{n:,} {why}" for why, n in corpus.left_out.items()))


def _header(corpus: Corpus, settings: TrainSettings) -> dict[str, Any]:
    """What a checkpoint and a manifest both say about a run, as plain JSON values."""
    if isinstance(settings.data.path, pd.DataFrame):
        settings = replace(settings, data=replace(settings.data, path="<DataFrame>"))

    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, range) else str(value)

    return {
        "kind": settings.model.name,
        "semtorch_version": __version__,
        "settings": json.loads(json.dumps(asdict(settings), default=plain)),
        "tokenizer": corpus.store.manifest["tokenizer"],
        "store": corpus.store.manifest["fingerprint"],
        "periods": corpus.describe_periods(),
        "change_method": METHOD,
    }


def _job(header: dict[str, Any]) -> dict[str, Any]:
    """All that must be the same for a checkpoint to be resumed. The device and the threads may differ."""
    settings = header["settings"]
    return {
        "the texts": header["store"],
        "the periods": header["periods"],
        "data.min_count": settings["data"]["min_count"],
        **{f"model.{key}": value for key, value in settings["model"].items()},
        "seed": settings["seed"],
        "reproducible": settings["reproducible"],
    }
