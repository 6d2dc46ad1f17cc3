"""How the updates of the windows in flight to one row combine.

Concurrent windows all read the same weights, and their updates are summed. A frequent word's row would take hundreds
of steps in one stale direction and diverge, so its step is damped. Damping a row moves no optimum.
"""

from torch import Tensor

from semtorch.models.skipgram.kernels.contract import TILE
from semtorch.models.skipgram.settings import SkipGram

# The full-size steps that one row may take at once, with the default window and learning rate. In the reference
# kernel's worst case, 4 and 16 still keep quality, and 16 and 16 diverge.
INPUT_STEPS = 2.0
OUTPUT_STEPS = 6.0


def damping(load: Tensor, steps: float, lanes_in_flight: int, settings: SkipGram) -> Tensor:
    """The factor for each row's step. `load` is the share of the positions that move the row."""
    default = SkipGram()
    step_size = settings.learning_rate / default.learning_rate * (settings.window + 1) / (default.window + 1)
    return (steps / (load * (lanes_in_flight * TILE * step_size))).clamp(max=1)
