"""`model=joint` and `model=sgns`."""

from dataclasses import dataclass
from typing import Any

from semtorch.models.interface import Job, Trained
from semtorch.models.skipgram.settings import SEPARATE, SkipGram


@dataclass
class Joint(SkipGram):
    """All periods train together against one context matrix, which keeps them aligned."""

    def fit(self, job: Job) -> Trained:
        from semtorch.models.skipgram.fit import fit  # Lightning takes seconds to import

        return fit(self, job)

    def describe(self, metrics: dict[str, Any]) -> str:
        how = f"for all periods together, with shared context vectors, by {self._method(metrics)}"
        return f"Word vectors were trained {how}.{self.describe_frames(metrics)}"

    def _method(self, metrics: dict[str, Any]) -> str:
        epochs = f"{self.epochs} epochs"
        if "stopped_after_epochs" in metrics:
            epochs = f"stopped early after {metrics['stopped_after_epochs']:.3g} of {epochs}"
        return (
            f"skip-gram with negative sampling (Mikolov et al. 2013; {self.dim} dimensions, window {self.window}, "
            f"{self.negatives} negatives, subsampling {self.sample}, {epochs}, "
            f"learning rate {self.learning_rate})"
        )


@dataclass
class Separate(Joint):
    """The same where each period has contexts of its own, so that the periods need aligning afterwards."""

    name: str = SEPARATE

    def describe(self, metrics: dict[str, Any]) -> str:
        how = f"for each period by {self._method(metrics)}, and aligned by orthogonal Procrustes"
        return f"Word vectors were trained {how}.{self.describe_frames(metrics)}"
