import os
from pathlib import Path

import pandas as pd
import pytest

import semtorch
from semtorch.cli import evaluate, train
from tests.corpora import write
from tests.test_cli import QUICK


def test_a_sweep_ends_in_a_table_and_goes_on_where_it_failed(call, corpus_file, capsys):
    command = ["-m", f"data.path={corpus_file}", "model=ppmi", "data.periods=[1990,2000,2010]", "out=扫 描"]
    with pytest.raises(SystemExit, match=r"1 of 3 jobs failed\. Job 1: model\.window=0"):
        call(train, *command, "model.window=2,0,3")
    table = pd.read_csv("扫 描/sweep.csv")
    assert table["model.window"].tolist() == [2, 0, 3] and "model" not in table
    assert table["error"].notna().tolist() == table["scored_words"].isna().tolist() == [False, True, False]

    written = Path("扫 描/0/manifest.json").stat().st_mtime_ns
    assert "mouse" in call(train, *command, "model.window=2,4,3").split("Saved in")[-1]
    assert Path("扫 描/0/manifest.json").stat().st_mtime_ns == written
    table = pd.read_csv("扫 描/sweep.csv")
    assert [semtorch.load(folder).settings["model"]["window"] for folder in table["folder"]] == [2, 4, 3]

    Path("扫 描/2/report.html").unlink()
    with pytest.raises(SystemExit, match=r"1 of 4 jobs failed.*already holds a run"):
        call(train, *command, "model.window=1,4,3,5", "threads=1")
    table = pd.read_csv("扫 描/sweep.csv")
    assert table["model.window"].tolist() == [2, 1, 4, 3, 5] and Path("扫 描/2/report.html").exists()
    assert [semtorch.load(folder).settings["model"]["window"] for folder in table["folder"].dropna()] == [2, 4, 3, 5]
    assert Path("扫 描/0/manifest.json").stat().st_mtime_ns == written

    call(train, *command, "model.window=1", "overwrite=true")
    assert semtorch.load("扫 描/0").settings["model"]["window"] == 1
    with pytest.raises(SystemExit, match="a folder of its own"):
        call(train, "-m", "seed=1,2", "+out=扫 描/0")
    with pytest.raises(SystemExit, match="a folder of its own"):
        call(train, "-m", "--config-dir", "扫 描/0", "--config-name", "config", "seed=1,2")


@pytest.mark.parametrize(("fault", "rows"), [(ZeroDivisionError, 3), (KeyboardInterrupt, 2)])
def test_the_table_outlives_a_fault_and_a_stop(call, monkeypatch, fault, rows):
    def job(request):
        if request.values["seed"] == 2:
            raise fault
        return {"figure": 7}

    monkeypatch.setattr(train, "_train", job)
    with pytest.raises(SystemExit):
        call(train, "-m", "seed=1,2,3")
    table = pd.read_csv("runs/sweep/sweep.csv")
    assert table["error"].notna().tolist() == table["figure"].isna().tolist() == [False, True, False][:rows]


def test_a_sweep_of_tasks(call, saved_run):
    Path("good.csv").write_text("sea1,sea2,9\nsea1,law1,1\nart1,art2,8\nart1,war1,2\n")
    Path("bad.csv").write_text("sea1,sea2,1\nsea1,law1,9\nart1,art2,2\nart1,war1,8\n")
    call(evaluate, "-m", f"checkpoint={saved_run.path}", "task=similarity", "task.path=good.csv,bad.csv")
    table = pd.read_csv("runs/sweep/sweep.csv")
    assert table["spearman"][0] == -table["spearman"][1] > 0.5 and table["folder"].is_unique


def test_a_sweep_spares_a_table_that_is_not_its_own(call):
    Path("sweep.csv").write_text("mine")
    with pytest.raises(SystemExit, match="no sweep wrote it"):
        call(train, "-m", "seed=1,2", "out=.")
    with pytest.raises(SystemExit, match="Add -m"):
        call(train, "hydra/launcher=slurm")


def test_the_clusters_config_runs_jobs_side_by_side_in_local_mode(call, corpus_file):
    pytest.importorskip("submitit")
    settings = [f"data.path={corpus_file}", "data.store=stores", "seed=4,5", *QUICK]
    call(train, "-m", "hydra/launcher=local", *settings)
    table = pd.read_csv("runs/sweep/sweep.csv")
    assert [semtorch.load(folder).settings["seed"] for folder in table["folder"]] == table["seed"].tolist() == [4, 5]
    assert len(list(Path("stores").glob("[!.]*"))) == 1
    assert len(list(Path("runs/sweep/.sweep/.submitit").glob("*/*log.out"))) == 2


def test_the_slurm_config_asks_for_the_trainers_devices(call, tmp_path, monkeypatch):
    pytest.importorskip("submitit")
    for program in ("sbatch", "srun"):
        write(tmp_path, f"bin/{program}", '#!/bin/sh\ncp "$1" script\necho no such partition >&2\nexit 1').chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    settings = ["trainer.devices=4", "trainer.num_nodes=2", "hydra.launcher.partition=short"]
    with pytest.raises(SystemExit, match=r"refused or lost .*no such partition"):
        call(train, "-m", "hydra/launcher=slurm_gpu", *settings)
    asked = {line.removeprefix("#SBATCH --") for line in Path("script").read_text().splitlines()}
    assert {"gpus-per-node=4", "nodes=2", "ntasks-per-node=1", "partition=short"} <= asked
