"""The models by name."""

from dataclasses import fields
from typing import Any

from semtorch.errors import SemtorchError
from semtorch.models.concepts import Concepts
from semtorch.models.contextual.model import Contextual
from semtorch.models.counts.models import Features, Ppmi, Svd
from semtorch.models.custom import Custom
from semtorch.models.imported import Imported
from semtorch.models.interface import FromSavedRun, Model
from semtorch.models.skipgram.models import Joint, Separate

MODELS: dict[str, type[Model]] = {
    model.name: model
    for model in (
        Joint,
        Separate,
        Ppmi,
        Svd,
        Features,
        Contextual,
        Imported,
        Custom,
        Concepts,
    )
}
DEFAULT_MODEL = Joint.name
QUICK_MODEL = Svd.name  # for a task that needs some vectors of its own
STATIC_MODELS = (Joint.name, Separate.name, Ppmi.name, Svd.name)


def settings_of_model(name: str) -> list[str]:
    if name not in MODELS:
        raise SemtorchError(f"model={name!r} is not allowed. Choose one of: {', '.join(MODELS)}.")
    return [entry.name for entry in fields(MODELS[name]) if entry.name != "name"]


def make_model(name: str, values: dict[str, Any]) -> Model:
    """With those of the values that are its settings."""
    own = {key: values[key] for key in settings_of_model(name) if key in values}
    return MODELS[name](name=name, **own)


def saved_model(values: dict[str, Any]) -> Model:
    """From a manifest or a checkpoint."""
    marked = {key: FromSavedRun(value) if isinstance(value, str) else value for key, value in values.items()}
    return make_model(values["name"], marked)
