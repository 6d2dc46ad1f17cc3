"""Where this process stands among those that train one model."""

import os
from dataclasses import dataclass

from semtorch.errors import SemtorchError
from semtorch.settings import TrainerSettings


@dataclass(frozen=True)
class Place:
    devices: int = 1  # on each node
    nodes: int = 1
    node: int = 0
    device: int = 0
    starts_workers: bool = False  # False where torchrun or srun has started a process for each device
    meeting_file: str | None = None  # None meets at MASTER_ADDR

    @property
    def ranks(self) -> int:
        return self.devices * self.nodes

    @property
    def rank(self) -> int:
        return self.node * self.devices + self.device

    @property
    def gpus_needed(self) -> int:
        """In sight of this process. srun may show each of its tasks only its own."""
        return 1 if _number("SLURM_STEP_NUM_TASKS") == self.ranks and not self.starts_workers else self.devices


def find_place(trainer: TrainerSettings) -> Place:
    """From the variables that torchrun, SLURM or the user has set."""
    devices = trainer.devices
    nodes = trainer.num_nodes
    launched = _number("WORLD_SIZE") if "LOCAL_RANK" in os.environ else None
    if launched not in (None, devices * nodes):
        raise SemtorchError(
            f"The launcher started {launched} processes, and trainer.devices x trainer.num_nodes is {devices * nodes}. "
            "Make them agree."
        )
    if devices * nodes == 1:
        return Place()
    if not launched and (tasks := _number("SLURM_STEP_NUM_TASKS")) not in (None, nodes, devices * nodes):
        raise SemtorchError(f"srun started {tasks} tasks. Give it one for each node, or one for each device.")
    node = _number("NODE_RANK", "GROUP_RANK", "SLURM_NODEID") if nodes > 1 else 0
    if node is None or not 0 <= node < nodes:
        raise SemtorchError(
            f"trainer.num_nodes={nodes} runs the same command on each node. Give each its NODE_RANK, from 0 to "
            f"{nodes - 1}, and node 0's MASTER_ADDR and MASTER_PORT; or start it with srun or torchrun."
        )
    if launched or _number("SLURM_STEP_NUM_TASKS") == devices * nodes:
        return Place(devices, nodes, node, _number("LOCAL_RANK", "SLURM_LOCALID") or 0)
    return Place(devices, nodes, node, starts_workers=True)


def _number(*names: str) -> int | None:
    return next((int(os.environ[name]) for name in names if os.environ.get(name, "").isdecimal()), None)
