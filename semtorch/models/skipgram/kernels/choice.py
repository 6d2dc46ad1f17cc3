"""Picking the fastest kernel that works on this machine."""

import importlib
import logging
import math
import time
from dataclasses import dataclass

import torch

from semtorch.compute import usable_devices
from semtorch.errors import SemtorchError
from semtorch.models.skipgram.kernels.contract import TILE, TrainWindows, Weights, Windows
from semtorch.models.skipgram.ranks import Place
from semtorch.settings import JobSettings, usable_cores

log = logging.getLogger(__name__)

_MODULES = {"numba": "cpu", "triton": "gpu", "reference": "reference"}
_RUNS_ON = {"numba": ("cpu",), "triton": ("cuda",), "reference": ("cpu", "cuda", "mps")}
_TENSOR_CORES = (8, 0)  # the compute capability from which Triton uses them
_LANES_PER_PROCESSOR = 2  # an H100 is no faster with more
_MOST_REFERENCE_LANES = _LANES_PER_PROCESSOR * 132  # as on an H100
_TOKENS_PER_LANE = 8192
_TRIAL_ROWS = 20_000
_TRIAL_TILES = 4096
_TRIAL_TILES_PER_LANE = 32


@dataclass(frozen=True)
class Kernel:
    name: str
    device: torch.device
    train_windows: TrainWindows
    threads: int = 1  # host threads that call it side by side

    def __str__(self) -> str:
        if self.device.type == "cpu":
            return f"{self.name} kernel, {self.threads} CPU thread{'s' if self.threads > 1 else ''}"
        return f"{self.name} kernel, {torch.cuda.get_device_name(self.device) if self.device.type == 'cuda' else 'MPS'}"


def kernel_for(settings: JobSettings, place: Place, width: int, window: int, draws: int) -> Kernel:
    """For one of a job's processes, on its own GPU or its part of the cores."""
    trainer = settings.trainer
    gpus = torch.cuda.device_count() if trainer.accelerator in ("auto", "gpu", "cuda") else 0
    if gpus and place.ranks > 1:
        torch.cuda.set_device(place.device % gpus)
    threads = max(1, (settings.threads or usable_cores()) // place.devices)
    kernel = choose_kernel(trainer.accelerator, trainer.kernel, threads, settings.reproducible, width, window, draws)
    if place.ranks > 1 and kernel.device.type != "cpu" and gpus < place.gpus_needed:
        raise SemtorchError(
            f"trainer.devices={place.devices} needs as many NVIDIA GPUs, and torch finds {gpus}. "
            "Lower it, or add trainer.accelerator=cpu."
        )
    return kernel


def choose_kernel(
    accelerator: str, name: str, threads: int, reproducible: bool, width: int, window: int, draws: int
) -> Kernel:
    """Try each candidate on a few rows, which also compiles it. Only one thread, or torch, repeats its bits.

    Where Triton has no tensor cores to use, it need not be the fastest, and the candidates are timed.
    """
    candidates = [
        (kernel, device)
        for kernel in ("triton", "numba", "reference")
        for device in usable_devices(accelerator)
        if name in ("auto", kernel) and device in _RUNS_ON[kernel]
        if not (reproducible and (kernel == "triton" or device == "mps"))
    ]
    problem = f"it does not go with trainer.accelerator={accelerator}, reproducible={reproducible} and this hardware"
    working: list[Kernel] = []
    for kernel, device_type in candidates:
        if working and (kernel, device_type) == ("reference", "cpu"):
            continue
        device = torch.device(f"cuda:{torch.cuda.current_device()}" if device_type == "cuda" else device_type)
        try:
            train_windows = importlib.import_module(
                f"semtorch.models.skipgram.kernels.{_MODULES[kernel]}"
            ).train_windows
            train_windows(*_trial(device, 1, 1, width, window, draws), (0.0, 0.0), 1).tolist()
        except Exception as error:  # compilers and drivers fail in many ways
            problem = f"{type(error).__name__}: {str(error).strip()[:200]}"
            log.warning("The %s kernel does not work here (%s).", kernel, problem)
            continue
        working.append(Kernel(kernel, device, train_windows, threads if kernel == "numba" and not reproducible else 1))
        if working[0].name != "triton" or torch.cuda.get_device_capability(working[0].device) >= _TENSOR_CORES:
            return working[0]
    if working:
        return max(working, key=lambda kernel: positions_per_second(kernel, width, window, draws))
    raise SemtorchError(f"trainer.kernel={name} cannot run: {problem}. Leave out trainer.kernel and accelerator.")


def count_lanes(kernel: Kernel, model_tokens: int) -> int:
    """Lanes in one call of the kernel: enough to fill a GPU, but few for a small corpus."""
    if kernel.name == "numba":
        return 1
    most = _MOST_REFERENCE_LANES
    if kernel.name == "triton":
        most = _LANES_PER_PROCESSOR * torch.cuda.get_device_properties(kernel.device).multi_processor_count
    return max(1, min(most, model_tokens // _TOKENS_PER_LANE))


def positions_per_second(kernel: Kernel, width: int, window: int, draws: int) -> float:
    """A trial of some hundredths of a second, on rows drawn with the skew of real words."""
    lanes = count_lanes(kernel, 1 << 40)
    tiles = _TRIAL_TILES if lanes == 1 else lanes * _TRIAL_TILES_PER_LANE
    case = _trial(kernel.device, tiles, _TRIAL_ROWS, width, window, draws)
    seconds = []
    for _ in range(2):
        started = time.perf_counter()
        kernel.train_windows(*case, (0.0, 0.0), lanes).tolist()
        seconds.append(time.perf_counter() - started)
    return math.sqrt(kernel.threads) * tiles * TILE / min(seconds)  # threads share rows, and scale about so


def _trial(device: torch.device, tiles: int, rows: int, width: int, window: int, draws: int) -> tuple[Weights, Windows]:
    def some_rows(*shape: int) -> torch.Tensor:
        return (rows ** torch.rand(shape, generator=generator) - 1).int().to(device)

    generator = torch.Generator().manual_seed(0)
    words = some_rows(tiles * TILE)
    negatives = some_rows(tiles, draws)
    with device:
        weights = Weights(torch.zeros(rows, width), torch.zeros(rows, width), torch.ones(rows), torch.ones(rows))
        radii = torch.full(words.shape, (window + 1) // 2, dtype=torch.uint8)
    return weights, Windows(words, words, torch.zeros_like(words), radii, negatives, 1.0, window)
