"""Going back from a saved run, or an unfinished one, to its texts."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from semtorch import own_files
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.readers.sources import find_inputs, is_paths
from semtorch.corpus.store.build import fingerprint, open_store, store_home
from semtorch.corpus.store.store import Store
from semtorch.errors import SemtorchError
from semtorch.files import read_json
from semtorch.models.interface import TrainSettings
from semtorch.run.migrations import EARLIER_READINGS
from semtorch.settings import DataSettings
from semtorch.vectors.period_vectors import PeriodVectors

log = logging.getLogger(__name__)

_VIEWS = ("periods", "period", "group", "min_count", "filter", "max_unusable", "keep_repeats", "store")


def reopen_corpus(header: dict[str, Any], settings: DataSettings, counted: PeriodVectors | None = None) -> Corpus:
    """The run's texts from its store, which is built again from `data.path` if it is gone.

    With the run's own periods, its vectors have the words `counted` already.
    """
    counts = (counted.words, counted.counts) if counted else None
    return Corpus.open(settings, reopen_store(header, settings), counts)


def reopen_store(header: dict[str, Any], settings: DataSettings) -> Store:
    if header["store"] is None:
        raise SemtorchError("This run's vectors were trained elsewhere, so it has no texts.")
    folder = store_home(settings) / header["store"]
    try:
        if not folder.exists() and str(settings.path).startswith("<"):
            raise SemtorchError("They were given in Python, and their store is gone.")
        # Other files or other ways to read them must be refused, not answered from the run's own store.
        given = vars(settings)
        own = vars(DataSettings(**header["settings"]["data"]))
        unchanged = all(str(given[key]) == str(own[key]) for key in own if key not in _VIEWS)
        store = Store(folder) if unchanged and folder.exists() else open_store(settings, header["store"])
        if store.manifest["fingerprint"] != header["store"]:
            raise SemtorchError("data.path holds other texts.")
    except SemtorchError as error:
        raise SemtorchError(
            f"This needs the run's texts. {error} Give data.path= the same files, or data.store= their store's home."
        ) from None
    return store


def settings_to_resume(settings: TrainSettings, out: Path | None) -> TrainSettings:
    """A checkpoint of an earlier format version goes on with its texts read as they were then."""
    if (
        out is None
        or settings.overwrite
        or not (own_files.is_unfinished(out) and (out / own_files.CHECKPOINT).exists())
    ):
        return settings
    data = settings.data
    job = read_json(out / own_files.UNFINISHED) or {}
    if not (data.path is None or isinstance(data.path, pd.DataFrame) or is_paths(data.path)):
        return settings  # an iterable can be read only once
    with suppress(SemtorchError):
        inputs = find_inputs(data)
        for then in (data, *(replace(data, **reading) for reading in EARLIER_READINGS.values())):
            if job.get("the texts") == fingerprint(inputs, then):
                if then is not data:
                    log.info("An earlier release started this run, and it goes on with the texts as that read them.")
                return replace(settings, data=then)
    return settings
