import json
import re
import shlex
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
import yaml
from gensim.models import KeyedVectors

import semtorch
from semtorch.cli import evaluate, train
from semtorch.concepts.dictionary import read_dictionary
from semtorch.concepts.thesaurus import read_thesaurus
from semtorch.models.registry import MODELS
from semtorch.run.keywords import setting_keys
from semtorch.tasks.registry import TASKS, Task
from tests.corpora import topic_frame, write
from tests.test_concepts import DICTIONARY, THESAURUS, table
from tests.test_contextual import write_encoder

ROOT = Path(__file__).parents[1]
PROGRAMS = {"train": train, "evaluate": evaluate}


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def commands(text):
    found = re.findall(
        r"^ *(?:python|PROGRAM)(?: (train|evaluate)\.py)? (?!-m (?:pip|venv))([^#\n]*)", text, re.MULTILINE
    )
    return [(program, shlex.split(arguments)) for program, arguments in found]


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    """Small stand-ins for the files that the examples name. Those that download get their tables from here."""
    frame, years = topic_frame(), np.arange(1946, 2025)
    frame.to_csv(tmp_path / "speeches.csv", index=False)
    frame.assign(date=[f"{2022 + n // 240}-{n // 20 % 12 + 1:02}-01" for n in frame.index]).rename(
        columns={"author": "product"}
    ).drop(columns="year").to_csv(tmp_path / "reviews.csv", index=False)
    un = topic_frame(800, years=(1946, 2025))
    for number, word in enumerate(["climate", "environment", "sustainable", "cold", "growth", "debt"]):
        un["text"] = un["text"].str.replace(rf"\b(sea|law|art|war){number}\b", word, regex=True)
    write(tmp_path, "ungdc/un.jsonl", un.to_json(orient="records", lines=True))
    pd.DataFrame({"year": years, "gdp": np.sin(years)}).to_csv(tmp_path / "gdp.csv", index=False)
    write(tmp_path, "words.txt", "mouse\nsea1\n")
    write(tmp_path, "pairs.csv", "sea1,sea2,9\nsea1,law1,1\nart1,art2,8\nart1,war1,2\n")
    vectors = KeyedVectors(8)
    vectors.add_vectors([f"w{n}" for n in range(50)], np.random.default_rng(0).normal(size=(50, 8)))
    for name in ("1990.txt", "2020.bin"):
        vectors.save_word2vec_format(tmp_path / name, binary=name.endswith("bin"))
    for part, reader, content in (
        ("thesaurus", read_thesaurus, THESAURUS),
        ("dictionary", read_dictionary, DICTIONARY),
    ):
        monkeypatch.setattr(f"semtorch.run.concepts.read_{part}", lambda *_, r=reader, c=content: r(table(c)))
    monkeypatch.setattr("semtorch.models.contextual.encoder.ENGLISH_ENCODER", write_encoder(tmp_path / "encoder"))
    monkeypatch.setattr("semtorch.models.contextual.encoder.OTHER_ENCODER", str(tmp_path / "encoder"))


def top_of(folder):
    return semtorch.load(folder).changes()["word"][0]


def rows(folder, name):
    return pd.read_csv(Path(folder, f"{name}.csv"))


def figure(folder, name):
    return json.loads(Path(folder, "metrics.json").read_text())[name]


# What each example must find in the stand-in files, by a part of its command. The first that fits counts.
FINDINGS = {
    "hydra/sweeper=optuna": lambda out: rows("runs/search", "sweep")["spearman"].max() > 0.5,
    "model=concepts": lambda out: semtorch.load_concepts(out).antonymy("light", "heavy")["score"][0] > 0.5,
    "model=vectors": lambda out: (semtorch.load(out).changes()["cosine_distance"] < 1e-4).all(),
    "model=contextual": lambda out: set(semtorch.load(out).senses()["word"]) == {"mouse", "sea1"},
    "data.path=ungdc": lambda out: "climate" in set(semtorch.load(out).changes()["word"]),
    "logger=tensorboard": lambda out: rows(out, "metrics")["spearman"].iloc[-1] > 0.5,
    "task=export": lambda out: "mouse" in KeyedVectors.load_word2vec_format(f"{out}/2000-2009.txt"),
    "task=similarity": lambda out: figure(out, "spearman") > 0.5,
    "task=word": lambda out: figure(out, "change_point") == "2000-2009" and Path(out, "trajectory.pdf").exists(),
    "task=recommend": lambda out: figure(out, "periods")[-1].startswith("2024") and figure(out, "date") == "2024-06",
    "task=indicators": lambda out: set(rows(out, "indicators")["word"]) == {"growth", "debt"},
    "task=project": lambda out: (
        rows(out, "projections").set_index("word")["projection"]["tech1"].is_monotonic_increasing
    ),
    "task=antonymy": lambda out: "heavy" in set(rows(out, "antonymy")["opposite"]),
    "experiment=feature_vectors": lambda out: rows(out, "features").query("word == 'dog'")["count"].tolist() == [2, 1],
    "task=features": lambda out: figure(out, "cosine") > 0,
    "data.path=speeches.csv": lambda out: top_of(out) == "mouse",
}


def test_every_command_and_example_in_the_manual_finds_what_is_there(call, users_files):
    """In the order of the README's table, since later pages question the runs of earlier ones."""
    names = ["README.md", *dict.fromkeys(re.findall(r"^\| \[.*?]\((docs/.*?)\)", page("README.md"), re.MULTILINE))]
    assert len(names) == 1 + len(list(ROOT.glob("docs/*.md")))
    checked, variables = set(), {}
    for name in [name for name in names if name not in ("docs/tutorial.md", "docs/architecture.md")]:
        for language, code in re.findall(r"```(sh|python)\n(.*?)```", page(name), re.DOTALL):
            if language == "python":
                exec(code, variables)
            for program, arguments in commands(code.replace("\\\n", "")) if language == "sh" else ():
                if "experiment=demo" in arguments or "hydra/launcher=slurm_gpu" in arguments:
                    continue  # in test_install.py and test_sweeps.py
                printed = call(PROGRAMS[program], *arguments)
                if "--cfg" in arguments:
                    assert yaml.safe_load(printed)["model"]["power"] == 0.5
                    continue
                part = next(part for part in FINDINGS if part in arguments)
                assert FINDINGS[part](re.findall(r"aved in (\S+)\.(?:\s|$)", printed)[-1]), arguments
                checked.add(part)
    assert checked == set(FINDINGS) and Path("mouse.pdf").exists()
    assert variables["run"].changes()["word"][0] == "mouse" and variables["neighbours"][0][0].startswith("tech")


def test_the_tutorial_finds_what_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    found = {}
    for code in re.findall(r"```python\n(.*?)```", page("docs/tutorial.md"), re.DOTALL):
        exec(code, found)
    row, curve = found["changes"].set_index("word").loc["intelligence"], found["trajectory"]
    assert row["q_value"] <= 0.05 and row["change_point"] == "1950-1999"
    assert (curve["distance"] > curve["chance"] + 1e-6).tolist() == [False, False, False, True, True]
    printed = capsys.readouterr().out
    assert all(quote in printed for quote in ("that such designs were entertained", "the FBI and various", "We used"))
    assert Path("intelligence.pdf").read_bytes().startswith(b"%PDF")


def test_a_model_and_a_task_take_one_module_and_one_registration(call, corpus_file, monkeypatch):
    model, task = (ModuleType(f"semtorch.{name}") for name in ("models.neighbours", "tasks.commonest"))
    for module, code in zip(
        (model, task), re.findall(r"```python\n(.*?)```", page("docs/architecture.md"), re.DOTALL), strict=True
    ):
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(code, vars(module))
    monkeypatch.setitem(MODELS, "neighbours", model.Neighbours)
    monkeypatch.setitem(TASKS, "commonest", Task("commonest"))
    call(train, f"data.path={corpus_file}", "data.period=10y", "model=neighbours", "model.columns=72", "out=run")
    assert top_of("run") == "mouse" and "which of the 72 commonest" in Path("run/report.html").read_text()
    call(evaluate, "checkpoint=run", "task=commonest", "task.topn=3", "out=top")
    assert rows("top", "commonest")["uses"].tolist() == sorted(semtorch.load("run")["2005"].uses.values())[:-4:-1]


@pytest.mark.parametrize("program", PROGRAMS.values())
def test_the_examples_in_the_help_have_valid_settings(call, monkeypatch, program):
    monkeypatch.setattr("semtorch.run.training.train_with", lambda *_: sys.exit(0))
    monkeypatch.setattr("semtorch.cli.evaluate._run_task", lambda *_: sys.exit(0))
    Path("pairs.tsv").write_text("a\tb\t1\n")
    examples = commands(program.USAGE)
    assert len(examples) > 8
    for _, arguments in examples:
        if "--cfg" in arguments:
            assert "name:" in call(program, *arguments)
            continue
        with pytest.raises(SystemExit) as stopped:
            call(program, *arguments)
        assert stopped.value.code == 0, arguments


def test_links_lead_somewhere():
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page(path)):
            target = path.parent / file if file else path
            assert target.exists(), (path, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", page(target), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (path, anchor)


def test_every_setting_and_task_is_documented():
    assert [key for key in setting_keys() if f"`{key.removesuffix('.name')}`" not in page("docs/settings.md")] == []
    manual = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("docs/*.md"))
    assert [name for name in TASKS if f"| `{name}` |" not in manual] == []


def test_the_example_method_is_the_tested_one():
    assert re.findall(r"```python\n(.*?)```", page("docs/evaluation.md"), re.DOTALL)[0] in page("tests/my_method.py")
