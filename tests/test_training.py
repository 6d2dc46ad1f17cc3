import os
import signal

import numpy as np
import pandas as pd
import pytest
import torch

import semtorch
from semtorch import SemtorchError
from semtorch.models.skipgram.module import SkipGramModule
from tests.corpora import QUICK, topic_frame

ON_GPU = {"marks": pytest.mark.gpu}


@pytest.mark.parametrize("model", ["joint", "sgns"])
@pytest.mark.parametrize("kernel", ["numba", "reference", pytest.param("triton", **ON_GPU)])
def test_the_planted_word_changes_most(corpus_file, model, kernel):
    run = semtorch.train(corpus_file, model=model, kernel=kernel, period="10y", **QUICK)
    changes = run.changes()
    assert run.metrics["kernel"] == kernel
    assert changes["word"][0] == "mouse"
    assert changes["cosine_distance"][0] > 3 * changes["cosine_distance"][1:].max()
    for period, topic in zip(run.periods, ["farm", "tech"], strict=True):
        assert all(word.startswith(topic) for word, _ in run[period].most_similar("mouse", topn=5))


@pytest.mark.parametrize("accelerator", ["cpu", pytest.param("gpu", **ON_GPU)])
def test_a_seed_gives_the_same_bits(corpus_file, accelerator):
    first, again, other = (
        semtorch.train(corpus_file, seed=seed, threads=threads, reproducible=True, accelerator=accelerator, **QUICK)
        for seed, threads in [(3, 1), (3, 4), (4, 1)]
    )
    assert first.vectors.table.tobytes() == again.vectors.table.tobytes() != other.vectors.table.tobytes()
    pd.testing.assert_frame_equal(first.changes(), again.changes(), check_exact=True)
    assert not torch.are_deterministic_algorithms_enabled()


def interrupt_at(patch, step, number=signal.SIGINT):
    """Send ourselves a signal during a step. Returns the list of the steps that were trained."""
    training_step, steps = SkipGramModule.training_step, []

    def interrupted(module, batch):
        steps.append(module.global_step)
        if module.global_step == step:
            os.kill(os.getpid(), number)
        training_step(module, batch)

    patch.setattr(SkipGramModule, "training_step", interrupted)
    return steps


@pytest.mark.parametrize(("model", "step"), [("joint", 1), ("sgns", 6), ("joint", 4)])
@pytest.mark.parametrize(("number", "stop"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)])
def test_a_resumed_run_equals_an_unbroken_one(corpus_file, tmp_path, monkeypatch, model, step, number, stop):
    settings = {"model": model, "period": "10y", "reproducible": True, **QUICK}
    handler, unbroken = signal.getsignal(signal.SIGINT), semtorch.train(corpus_file, **settings)
    steps = interrupt_at(monkeypatch, step, number)
    with pytest.raises(stop):
        semtorch.train(corpus_file, out=tmp_path, **settings)
    with pytest.raises(SemtorchError, match="not finished"):
        semtorch.load(tmp_path)
    with pytest.raises(SemtorchError, match=r"differs from this one in: seed\."):
        semtorch.train(corpus_file, out=tmp_path, seed=9, **settings)
    resumed = semtorch.train(corpus_file, out=tmp_path, **settings)
    assert steps == list(range(5 if model == "joint" else 10))
    assert resumed.vectors.table.tobytes() == unbroken.vectors.table.tobytes()
    assert signal.getsignal(signal.SIGINT) is handler


@pytest.mark.gpu
@pytest.mark.parametrize("devices", [("gpu", "cpu"), ("cpu", "gpu")])
def test_a_run_resumes_on_another_device(corpus_file, tmp_path, monkeypatch, devices):
    interrupt_at(monkeypatch, 1)
    with pytest.raises(KeyboardInterrupt):
        semtorch.train(corpus_file, out=tmp_path, accelerator=devices[0], **QUICK)
    assert semtorch.train(corpus_file, out=tmp_path, accelerator=devices[1], **QUICK).changes()["word"][0] == "mouse"


@pytest.mark.gpu
def test_a_corpus_too_large_for_the_gpu_is_streamed(corpus_file, monkeypatch):
    monkeypatch.setattr("semtorch.models.skipgram.sampler.free_bytes", lambda _: 0)
    assert semtorch.train(corpus_file, accelerator="gpu", **QUICK).changes()["word"][0] == "mouse"


def test_a_word_has_no_row_and_no_score_where_it_is_rare():
    frame = topic_frame(years=(1990, 2020))
    frame.loc[frame["year"] < 2000, "text"] += " zeppelin farm1."
    frame.loc[frame["year"].between(2000, 2009), "text"] += " pager tech1."
    frame.loc[frame["year"] >= 2010, "text"] += " pager tech1."
    frame.loc[0, "text"] += " pager"
    run = semtorch.train(frame, period="10y", **QUICK)
    changes = run.changes().set_index("word")
    assert "zeppelin" not in changes.index
    assert changes.loc["pager", ["first_period", "last_period"]].tolist() == ["2000-2009", "2010-2019"]
    cosine = torch.cosine_similarity(*(torch.tensor(run[p]["pager"]) for p in run.periods[1:]), dim=0)
    assert changes.loc["pager", "cosine_distance"] == pytest.approx(1 - cosine.item(), abs=1e-5)
    with pytest.raises(KeyError, match="used 1 time"):
        run["1990-1999"]["pager"]


def test_a_word_list_gives_exactly_its_words(corpus_file, tmp_path):
    (tmp_path / "words.txt").write_text("\ufeffMouse\n\nfarm1\nnull\nhuman rights\n=SUM(A1)\n", encoding="utf-8")
    run = semtorch.train(corpus_file, words=tmp_path / "words.txt", out=tmp_path / "run", **QUICK)
    changes = semtorch.load(run.path).changes()
    assert changes["word"].tolist() == ["Mouse", "farm1", "null", "human rights", "=SUM(A1)"]
    assert changes["change"].isna().tolist() == changes["note"].notna().tolist() == [False, False, True, True, True]
    assert "human, rights" in changes["note"][3]
    assert "\n'=SUM(A1)," in (run.path / "changes.csv").read_text(encoding="utf-8")


def test_one_period_gives_plain_vectors(corpus_file):
    run = semtorch.train(corpus_file, periods=np.array([1990, 2010]), **QUICK)
    assert run.periods == ["1990-2009"]
    assert run.changes().empty
    assert run["1990-2009"].similarity("sea1", "sea2") > run["1990-2009"].similarity("sea1", "law2")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dims": 3}, "Did you mean dim"),
        ({"dim": 0}, "model.dim=0"),
        ({"model": "glove"}, "joint, sgns"),
        ({"devices": 2, "model": "ppmi"}, "one device"),
        ({"num_nodes": 2}, "NODE_RANK"),
        ({"learning_rate": 1.0, "window": 50, "negatives": 50}, "diverged"),
    ],
)
def test_bad_settings_are_explained(corpus_file, settings, message):
    with pytest.raises(SemtorchError, match=message):
        semtorch.train(corpus_file, **QUICK | settings)


def test_a_job_too_large_for_the_memory_is_refused_and_loses_nothing(saved_run, corpus_file, monkeypatch):
    monkeypatch.setattr("semtorch.compute.free_bytes", lambda _: 10**6)
    with pytest.raises(SemtorchError, match=r"needs about .* Lower model\.dim"):
        semtorch.train(corpus_file, out=saved_run.path, overwrite=True, **QUICK)
    assert semtorch.load(saved_run.path).periods == saved_run.periods
