"""What a job may use: the device, the threads and the memory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch

from semtorch.errors import SemtorchError
from semtorch.settings import TrainSettings, usable_cores


@dataclass(frozen=True)
class Compute:
    """Where everything but the skip-gram kernel runs."""

    device: torch.device
    threads: int
    seed: int

    @classmethod
    def of(cls, settings: TrainSettings) -> "Compute":
        # Apple's GPUs have neither sparse products nor float64.
        on_gpu = usable_devices(settings.trainer.accelerator)[0] == "cuda" and not settings.reproducible
        threads = 1 if settings.reproducible else settings.threads or usable_cores()
        return cls(torch.device("cuda" if on_gpu else "cpu"), threads, settings.seed)

    @contextmanager
    def torch_threads(self) -> Iterator[None]:
        before = torch.get_num_threads()
        torch.set_num_threads(self.threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def usable_devices(accelerator: str) -> list[str]:
    """The device types that `trainer.accelerator` allows and this machine has."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    allowed = {"auto": ("cuda", "cpu"), "gpu": ("cuda", "mps")}.get(accelerator, (accelerator,))
    if devices := [device for device in allowed if present[device]]:
        return devices
    raise SemtorchError(
        f"trainer.accelerator={accelerator} asks for a GPU, and torch {torch.__version__} finds none. "
        "Use trainer.accelerator=cpu, or install a CUDA build of torch on a machine with an NVIDIA GPU."
    )


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # a container's limit, if there is one
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()) - psutil.Process().memory_info().rss)
    return free


def require_memory(needed_bytes: int, device: torch.device, remedy: str) -> None:
    free = free_bytes(device)
    if needed_bytes > free:
        kind = "memory" if device.type == "cpu" else "GPU memory"
        raise SemtorchError(
            f"This job needs about {needed_bytes / 1e9:,.1f} GB of {kind}, and {free / 1e9:,.1f} GB is free. {remedy}"
        )
