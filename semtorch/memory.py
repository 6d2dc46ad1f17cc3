"""Refusing a job that cannot fit, before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil
import torch

from semtorch.errors import SemtorchError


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
