"""The settings of the models that count."""

from dataclasses import dataclass

from semtorch.models.interface import Model
from semtorch.settings import check_choice, check_range


@dataclass
class WeightedCounts(Model):
    weighting: str = "ppmi"
    smoothing: float = 0.75
    shift: float = 1.0

    def check(self) -> None:
        check_choice("model.weighting", self.weighting, ("ppmi", "count", "logdice"))
        check_range("model.smoothing", self.smoothing, 0.01, 1, whole=False)
        check_range("model.shift", self.shift, 0.01, whole=False)

    def describe_weights(self, window: int) -> str:
        details = f"window {window}, smoothing {self.smoothing}, shift {self.shift}"
        return f"{self.weighting} weights of co-occurrence ({details})"
