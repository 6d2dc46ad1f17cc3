"""Measure how word meaning changes over time. Start with `semtorch.train` or `semtorch.load`."""

import importlib
from typing import TYPE_CHECKING, Any

from semtorch.errors import SemtorchError
from semtorch.version import __version__

if TYPE_CHECKING:
    from semtorch.change.scores.from_uses import score_usages
    from semtorch.concepts.base import Base
    from semtorch.report.figures import plot
    from semtorch.run.concepts import learn_concepts
    from semtorch.run.loading import load, load_concepts, load_run
    from semtorch.run.run import Run
    from semtorch.run.training import train
    from semtorch.social.relations import relate
    from semtorch.vectors.word_vectors import WordVectors

__all__ = [
    "Base",
    "Run",
    "SemtorchError",
    "WordVectors",
    "__version__",
    "learn_concepts",
    "load",
    "load_concepts",
    "load_run",
    "plot",
    "relate",
    "score_usages",
    "train",
]

# Imported on first use, so that `--help` and `load` do not wait for what they never need.
_HOMES = {
    "score_usages": "change.scores.from_uses",
    "plot": "report.figures",
    "relate": "social.relations",
    "Run": "run.run",
    "Base": "concepts.base",
    "learn_concepts": "run.concepts",
    "load": "run.loading",
    "load_concepts": "run.loading",
    "load_run": "run.loading",
    "train": "run.training",
    "WordVectors": "vectors.word_vectors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'semtorch' has no attribute {name!r}")
    return getattr(importlib.import_module(f"semtorch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
