from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import semtorch
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.models.counts.svd import truncated_svd
from semtorch.models.counts.weighting import ppmi
from semtorch.models.counts.windows import count_windows
from semtorch.settings import DataSettings
from semtorch.tasks.export import export
from tests.corpora import QUICK


@pytest.mark.parametrize("window", [1, 4])
def test_window_counts_equal_brute_force(window, monkeypatch):
    monkeypatch.setattr("semtorch.models.counts.windows._CHUNK_TOKENS", 3000)
    random = np.random.default_rng(window)
    sentences = [[f"w{n}" for n in random.zipf(1.2, random.integers(1, 20)) % 3000] for _ in range(2000)]
    corpus = Corpus.open(DataSettings(path=pd.DataFrame({"text": map(" ".join, sentences)}), min_count=2))
    index, expected = {word: number for number, word in enumerate(corpus.words)}, Counter()
    for sentence in sentences:
        ids = [index[word] for word in sentence if word in index]
        expected.update((a, b) for i, a in enumerate(ids) for j, b in enumerate(ids) if 0 < abs(i - j) <= window)
    counts = count_windows(corpus, *corpus.store.sentences_of(corpus.documents()), window, threads=2)
    assert dict(counts.todok()) == expected


@pytest.mark.parametrize(("smoothing", "shift"), [(1, 1), (0.75, 1), (0.75, 5), (0.5, 0.5)])
def test_ppmi_equals_its_formula(smoothing, shift):
    counts = np.random.default_rng(0).zipf(1.5, (30, 40)) % 1000 - 1.0
    counts = counts.clip(min=0)
    contexts = counts.sum(0) ** smoothing / (counts.sum(0) ** smoothing).sum()
    with np.errstate(divide="ignore"):
        expected = (np.log(counts / counts.sum(1, keepdims=True) / contexts) - np.log(shift)).clip(min=0)
    np.testing.assert_allclose(ppmi(sparse.csr_array(counts), smoothing, shift).toarray(), expected, atol=1e-5)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("rows", [300, 6])
def test_svd_equals_lapacks(rows, device):
    random = np.random.default_rng(0)
    matrix = (random.normal(size=(rows, 60)) * 0.9 ** np.arange(60)) @ random.normal(size=(60, 200))
    left, values = truncated_svd(sparse.csr_array(matrix), 10, Compute(device, 1, 0))
    exact_left, exact, _ = np.linalg.svd(matrix, full_matrices=False)
    np.testing.assert_allclose(values, np.pad(exact, (0, 10))[:10], rtol=1e-3)
    np.testing.assert_allclose(np.abs((left[:, :6] * exact_left[:, :6]).sum(0)), 1, atol=1e-3)


@pytest.mark.parametrize("model", ["ppmi", "svd"])
def test_count_models_find_the_planted_word_and_survive_saving(corpus_file, tmp_path, model):
    trained = semtorch.train(corpus_file, model=model, period="10y", out=tmp_path, **QUICK | {"dim": 6})
    run = semtorch.load(tmp_path)
    assert run.changes()["word"][0] == "mouse"
    assert run["2000-2009"].most_similar("mouse") == trained["2000-2009"].most_similar("mouse")
    assert run["2000-2009"].most_similar("mouse")[0][0].startswith("tech")


def test_a_sparse_export_opens_in_scipy(corpus_file, tmp_path):
    run = semtorch.train(corpus_file, model="ppmi", weighting="count", period="10y", test=False, **QUICK)
    export(run, tmp_path)
    matrix, names = sparse.load_npz(tmp_path / "1990-1999.npz").toarray(), np.load(tmp_path / "1990-1999.npz")
    np.testing.assert_array_equal(matrix[list(names["words"]).index("mouse")], run["1990-1999"]["mouse"])
    assert {word[:4] for word in names["contexts"][run["1990-1999"]["mouse"] > 0]} == {"farm"}
    assert (matrix == matrix.round()).all()
