"""What a run says about itself, in its manifest and in its checkpoint."""

import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from semtorch.models.interface import TrainSettings
from semtorch.version import __version__

if TYPE_CHECKING:
    from semtorch.corpus.corpus import Corpus


def describe_run(
    settings: TrainSettings, corpus: "Corpus | None" = None, chosen: dict[str, Any] | None = None
) -> dict[str, Any]:
    """As plain JSON values. `chosen` is what the model chose for its settings that were None."""
    from semtorch.corpus.filters import concealed_filter  # with pandas, which loading a run does not need
    from semtorch.corpus.readers.sources import is_paths

    data = settings.data
    if not (data.path is None or is_paths(data.path)):
        data = replace(data, path=f"<{type(data.path).__name__}>")
    if corpus and data.dictionary:  # the run must not depend on the file
        data = replace(data, dictionary=list(corpus.store.tokenizer.terms))
    if data.filter and not settings.report.quotes:
        data = replace(data, filter=concealed_filter(data.filter))
    saved = asdict(replace(settings, data=data, logger=None, callbacks=None))
    del saved["logger"], saved["callbacks"]  # they are code, which a saved run must not name
    left_open = [name for name in chosen or {} if saved["model"][name] is None]
    saved["model"] |= chosen or {}
    return {
        "kind": settings.model.name,
        "semtorch_version": __version__,
        "settings": json.loads(json.dumps(saved, default=_plain)),
        "chosen_by_model": left_open,
        "tokenizer": corpus and corpus.store.manifest["tokenizer"],
        "store": corpus and corpus.store.manifest["fingerprint"],
        "periods": corpus and corpus.describe_periods(),
        "ordered": corpus is None or corpus.ordered,
    }


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, Iterable) else str(value)


def request_of(header: dict[str, Any]) -> list[Any]:
    """The texts and settings that decide a run's results, as they were asked for."""
    settings = header["settings"]
    model = settings["model"] | dict.fromkeys(header.get("chosen_by_model", ()))
    return [
        header["store"],
        model,
        *(settings.get(key) for key in ("data", "change", "report", "seed", "reproducible")),
    ]
