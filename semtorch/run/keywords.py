"""From keywords, or from what a run has saved, to its settings."""

import copy
import logging
from dataclasses import replace
from typing import Any

from semtorch.errors import SemtorchError, did_you_mean
from semtorch.models.interface import Model, TrainSettings
from semtorch.models.registry import DEFAULT_MODEL, MODELS, make_model, saved_model, settings_of_model
from semtorch.settings import ChangeSettings, DataSettings, JobSettings, ReportSettings, setting_types, with_values

log = logging.getLogger(__name__)

_SHARED_SETTINGS = ("dim", "window", "negatives", "sample", "epochs", "weighting")
_SECTIONS = ("data", "model", "trainer", "change", "report", "")  # a bare name is that of the first that has it
_PERIOD_KEYS = ("data.periods", "data.period", "data.group")


def setting_keys() -> list[str]:
    """The dotted keys of all settings, of every model."""
    of_models = [f"model.{key}" for name in MODELS for key in settings_of_model(name)]
    keys = dict.fromkeys([*setting_types(JobSettings), "model.name", *of_models])
    return sorted(keys, key=lambda key: _SECTIONS.index(key.rpartition(".")[0]))


def dotted(keywords: dict[str, Any]) -> dict[str, Any]:
    """`dim=`, `model_dim=` and `"model.dim"` are alike.

    >>> dotted({"model": "sgns", "min_count": 2, "change_min_count": 9})
    {'model.name': 'sgns', 'data.min_count': 2, 'change.min_count': 9}
    """
    spellings = {"model": "model.name"}
    for key in setting_keys():
        for spelling in (key, key.replace(".", "_"), key.rpartition(".")[2]):
            spellings.setdefault(spelling, key)
    for keyword in keywords:
        if keyword not in spellings:
            plain = [spelling for spelling in spellings if "." not in spelling]
            raise SemtorchError(f"There is no setting {keyword}.{did_you_mean(keyword, plain)}")
    return {spellings[keyword]: value for keyword, value in keywords.items()}


def section(keywords: dict[str, Any], name: str) -> dict[str, Any]:
    """Of dotted keywords, those of one section, by their last part."""
    return {key.rpartition(".")[2]: value for key, value in keywords.items() if key.rpartition(".")[0] == name}


def settings_from(keywords: dict[str, Any], base: TrainSettings | None = None) -> TrainSettings:
    """The defaults, or a `base`, changed by keywords. Another model keeps the settings that both have."""
    keywords = dotted(keywords)
    settings = base or TrainSettings(model=make_model(DEFAULT_MODEL, {}))
    changed = {
        name: with_values(getattr(settings, name), section(keywords, name))
        for name in ("data", "trainer", "change", "report")
    }
    typed = section(keywords, "model")
    model = model_like(settings.model, typed.pop("name", settings.model.name), typed)
    refuse_unused(typed, [model])
    settings = with_values(replace(settings, model=model, **changed), section(keywords, ""))
    settings.check()
    return settings


def model_like(base: Model, name: str, typed: dict[str, Any]) -> Model:
    """With those of the typed settings that it has, and else with those that it shares with the base."""
    own = {key: value for key, value in typed.items() if key in settings_of_model(name)}
    return with_values(make_model(name, vars(base)), own)


def lacking_shared(typed: dict[str, Any], names: list[str]) -> list[str]:
    """Those of the typed settings that most models have and none of these. Among several models, that is no error."""
    own = {key for name in names for key in settings_of_model(name)}
    if unused := [key for key in _SHARED_SETTINGS if key in typed and key not in own]:
        log.warning("model=%s does not use %s.", " or ".join(names), ", ".join(unused))
    return unused


def refuse_unused(typed: dict[str, Any], models: list[Model]) -> None:
    for key in typed:
        if any(key in model.used_settings() for model in models):
            continue
        chosen = f"model={' or '.join(model.name for model in models)}"
        if any(key in settings_of_model(model.name) for model in models):
            raise SemtorchError(f"{chosen} uses model.{key} only on frames. Set model.contexts, or leave it out.")
        owners = " or ".join(name for name in MODELS if key in settings_of_model(name))
        raise SemtorchError(f"{chosen} does not use model.{key}. Leave it out, or choose model={owners}.")


def saved_settings(header: dict[str, Any]) -> TrainSettings:
    """Those about the run's machine and its folder are reset."""
    saved = copy.deepcopy(header["settings"])
    return TrainSettings(
        data=DataSettings(**saved["data"]),
        model=saved_model(saved["model"]),
        change=ChangeSettings(**saved["change"]),
        report=ReportSettings(**saved.get("report", {})),
        seed=saved["seed"],
        reproducible=saved["reproducible"],
    )


def task_settings(header: dict[str, Any] | None, keywords: dict[str, Any]) -> TrainSettings:
    """A run's settings, or the defaults, changed by the keywords of a task."""
    keywords = dotted(keywords)
    if keywords.get("trainer.num_nodes", 1) != 1:
        raise SemtorchError("A task runs on one node. Leave out trainer.num_nodes; trainer.devices=N works.")
    if header is None:
        return settings_from(keywords)
    if any(keywords.get(key) is not None for key in _PERIOD_KEYS):
        keywords = dict.fromkeys(_PERIOD_KEYS) | keywords  # new periods replace the old, however those were given
    return settings_from(keywords, saved_settings(header))
