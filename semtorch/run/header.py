"""What a run says about itself, in its manifest and its checkpoint."""

import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from semtorch import own_files
from semtorch.files import replacing, write_json
from semtorch.run import folder as layout
from semtorch.settings import TrainSettings
from semtorch.version import __version__

if TYPE_CHECKING:
    from semtorch.corpus.corpus import Corpus

_CONTEXT_SETTINGS = ("contexts", "ngram", "labels", "parser")
_RESUMED_SETTINGS = ("name", "dim", "window", "negatives", "sample", "epochs", "learning_rate")


def describe_run(settings: TrainSettings, corpus: "Corpus | None" = None) -> dict[str, Any]:
    """What a checkpoint and a manifest both say about a run, as plain JSON values."""
    from semtorch.corpus.filters import concealed_filter  # with pandas, which loading a run does not need
    from semtorch.corpus.readers.sources import is_paths

    data = settings.data
    if not (data.path is None or is_paths(data.path)):
        data = replace(data, path=f"<{type(data.path).__name__}>")
    if corpus and data.dictionary:  # the run must not depend on the file
        data = replace(data, dictionary=list(corpus.store.tokenizer.terms))
    if data.filter and not settings.report.quotes:
        data = replace(data, filter=concealed_filter(data.filter))
    settings = replace(settings, data=data)

    return {
        "kind": settings.model.name,
        "semtorch_version": __version__,
        "settings": json.loads(json.dumps(asdict(settings), default=_plain)),
        "tokenizer": corpus and corpus.store.manifest["tokenizer"],
        "store": corpus and corpus.store.manifest["fingerprint"],
        "periods": corpus and corpus.describe_periods(),
        "ordered": corpus is None or corpus.ordered,
    }


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, Iterable) else str(value)


def outcome_of(header: dict[str, Any]) -> list[Any]:
    """The texts and settings that decide a run's results."""
    settings = [header["settings"].get(key) for key in ("data", "model", "change", "report", "seed", "reproducible")]
    return [header["store"], *settings]


def job_of(header: dict[str, Any]) -> dict[str, Any]:
    """All that must be the same for a checkpoint to be resumed. The device and the threads may differ."""
    settings, model = header["settings"], header["settings"]["model"]

    return {
        "the texts": header["store"],
        "the periods": header["periods"],
        **({"data.filter": settings["data"]["filter"]} if settings["data"]["filter"] else {}),
        "data.min_count": settings["data"]["min_count"],
        **{f"model.{key}": settings["model"][key] for key in _RESUMED_SETTINGS},
        **{f"model.{key}": model[key] for key in _CONTEXT_SETTINGS if model["contexts"] not in (None, "window")},
        "seed": settings["seed"],
        "reproducible": settings["reproducible"],
    }


def finish_folder(claim: layout.Claim, header: dict[str, Any], metrics: dict[str, Any]) -> None:
    """Once the parts are on disk. The manifest comes last, lists them, and makes the folder a run."""
    import yaml

    folder = claim.results
    write_json(folder / own_files.METRICS, metrics)
    with replacing(folder / own_files.CONFIG) as scratch:
        scratch.write_text(yaml.safe_dump(header["settings"], allow_unicode=True, sort_keys=False), encoding="utf-8")
    written = {name for name in (*own_files.possible_files(header["kind"]), claim.terms) if (folder / name).exists()}
    written |= {own_files.MANIFEST, own_files.REPORT, *([own_files.CHECKPOINT] if claim.checkpoint.exists() else [])}
    about = {"format": layout.FORMAT, "format_version": layout.FORMAT_VERSION, "files": sorted(written)}
    write_json(folder / own_files.MANIFEST, header | about)
