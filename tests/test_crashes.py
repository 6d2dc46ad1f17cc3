"""Killed processes, full disks and runs that share a store."""

import errno
import itertools
import multiprocessing
import os
import random
import shutil
import signal
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

import semtorch
from semtorch import SemtorchError
from semtorch.run import folder as layout
from semtorch.tasks.results import Result
from tests.corpora import QUICK, topic_frame

resource = pytest.importorskip("resource")
SETTINGS = QUICK | {"period": "10y", "reproducible": True, "checkpoint_seconds": 0, "store": "stores", "top": 2}
CHANGES_A_FILE = ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir")


@pytest.fixture(scope="module")
def start():
    """Calls a function in a new process, which has the slow imports behind it."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [__name__, "semtorch.run.training", "semtorch.models.skipgram.fit", "semtorch.corpus.store.writing"]
    )

    def start(function, *arguments):
        process = context.Process(target=function, args=arguments)
        process.start()
        return process

    return start


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    path = tmp_path_factory.mktemp("texts") / "texts.csv"
    topic_frame(150).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def expected(texts, tmp_path_factory):
    store = str(tmp_path_factory.mktemp("stores"))
    return {seed: contents(semtorch.train(texts, seed=seed, **SETTINGS | {"store": store})) for seed in (1, 2)}


def contents(run):
    return run.vectors.table.tobytes(), run.changes().to_csv()


def status(process):
    process.join(120)
    return process.exitcode


def train_until(texts, seed, moment=None, delay=0.0):
    """Dies `delay` seconds after it first changes a file whose path has `moment[0]`, `moment[1]` changes on."""
    part, skipped = moment or ("\0", 0)
    changes = itertools.count()

    def watch(event, arguments):
        writes = event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event in CHANGES_A_FILE and writes and part in str(arguments[0]) and next(changes) == skipped:
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)).start()
            if not delay:
                signal.pause()

    sys.addaudithook(watch)
    semtorch.train(texts, out="run", overwrite=True, seed=seed, **SETTINGS)


def test_twenty_kills_lose_nothing(start, texts, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chance = random.Random(0)
    reading, training = ("stores", 8), ("last.ckpt", 8)
    saving = (".replacement/vectors/", 12)
    phases = [reading] * 5 + [training] * 2 + [saving] * 3 + [None] + [training] * 3 + [saving] * 3
    finished = False
    for phase in [*phases, *[(".moved-out", 8)] * 2, *[(".moving-in", 8)] * 3]:
        if phase is None:
            assert contents(semtorch.train(texts, out="run", **SETTINGS)) == expected[1]
            finished = True
            continue
        if phase == reading:
            shutil.rmtree(next(Path("stores").glob("[!.]*"), "none"), ignore_errors=True)
        moment = phase[0], chance.randrange(phase[1] // (4 if phase == training else 1))
        delay = chance.choice([0, chance.random() / 500])
        assert status(start(train_until, texts, 2 if finished else 1, moment, delay)) == -9, moment
        if finished:
            assert contents(semtorch.load("run")) in expected.values()
            assert len(pd.read_csv("run/changes.csv")) == len(semtorch.load("run").changes())
        else:
            with pytest.raises(SemtorchError, match=r"No such run|not finished"):
                semtorch.load("run")
        for checkpoint in Path().rglob("last.ckpt"):
            assert len(semtorch.load(checkpoint).periods) == 2
    assert contents(semtorch.load("run")) == expected[2]
    assert not list(Path().rglob("*.partial"))


def train_with_room_for(size, texts):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        semtorch.train(texts, out="run", overwrite=True, seed=2, **SETTINGS)
    except OSError as error:
        sys.exit(error.errno)


def test_a_full_disk_is_an_error_and_loses_nothing(start, texts, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    semtorch.train(texts, out="run", **SETTINGS)
    for size in (10, 1000, 9000):  # in the first marker; in a checkpoint, twice
        assert status(start(train_with_room_for, size, texts)) == errno.EFBIG
        assert contents(semtorch.load("run")) == expected[1]
    shutil.rmtree("stores")
    assert status(start(train_with_room_for, 1000, texts)) == errno.EFBIG
    assert contents(semtorch.train(texts, out="run", overwrite=True, seed=2, **SETTINGS)) == expected[2]
    assert not list(Path().rglob("*.partial"))


@pytest.mark.parametrize("failing", range(4))
def test_a_task_keeps_its_earlier_result_until_the_new_one_is_whole(tmp_path, monkeypatch, failing):
    def result(value):
        return Result("gold", {"spearman": value}, pd.DataFrame({"a": [value]}), texts={"notes.txt": str(value)})

    def fsync(_):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    result(1).save(tmp_path)
    before, calls = {path.name: path.read_bytes() for path in tmp_path.iterdir()}, itertools.count()
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        result(2).save(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def train_into(out, texts, seed):
    semtorch.train(texts, out=out, seed=seed, **SETTINGS)


def test_two_runs_share_a_store_but_never_a_folder(start, texts, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [status(process) for process in [start(train_into, str(seed), texts, seed) for seed in (1, 2)]] == [0, 0]
    assert {seed: contents(semtorch.load(str(seed))) for seed in (1, 2)} == expected
    assert len(list(Path("stores").glob("[!.]*"))) == 1
    with layout.claim(Path("held"), "joint"), pytest.raises(SemtorchError, match="Another run is writing"):
        train_into("held", texts, 1)
