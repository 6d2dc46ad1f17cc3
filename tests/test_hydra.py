"""The command line, as Hydra's users know it."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest
import yaml

import semtorch
from semtorch.cli import evaluate, train
from semtorch.models.registry import MODELS
from semtorch.tasks.registry import TASKS, Task, task_schema
from semtorch.tasks.results import Result
from tests.corpora import write

COUNTED = ["model=ppmi", "change.test=false", "report.top=0"]
PAIRS = "sea1,sea2,9\nsea1,law1,1\nart1,art2,8\nart1,war1,2\n"


def column(folder, name):
    return pd.read_csv(Path(folder, "sweep.csv"))[name].tolist()


@pytest.mark.parametrize("name", MODELS)
def test_cfg_job_shows_the_chosen_models_settings_and_no_others(call, name):
    shown = yaml.safe_load(call(train, f"model={name}", "--cfg", "job"))
    assert shown["model"] == asdict(MODELS[name]()) and shown["change"]["min_count"] == 20


def test_cfg_job_shows_a_tasks_settings(call):
    shown = yaml.safe_load(call(evaluate, "task=collocates", "task.topn=3", "--cfg", "job"))
    assert shown["task"] == {"name": "collocates", "word": None, "topn": 3, "window": 5}
    assert all(task_schema(name)().name == name for name in TASKS)


def test_interpolation_and_deletion(call, corpus_file):
    typed = ["model.window=3", "seed=${model.window}", "out=runs/${model.name}-${seed}", "~data.periods"]
    call(train, "experiment=demo", f"data.path={corpus_file}", *COUNTED, *typed)
    settings = semtorch.load("runs/ppmi-3").settings
    assert settings["seed"] == 3 and settings["data"]["periods"] is None


def test_a_typed_run_dir_is_the_run_folder(call, corpus_file, tmp_path):
    call(train, f"data.path={corpus_file}", *COUNTED, "hydra.run.dir=结果/${model.name}-${now:%Y}")
    (folder,) = tmp_path.glob("结果/ppmi-2*")
    assert semtorch.load(folder).changes()["word"][0] == "mouse" and not Path("runs").exists()


@pytest.mark.parametrize("windows", ["range(2,4)", "choice(2,3)", "2,3"])
def test_sweeps_in_hydras_syntax(call, corpus_file, windows):
    call(train, "-m", f"data.path={corpus_file}", *COUNTED, f"model.window={windows}", "hydra.sweep.dir=all")
    assert [semtorch.load(f"all/{job}").settings["model"]["window"] for job in (0, 1)] == column("all", "model.window")
    assert column("all", "model.window") == [2, 3]


def test_an_out_that_differs_by_job_is_taken_as_it_is(call, corpus_file):
    call(train, "-m", f"data.path={corpus_file}", *COUNTED, "model.window=2,3", "out=w${model.window}")
    assert column("runs/sweep", "folder") == ["w2", "w3"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["model.encoder=bert-base"],
            "model=joint does not use model.encoder. Leave it out, or choose model=contextual",
        ),
        (["model=ppmi", "model.epochs=3"], "model=ppmi does not use model.epochs"),
        (["model.parser=en_core_web_sm"], "only on frames"),
        (["-m", "model=ppmi,svd", "model.epochs=3"], "2 of 2 jobs failed.*does not use model.epochs"),
        (["model=svd", "logger=tensorboard"], "no training steps"),
        (["model.dim=range(2,4)"], "Add -m"),
        (["callbacks=word_pairs"], "callbacks.word_pairs.path has no default"),
        (["experiment=zh_gov_reports"], "Add data.path"),
        (["seed=${model.encoder}"], "model.encoder"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(call, arguments, message):
    with pytest.raises(SystemExit, match=message):
        call(train, *arguments)


def test_in_python_only_shared_settings_may_go_to_a_model_that_lacks_them(corpus_file, caplog):
    with pytest.raises(semtorch.SemtorchError, match=r"does not use model\.encoder"):
        semtorch.train(corpus_file, encoder="bert-base")
    assert "dim" not in semtorch.train(corpus_file, model="ppmi", dim=7, test=False).settings["model"]
    assert "does not use dim" in caplog.text


def test_a_sweep_over_models_gives_each_its_own_settings(call, corpus_file):
    call(train, "-m", f"data.path={corpus_file}", *COUNTED[1:], "model=ppmi,svd", "model.dim=8", "out=all")
    assert [semtorch.load(f"all/{job}").settings["model"].get("dim") for job in (0, 1)] == [None, 8]


def test_a_config_saved_with_every_models_settings_still_runs(call, corpus_file):
    saved = Path(__file__).parent / "fixtures/v2/joint"
    call(train, "--config-dir", saved, "--config-name", "config", f"data.path={corpus_file}", "out=again")
    then, now = (semtorch.load(folder).settings["model"] for folder in (saved, "again"))
    assert "encoder" in then and all(then.get(key, value) == value for key, value in now.items())


def test_a_saved_config_keeps_what_looks_like_an_interpolation(call, corpus_file, tmp_path):
    path = write(tmp_path, "a${seed}.csv", corpus_file.read_bytes())
    call(train, f"data.path={path}", *COUNTED, "out=first")
    call(train, "--config-dir", "first", "--config-name", "config", "out=again")
    assert semtorch.load("again").settings["data"]["path"] == str(path)


def test_a_saved_run_never_decides_what_is_imported(call, corpus_file):
    call(train, f"data.path={corpus_file}", *COUNTED, "data.period=10y", "out=run")
    with Path("run/config.yaml").open("a") as config:
        config.write("callbacks: {a: {_target_: os.mkdir, _args_: [made]}}\n")
    with pytest.raises(SystemExit, match="which no run saves"):
        call(train, "--config-dir", "run", "--config-name", "config", "out=again")

    manifest = json.loads(Path("run/manifest.json").read_text())
    manifest["settings"]["model"] = {"name": "custom", "function": "this.s"}
    Path("run/manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(SystemExit, match=r"Add model\.function=this\.s"):
        call(evaluate, "checkpoint=run", "task=laws")
    Path("run/config.yaml").write_text(yaml.safe_dump(manifest["settings"]))
    with pytest.raises(SystemExit, match=r"Add model\.function=this\.s"):
        call(train, "--config-dir", "run", "--config-name", "config", "out=again")
    assert not Path("made").exists()


def test_optuna_finds_the_setting_that_does_best(call, corpus_file, tmp_path):
    pytest.importorskip("optuna")
    search = [
        "hydra/sweeper=optuna",
        "hydra.sweeper.n_trials=10",
        "hydra.sweeper.n_jobs=2",
        "hydra.sweeper.sampler.seed=1",
    ]
    search += [
        "hydra.sweeper.direction=maximize",
        "objective=scored_words",
        "data.period=10y",
        "change.min_count=choice(20,0,330)",
    ]
    with pytest.raises(SystemExit, match="of 10 jobs failed"):
        call(train, "-m", f"data.path={corpus_file}", *COUNTED, *search, "out=search")
    best = yaml.safe_load(Path("search/.sweep/optimization_results.yaml").read_text())
    table = pd.read_csv("search/sweep.csv")
    assert len(table) == 10 and table["scored_words"].nunique() == 2
    assert best["best_value"] == table["scored_words"].max() and list(best["best_params"].values()) == [20]


def test_a_logger_and_callbacks_come_from_config_groups(call, corpus_file, tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    write(tmp_path, "pairs.csv", PAIRS)
    stopping = "stop: {_target_: pytorch_lightning.callbacks.EarlyStopping, monitor: spearman, mode: max, min_delta: 5}"
    write(tmp_path, "mine/callbacks/stop.yaml", stopping)
    chosen = ["logger=tensorboard", "callbacks=word_pairs,stop", "callbacks.word_pairs.path=pairs.csv"]
    call(train, "--config-dir", "mine", f"data.path={corpus_file}", *chosen, "+callbacks.stop.patience=2", "out=run")
    curve = pd.read_csv("run/metrics.csv")
    logged = events.EventAccumulator("runs/tensorboard/version_0").Reload()
    assert len(curve) == 3
    for name in ("loss", "learning_rate", "words_per_second", "spearman"):
        assert [event.value for event in logged.Scalars(name)] == pytest.approx(curve[name].tolist(), rel=1e-4)
    assert "_target_" not in Path("run/config.yaml").read_text() + Path("run/manifest.json").read_text()


def test_hydras_usual_folder_patterns(call, corpus_file):
    call(train, f"data.path={corpus_file}", *COUNTED, "hydra.run.dir=a/${hydra.job.name}")
    swept = ["model.window=2,3", "hydra.sweep.dir=b", "hydra.sweep.subdir=w${model.window}"]
    call(train, "-m", f"data.path={corpus_file}", *COUNTED, *swept)
    assert [semtorch.load(path).settings["model"]["window"] for path in ("a/train", "b/w2", "b/w3")] == [5, 2, 3]


def test_a_group_needs_no_plus_and_may_have_one(call, saved_run):
    again = ["--config-dir", saved_run.path, "--config-name", "config", "logger=tensorboard", "--cfg", "job"]
    assert "TensorBoardLogger" in call(train, *again)
    assert "1946" in call(train, "--config-dir", ".", "+experiment=demo", "--cfg", "job")


def test_a_tasks_list_settings_are_lists_of_their_type(call, saved_run, monkeypatch):
    def lengths(run: semtorch.Run, words: Sequence[str] = ("a",), sizes: list[int] = [1]):  # noqa: B006
        return Result("lengths", {"given": [words, sizes]}, pd.DataFrame())

    monkeypatch.setattr("semtorch.tasks.queries.lengths", lengths, raising=False)
    monkeypatch.setitem(TASKS, "lengths", Task("queries"))
    call(evaluate, f"checkpoint={saved_run.path}", "task=lengths", "task.word=mouse", "task.sizes=3,4", "out=a")
    assert json.loads(Path("a/metrics.json").read_text())["given"] == [["mouse"], [3, 4]]
