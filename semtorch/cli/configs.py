"""The structured configs: the settings' dataclasses, as Hydra's config store holds them."""

from collections.abc import Callable
from dataclasses import make_dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigNode, ConfigStore
from omegaconf import DictConfig, OmegaConf

from semtorch.models.registry import MODELS
from semtorch.settings import JobSettings
from semtorch.tasks.registry import TASKS, task_schema

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"  # a wheel, or a checkout

TrainConfig = make_dataclass("TrainConfig", [("objective", str | None, None)], bases=(JobSettings,))


def group_choices(group: str) -> list[str]:
    registered = {"model": list(MODELS), "task": list(TASKS)}.get(group, [])
    return [*registered, *sorted(path.stem for path in (CONF / group).glob("*.yaml"))]


def register_configs() -> None:
    store = ConfigStore.instance()
    _store_lazily(store.repo, None, "train_settings", _train_node)
    for name, model in MODELS.items():
        _store_lazily(store.repo.setdefault("model", {}), "model", name, partial(_open_node, model))
    for name in TASKS:
        _store_lazily(store.repo.setdefault("task", {}), "task", name, partial(_task_node, name))


def _open_node(schema: type) -> DictConfig:
    """Typed, but open to other keys: a sweep may give `model.epochs` to a model that has none."""
    node = OmegaConf.structured(schema)
    OmegaConf.set_struct(node, False)
    return node


def _train_node() -> DictConfig:
    node = _open_node(TrainConfig)
    OmegaConf.set_struct(node.data, False)
    del node.data["path"]  # a default would outweigh an experiment's `???`
    return node


def _task_node(name: str) -> DictConfig:
    return _open_node(task_schema(name))


class _LazyNode(ConfigNode):
    """Made when it is chosen. Reading every task's signature would import every library."""

    def __init__(self, group: str | None, name: str, make: Callable[[], DictConfig]) -> None:
        self.group = group
        self.name = name
        self.package = None
        self.provider = "semtorch"
        self._make = make

    @cached_property
    def node(self) -> DictConfig:  # type: ignore[override]
        return self._make()


def _store_lazily(folder: dict[str, Any], group: str | None, name: str, make: Callable[[], DictConfig]) -> None:
    folder[f"{name}.yaml"] = _LazyNode(group, f"{name}.yaml", make)
