"""The tasks by name. A task is a function, whose parameters after the first are its `task.*` settings."""

import importlib
import inspect
import os
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import field, make_dataclass
from functools import partial
from types import UnionType
from typing import TYPE_CHECKING, Any, NamedTuple, Union, get_args, get_origin, get_type_hints

if TYPE_CHECKING:
    from semtorch.tasks.results import Result

RUN = "a run on texts"
BASE = "a base of concepts"


class Task(NamedTuple):
    module: str  # of semtorch.tasks, with a function of the task's name
    checkpoint: str | None = RUN  # what its first parameter takes; None if that is a setting like the others
    passes_on_to: str | None = None  # a class of that module, whose parameters are settings too


TASKS = {
    "similarity": Task("similarity"),
    "export": Task("export"),
    "changes": Task("changes"),
    "gold": Task("gold"),
    "planted": Task("planted"),
    "shifted": Task("shifted"),
    "methods": Task("methods", checkpoint=None),
    "terms": Task("terms"),
    "word": Task("queries"),
    "pair": Task("queries"),
    "axis": Task("queries"),
    "neighbours": Task("queries"),
    "counterparts": Task("queries"),
    "collocates": Task("queries"),
    "concordance": Task("queries"),
    "report": Task("report"),
    "recommend": Task("recommend"),
    "indicators": Task("indicators"),
    "together": Task("together"),
    "laws": Task("laws"),
    "project": Task("project", passes_on_to="Sources"),
    "coherence": Task("coherence", passes_on_to="Sources"),
    "transfer": Task("transfer", passes_on_to="Sources"),
    "antonymy": Task("antonymy", BASE),
    "concepts": Task("concepts", BASE),
    "senses": Task("concepts", BASE),
    "function": Task("concepts", BASE),
    "themes": Task("themes", BASE),
    "slides": Task("concepts", BASE),
    "features": Task("features"),
    "classes": Task("features"),
}


class Needs(NamedTuple):
    checkpoint: bool  # its first parameter has no default
    folder: bool  # it has a parameter `out`, and saves its result itself
    training_settings: bool  # it has `**keywords`, which are those of `semtorch.train`


def _member(task: str, name: str) -> Any:
    return getattr(importlib.import_module(f"semtorch.tasks.{TASKS[task].module}"), name)


def task_function(name: str) -> Callable[..., "Result"]:
    return _member(name, name)


def needs_of(name: str) -> Needs:
    parameters = inspect.signature(task_function(name)).parameters
    first = next(iter(parameters.values()))
    return Needs(
        checkpoint=TASKS[name].checkpoint is not None and first.default is first.empty,
        folder="out" in parameters,
        training_settings=any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()),
    )


def task_schema(name: str) -> type:
    """A dataclass of the task's settings. Their defaults are the function's, or None."""
    task = TASKS[name]
    entries = _settings_of(task_function(name), skipped=0 if task.checkpoint is None else 1)
    if task.passes_on_to:
        entries += _settings_of(_member(name, task.passes_on_to).__init__, skipped=2)
    return make_dataclass(f"{name.title()}Task", [("name", str, name), *entries])


def _settings_of(function: Callable[..., Any], skipped: int) -> list[tuple[str, Any, Any]]:
    hints = get_type_hints(function)
    entries = []
    for parameter in list(inspect.signature(function).parameters.values())[skipped:]:
        if parameter.kind is not parameter.VAR_KEYWORD and parameter.name not in ("out", "data"):
            default = None if parameter.default is parameter.empty else parameter.default
            hint = hints.get(parameter.name, Any)
            entry = field(default_factory=partial(copy, default), metadata={"items": _items_of(hint)})
            entries.append((parameter.name, _typed_as(hint), entry))
    return entries


def _options(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _items_of(hint: Any) -> Any:
    """The type of the items of a setting that is always a list; else None."""
    options = [option for option in _options(hint) if option is not type(None)]
    return get_args(options[0])[0] if len(options) == 1 and get_origin(options[0]) in (list, Sequence) else None


def _typed_as(hint: Any) -> Any:
    """What the command line can give. `Any` may also be a list."""
    options = _options(hint)
    if any(option is Any or get_origin(option) not in (None, os.PathLike) for option in options):
        return Any
    for kind in (str, float, int, bool):
        if kind in options:
            return kind | None if type(None) in options or kind is str else kind
    return Any
