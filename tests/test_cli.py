import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import torch

import semtorch
from semtorch.cli import evaluate, train

ROOT = Path(__file__).parents[1]
QUICK = ["model.dim=16", "model.sample=0", "model.epochs=3"]


def test_train_then_evaluate(call, corpus_file, tmp_path):
    printed = call(train, f"data.path={corpus_file}", "data.periods=[1990,2000,2010]", *QUICK)
    assert all(part in printed for part in ("1990-1999", "kernel", "words/s", "loss", "mouse"))
    Path("pairs.csv").write_text("sea1,sea2,9\nsea1,law1,1\nart1,art2,8\nart1,war1,2\n")
    checkpoint = "checkpoint=runs/topics-joint/checkpoints/last.ckpt"
    call(evaluate, checkpoint, "task=similarity", "task.path=pairs.csv", "out=scores")
    assert json.loads(Path("scores/metrics.json").read_text())["spearman"] >= 0.6
    call(evaluate, "checkpoint=runs/topics-joint", "task=export", "task.period=1990-1999")
    assert [path.name for path in Path("runs/export").glob("*.txt")] == ["1990-1999.txt"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["pairs.csv", "runs", "scores"]


@pytest.mark.parametrize(
    ("argument", "section", "key", "value"),
    [
        ("data.text_column=苹果", "data", "text_column", "苹果"),
        ("data.text_column=null", "data", "text_column", "null"),
        ("data.path=~/café's ${x}\\", "data", "path", "~/café's ${x}\\"),
        ("data.path=epoch=1-step=2.ckpt", "data", "path", "epoch=1-step=2.ckpt"),
        ("data.path=1900_1950", "data", "path", "1900_1950"),
        ("data.path=[旧.txt, new one.txt]", "data", "path", ["旧.txt", "new one.txt"]),
        ("data.path=a.txt,b.txt", "data", "path", ["a.txt", "b.txt"]),
        ("data.path=[oil,'interest rates',\"a,b\",l'eau]", "data", "path", ["oil", "interest rates", "a,b", "l'eau"]),
        ("data.periods=-100,2012-07", "data", "periods", ["-100", "2012-07"]),
        ("data.periods=[[1,2],[3,4]]", "data", "periods", [["1", "2"], ["3", "4"]]),
        ("data.periods=1:2,3:4", "data", "periods", [["1", "2"], ["3", "4"]]),
        ("data.period=10y", "data", "periods", None),
        ("model.sample=1e-4", "model", "sample", 1e-4),
        ("+model.dim=300", "model", "dim", 300),
        ("trainer.progress=False", "trainer", "progress", False),
        ("trainer=gpu", "trainer", "accelerator", "gpu"),
    ],
)
def test_values_arrive_as_typed(call, monkeypatch, argument, section, key, value):
    seen = []
    monkeypatch.setattr("semtorch.run.training.train_with", lambda settings, *_: sys.exit(seen.append(settings)))
    with pytest.raises(SystemExit):
        call(train, "experiment=demo", argument)
    assert getattr(getattr(seen[0], section), key) == value


@pytest.mark.parametrize(
    ("program", "arguments", "message"),
    [
        (train, ["data.path=missing.csv"], "No such file or folder: missing.csv"),
        (train, ["model.dims=3"], "Did you mean model.dim"),
        (train, ["epochs=3"], "Did you mean model.epochs"),
        (train, ["model.dim=big"], "model.dim='big'"),
        (train, ["model=glove"], "Choose one of:"),
        (train, ["--seed=2"], "Write seed=2"),
        (train, ["corpus.csv"], "key=value"),
        (evaluate, [], "task=NAME"),
        (evaluate, ["task=export"], "checkpoint="),
        (evaluate, ["task=collocates", "task.window=abc"], "Give a number"),
        (evaluate, ["task=report", "task.quotes=maybe"], "Give true or false"),
        (evaluate, ["task=export", "task.path=x"], "no setting task.path"),
        (evaluate, ["task=export", "checkpoint=."], "not a run folder"),
        (evaluate, ["task=export", f"checkpoint={__file__}"], "not a semtorch checkpoint"),
    ],
)
def test_bad_input_gets_one_line(call, program, arguments, message):
    with pytest.raises(SystemExit) as stopped:
        call(program, *arguments)
    assert message in stopped.value.code
    assert "\n" not in stopped.value.code


def test_a_missing_gpu_is_explained(call, corpus_file, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(SystemExit, match=r"Use trainer\.accelerator=cpu"):
        call(train, f"data.path={corpus_file}", "trainer.accelerator=gpu")


def test_each_run_of_a_sweep_or_a_repeat_gets_its_own_folder(call, corpus_file):
    call(train, "-m", f"data.path={corpus_file}", "seed=4,5", "data.periods=[1990,2000,2010]", "out=sweep", *QUICK)
    assert [semtorch.load(f"sweep/{job}").settings["seed"] for job in (0, 1)] == [4, 5]
    for _ in range(2):
        call(train, f"data.path={corpus_file}", *QUICK)
    assert sorted(path.name for path in Path("runs").iterdir()) == ["topics-joint", "topics-joint-2"]


def test_a_saved_config_repeats_its_run(call, saved_run):
    shutil.copy(saved_run.path / "config.yaml", "again.yaml")
    call(train, "--config-dir", ".", "--config-name", "again", "out=again")
    assert semtorch.load("again").settings == saved_run.settings | {"out": "again"}


@pytest.mark.parametrize("program", ["train.py", "evaluate.py"])
def test_help_shows_examples_without_importing_torch(program):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", ROOT / program, "--help"], capture_output=True, text=True
    )
    assert f"python {program} " in done.stdout
    assert "| torch" not in done.stderr and " numpy" not in done.stderr


def test_counting_does_not_wait_for_torch(corpus_file, tmp_path):
    settings = [f"data.path={corpus_file}", "model=ppmi", "change.test=false", "report.top=0", f"out={tmp_path}"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", ROOT / "train.py", *settings], capture_output=True, text=True
    )
    assert "mouse" in done.stdout and " numba" in done.stderr and " torch" not in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_a_process_survives_every_kind_of_stop(corpus_file, tmp_path):
    settings = [f"data.path={corpus_file}", "model.dim=16", "model.epochs=400", "reproducible=true"]
    command = [sys.executable, ROOT / "train.py", *settings, "trainer.checkpoint_seconds=0"]
    checkpoint, saved = tmp_path / "runs/topics-joint/checkpoints/last.ckpt", None
    for number, status in [(signal.SIGKILL, -9), (signal.SIGTERM, 143), (signal.SIGINT, 130)]:
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            while process.poll() is None and (not checkpoint.exists() or checkpoint.stat().st_mtime_ns == saved):
                time.sleep(0.005)
            process.send_signal(number)
            assert b"Traceback" not in process.communicate()[1]
        assert process.returncode == status
        saved = checkpoint.stat().st_mtime_ns
    assert "Resuming from step" in subprocess.check_output(command[:-1], cwd=tmp_path, text=True)
    unbroken = semtorch.train(corpus_file, dim=16, epochs=400, reproducible=True, progress=False)
    assert semtorch.load(tmp_path / "runs/topics-joint").vectors.table.tobytes() == unbroken.vectors.table.tobytes()


def test_a_researchers_own_model_config(call, corpus_file):
    pytest.importorskip("gensim")
    Path("mine/model").mkdir(parents=True)
    Path("mine/model/cbow.yaml").write_text("name: custom\nfunction: tests.my_method.cbow\n")
    call(train, "--config-dir", "mine", "model=cbow", f"data.path={corpus_file}", "out=run", *QUICK)
    top = semtorch.load("run").changes().iloc[0]
    assert top["word"] == "mouse" and top["q_value"] <= 0.05


@pytest.mark.parametrize("program", [train, evaluate])
def test_an_experiment_that_ends_in_a_task(call, program, corpus_file):
    call(program, "experiment=table1", f"data.path={corpus_file}", "task.models=ppmi", "out=table")
    assert [row["dates"] for row in json.loads(Path("table/metrics.json").read_text())["counts"]] == [
        "real",
        "shuffled",
    ]


def test_tasks_agree_on_words_and_periods(call, saved_run):
    run = f"checkpoint={saved_run.path}"
    assert call(evaluate, run, "task=neighbours", "task.word=mouse", "figures=null", "out=a") == call(
        evaluate, run, "task=neighbours", "task.words=mouse", "figures=null", "out=a"
    )
    call(evaluate, run, "task=export", "task.period=1995-07", "out=b")
    assert [path.name for path in Path("b").glob("*.txt")] == ["1990-1999.txt"]


@pytest.mark.parametrize("words", ["mouse,sea1", "[mouse, sea1]", "mouse，sea1"])
def test_the_words_to_score_may_be_typed(call, saved_run, words):
    call(evaluate, f"checkpoint={saved_run.path}", "task=changes", f"change.words={words}", "out=a")
    assert pd.read_csv("a/changes.csv")["word"].tolist() == ["mouse", "sea1"]


def test_scoring_again(call, saved_run):
    assert "mouse" in call(
        evaluate, f"checkpoint={saved_run.path}", "task=changes", "change.unit=document", "out=again"
    )
    assert "documents" in json.loads(Path("again/metrics.json").read_text())["units"]
    assert Path("again/changes.csv").exists()
