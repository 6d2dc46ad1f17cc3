"""One model in several processes."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch

import semtorch
from semtorch import SemtorchError
from semtorch.models.skipgram.exchange import combine
from semtorch.models.skipgram.plan import START, Plan
from semtorch.models.skipgram.ranks import Place, find_place
from semtorch.models.skipgram.strategy import loopback_interface
from semtorch.settings import TrainerSettings
from semtorch.vectors.word_pairs import read_items, score_items
from tests.corpora import QUICK, corpus_of
from tests.test_training import interrupt_at

ROOT = Path(__file__).parents[1]
TWO_GPUS = [pytest.mark.gpu, pytest.mark.skipif(torch.cuda.device_count() < 2, reason="fewer than two GPUs")]


@contextmanager
def training(folder, *settings, **variables):
    folder.mkdir(exist_ok=True)
    command = [sys.executable, ROOT / "train.py", "trainer.accelerator=cpu", "model.dim=16", "out=run", *settings]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, env=os.environ | variables, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_save(process, checkpoint):
    before = checkpoint.exists() and checkpoint.stat().st_mtime_ns
    while (checkpoint.exists() and checkpoint.stat().st_mtime_ns) == before:
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.005)


def ends_soon(process):
    """It closes its pipes a moment before it is gone, and an orphan may stay a zombie."""
    deadline = time.monotonic() + 10
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
    return True


def test_steps_add_up_as_far_as_they_differ():
    steps = torch.randn(4, 500, 8, generator=torch.Generator().manual_seed(0))
    for case, expected in [
        (steps[:1].expand(4, -1, -1), 1.5 * steps[0]),
        (torch.cat([steps[:1], torch.zeros(3, 500, 8)]), steps[0]),
        (steps * torch.eye(8)[:4, None], (steps * torch.eye(8)[:4, None]).sum(0)),
        (torch.stack([steps[0], -steps[0]]), torch.zeros(500, 8)),
        (torch.zeros(2, 500, 8), torch.zeros(500, 8)),
    ]:
        torch.testing.assert_close(combine(case.sum(0), case.square().sum((0, 2))[:, None]), expected)


def test_a_stretch_is_its_steps_end_to_end(corpus_file, monkeypatch):
    monkeypatch.setattr("semtorch.models.skipgram.plan.STEP_TOKENS", 5000)
    plan, step, starts = Plan(corpus_of(corpus_file, period="10y"), 2, 1, False), 0, []
    while step < len(plan):
        stretch = plan.stretch(step, 4)
        step += stretch.steps
        starts += stretch.blocks[:, START].tolist()
    assert starts == np.concatenate([plan.stretch(n).blocks[:, START] for n in range(len(plan))]).tolist()


@pytest.mark.parametrize(
    ("variables", "place"),
    [
        ({"NODE_RANK": "1"}, Place(4, 2, 1, 0, True)),
        ({"SLURM_NODEID": "1", "SLURM_LOCALID": "0", "SLURM_STEP_NUM_TASKS": "2"}, Place(4, 2, 1, 0, True)),
        ({"SLURM_NODEID": "1", "SLURM_LOCALID": "3", "SLURM_STEP_NUM_TASKS": "8"}, Place(4, 2, 1, 3)),
        ({"GROUP_RANK": "0", "LOCAL_RANK": "2", "WORLD_SIZE": "8"}, Place(4, 2, 0, 2)),
        ({"GROUP_RANK": "0", "LOCAL_RANK": "2", "WORLD_SIZE": "4"}, "Make them agree"),
        ({"NODE_RANK": "2"}, "from 0 to 1"),
    ],
)
def test_a_process_finds_its_place(monkeypatch, variables, place):
    monkeypatch.setattr(os, "environ", variables)
    if isinstance(place, str):
        with pytest.raises(SemtorchError, match=place):
            find_place(TrainerSettings(devices=4, num_nodes=2))
    else:
        assert find_place(TrainerSettings(devices=4, num_nodes=2)) == place


@pytest.mark.parametrize("accelerator", ["cpu", pytest.param("gpu", marks=TWO_GPUS)])
def test_two_processes_learn_as_well_as_one(data, accelerator):
    sets = [read_items(data / "wordsim" / name) for name in ("wordsim353.tsv", "simlex999.txt", "questions-words.txt")]
    settings = {"periods": [1700, 2100], "epochs": 5, "accelerator": accelerator, "test": False, "progress": False}
    runs = [semtorch.train(devices=devices, **settings) for devices in (1, 2)]
    one, two = (np.mean([score_items(run[run.periods[0]], items)[0] for items in sets]) for run in runs)
    assert runs[1].metrics["processes"] == 2
    assert one > 0.15 and abs(one - two) < 0.02


def test_separate_models_in_rounds_of_several_steps(corpus_file, monkeypatch, tmp_path):
    # The workers are other processes, which get the smaller step through a module that Python imports as it starts.
    (tmp_path / "sitecustomize.py").write_text(
        "import semtorch.models.skipgram.plan as plan\nplan.STEP_TOKENS = 2000\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("semtorch.models.skipgram.plan.STEP_TOKENS", 2000)
    run = semtorch.train(corpus_file, model="sgns", period="10y", devices=2, accelerator="cpu", **QUICK)
    assert run.changes()["word"][0] == "mouse"


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_a_killed_rank_ends_the_job_which_resumes_to_the_same_bits(corpus_file, tmp_path):
    settings = [f"data.path={corpus_file}", "model.epochs=60", "reproducible=true", "trainer.devices=2"]
    checkpoint = tmp_path / "run/checkpoints/last.ckpt"
    for victim, number, status in [(1, signal.SIGKILL, 1), (0, signal.SIGKILL, -9), (1, signal.SIGTERM, 143)]:
        with training(tmp_path, *settings, f"trainer.checkpoint_seconds={60 if status == 1 else 0}") as process:
            wait_for_save(process, checkpoint)
            ranks = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
            ranks[victim].send_signal(number)
            printed = process.communicate(timeout=30)[0]
        assert process.returncode == status and "Traceback" not in printed
        assert ("Another process of this job stopped" in printed) == (status == 1)
        assert ends_soon(ranks[1])
    same = {"dim": 16, "epochs": 60, "reproducible": True, "devices": 2, "accelerator": "cpu"}
    resumed, unbroken = (semtorch.train(corpus_file, out=out, **same) for out in (tmp_path / "run", None))
    assert resumed.vectors.table.tobytes() == unbroken.vectors.table.tobytes()


def test_two_nodes_need_no_common_disk_and_only_the_first_writes(corpus_file, tmp_path, monkeypatch):
    interrupt_at(monkeypatch, 1)
    with pytest.raises(KeyboardInterrupt):
        semtorch.train(corpus_file, out=tmp_path / "0/run", accelerator="cpu", **QUICK)

    def on_two_nodes(seeds):
        with socket.create_server(("127.0.0.1", 0)) as free:
            meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
        settings = [f"data.path={corpus_file}", "model.epochs=5", "model.sample=0", "trainer.num_nodes=2"]
        with (
            training(tmp_path / "0", *settings, f"seed={seeds[0]}", NODE_RANK="0", **meeting) as first,
            training(tmp_path / "1", *settings, f"seed={seeds[1]}", NODE_RANK="1", **meeting) as second,
        ):
            return [(process.communicate(timeout=120)[0], process.returncode) for process in (first, second)]

    assert all("different texts or settings" in printed and status == 1 for printed, status in on_two_nodes([1, 2]))
    (printed, status), second = on_two_nodes([1, 1])
    assert status == 0 and "Resuming from step 2 of 5" in printed and second == ("", 0)
    assert semtorch.load(tmp_path / "0/run").changes()["word"][0] == "mouse"
    assert not list((tmp_path / "1").iterdir())


def test_the_loopback_is_found_by_its_address(monkeypatch):
    cards = {"Local Area Connection": "10.0.0.5", "Loopback Pseudo-Interface 1": "127.0.0.1"}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: {k: [SimpleNamespace(address=v)] for k, v in cards.items()})
    assert loopback_interface() == "Loopback Pseudo-Interface 1"
