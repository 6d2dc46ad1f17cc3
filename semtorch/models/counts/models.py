"""`model=ppmi`, `model=svd` and `model=features`: the models that count."""

from dataclasses import dataclass
from typing import Any

from semtorch.errors import SemtorchError
from semtorch.models.contexts import WINDOW, ModelWithFrames
from semtorch.models.counts.settings import WeightedCounts
from semtorch.models.interface import Job, Trained
from semtorch.settings import check_range


@dataclass
class Ppmi(WeightedCounts):
    """Sparse rows, which are comparable because their columns are the one vocabulary."""

    name: str = "ppmi"
    window: int = WINDOW

    def check(self) -> None:
        super().check()
        check_range("model.window", self.window, 1, 50)

    def fit(self, job: Job) -> Trained:
        from semtorch.models.counts.rows import stack_rows, window_rows

        return Trained(stack_rows(job.corpus, window_rows(job.corpus, self, self.window, job.compute.threads)))

    def describe(self, metrics: dict[str, Any]) -> str:
        return f"Word vectors were each period's {self.describe_weights(self.window)}."


@dataclass
class Svd(ModelWithFrames, Ppmi):
    """UΣ^power of each period's rows, aligned."""

    name: str = "svd"
    dim: int = 100
    power: float = 0.5

    def check(self) -> None:
        Ppmi.check(self)
        ModelWithFrames.check(self)
        check_range("model.dim", self.dim, 1, 2048)
        check_range("model.power", self.power, -1, 2, whole=False)

    def fit(self, job: Job) -> Trained:
        from semtorch.models.counts.frames import count_frames
        from semtorch.models.counts.rows import factorise_rows, frame_rows, window_rows

        corpus = job.corpus
        compute = job.compute
        if self.frames:
            frames, metrics = count_frames(corpus, self, job.settings.data.language, compute.threads)
            rows = frame_rows(corpus, self, frames)
        else:
            metrics = {}
            rows = window_rows(corpus, self, self.window, compute.threads)
        return Trained(factorise_rows(corpus, rows, self.dim, self.power, compute), metrics)

    def describe(self, metrics: dict[str, Any]) -> str:
        return (
            f"Word vectors were the SVD ({self.dim} dimensions, power {self.power}) of each period's "
            f"{self.describe_weights(self.window)}, aligned by orthogonal Procrustes.{self.describe_frames(metrics)}"
        )


@dataclass
class Features(ModelWithFrames, WeightedCounts):
    """Sparse rows whose columns are frames that a linguist can read."""

    name: str = "features"

    @property
    def frames(self) -> str:
        return self.contexts or "ngrams"

    def check(self) -> None:
        WeightedCounts.check(self)
        ModelWithFrames.check(self)
        if self.contexts == "window":
            raise SemtorchError("model=features has no window. Leave out model.contexts, or use model=ppmi.")

    def fit(self, job: Job) -> Trained:
        from semtorch.models.counts.frames import count_frames
        from semtorch.models.counts.rows import frame_rows, stack_rows

        frames, metrics = count_frames(job.corpus, self, job.settings.data.language, job.compute.threads)
        vectors = stack_rows(job.corpus, frame_rows(job.corpus, self, frames))
        vectors.frames = frames
        return Trained(vectors, metrics)

    def describe(self, metrics: dict[str, Any]) -> str:
        weights = f"{self.weighting} weights of the frames in which a word stood"
        return f"Word vectors were each period's {weights}.{self.describe_frames(metrics)}"
