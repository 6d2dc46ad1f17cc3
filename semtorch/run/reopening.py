"""Going back from a saved run to its settings and its texts."""

import json
from dataclasses import replace
from typing import Any

from semtorch.corpus.build import open_store, store_home
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.store import Store
from semtorch.errors import SemtorchError
from semtorch.run.run import Run
from semtorch.settings import DataSettings, TrainerSettings, TrainSettings, build_settings


def settings_of(run: Run | None, keywords: dict[str, Any]) -> TrainSettings:
    """A run's settings, or the defaults, changed by keywords. Those about the run's machine and folder are reset."""
    if run is None:
        return TrainSettings().with_keywords(keywords)
    saved = build_settings(TrainSettings, json.loads(json.dumps(run.settings)))
    saved = replace(saved, trainer=TrainerSettings(), threads=None, out=None, overwrite=False)
    typed = TrainSettings().with_keywords(
        {k: v for k, v in keywords.items() if k.endswith(("period", "periods", "group"))}
    )
    if typed.data != DataSettings():  # new periods take the place of the old, however those were given
        saved = replace(saved, data=replace(saved.data, periods=None, period=None, group=None))
    return saved.with_keywords(keywords)


def reopen_corpus(run: Run, settings: DataSettings) -> Corpus:
    """The run's texts from its store, which is built again from `data.path` if it is gone."""
    if run.header["store"] is None:
        raise SemtorchError("This run's vectors were trained elsewhere, so it has no texts.")
    folder = store_home(settings) / run.header["store"]
    try:
        store = Store(folder) if folder.exists() else open_store(settings)
        if store.manifest["fingerprint"] != run.header["store"]:
            raise SemtorchError("data.path holds other texts.")
    except SemtorchError as error:
        raise SemtorchError(
            f"This needs the run's texts. {error} Give data.path= the same files, or data.store= their store's home."
        ) from None
    return Corpus.open(settings, store)
