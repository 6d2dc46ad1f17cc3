import inspect
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch

import semtorch
from semtorch import SemtorchError
from semtorch.run.folder import claim
from semtorch.run.keywords import dotted, task_settings
from semtorch.run.saved_texts import reopen_store
from semtorch.tasks.changes import changes
from tests.corpora import QUICK


@pytest.fixture
def copy(saved_run, tmp_path):
    return shutil.copytree(saved_run.path, tmp_path / "moved")


@pytest.mark.parametrize("model", ["joint", "sgns"])
def test_a_moved_folder_and_its_checkpoint_hold_the_same_run(corpus_file, tmp_path, model):
    run = semtorch.train(corpus_file, model=model, out=tmp_path / "a", store=tmp_path / "stores", **QUICK)
    shutil.rmtree(tmp_path / "stores")
    moved = run.path.rename(tmp_path / "b")
    for loaded in (semtorch.load(moved), semtorch.load(moved / "checkpoints/last.ckpt")):
        assert loaded.periods == run.periods
        np.testing.assert_array_equal(loaded.vectors.table, run.vectors.table)
        distances = [dict(each.changes()[["word", "cosine_distance"]].to_numpy()) for each in (loaded, run)]
        assert distances[0] == distances[1]
    table = pd.read_csv(moved / "changes.csv")
    assert list(table)[:6] == ["word", "change", "cosine_distance", "p_value", "q_value", "change_point"]
    assert table["word"].tolist() == run.changes()["word"].tolist()


def test_a_run_is_never_replaced_silently(copy, corpus_file, saved_run):
    with pytest.raises(SemtorchError, match="overwrite=true"):
        semtorch.train(corpus_file, out=copy, **QUICK)
    with pytest.raises(SemtorchError, match="already holds a run"):
        saved_run.save(copy)
    (copy / "notes.txt").write_text("mine")
    semtorch.train(corpus_file, out=copy, overwrite=True, **QUICK | {"dim": 8})
    assert semtorch.load(copy).vectors.table.shape[1] == 8
    assert (copy / "notes.txt").read_text() == "mine"


def test_other_peoples_files_are_never_replaced(tmp_path, corpus_file):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(SemtorchError, match="would be lost"):
        semtorch.train(corpus_file, out=tmp_path, overwrite=True, **QUICK)


def test_two_runs_do_not_share_a_folder(tmp_path, saved_run):
    with claim(tmp_path, "joint"), pytest.raises(SemtorchError, match="Another run"):
        saved_run.save(tmp_path)


@pytest.mark.parametrize("damage", ["cut", "flipped", "empty"])
def test_a_damaged_checkpoint_is_refused(copy, damage):
    path = copy / "checkpoints/last.ckpt"
    content = bytearray(path.read_bytes())
    content[content.index(torch.load(path)["state_dict"]["inputs"][3].numpy().tobytes())] ^= 1
    path.write_bytes({"cut": content[:-200], "flipped": content, "empty": b""}[damage])
    with pytest.raises(SemtorchError, match="damaged"):
        semtorch.load(path)


@pytest.mark.parametrize("part", ["manifest.json", "vectors/table.npy", "vectors/words.json", "scores.parquet"])
def test_a_cut_off_part_is_refused(copy, part):
    (copy / part).write_bytes((copy / part).read_bytes()[:-40])
    with pytest.raises(SemtorchError, match="damaged"):
        semtorch.load(copy).changes()


def test_loading_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"semtorch": Trap()}, tmp_path / "trap.ckpt")
    with pytest.raises(SemtorchError):
        semtorch.load(tmp_path / "trap.ckpt")
    assert not (tmp_path / "ran").exists()


def test_a_later_format_asks_for_an_upgrade(copy):
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"format_version": 999}))
    with pytest.raises(SemtorchError, match="Upgrade"):
        semtorch.load(copy)


def test_queries_import_no_trainer(saved_run):
    script = f"""
import sys, semtorch
for path in ({str(saved_run.path)!r}, {str(saved_run.path / "checkpoints/last.ckpt")!r}):
    semtorch.load(path)["1990-1999"].most_similar("mouse")
semtorch.load({str(saved_run.path)!r}).changes()
assert not {{"pytorch_lightning", "numba", "transformers", "hydra"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_failed_model_leaves_the_old_run_whole(copy, corpus_file):
    with pytest.raises(TypeError):
        semtorch.train(corpus_file, model="custom", function="json.loads", out=copy, overwrite=True, **QUICK)
    assert semtorch.load(copy).changes()["word"][0] == "mouse"


def test_other_texts_are_not_answered_from_the_runs_store(saved_run, tmp_path):
    (other := tmp_path / "other.csv").write_text("year,text\n1990,a b\n")
    for settings in ({"path": other}, {"lowercase": False}):
        with pytest.raises(SemtorchError, match="other texts"):
            reopen_store(saved_run.header, task_settings(saved_run.header, settings).data)


def test_a_stranger_can_read_the_signature_and_the_reprs(saved_run):
    parameters = inspect.signature(semtorch.train).parameters
    assert parameters["dim"].default == 100 and len(dotted(dict.fromkeys(list(parameters)[1:-1]))) > 20
    assert all(name in semtorch.train.__doc__ for name in parameters)
    study = saved_run.study
    assert all(
        len(repr(part)) < 250 for part in (saved_run, saved_run.vectors, study, study.corpus, changes(saved_run))
    )
    assert "<td>mouse</td>" in saved_run._repr_html_() and "<td>mouse</td>" in changes(saved_run)._repr_html_()


def test_a_run_keeps_its_corpus_open_and_takes_one_word(corpus_file, tmp_path, monkeypatch):
    monkeypatch.setattr("semtorch.run.saved_texts.reopen_corpus", None)
    run = semtorch.train(corpus_file, model="ppmi", words="mouse", out=tmp_path, progress=False)
    assert run.changes()["word"].tolist() == ["mouse"] and len(run.examples("mouse"))
