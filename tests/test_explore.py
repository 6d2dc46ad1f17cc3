import shutil
import subprocess
import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors

import semtorch
from semtorch import SemtorchError
from semtorch.explore.analogies import read_analogies
from semtorch.tasks import queries
from semtorch.vectors.search import nearest, normalize_rows
from tests.corpora import QUICK, TOPICS, topic_frame, write
from tests.test_chinese import news

FARM, TECH = [f"farm{n}" for n in range(4)], [f"tech{n}" for n in range(4)]


@pytest.fixture(scope="module")
def run():
    return semtorch.train(topic_frame(), period="5y", **QUICK)


def test_a_changed_word_leaves_the_chance_band_and_others_stay_inside(run):
    mouse = run.trajectory("Mouse")
    assert (mouse["distance"] > mouse["chance"]).tolist()[2:] == [True, True]
    assert mouse["low"][2] > mouse["high"][1]
    assert mouse["change_point"].tolist() == [False, False, True, False]
    assert mouse["model"][3] == pytest.approx(
        1 - normalize_rows(run["1990-1994"]["mouse"]) @ normalize_rows(run["2005-2009"]["mouse"])
    )
    steady = run.trajectory([f"{topic}{n}" for topic in TOPICS[2:] for n in range(12)]).query("period != '1990-1994'")
    assert (steady["distance"] > steady["chance"]).mean() < 0.1
    assert (steady["distance"] > steady["chance"] / 4).mean() > 0.5  # the band is not idly wide


def bursty_frame(seed):
    """Each document uses `cell` in one of two senses only, so its uses are far from independent."""
    random, rows = np.random.default_rng(seed), []
    for year in np.repeat(np.arange(1990, 2030), 30):
        sentences = [
            f"{topic}{a} {topic}{b} {topic}{c}." for topic in TOPICS for a, b, c in random.integers(8, size=(2, 3))
        ]
        topic = TOPICS[random.integers(2)]
        rows.append(
            (year, " ".join(sentences + [f"{topic}{a} cell {topic}{b}." for a, b in random.integers(8, size=(6, 2))]))
        )
    return rows


def test_intervals_match_the_spread_between_periods_that_differ_only_by_chance():
    run = semtorch.train(bursty_frame(0), period="1y", test=False, **QUICK)
    for table, column in ((run.axis("cell", FARM, TECH), "position"), (run.similarity("cell", "farm0"), "similarity")):
        covered = (table["low"] <= table[column].mean()) & (table[column].mean() <= table["high"])
        assert covered.mean() >= 0.85
        assert (table["high"] - table["low"]).mean() / 3.92 == pytest.approx(table[column].std(), rel=0.35)


def test_pairs_and_axes_follow_the_change(run):
    axis = run.axis(["mouse", "sea1"], FARM, TECH).set_index("word")
    assert (np.sign(axis.loc["mouse", ["low", "high", "model"]]).T == [-1, -1, 1, 1]).all(axis=None)
    assert axis.loc["sea1", "position"].abs().max() < 0.3
    pair = run.similarity("mouse", "tech0")
    assert pair["high"][:2].max() < pair["low"][2:].min()
    assert pair["model"].tolist() == pytest.approx([run[p].similarity("mouse", "tech0") for p in run.periods], abs=1e-5)


def test_neighbours_are_gained_and_lost_and_counterparts_cross_time(run):
    table = run.neighbours("mouse", topn=2).set_index("period")
    assert table.loc["1990-1994", "neighbour"].tolist() == [
        w for w, _ in run["1990-1994"].most_similar("mouse", topn=2)
    ]
    moved = table.loc["2000-2004"]
    assert (
        list(zip(moved["neighbour"].str[:4], moved["status"], strict=True))
        == [("tech", "gained")] * 2 + [("farm", "lost")] * 2
    )
    assert run.counterparts("mouse", 2007, 1991)["counterpart"].str.startswith("tech").all()
    with pytest.raises(KeyError, match="no period 1960"):
        run.counterparts("mouse", 2007, 1960)


@pytest.mark.parametrize("words", [3, 700, 5003])
def test_batched_neighbours_equal_gensims(words):
    vectors = np.random.default_rng(words).normal(size=(words, 8)).astype(np.float32)
    names, peer = [f"w{n}" for n in range(words)], KeyedVectors(8)
    peer.add_vectors(names, vectors)
    for name, found in zip(names, semtorch.WordVectors(names, vectors).most_similar_each(names[:50]), strict=False):
        assert dict(found) == pytest.approx(dict(peer.most_similar(name)), abs=1e-5)
    assert nearest(vectors[-1:], normalize_rows(vectors), 1)[0].tolist() == [[words - 1]]


def sentences_of(frame, first, last):
    return [s.split() for text in frame["text"][frame["year"].between(first, last)] for s in text.split(".")]


def test_collocates_equal_brute_force(run):
    sentences = sentences_of(topic_frame(), 2000, 2004)
    totals = Counter(word for sentence in sentences for word in sentence)
    near = Counter(
        w for s in sentences for at, word in enumerate(s) if word == "mouse" for w in s[max(0, at - 2) : at + 3]
    )
    dice = {w: 14 + np.log2(2 * n / (totals[w] + totals["mouse"])) for w, n in near.items() if w != "mouse"}
    table = run.collocates("mouse", topn=5, window=2).query("period == '2000-2004'")
    assert table["log_dice"].tolist() == pytest.approx(sorted(dice.values(), reverse=True)[:5])
    assert table["count"].tolist() == [near[word] for word in table["collocate"]]


def test_the_concordance_has_every_use_that_passes_its_filters(run):
    frame = topic_frame()
    expected = [
        s for s in sentences_of(frame[frame["author"] == "author3"], 2000, 2004) if {"mouse", "tech1"} <= set(s)
    ]
    table = run.concordance("MOUSE", period=2003, near="tech1", filter={"author": "author3"})
    assert sorted(table["left"] + table["match"] + table["right"]) == sorted(" ".join(s) + "." for s in expected)
    assert table["date"].is_monotonic_increasing and table["document"].str.startswith("author3, ").all()
    assert len(run.concordance("tech1 mouse")) == frame["text"].str.count("tech1 mouse").sum()
    assert len(run.concordance("mouse", limit=7)) == 7
    assert run.concordance("mouse", near="sea1").empty


def test_examples_show_each_side(run):
    table = run.examples("mouse")
    assert (table["left"] + table["right"]).str.contains("farm").tolist() == [True] * 3 + [False] * 3
    assert (table["date"] >= "2000").tolist() == (table["side"] == "after").tolist()


@pytest.mark.parametrize("model", ["ppmi", "svd"])
def test_other_models_and_groups_answer_too(model):
    frame = topic_frame().assign(era=lambda table: np.where(table["year"] < 2000, "old", "young"))
    run = semtorch.train(frame, group="era", model=model, **QUICK)
    table = run.trajectory("mouse")
    assert table["distance"][1] > 5 * table["chance"][1]
    assert len(semtorch.plot(run.map("mouse")).axes) == len(semtorch.plot(run.neighbours("mouse")).axes) == 1


def test_a_run_without_its_texts_answers_what_it_can(tmp_path):
    topic_frame().to_csv(tmp_path / "a.csv")
    semtorch.train(tmp_path / "a.csv", period="10y", store=tmp_path / "store", out=tmp_path / "run", **QUICK)
    shutil.rmtree(tmp_path / "store")
    (tmp_path / "a.csv").rename(tmp_path / "b.csv")
    run = semtorch.load(tmp_path / "run")
    table = queries.word(run, "mouse").table
    assert table["model"][1] > 0.3 and table[["distance", "low", "chance"]].isna().all(axis=None)
    with pytest.raises(SemtorchError, match=r"needs the run's texts.*data\.path"):
        run.concordance("mouse")
    (tmp_path / "moved").mkdir()
    assert len(run.use_texts((tmp_path / "b.csv").rename(tmp_path / "moved/a.csv")).concordance("mouse"))


def test_chinese_figures_have_every_glyph_and_quotes_mark_the_word(tmp_path):
    run = semtorch.train([(day, "".join(s)) for day, s in news()], periods=[2012, "2012-07", 2013], **QUICK)
    with warnings.catch_warnings(action="error"):  # Matplotlib warns of each glyph that it lacks
        queries.word(run, "苹果").save(tmp_path, figures=["png", "svg", "pdf"])
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")
    assert "LastResort" not in (svg := (tmp_path / "map.svg").read_text(encoding="utf-8")) and "NotoSansCJK" in svg
    assert set(pd.read_csv(tmp_path / "examples.csv")["match"]) == {"苹果"}


def test_temporal_analogies_are_scored_in_both_layouts(tmp_path):
    frame = topic_frame()
    later = frame["year"] >= 2000
    frame["text"] += np.where(later, " Red new blue.", " Red old blue.")
    run = semtorch.train(frame, period="10y", model="ppmi", progress=False)
    for text in ("old-1991,new-2005\nnew-2005,old-1991\nold-1991,new-2050\n", "Year,Role\n1991,old\n2005,new\n"):
        metrics = queries.counterparts(run, path=write(tmp_path, "a.csv", text)).metrics
        assert (metrics["mrr"], metrics["scored"], metrics["same_word_baseline"]) == (1, 2, 0)


def test_the_published_analogy_files_are_read_whole(data):
    sizes = {"yao_testset_2_1.csv": 11_028, "yao_testset_2_2.csv": 445, "szymanski_groundtruth.csv": 21 * 20 * 10}
    assert {name: len(read_analogies(data / "temporal_analogy" / name)) for name in sizes} == sizes


@pytest.mark.parametrize(
    ("arguments", "file"),
    [
        ("task=word task.word=mouse", "trajectory.png"),
        ("task=pair task.word=mouse task.others=farm1,tech1 figures=svg", "pair.svg"),
        ("task=axis task.words=mouse task.start=farm1,farm2 task.end=tech1", "axis.png"),
        ("task=neighbours task.words=mouse", "neighbours.png"),
        ("task=counterparts task.word=mouse task.period=2005", "counterparts.csv"),
        ("task=collocates task.word=mouse", "collocates.png"),
        ("task=concordance task.word=mouse task.filter=author=author1", "concordance.csv"),
        ("task=report task.words=sea1 task.top=0", "report.html"),
    ],
)
def test_each_query_runs_from_the_command_line_without_heavy_imports(saved_run, tmp_path, arguments, file):
    command = [Path(__file__).parents[1] / "evaluate.py", f"checkpoint={saved_run.path}", f"out={tmp_path}"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command, *arguments.split()], capture_output=True, text=True
    )
    assert (tmp_path / file).stat().st_size > 100, done.stderr[-500:]
    assert not {"torch", "numba"} & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_a_change_among_thin_periods_is_shown():
    frame = topic_frame()
    thinned = (frame["year"] >= 2000) & (frame.index % 6 > 0)
    frame.loc[thinned, "text"] = frame["text"].str.replace("mouse", "tech0")
    run = semtorch.train(frame, period="2y", **QUICK)
    assert run.changes().set_index("word")["last_period"]["mouse"] < "2000"
    assert run.trajectory("mouse")["distance"].max() > 0.5
    assert run.examples("mouse").query("side == 'after'")["date"].min() >= "2000"
