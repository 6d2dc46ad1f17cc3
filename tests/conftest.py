import os
import sys
from pathlib import Path

import pytest
import torch
from hydra.core.global_hydra import GlobalHydra

import semtorch
from tests.corpora import QUICK, topic_frame


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEMTORCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("SEMTORCH_DATA"):
        pytest.skip("SEMTORCH_DATA is not set; docs/benchmarks.md names the public data sets")
    return Path(os.environ["SEMTORCH_DATA"])


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "topics.csv"
    topic_frame().to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def saved_run(corpus_file, tmp_path_factory):
    return semtorch.train(corpus_file, out=tmp_path_factory.mktemp("run"), period="10y", **QUICK)


@pytest.fixture
def call(monkeypatch, tmp_path, capsys):
    """Run a program in this process, in an empty folder, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(program, *arguments):
        monkeypatch.setattr(sys, "argv", ["program", *map(str, arguments)])
        try:
            program.main()
        finally:
            GlobalHydra.instance().clear()
        return capsys.readouterr().out

    return call


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("no CUDA GPU")
