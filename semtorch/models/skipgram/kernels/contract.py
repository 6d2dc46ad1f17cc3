"""What every kernel takes and computes.

Each position of a token stream has an input vector v. It is pulled towards the output vectors u of the words in its
window, and pushed away from those of the negatives, which the TILE positions of one tile share:

    loss = sum over the window of -log σ(v·u)  +  weight * window size * sum over the negatives of -log σ(-v·u)

With weight = negatives per pair / negatives per tile, this has the expectation of word2vec's loss. A tile is one step
of gradient descent: all its gradients come from the weights as they were before it. The tiles are cut into `lanes`
equal runs, which advance side by side, and along each run the learning rate moves from `rates[0]` to `rates[1]`.
"""

from typing import NamedTuple, Protocol

from torch import Tensor

TILE = 16
ROW_ALIGNMENT = 16  # floats: rows are padded with zeros to whole cache lines
NO_ROW = -1


class Weights(NamedTuple):
    inputs: Tensor  # float32 (input rows, width), updated in place
    outputs: Tensor  # float32 (output rows, width), updated in place
    input_damping: Tensor  # float32 (input rows,): each row's step is multiplied by this
    output_damping: Tensor  # float32 (output rows,)


class Windows(NamedTuple):
    input_rows: Tensor  # int32 (positions,); a position with NO_ROW is only a context for others
    output_rows: Tensor  # int32 (positions,)
    sentences: Tensor  # int32 (positions,), never falling; a window stays in its sentence
    radii: Tensor  # uint8 (positions,), from 1 to `window`
    negatives: Tensor  # int32 (tiles, negatives per tile): output rows
    negative_weight: float
    window: int


class TrainWindows(Protocol):
    def __call__(self, weights: Weights, windows: Windows, rates: tuple[float, float], lanes: int) -> Tensor:
        """Update the weights. Returns the summed loss and the number of (word, context) pairs."""


def padded_width(dim: int) -> int:
    return -(-dim // ROW_ALIGNMENT) * ROW_ALIGNMENT
