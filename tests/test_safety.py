"""Nothing of the user's is deleted, and nothing leaks from a run that may not quote."""

import json
import os
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
import yaml

import semtorch
from semtorch import SemtorchError
from semtorch.cli import evaluate, train
from semtorch.own_files import without_own_files
from semtorch.tasks.changes import changes
from tests.corpora import QUICK, corpus_of, prose, topic_frame, write
from tests.test_chinese import news
from tests.test_training import interrupt_at

COUNTED = {"model": "ppmi", "period": "10y", "progress": False, "top": 2}
CSV = topic_frame(100).to_csv(index=False)
MINE = ["base/texts.csv", "usages/a.txt", "vectors/mine.npy", "checkpoints/best.ckpt", "senses.csv", "coherence.csv"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, "texts.csv", CSV)


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.mark.parametrize("earlier", ["finished", "stopped", "v1", "v2"])
def test_overwriting_and_resuming_keep_what_no_run_wrote(earlier, monkeypatch):
    settings = QUICK | {"period": "10y", "top": 2, "out": "study"}
    if earlier == "finished":
        semtorch.train("texts.csv", **settings)
    elif earlier == "stopped":
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            interrupt_at(patch, 2, signal.SIGINT)
            semtorch.train("texts.csv", **settings)
    else:
        shutil.copytree(Path(__file__).parent / "fixtures" / earlier / "ppmi", "study")
    mine = [write(Path("study"), name, CSV) for name in MINE]
    semtorch.train("texts.csv" if earlier == "stopped" else "study/base", overwrite=earlier != "stopped", **settings)
    assert [path.read_text() for path in mine] == [CSV] * len(MINE)
    recorded = json.loads(Path("study/manifest.json").read_text())["files"]
    assert set(files_in("study")) == {*mine, *(Path("study", name) for name in recorded)}
    assert semtorch.load("study").changes()["word"][0] == "mouse"


def test_a_run_does_not_write_over_a_users_file_or_an_input():
    semtorch.train("texts.csv", out="study", **COUNTED)
    write(Path("study"), "checkpoints/last.ckpt", "mine")
    before = files_in("study")
    with pytest.raises(SemtorchError, match=r"last\.ckpt is not a run's, and would be lost"):
        semtorch.train("texts.csv", out="study", overwrite=True, **QUICK)
    with pytest.raises(SemtorchError, match=r"changes\.csv is an input"):
        semtorch.train("texts.csv", words="study/changes.csv", out="study", overwrite=True, **COUNTED)
    assert files_in("study") == before


def test_an_edited_manifest_cannot_point_at_other_files():
    semtorch.train("texts.csv", out="study", **COUNTED)
    manifest = json.loads(Path("study/manifest.json").read_text())
    write(Path("study"), "manifest.json", json.dumps(manifest | {"files": [*manifest["files"], "../texts.csv"]}))
    semtorch.train("texts.csv", out="study", overwrite=True, **COUNTED)
    assert Path("texts.csv").read_text() == CSV


def test_split_terms_that_became_the_dictionary_stay():
    texts, settings = [(day, "".join(sentences)) for day, sentences in news(300)], COUNTED | {"period": "1q"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("semtorch.run.pipeline.find_split_terms", lambda _: ["中国梦"])
        semtorch.train(texts, out="study", **settings)
        edited = write(Path("study"), "split-terms.txt", "一带一路\n")
        semtorch.train(texts, dictionary=edited, out="study", overwrite=True, **settings)
        semtorch.train(texts, out="study", overwrite=True, **settings)
    assert edited.read_text(encoding="utf-8") == "一带一路\n"
    assert sorted(path.name for path in Path("study").glob("split*")) == ["split-terms-2.txt", "split-terms.txt"]


def test_a_task_does_not_replace_its_input(call):
    call(evaluate, "task=terms", "data.path=texts.csv", "out=found")
    edited = write(Path("found"), "split-terms.txt", "farm1 farm2\n")
    with pytest.raises(SystemExit, match="is an input"):
        call(evaluate, "task=terms", "data.path=texts.csv", f"data.dictionary={edited}", "out=found")
    assert edited.read_text() == "farm1 farm2\n"


def test_the_current_folder_is_read_without_our_own_results(call):
    plain = corpus_of(".").store.manifest["fingerprint"]
    semtorch.train("texts.csv", out="runs/a", store="stores", **COUNTED)
    semtorch.train("texts.csv", out=".", **COUNTED)
    call(evaluate, "checkpoint=runs/a", "task=export", "out=exported")
    call(evaluate, "checkpoint=runs/a", "task=report")
    assert corpus_of(".").store.manifest["fingerprint"] == plain
    assert [source["name"] for source in corpus_of("**/*.csv").store.manifest["sources"]] == ["texts.csv"]


@pytest.mark.parametrize("opened", ["before", "while training"])
def test_a_run_that_windows_holds_open_stays_whole(opened, monkeypatch):
    semtorch.train("texts.csv", out="study", **COUNTED)
    before, mapped = files_in("study"), Path("study/vectors/table_data.npy").absolute()

    def refusing(function):
        def refuse(path, *others, **keywords):
            if Path(path).absolute() == mapped and (opened == "before" or Path("study/.replacement").exists()):
                raise PermissionError(13, "The file is being used by another process", str(path))
            return function(path, *others, **keywords)

        return refuse

    with monkeypatch.context() as patch, pytest.raises(SemtorchError, match=r"table_data\.npy is in use"):
        for name in ("rename", "replace", "unlink"):
            patch.setattr(os, name, refusing(getattr(os, name)))
        semtorch.train("texts.csv", out="study", overwrite=True, seed=2, **COUNTED)
    assert before.items() <= files_in("study").items()
    assert semtorch.train("texts.csv", out="study", overwrite=True, seed=2, **COUNTED).settings["seed"] == 2


@pytest.mark.parametrize("model", ["joint", "features"])
def test_without_quotes_no_file_holds_text_or_metadata(model):
    frame = topic_frame(200)
    frame["text"] = frame["text"].str.replace("mouse", "mouse Quixote Zanzibar") + "\nYours truly, Doctor Hidden Name"
    frame.loc[frame["year"] < 2000, "text"] = frame["text"].str.replace(" Quixote Zanzibar", "")
    frame = pd.concat([frame, pd.DataFrame({"year": ["Secretday"], "author": "author1", "text": prose(0)})])
    frame.assign(author="Private " + frame["author"]).to_csv(
        write(Path("archive"), "Confidential.csv", ""), index=False
    )
    settings = QUICK | {"model": model, "period": "10y", "filter": "author!=private AUTHOR3,Private author4"}
    quoting = semtorch.train("archive", out="open", **settings)
    run = semtorch.train("archive", out="closed", quotes=False, **settings)

    def found_in(folder):
        contents = [pd.read_parquet(f"{folder}/scores.parquet").to_csv().encode(), *files_in(folder).values()]
        secrets = (b"private author", b"doctor hidden", b"secretday", b"confidential", b"mouse quixote", b"* quixote")
        return {secret for secret in secrets for content in contents if secret in content.lower()}

    assert len(found_in("open")) >= 5 and not found_in("closed")
    assert run.header["periods"] == quoting.header["periods"]
    # The saved filter still selects the same documents.
    assert changes(semtorch.load("closed")).metrics["documents_kept"] == run.metrics["documents_kept"]
    saved = yaml.safe_load(Path("closed/config.yaml").read_text())["data"]["filter"]
    assert len(corpus_of("archive", filter=saved).documents()) == run.metrics["documents_kept"]
    quoting.report("page.html", quotes=False)
    assert "private author" not in Path("page.html").read_text(encoding="utf-8").lower()


def test_files_that_only_have_our_names_are_not_ours(corpus_file, tmp_path):
    mine = [write(tmp_path, "out/unfinished.json", '{"mine": 1}'), write(tmp_path, "out/checkpoints/last.ckpt", "x")]
    with pytest.raises(SemtorchError, match="would be lost"):
        semtorch.train(corpus_file, model="ppmi", out=tmp_path / "out", overwrite=True)
    assert all(path.exists() for path in mine)
    listing = write(tmp_path, "texts/metrics.json", '{"files": ["a.csv"]}')
    assert without_own_files([listing.with_name("a.csv")]) == [listing.with_name("a.csv")]


def test_a_sweep_without_quotes_keeps_no_filter_values(call, corpus_file):
    settings = [f"data.path={corpus_file}", "model=ppmi", "report.quotes=false", "data.filter=author=author3"]
    call(train, "-m", *settings, "model.window=2,3", "out=sweep")
    assert [path for path in Path("sweep").rglob("*") if path.is_file() and b"author3" in path.read_bytes()] == []
