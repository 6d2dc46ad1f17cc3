"""A composed config becomes plain values of the right types, by dotted key."""

import re
from collections.abc import Collection
from dataclasses import dataclass, fields, make_dataclass, replace
from functools import cache
from typing import Any, Self, get_args

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ValidationError

from semtorch.cli.arguments import items_of, names_a_path
from semtorch.cli.configs import TrainConfig
from semtorch.errors import SemtorchError, did_you_mean
from semtorch.models.registry import DEFAULT_MODEL, MODELS, make_model
from semtorch.run.keywords import section
from semtorch.settings import setting_types
from semtorch.tasks.registry import TASKS, task_schema

_PLUGINS = ("logger", "callbacks")
_NEVER_LISTS = ("data.filter", "data.dictionary")
_PLURALS = {"task.word": "task.words", "task.other": "task.others"}


@dataclass
class Request:
    """What one job is asked to do."""

    values: dict[str, Any]
    typed: Collection[str]  # the keys that stood on the command line
    objective: str | None = None
    in_sweep: bool = False
    swept_models: Collection[str] = ()

    def without_defaults(self, prefix: str) -> Self:
        """Less what only a structured config brought, under a prefix. A task then keeps its run's own settings."""
        defaults = _flattened(OmegaConf.to_container(OmegaConf.structured(TrainConfig)))
        defaults |= _flattened({"model": vars(make_model(self.values.get("model.name", DEFAULT_MODEL), {}))})
        del defaults["model.name"]
        same = {key for key, value in defaults.items() if key.startswith(prefix) and self.values.get(key) == value}
        kept = {key: value for key, value in self.values.items() if key in self.typed or key not in same}
        return replace(self, values=kept)

    def for_its_model(self) -> dict[str, Any]:
        """Less the settings of other models, which config files and sweeps may hold. Typed ones stay, to be refused."""
        given = section(self.values, "model")
        used = make_model(given.get("name", DEFAULT_MODEL), given).used_settings()
        swept = {entry.name for name in self.swept_models for entry in fields(MODELS[name])}
        dropped = {
            f"model.{key}" for key in given if key not in used and (key in swept or f"model.{key}" not in self.typed)
        }
        return {key: value for key, value in self.values.items() if key not in dropped}


def read_values(config: DictConfig, typed: Collection[str]) -> dict[str, Any]:
    if "data" in config and OmegaConf.is_missing(config.data, "path"):
        raise SemtorchError("This experiment runs on your copy of its texts. Add data.path=FILE or FOLDER.")
    if missing := sorted(OmegaConf.missing_keys(config)):
        raise SemtorchError(f"{missing[0]} has no default. Add {missing[0]}=VALUE.")
    nested: Any = OmegaConf.to_container(config, resolve=True)
    values = _flattened({key: value for key, value in nested.items() if key not in _PLUGINS})
    types = _types(values.get("model.name"), values.get("task.name"))
    for one, many in _PLURALS.items():
        if one in values and one not in types and many in types and many not in typed:
            values[many] = [values.pop(one)]
    for key, value in values.items():
        if key not in types:
            raise SemtorchError(f"There is no setting {key} here.{did_you_mean(key, types)}")
        if types[key] is not Any:
            values[key] = _converted(key, value, types[key])
        elif key in typed and isinstance(value, str) and key not in _NEVER_LISTS:
            values[key] = _as_list_if_one(key, value)
    for entry in fields(task_schema(values["task.name"])) if values.get("task.name") else ():
        key = f"task.{entry.name}"
        if entry.metadata.get("items") and values.get(key) is not None:
            items = values[key] if isinstance(values[key], list) else [values[key]]
            values[key] = [_converted(key, item, entry.metadata["items"]) for item in items]
    return values | {key: _instantiated(key, config[key]) for key in _PLUGINS if config.get(key)}


def _flattened(nested: Any) -> dict[str, Any]:
    """A section's values are not flattened further: `data.filter` may be a dict."""
    flat: dict[str, Any] = {}
    for name, value in nested.items():
        flat |= {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
    return flat


def _types(model: str | None, task: str | None) -> dict[str, Any]:
    types = setting_types(TrainConfig) | {"checkpoint": str | None, "figures": Any, "task.name": str}
    for schema in (*MODELS.values(), MODELS.get(model or DEFAULT_MODEL)):  # the chosen one has the last word
        types |= setting_types(schema, "model.") if schema else {}
    if task is not None and task not in TASKS:
        raise SemtorchError(f"There is no task={task}. Choose one of: {', '.join(TASKS)}.")
    return types | (setting_types(task_schema(task), "task.") if task else {})


@cache
def _holder(kind: Any) -> DictConfig:
    return OmegaConf.structured(make_dataclass("Holder", [("value", kind)]))


def _converted(key: str, value: Any, kind: Any) -> Any:
    """By OmegaConf's rules, also where the config file had no schema."""
    if isinstance(value, str) and str in (kind, *get_args(kind)):
        return value  # it is resolved, and must not be read as an interpolation again
    holder = _holder(kind)
    try:
        holder.value = value
    except ValidationError:
        raise SemtorchError(wrong_type(key, value, kind)) from None
    return holder.value


def wrong_type(key: str, value: Any, kind: Any) -> str:
    wanted = {bool: "true or false", str: "a single value", int: "a number without decimals"}
    return f"{key}={value!r} is not allowed. Give {wanted.get((get_args(kind) or [kind])[0], 'a number')}."


def explain_validation(error: ValidationError) -> str:
    """For a value that a structured config refused while Hydra composed it."""
    schema = error.object_type
    kind = setting_types(schema).get(str(error.key)) if schema and hasattr(schema, "__dataclass_fields__") else None
    return wrong_type(str(error.full_key), error.value, kind) if kind else str(error).partition("\n")[0]


def _as_list_if_one(key: str, text: str) -> Any:
    if names_a_path(key, text):
        return text
    if key == "data.periods":
        pairs = re.findall(r"\[([^][]*)]", text[1:]) or [item for item in items_of(text) if ":" in item]
        if pairs and (text[1:].count("[") or len(pairs) == len(items_of(text))):
            return [items_of(pair.replace(":", ",")) for pair in pairs]
    return items_of(text) if "," in text or text.startswith("[") else text


def _instantiated(group: str, config: DictConfig) -> list[Any]:
    """Each entry of a group has the `_target_` to make."""
    made = []
    for name, entry in config.items():
        if not (isinstance(entry, DictConfig) and "_target_" in entry):
            raise SemtorchError(f"{group}.{name!s} has no _target_. Add {group}=NAME, or name a class there.")
        try:
            made.append(instantiate(entry, _convert_="all"))
        except InstantiationException as error:
            cause = error.__cause__ or error
            if isinstance(cause, SemtorchError | OSError):
                raise cause from None
            if isinstance(cause, ImportError) and str(entry["_target_"]).startswith("pytorch_lightning.loggers"):
                raise SemtorchError(
                    f'{group}={name!s} needs an extra. In the checkout: pip install ".[{name!s}]"'
                ) from None
            raise SemtorchError(f"{group}.{name!s} cannot be made: {' '.join(str(cause).split())}") from None
    return made
