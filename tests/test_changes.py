import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import semtorch
from semtorch import SemtorchError
from semtorch.change.significance.design import plan_test
from semtorch.corpus.corpus import Corpus
from semtorch.settings import ChangeSettings, DataSettings
from semtorch.tasks.changes import changes
from tests.corpora import QUICK, topic_frame

COUNTED = QUICK | {"model": "ppmi"}


def significant(table):
    return table["word"][table["q_value"] <= 0.05].tolist()


@pytest.mark.parametrize("accelerator", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_a_step_is_found_and_dated(accelerator):
    table = semtorch.train(
        topic_frame(1200, years=(1980, 2020)), period="5y", accelerator=accelerator, **COUNTED
    ).changes()
    assert table.loc[0, ["word", "shape", "change_point"]].tolist() == ["mouse", "step", "2000-2004"]
    touched = table["word"].str.match("mouse|farm|tech")
    assert (table["q_value"][touched] <= 0.05).all() and (table["p_value"][~touched] < 0.05).mean() < 0.15
    assert (table["q_value"] <= 0.05).is_monotonic_decreasing
    assert table["change_point"][table["q_value"] > 0.05].isna().all()


@pytest.mark.parametrize(
    ("years", "settings", "unit", "description"),
    [
        ((1900, 2000), {"period": "50y"}, None, "50 blocks of 2y"),
        ((1990, 2010), {"period": "10y"}, None, "20 blocks of 1y"),
        ((1990, 1994), {"period": "2y"}, None, "600 documents in 128 bundles"),
        ((1900, 2000), {"period": "50y"}, "10y", "10 blocks of 10y"),
        ((1990, 2010), {"period": "10y"}, "Author", "14 values of Author"),
        ((1990, 2010), {"group": "author"}, "document", "600 documents in 12"),
    ],
)
def test_the_coarsest_plentiful_unit_is_permuted(years, settings, unit, description):
    corpus = Corpus.open(DataSettings(path=topic_frame(years=years), **settings))
    assert plan_test(corpus, ChangeSettings(unit=unit), 1).units.description.startswith(description)


def test_undated_files_are_permuted_in_runs_of_lines(tmp_path):
    frame = topic_frame()
    for name, texts in frame.groupby(frame["year"] >= 2000)["text"]:
        (tmp_path / f"{name}.txt").write_text("\n".join(texts))
    run = semtorch.train([tmp_path / "False.txt", tmp_path / "True.txt"], **COUNTED)
    assert "runs of adjacent documents" in run.metrics["units"]
    assert significant(run.changes())[0] == "mouse"


def test_too_few_units_is_said_and_not_called_no_change(corpus_file):
    run = semtorch.train(corpus_file, period="10y", unit="5y", **COUNTED)
    assert run.changes()["p_value"].isna().all()
    assert run.metrics["significant_words"] is None
    assert "only 4 blocks of 5y" in run.metrics["test_note"]


def test_groups_have_no_change_point():
    frame = topic_frame(900)
    frame["party"] = np.where(frame["year"] >= 2000, "green", np.where(frame.index % 2, "red", "blue"))
    run = semtorch.train(frame, group="party", **COUNTED)
    assert run.periods == ["blue", "green", "red"]
    assert run.changes().loc[0, ["word", "peak_period"]].tolist() == ["mouse", "green"]
    assert run.changes()["change_point"].isna().all()


def test_a_shifting_mix_of_sources_is_no_change_within_sources():
    frame, random = topic_frame(1500), np.random.default_rng(0)
    frame["source"] = np.where(frame["year"] >= 2000, "wired", "farmers weekly")
    late = random.random(len(frame)) < np.where(frame["source"] == "wired", 0.8, 0.2)
    frame["year"] = 1980 + 20 * late + random.integers(20, size=len(frame))
    run = semtorch.train(frame, period="20y", **COUNTED)
    assert "mouse" in significant(run.changes())
    for unit in (None, "document"):
        assert significant(changes(run, within="source", unit=unit).table) == []


def test_flags_name_the_cause():
    frame = topic_frame()
    late = frame["year"] >= 2000
    frame.loc[~late, "text"] += [f" law{n % 12} ban sea{n % 11} storm war{n % 7}." for n in range((~late).sum())]
    frame.loc[frame.index[late][:30], "text"] += " art1 Ban Ki art2."
    frame.loc[frame.index[-1], "text"] += "".join(f" art{n % 12} storm art{n % 7}." for n in range(40))
    flags = semtorch.train(frame, period="10y", **COUNTED).changes().set_index("word")["flags"]
    assert "name (30 of 30 uses capitalised)" in flags["ban"] and 'phrase "ban ki" (30 of 30 uses)' in flags["ban"]
    assert flags["storm"] == "few documents (40 of 40 uses in 1)"
    assert pd.isna(flags["mouse"])


def test_frequencies_equal_scipys_and_numbers_are_not_scored():
    frame = topic_frame()
    frame["text"] += np.where(frame["year"] >= 2000, " blog 42.", " telex 42.")
    run = semtorch.train(frame, period="10y", test=False, **COUNTED)
    table, sizes = run.frequencies().set_index("word"), np.array([p["tokens"] for p in run.header["periods"]])
    assert table["status"].dropna().to_dict() == {"blog": "new", "telex": "gone"}
    for word in ("blog", "mouse"):
        counts = np.array([run[period].uses.get(word, 0) for period in run.periods])
        expected = stats.power_divergence(counts, counts.sum() * sizes / sizes.sum(), lambda_="log-likelihood")
        assert table.loc[word, "keyness"] == pytest.approx(expected.statistic)
        np.testing.assert_allclose(table.filter(like="per_million").loc[word].astype(float), 1e6 * counts / sizes)
    assert "42" not in set(run.changes()["word"])
    assert "42" in set(changes(run, numbers=True).table["word"])


def test_a_saved_run_is_scored_again_with_other_periods(corpus_file, tmp_path):
    corpus_copy = shutil.copy(corpus_file, tmp_path / "texts.csv")
    semtorch.train(
        corpus_copy, period="5y", out=tmp_path / "run", store=tmp_path / "stores", reproducible=True, **QUICK
    )
    run = semtorch.load(tmp_path / "run")
    pd.testing.assert_series_equal(changes(run).table["change"], run.changes()["change"])
    for periods, model in (
        ([1990, 2000, 2010], "joint"),
        ([[1990, 1995], [2005, 2010]], "joint"),
        ([1990, 1999, 2010], "svd"),
    ):
        result = changes(run, periods=periods)
        assert (result.table["word"][0], result.metrics["model"], len(result.metrics["periods"])) == ("mouse", model, 2)

    shutil.rmtree(tmp_path / "stores")
    moved = corpus_copy.rename(tmp_path / "moved.csv")
    with pytest.raises(SemtorchError, match="needs the run's texts"):
        changes(run)
    assert changes(run, test=False).table["word"][0] == "mouse"
    assert changes(run, path=moved.rename(corpus_copy)).table["q_value"][0] <= 0.05


@pytest.mark.parametrize("form", ["text", "binary", "glove"])
def test_vectors_from_elsewhere_are_aligned(tmp_path, form):
    gensim, random = pytest.importorskip("gensim"), np.random.default_rng(0)
    words, old = [f"Word{n}" for n in range(299)] + ["café"], random.normal(size=(300, 10))
    new = old + 0.05 * random.normal(size=old.shape)
    new[42] = -old[42]
    paths = [tmp_path / f"{year}.{'bin.gz' if form == 'binary' else 'txt'}" for year in (1900, 2000)]
    for path, vectors, order in zip(
        paths, (old, new @ stats.ortho_group.rvs(10, random_state=0)), (1, -1), strict=True
    ):
        keyed = gensim.models.KeyedVectors(10)
        keyed.add_vectors(words[::order], vectors[::order])
        keyed.save_word2vec_format(str(path), binary=form == "binary", write_header=form != "glove")
    table = semtorch.load(semtorch.train(paths, model="vectors", out=tmp_path / "run").path).changes()
    assert (table["word"][0], len(table)) == ("Word42", 300)
    assert table["cosine_distance"][1:].max() < 0.02
    assert table[["p_value", "count"]].isna().all(axis=None)

    paths[1].write_bytes(paths[1].read_bytes()[:-30])
    with pytest.raises(SemtorchError, match=paths[1].name):
        semtorch.train(paths, model="vectors")


def test_strata_that_do_not_span_periods_are_refused(corpus_file):
    with pytest.raises(SemtorchError, match=r"change\.unit=year instead"):
        semtorch.train(corpus_file, period="10y", within="year", **COUNTED)


def test_reprints_are_no_evidence():
    random, frame = np.random.default_rng(0), topic_frame(200)
    frame = pd.concat([frame.assign(late=random.integers(2, size=200))] * 5)
    frame["year"] = 1900 + 50 * frame["late"] + random.integers(50, size=len(frame))
    table = semtorch.train(frame, period="50y", words=pd.Series(frame["text"].iloc[0].split()), **COUNTED).changes()
    assert table["q_value"].notna().sum() > 20
    assert significant(table) == []


def test_words_tested_in_batches_give_the_same_findings(monkeypatch):
    frame = topic_frame()
    whole = semtorch.train(frame, period="10y", model="ppmi", progress=False).changes()
    monkeypatch.setattr("semtorch.change.usage.sums._MOST_SUM_BYTES", 1)
    monkeypatch.setattr("semtorch.change.usage.sums._LEAST_WORDS_AT_ONCE", 30)
    shared = semtorch.train(frame, period="10y", model="ppmi", progress=False).changes()
    assert set(shared["word"]) == set(whole["word"])
    assert (shared["word"][0], shared["change_point"][0]) == ("mouse", "2000-2009")
    assert shared["q_value"].to_numpy() == pytest.approx(stats.false_discovery_control(shared["p_value"]))
