"""The small network that weighs the clues. benchmarks/antonymy.py fits it, and says on what."""

import json
from functools import cache
from importlib.resources import files

import numpy as np
import torch
from torch import Tensor, nn

CLUES = 18
HIDDEN = 16
WEIGHTS = files("semtorch.concepts") / "scorer.json"


class Scorer(nn.Module):
    """From clues (..., CLUES) to log odds of being opposites."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(CLUES, HIDDEN)
        self.out = nn.Linear(HIDDEN, 1)

    def forward(self, clues: Tensor) -> Tensor:
        return self.out(self.hidden(clues.clamp(0, 1).sqrt()).tanh())[..., 0]


@cache
def _fitted() -> Scorer:
    scorer = Scorer()
    scorer.load_state_dict({name: torch.tensor(values) for name, values in json.loads(WEIGHTS.read_text()).items()})
    return scorer.requires_grad_(False)


def log_odds(clues: np.ndarray) -> np.ndarray:
    return _fitted()(torch.from_numpy(clues).float()).numpy()
