"""What a job may use: the device, the threads and the memory."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from semtorch.errors import SemtorchError
from semtorch.settings import JobSettings, usable_cores

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Compute:
    """Where everything but the skip-gram kernel runs. A job that only counts never waits for torch's import."""

    accelerator: str
    threads: int
    seed: int

    @classmethod
    def of(cls, settings: JobSettings) -> "Compute":
        accelerator = settings.trainer.accelerator
        alone = settings.trainer.devices == 1
        if accelerator not in ("auto", "cpu") and alone:  # several processes each try their own GPU, later
            usable_devices(accelerator)  # a missing GPU is refused at once
        if settings.reproducible:
            return cls("cpu", 1, settings.seed)
        return cls(accelerator, settings.threads or usable_cores(), settings.seed)

    @cached_property
    def device(self) -> "torch.device":
        import torch

        # Apple's GPUs have neither sparse products nor float64.
        return torch.device("cuda" if usable_devices(self.accelerator)[0] == "cuda" else "cpu")

    @contextmanager
    def torch_threads(self) -> Iterator[None]:
        import torch

        before = torch.get_num_threads()
        torch.set_num_threads(self.threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def usable_devices(accelerator: str) -> list[str]:
    """The device types that `trainer.accelerator` allows and this machine has."""
    import torch

    present = {"mps": torch.backends.mps.is_available(), "cpu": True}
    allowed = {"auto": ("cuda", "cpu"), "gpu": ("cuda", "mps")}.get(accelerator, (accelerator,))
    fault = _cuda_fault() if "cuda" in allowed and torch.cuda.is_available() else None
    present["cuda"] = "cuda" in allowed and torch.cuda.is_available() and not fault
    if devices := [device for device in allowed if present[device]]:
        return devices
    if fault:
        raise SemtorchError(f"{fault} Use trainer.accelerator=cpu, or install a build of torch that supports it.")
    raise SemtorchError(
        f"trainer.accelerator={accelerator} asks for a GPU, and torch {torch.__version__} finds none. "
        "Use trainer.accelerator=cpu, or install a CUDA build of torch on a machine with an NVIDIA GPU."
    )


@cache
def _cuda_fault() -> str | None:
    """torch also calls a GPU available that it has no code for, such as a P100 or a V100."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):  # its own are a page long
            ones = torch.ones(2, 2, device="cuda")
            (ones @ ones + 1).sum().item()
    except Exception as error:  # drivers fail in many ways
        cause = str(error).strip().partition("\n")[0][:160]
        fault = f"torch {torch.__version__} cannot use this GPU ({cause})."
        log.warning("%s", fault)
        return fault
    return None


def free_bytes(device: "torch.device | None" = None) -> int:
    """None is the host."""
    if device and device.type == "cuda":
        import torch

        return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # a container's limit, if there is one
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()) - psutil.Process().memory_info().rss)
    return free


def require_memory(needed_bytes: int, remedy: str, device: "torch.device | None" = None) -> None:
    free = free_bytes(device)
    if needed_bytes > free:
        kind = "GPU memory" if device and device.type != "cpu" else "memory"
        raise SemtorchError(
            f"This job needs about {needed_bytes / 1e9:,.1f} GB of {kind}, and {free / 1e9:,.1f} GB is free. {remedy}"
        )
