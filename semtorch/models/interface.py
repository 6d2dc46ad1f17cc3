"""What a model is, what it is given, and what it returns. docs/architecture.md shows how to add one."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from semtorch import own_files
from semtorch.errors import SemtorchError
from semtorch.settings import JobSettings

if TYPE_CHECKING:
    import pandas as pd

    from semtorch.compute import Compute
    from semtorch.corpus.corpus import Corpus
    from semtorch.vectors.period_vectors import PeriodVectors
    from semtorch.vectors.usages import Usages


@dataclass
class Model:
    """A way to get word vectors. Its fields are its `model.*` settings, and its class variables say what it needs."""

    name: str

    reads_texts: ClassVar[bool] = True
    covers_vocabulary: ClassVar[bool] = True  # False where only some words get vectors
    uses_lightning: ClassVar[bool] = False  # and so has checkpoints, loggers, callbacks and several devices
    files: ClassVar[tuple[str, ...]] = own_files.RUN_FILES  # that its run may hold

    def check(self) -> None:
        """Raise a `SemtorchError` for a setting that is not allowed."""

    def fit(self, job: "Job") -> "Trained":
        raise SemtorchError(f"model={self.name} does not learn word vectors from texts. Choose another model.")

    def describe(self, metrics: dict[str, Any]) -> str:
        """Its sentence in the methods paragraph."""
        return f"Word vectors came from model={self.name}."

    def used_settings(self) -> list[str]:
        """Those that have an effect. To type any other is an error."""
        return [entry.name for entry in fields(self)]

    def on_tokens_alone(self) -> "Model":
        """The nearest model that sees change which was planted in the tokens, and not in the source text."""
        return self


@dataclass(kw_only=True)
class TrainSettings(JobSettings):
    model: Model

    def check(self) -> None:
        super().check()
        self.model.check()
        if self.model.uses_lightning:
            return
        if self.trainer.devices * self.trainer.num_nodes > 1:
            raise SemtorchError(
                f"model={self.model.name} uses one device. Leave out trainer.devices and num_nodes; threads=N sets "
                "the number of CPU cores."
            )
        if self.logger or self.callbacks:
            raise SemtorchError(f"model={self.model.name} has no training steps. Leave out logger and callbacks.")


# It takes the settings that a checkpoint must share with this job to be resumed. It returns the path to save
# checkpoints at, which may hold one already; or None if the run is not saved.
ClaimCheckpoint = Callable[[dict[str, Any]], Path | None]


@dataclass
class Job:
    """What a model is given. One that resumes calls `claim_checkpoint`, once it has made all its checks."""

    settings: TrainSettings
    texts: "Corpus | None"
    claim_checkpoint: ClaimCheckpoint | None = None

    @property
    def corpus(self) -> "Corpus":
        assert self.texts is not None, "the model does not read texts"
        return self.texts

    @cached_property
    def compute(self) -> "Compute":
        from semtorch.compute import Compute

        return Compute.of(self.settings)


@dataclass
class Trained:
    vectors: "PeriodVectors"  # all periods in one space
    metrics: dict[str, Any] = field(default_factory=dict)  # for metrics.json
    chosen: dict[str, Any] = field(default_factory=dict)  # what the model chose for its settings that were None
    usages: "Usages | None" = None  # a vector for each use, from which change is then scored
    curve: "pd.DataFrame | None" = None  # a row for each step of training


IMPORTED_SETTINGS = ("function", "parser")  # the `model.*` settings that name code


class FromSavedRun(str):
    """A name that a saved run holds, and that the user has not typed."""


def importable(name: str, setting: str) -> str:
    """A run may come from a stranger, so it never decides what is imported."""
    if isinstance(name, FromSavedRun):
        raise SemtorchError(f"Training again would import {name}, which the saved run names. Add {setting}={name}.")
    return name
