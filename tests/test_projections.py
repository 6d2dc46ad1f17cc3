import json
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from semtorch import SemtorchError
from semtorch.projections.coherence import Coherence, k_means
from semtorch.tasks.coherence import coherence
from semtorch.tasks.project import project
from tests.corpora import topic_frame, write

QUIET = {"progress": False}
DEVICES = ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)]


def fts5(texts):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE texts USING fts5(text)")
    database.executemany("INSERT INTO texts VALUES (?)", [(text,) for text in texts])
    return lambda query: database.execute("SELECT count(*) FROM texts WHERE texts MATCH ?", (query,)).fetchone()[0]


def random_texts(seed, words):
    random = np.random.default_rng(seed)
    names = [f"w{n}" for n in range(words)]
    texts = [". ".join(" ".join(random.choice(names, random.integers(1, 9))) for _ in range(3)) for _ in range(300)]
    phrases = [" ".join(random.choice(names[:6], random.integers(1, 4))) for _ in range(12)]
    return texts, list(dict.fromkeys([*phrases, "W0", *names[1:]]))


@pytest.mark.parametrize("accelerator", DEVICES)
@pytest.mark.parametrize("unit", ["document", "sentence"])
@pytest.mark.parametrize("words", [8, 400])  # a dense product, and a sparse one
def test_counts_equal_sqlites(words, unit, accelerator, monkeypatch):
    monkeypatch.setattr("semtorch.projections.counting._TOKENS_AT_ONCE", 500)
    texts, phrases = random_texts(words, words)
    count = fts5(texts if unit == "document" else [part for text in texts for part in text.split(". ")])
    table = project(texts, phrases[:15], phrases, unit=unit, accelerator=accelerator, **QUIET).table
    assert table["both"].tolist() == [count(f'"{row.term}" AND "{row.word}"') for row in table.itertuples()]
    assert table["total"].tolist() == [count(f'"{word}"') for word in table["word"]]
    assert table["projection"].isna().tolist() == (table["total"] == 0).tolist()


def test_windows_equal_brute_force():
    texts, phrases = random_texts(0, 12)

    def uses(text, phrase):
        words, parts = text.replace(".", "").split(), phrase.lower().split()
        return [(at, at + len(parts) - 1) for at in range(len(words)) if words[at : at + len(parts)] == parts]

    for row in project(texts, phrases[:8], phrases[4:], unit="window", window=2, **QUIET).table.itertuples():
        near = [
            any(a <= last + 2 and b >= first - 2 for a, b in uses(text, row.term))
            for text in texts
            for first, last in uses(text, row.word)
        ]
        assert (row.both, row.total) == (sum(near), len(near))


def test_the_genres_have_their_published_counts_and_sqlites(data):
    rows = re.findall(
        r"^  (\w+) +(\d+/\d+) +(\d+/\d+) +(\d+/\d+)$", (data / "genres/SOURCE.txt").read_text(), re.MULTILINE
    )
    files = sorted(data.glob("genres/*.gz"))
    table = project(files, "water", [row[0] for row in rows], **QUIET).table
    assert (
        [f"{row.both}/{row.total}" for row in table.itertuples()] == [row[n] for n in (1, 2, 3) for row in rows] != []
    )
    universe, texts = (
        ["water source", "water resources", "the", "plowing"],
        pd.read_table(files[0], header=None, quoting=3)[0],
    )
    table, count = project(files[0], ["says", "new south wales"], universe, **QUIET).table, fts5(texts)
    assert table["both"].tolist() == [count(f'"{row.term}" AND "{row.word}"') for row in table.itertuples()]


def test_periods_are_sources_with_wilson_intervals_and_unseen_words_are_named():
    result = project(topic_frame(), ["mouse", "absent"], ["tech1", "unseen"], unit="sentence", period="10y", **QUIET)
    table = result.table.set_index(["term", "word", "source"]).sort_index()
    early, late = table.loc["mouse", "tech1"].itertuples()
    assert early.projection == 0 < 0.5 < late.projection
    assert (late.low, late.high) == pytest.approx(stats.binomtest(late.both, late.total).proportion_ci(method="wilson"))
    assert table.xs("unseen", level="word")[["projection", "low"]].isna().all(axis=None)
    assert "no count for unseen" in result.conclusion and "never has the term absent" in result.conclusion


def test_chinese_phrases_are_counted():
    texts = ["共建一带一路，促进经济发展。", "经济稳定增长。"]
    assert project(texts, "一带一路", "经济", **QUIET).table["projection"].tolist() == [0.5]


@pytest.mark.parametrize(
    "text",
    [
        "source,term,word,both,total\nGoogle,rice,crop,1200,4800\nGoogle,rice,soil,30,20\nGoogle,rice,=x,,\n",
        "My counts\n\nTerm;Word;Source;Both;Total\nrice;crop;Google;1.200;4 800\n"
        "Rice;soil;Google;30;20\nrice;=x;Google;?;7\n",
        "source,term,word,projection\nGoogle,rice,crop,25%\nGoogle,rice,soil,1.5\nGoogle,rice,=x,\n",
    ],
)
def test_a_typed_table_is_a_source_and_ratios_above_one_are_told(tmp_path, text):
    result = project(counts=write(tmp_path, "a.csv", text))
    assert result.table["projection"].tolist() == pytest.approx([0.25, 1.5, np.nan], nan_ok=True)
    assert "Google gives a ratio above 1 for soil" in result.conclusion
    result.save(tmp_path / "out")
    assert "'=x" in (tmp_path / "out/projections.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("term,word,both,total\nrice,crop,1.5,many\n", "line 2: both is '1.5'"),
        ("term,word,both,total\nrice,crop,1,2\nrice,Crop,1,3\n", "line 3 repeats"),
        ("term,word,hits\nrice,crop,1\n", "either both and total, or projection"),
    ],
)
def test_bad_tables_of_counts_are_explained(tmp_path, text, message):
    with pytest.raises(SemtorchError, match=message):
        project(counts=write(tmp_path, "a.csv", text))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_coherence_equals_scipy_and_scikit_learn(device):
    values = np.random.default_rng(0).random((3, 7, 9))
    found = Coherence()(torch.tensor(values, device=device))
    found = type(found)(*(part.cpu().numpy() for part in found))
    for term, units in enumerate(values / np.linalg.norm(values, axis=2, keepdims=True)):
        test, pca = stats.pearsonr(units[0], units[1]), PCA().fit(units)
        assert [part[term, 0, 1] for part in found[1:4]] == pytest.approx([test.statistic, *test.confidence_interval()])
        assert found.chi_squared[term, 0, 1] == pytest.approx(
            ((units[0] - units[1]) ** 2 / (units[0] + units[1])).sum() / 2
        )
        assert found.explained[term] == pytest.approx(pca.explained_variance_ratio_)
        assert abs(found.scores[term]) == pytest.approx(abs(pca.transform(units)), abs=1e-9)
        best = [KMeans(k, n_init=50, random_state=0).fit(units).inertia_ for k in range(1, 8)]
        assert found.inertias[term] == pytest.approx(best, rel=0.05, abs=1e-9)
    assert k_means(torch.zeros(1, 3, 2), 2, 0)[1].item() == 0


def typed(**sources):
    return pd.DataFrame(
        [(name, "t", f"w{n}", p) for name, values in sources.items() for n, p in enumerate(values)],
        columns=["source", "term", "word", "projection"],
    )


def test_the_source_that_differs_is_named_and_the_page_keeps_text_as_text(tmp_path):
    base = np.linspace(0.1, 0.8, 8)
    sources = {
        "DOAJ": base,
        "Scholar": base**1.2 / 10,
        "arXiv": base + 0.02 * np.sin(base * 40),
        "<b>Google": 0.9 - base,
    }
    result = coherence(counts=typed(**sources, flat=[0.2] * 8, silent=[0] * 8))
    verdicts = result.table.set_index(["source", "other"])["verdict"]
    assert (verdicts["DOAJ", "Scholar"], verdicts["DOAJ", "<b>Google"], verdicts["DOAJ", "flat"]) == (
        "agree",
        "disagree",
        "unclear",
    )
    assert result.table.query("other == 'flat'")["r"].isna().all()
    assert "flat is constant" in result.conclusion and "projections of silent are all 0" in result.conclusion
    assert "8 words is weak evidence" in result.shown
    assert coherence(counts=typed(**sources)).details["sources"]["cluster"].tolist() == [1, 1, 1, 2]
    result.save(tmp_path)
    assert (
        "<b>Google" not in (page := (tmp_path / "coherence.html").read_text(encoding="utf-8"))
        and "&lt;b&gt;Google" in page
    )
    assert coherence(counts=typed(a=[0.1, 0, 0, 0], b=[0.2, 0, 0, 0])).table["verdict"][0] == "unclear"
    with pytest.raises(SemtorchError, match="DOAJ is the only source"):
        coherence(counts=typed(DOAJ=base))


def test_sources_in_two_languages_are_compared_through_a_table_of_pairs(tmp_path):
    pairs = {"water": "水", "river": "河流", "crop": "庄稼", "bank": "银行", "soil": "土壤"}
    lines = [
        (word, "water" if n < share else "bank")
        for word, share in {"river": 9, "crop": 5, "soil": 3}.items()
        for n in range(10)
    ]
    english = write(tmp_path, "en.txt", "".join(f"{a} and {b}\n" for a, b in lines))
    chinese = write(tmp_path, "zh.txt", "".join(f"{pairs[a]}和{pairs[b]}\n" for a, b in lines))
    table = pd.DataFrame(pairs.items(), columns=["word", "zh"])
    assert coherence([english, chinese], "water", pairs=table, **QUIET).table[["r", "words"]].to_numpy().tolist() == [
        [pytest.approx(1), 4]
    ]


@pytest.mark.parametrize(
    ("experiment", "file"), [("plowing_offline", "coherence.html"), ("rice_offline", "errors.csv")]
)
def test_the_offline_experiments_run(tmp_path, experiment, file):
    command = [sys.executable, Path(__file__).parents[1] / "evaluate.py", f"experiment={experiment}", f"out={tmp_path}"]
    subprocess.run(command, check=True)
    assert (tmp_path / file).exists() and json.loads((tmp_path / "metrics.json").read_text())["notes"] == []
    assert pd.read_csv(tmp_path / "projections.csv")["projection"].between(0, 1).all()
