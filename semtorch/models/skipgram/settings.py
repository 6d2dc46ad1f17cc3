"""The settings of skip-gram. They mean what they do in word2vec."""

from dataclasses import dataclass

from semtorch import own_files
from semtorch.models.contexts import WINDOW, ModelWithFrames
from semtorch.settings import check_choice, check_range

JOINT = "joint"
SEPARATE = "sgns"


@dataclass
class SkipGram(ModelWithFrames):
    name: str = JOINT
    dim: int = 100
    window: int = WINDOW
    negatives: int = 5
    sample: float = 1e-3
    epochs: int | None = None  # None suits the size of the corpus
    learning_rate: float = 0.025

    uses_lightning = True
    files = (*own_files.RUN_FILES, own_files.CHECKPOINT, own_files.CURVE)

    @property
    def shared_contexts(self) -> bool:
        """Whether all periods train against one context matrix."""
        return self.name == JOINT

    def check(self) -> None:
        super().check()
        check_choice("model", self.name, (JOINT, SEPARATE))
        check_range("model.dim", self.dim, 1, 2048)
        check_range("model.window", self.window, 1, 50)
        check_range("model.negatives", self.negatives, 1, 50)
        check_range("model.sample", self.sample, 0, 1, whole=False)
        check_range("model.learning_rate", self.learning_rate, 1e-6, 1, whole=False)
        if self.epochs is not None:
            check_range("model.epochs", self.epochs, 1)
