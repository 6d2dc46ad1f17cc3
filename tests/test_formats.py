"""What a released version saved must open whole in every later one."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import semtorch
from semtorch.corpus.store import store
from semtorch.lightning import SkipGramModule
from semtorch.models.skipgram import checkpoint
from semtorch.run import folder as run_format
from semtorch.tasks.changes import changes
from tests.corpora import topic_frame
from tests.fixtures.make import RUNS, SETTINGS, other_answers

VERSIONS = sorted((Path(__file__).parent / "fixtures").glob("v*"))


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def saved(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "saved"))
    return json.loads(Path("expected.json").read_text())


def test_the_current_versions_have_fixtures():
    newest = VERSIONS[-1]
    assert semtorch.load(newest / "joint").header["format_version"] == run_format.FORMAT_VERSION
    assert store.Store(next(newest.glob("stores/*"))).manifest["format_version"] == store.FORMAT_VERSION
    saved = checkpoint.read_checkpoint(newest / "joint/checkpoints/last.ckpt")
    assert saved["semtorch"]["format_version"] == checkpoint.FORMAT_VERSION


@pytest.mark.parametrize("name", [*RUNS, "joint/checkpoints/last.ckpt"])
def test_old_runs_give_their_answers(saved, name):
    run, expected = semtorch.load(name), saved[name.split("/")[0]]
    for period, neighbours in expected["neighbours"].items():
        assert dict(run[period].most_similar("mouse", topn=2)) == pytest.approx(dict(neighbours), abs=1e-5)
    if name in RUNS:
        for table, text in expected["tables"].items():
            then, now = (pd.read_csv(io.StringIO(csv)) for csv in (text, run.tables()[table].head(3).to_csv()))
            then = then.rename(columns={"deals": "permutations"})
            pd.testing.assert_frame_equal(now[list(then)], then)
        assert changes(run).table["word"][0] == "mouse"


def test_an_old_checkpoint_opens_as_a_lightning_module(saved):
    vectors = SkipGramModule.load_from_checkpoint("joint/checkpoints/last.ckpt").vectors()
    for period, neighbours in saved["joint"]["neighbours"].items():
        assert dict(vectors[period].most_similar("mouse", topn=2)) == pytest.approx(dict(neighbours), abs=1e-5)


def test_an_old_store_holds_its_texts_and_an_old_checkpoint_resumes(saved, capsys):
    old = store.Store(next(Path("stores").iterdir()))
    texts = [text for text, _ in old.records(np.arange(len(old.documents)))]
    assert old.tokenizer.tokenize(" ".join(texts)) == [old.words[0][word] for word in old.words[1][old.tokens]]
    assert old.column("author", "")[1] == "author1"

    resumed = semtorch.train(old.folder, out="stopped", **SETTINGS)
    assert "Resuming from step 3 of 5" in capsys.readouterr().out
    assert resumed.changes()["word"][0] == "mouse"


def test_old_runs_find_their_texts_again_without_their_store(saved):
    shutil.rmtree("stores")
    frame = topic_frame(80)
    assert changes(semtorch.load("joint"), path=frame).table["word"][0] == "mouse"
    assert semtorch.train(frame, out="stopped", **SETTINGS).header["store"] == semtorch.load("joint").header["store"]


@pytest.mark.parametrize("version", VERSIONS[1:], ids=lambda path: path.name)
def test_old_chinese_runs_keep_their_tokenizer_and_find_words_in_their_texts(version):
    run, old = semtorch.load(version / "chinese"), store.Store(next(version.glob("chinese-stores/*")))
    assert "蘋果" in run[run.periods[0]]
    assert run.vectors.tokenizer.tokenize("一帶一路") == ["一带一路"]
    for document, (text, _) in enumerate(old.records(np.arange(len(old.documents)))):
        positions = np.arange(*old.document_offsets[document : document + 2])
        text, spans = old.locate(document, text, positions)
        found = [old.tokenizer.word_of(text[start:end]) for start, end in spans]
        assert found == [old.words[0][word] for word in old.words[1][old.tokens[positions]]]


@pytest.mark.parametrize("version", VERSIONS[1:], ids=lambda path: path.name)
def test_old_feature_vectors_and_bases_give_their_answers(version):
    found = other_answers(semtorch.load(version / "features"), semtorch.load(version / "concepts"))
    for name, text in json.loads((version / "expected-more.json").read_text()).items():
        pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(found[name])), pd.read_csv(io.StringIO(text)), atol=1e-4)
