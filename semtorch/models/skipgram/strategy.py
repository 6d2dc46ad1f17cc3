"""Joining the other ranks, and a Lightning strategy for a model that has no gradients."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import psutil
import torch
import torch.distributed as dist
from pytorch_lightning.plugins.environments import LightningEnvironment, SLURMEnvironment
from pytorch_lightning.strategies import DDPStrategy

from semtorch.errors import SemtorchError
from semtorch.models.skipgram.exchange import together
from semtorch.models.skipgram.ranks import Place


class _Cluster(LightningEnvironment):
    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place

    def local_rank(self) -> int:
        return self.place.device

    def node_rank(self) -> int:
        return self.place.node

    def teardown(self) -> None:
        self.set_global_rank(0)


class Replicas(DDPStrategy):
    """The processes are there already, and the module combines its own weights. Lightning sends no pickles."""

    def __init__(self, place: Place, device: torch.device) -> None:
        super().__init__(parallel_devices=[device] * place.devices, cluster_environment=_Cluster(place))

    def _configure_launcher(self) -> None:
        pass

    def configure_ddp(self) -> None:
        pass

    def barrier(self, *_: Any, **__: Any) -> None:
        pass  # only rank 0 saves, and every round ends in step

    def broadcast(self, obj: Any, src: int = 0) -> Any:
        return obj

    def reduce_boolean_decision(self, decision: bool, all: bool = True) -> bool:
        return decision  # workers have none of the user's callbacks


def loopback_interface() -> str:
    """By its address, since names differ: on Windows, "Local Area Connection" is a real network."""
    for name, addresses in psutil.net_if_addrs().items():
        if any(entry.address in ("127.0.0.1", "::1") for entry in addresses):
            return name
    raise SemtorchError("This machine has no loopback interface for the processes to meet on. Use trainer.devices=1.")


@contextmanager
def joined(place: Place, device: torch.device, job: int) -> Iterator[None]:
    """Form the process group. `job` is a checksum, which must be the same on all ranks."""
    if dist.is_initialized():
        raise SemtorchError("torch.distributed is in use already. Train in another process, or with one device.")
    if place.meeting_file:  # on one machine, nothing listens beyond it
        variables = dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), loopback_interface())
    else:
        variables = _address()
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    meeting = Path(place.meeting_file).as_uri() if place.meeting_file else "env://"
    with mock.patch.dict(os.environ, variables):
        try:
            dist.init_process_group(backend, meeting, world_size=place.ranks, rank=place.rank)
        except RuntimeError as error:
            cause = str(error).partition("\n")[0][:200]
            raise SemtorchError(f"The processes could not meet ({cause}). Check MASTER_ADDR and MASTER_PORT.") from None
        try:
            if together(dist.all_reduce, torch.tensor([job, -job]), dist.ReduceOp.MAX).sum():
                raise SemtorchError("The nodes have different texts or settings. Give all the same files and command.")
            yield
        finally:
            dist.destroy_process_group()


def _address() -> dict[str, str]:
    if "SLURM_JOB_ID" in os.environ:
        with mock.patch.dict(os.environ, SLURM_NTASKS="1"):  # or Lightning insists on --ntasks-per-node
            slurm = SLURMEnvironment(auto_requeue=False)
            return {"MASTER_ADDR": slurm.main_address, "MASTER_PORT": str(slurm.main_port)}
    if not (os.environ.get("MASTER_ADDR") and os.environ.get("MASTER_PORT", "").isdecimal()):
        raise SemtorchError("The nodes meet at node 0. Set MASTER_ADDR to its address and MASTER_PORT to a free port.")
    return {}


def shared_progress(saved: dict[str, Any] | None, rank: int) -> dict[str, Any] | None:
    """Rank 0's checkpoint, if it has one. The others get it without its tables, so nodes need no common disk."""
    stream = io.BytesIO()
    torch.save(saved and {key: value for key, value in saved.items() if key not in ("state_dict", "semtorch")}, stream)
    size = int(together(dist.broadcast, torch.tensor([stream.tell()]), 0))
    message = torch.frombuffer(bytearray(stream.getvalue().ljust(size)), dtype=torch.uint8)
    together(dist.broadcast, message[:size], 0)
    return torch.load(io.BytesIO(message[:size].numpy().tobytes()), weights_only=True) if rank else saved
