import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors

from semtorch.cli import evaluate, train
from semtorch.concepts.dictionary import read_dictionary
from semtorch.concepts.thesaurus import read_thesaurus
from semtorch.run.keywords import setting_keys
from semtorch.tasks.registry import TASKS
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


def test_every_command_and_example_in_the_manual_runs(call, users_files):
    """In the order of the README's table, since later pages question the runs of earlier ones."""
    names = ["README.md", *dict.fromkeys(re.findall(r"^\| \[.*?]\((docs/.*?)\)", page("README.md"), re.MULTILINE))]
    assert len(names) == 1 + len(list(ROOT.glob("docs/*.md")))
    ran = 0
    for name in names:
        for language, code in re.findall(r"```(sh|python)\n(.*?)```", page(name), re.DOTALL):
            if language == "python":
                exec(code, {})
            for program, arguments in commands(code) if language == "sh" else ():
                if "experiment=demo" in arguments or "hydra/launcher=slurm_gpu" in arguments:
                    continue  # in test_install.py and test_sweeps.py
                assert "aved in" in call(PROGRAMS[program], *arguments), arguments
                ran += 1
    assert ran > 15 and Path("vectors/2000-2009.txt").exists() and Path("mouse.pdf").exists()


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
