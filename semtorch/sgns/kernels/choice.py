"""Picking the fastest kernel that works on this machine."""

import importlib
import logging
from dataclasses import dataclass

import torch

from semtorch.compute import usable_devices
from semtorch.errors import SemtorchError
from semtorch.sgns.kernels.contract import TILE, TrainWindows, Weights, Windows

log = logging.getLogger(__name__)

_MODULES = {"numba": "cpu", "triton": "gpu", "reference": "reference"}
_RUNS_ON = {"numba": ("cpu",), "triton": ("cuda",), "reference": ("cpu", "cuda", "mps")}


@dataclass(frozen=True)
class Kernel:
    name: str
    device: torch.device
    train_windows: TrainWindows
    threads: int = 1  # host threads that call it side by side

    def __str__(self) -> str:
        if self.device.type == "cpu":
            return f"{self.name} kernel, {self.threads} CPU thread{'s' * (self.threads > 1)}"
        return f"{self.name} kernel, {torch.cuda.get_device_name(self.device) if self.device.type == 'cuda' else 'MPS'}"


def choose_kernel(
    accelerator: str, name: str, threads: int, reproducible: bool, width: int, window: int, draws: int
) -> Kernel:
    """Try each candidate on a few rows, which also compiles it. Only one thread, or torch, repeats its bits."""
    candidates = [
        (kernel, device)
        for kernel in ("triton", "numba", "reference")
        for device in usable_devices(accelerator)
        if name in ("auto", kernel) and device in _RUNS_ON[kernel]
        if not (reproducible and (kernel == "triton" or device == "mps"))
    ]
    problem = f"it does not go with trainer.accelerator={accelerator}, reproducible={reproducible} and this hardware"
    for kernel, device_type in candidates:
        device = torch.device(f"cuda:{torch.cuda.current_device()}" if device_type == "cuda" else device_type)
        try:
            train_windows = importlib.import_module(f"semtorch.sgns.kernels.{_MODULES[kernel]}").train_windows
            _try_out(train_windows, device, width, window, draws)
        except Exception as error:  # compilers and drivers fail in many ways
            problem = f"{type(error).__name__}: {str(error).strip()[:200]}"
            log.warning("The %s kernel does not work here (%s).", kernel, problem)
            continue
        return Kernel(kernel, device, train_windows, threads if kernel == "numba" and not reproducible else 1)
    raise SemtorchError(f"trainer.kernel={name} cannot run: {problem}. Leave out trainer.kernel and accelerator.")


def _try_out(train_windows: TrainWindows, device: torch.device, width: int, window: int, draws: int) -> None:
    with device:
        rows = torch.zeros(TILE, dtype=torch.int32)
        weights = Weights(torch.zeros(1, width), torch.zeros(1, width), torch.ones(1), torch.ones(1))
        negatives = torch.zeros(1, draws, dtype=torch.int32)
        windows = Windows(rows, rows, rows, torch.ones(TILE, dtype=torch.uint8), negatives, 1.0, window)
    train_windows(weights, windows, (0.0, 0.0), 1).tolist()
