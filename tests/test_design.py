"""The test finds for itself what ties documents together. `benchmarks.nulls` has the same on real texts."""

import textwrap

import numpy as np
import pandas as pd
import pytest

import semtorch
from semtorch.change.scores.from_texts import TextScorer
from semtorch.change.significance.design import plan_test
from semtorch.change.usage import sums as usage
from semtorch.compute import Compute
from semtorch.corpus.repeats.passages import find_repeated_tokens
from semtorch.settings import ChangeSettings
from tests.corpora import TOPICS, corpus_of, prose, topic_frame, write

WORDS = np.array([f"w{number}" for number in range(150)])
COUNTED = {"model": "ppmi", "progress": False, "period": "20y"}


def in_style(style, random):
    """Each style has its own favourite words, and its own words to follow each."""
    own = np.random.default_rng([7, int(style)])
    chances, follower = own.dirichlet(np.full(len(WORDS), 3)), own.permutation(len(WORDS))
    words = random.choice(len(WORDS), 200, p=chances)
    words[1::4] = follower[words[::4]]
    return " ".join(WORDS[words]) + "."


def written_by(writers, years, **columns):
    random = np.random.default_rng(0)
    return pd.DataFrame({"year": years, "x": writers, "text": [in_style(w, random) for w in writers], **columns})


def by_periods(writers, later):
    return written_by(writers, 1960 + 20 * later + np.random.default_rng(1).integers(20, size=len(writers)))


def design_of(texts, **settings):
    return plan_test(corpus_of(texts, **settings), ChangeSettings(), 1)


def results(texts, **settings):
    return TextScorer.plan(corpus_of(texts, **settings), ChangeSettings(), Compute("cpu", 2, 1)).test()


def holds(table):
    return table["p_value"].count() > 50 and (table["p_value"] < 0.05).mean() < 0.15 and table["q_value"].min() > 0.05


WRITERS = np.arange(480) % 12
NESTED = by_periods(WRITERS, WRITERS >= 6)


def test_writers_who_keep_to_a_period_become_the_units(capsys):
    run = semtorch.train(NESTED.assign(junk=NESTED.index % 7, number=NESTED.index), **COUNTED)
    assert run.metrics["units"] == "12 values of x" and holds(run.changes())
    assert "Documents with the same x are alike in usage" in capsys.readouterr().out
    assert semtorch.train(NESTED.drop(columns="x"), **COUNTED).metrics["significant_words"] > 50


@pytest.mark.parametrize(
    ("pattern", "column"),
    [
        ("{x}/{year}_n{n}.txt", "folder"),
        ("{x}/{year}/n{n}.txt", "folder_1"),
        ("{x}_{year}_n{n}.txt", "file_without_numbers"),
    ],
)
def test_folders_and_file_names_tie_documents_too(tmp_path, pattern, column):
    for row in NESTED[::5].itertuples():
        write(tmp_path, pattern.format(x="abcdefghijkl"[row.x], year=row.year, n=row.Index), row.text)
    assert design_of(tmp_path, period="20y").units.description == f"12 values of {column}"


def test_groups_of_writers_are_compared_by_writer():
    frame = written_by(WRITERS, 1960 + np.arange(480) // 12, side=WRITERS >= 6)
    assert design_of(frame, group="side").found == ["x"] and holds(results(frame, group="side"))


def test_a_shifting_mix_is_compared_within_writers():
    later = np.random.default_rng(2).random(480) < np.where(WRITERS % 4 < 2, 0.85, 0.15)
    frame = by_periods(WRITERS % 4, later)
    assert design_of(frame, period="20y").within == ["x"] and holds(results(frame, period="20y"))


def test_a_writer_across_an_edge_is_permuted_whole():
    writers = np.arange(640) % 16
    frame = written_by(writers, 1922 + 5 * writers + np.arange(640) // 16 % 5)
    units = design_of(frame, period="10y").units
    assert len(units) > len(units.permuted()) == 16 and holds(results(frame, period="10y"))


@pytest.mark.parametrize("years", [np.arange(480) // 12, 39 * (np.arange(480) // 240)], ids=["running", "two dates"])
def test_one_writer_for_each_period_gives_no_q_values(years):
    run = semtorch.train(written_by(years >= 20, 1960 + years), **COUNTED)
    assert run.changes()[["p_value", "q_value"]].isna().all(axis=None) and run.changes()["change"].notna().all()
    assert "2 values of x, the data cannot tell change" in run.metrics["test_note"]


def test_a_few_dates_whose_documents_are_alike_are_the_units():
    frame = written_by(WRITERS % 8, 1962 + 5 * (WRITERS % 8)).drop(columns="x")
    design = design_of(frame, period="20y")
    assert design.units.description == "8 blocks of 1y" and "same date" in design.explain()


def test_shared_news_and_writers_must_both_be_allowed_for():
    random, writers = np.random.default_rng(0), np.arange(960) % 20
    years = 1970 + 10 * (writers >= 10) + random.integers(10, size=960)
    frame = written_by(writers, years)
    frame["text"] += [" " + in_style(year, random) for year in years]
    assert [grouping.name for grouping in design_of(frame, period="10y").groupings] == ["x", "1y"]
    assert holds(results(frame, period="10y"))


def test_columns_that_only_restate_the_date_or_span_it_evenly_change_nothing():
    random, years = np.random.default_rng(0), 1960 + np.arange(480) // 12
    frame = written_by(WRITERS, years, era=np.where(years < 1980, "old", "new"), session=years - 1945, five=years // 5)
    drift = [
        " ".join(in_style(100 + (random.random() * 40 < year - 1960), random).split()[:50]) for year in years.repeat(4)
    ]
    frame["text"] += [" " + " ".join(parts) for parts in np.reshape(drift, (-1, 4))]
    assert design_of(frame, period="20y").record() == {"groupings": [["time", "1y"]], "within": [], "found": []}


@pytest.mark.parametrize("length", [6, 20])
def test_a_repeated_sentence_is_one_piece_of_evidence(length):
    random, rows = np.random.default_rng(0), []
    pool = np.array([" ".join(random.choice(WORDS, length)) + "." for _ in range(4000)], object)
    for _ in range(10):
        report = random.choice(pool, 30)
        for year in range(1970, 1990):
            report = np.where(random.random(30) < 0.3, random.choice(pool, 30), report)
            rows.append((year, " ".join(random.permutation(report))))
    corpus = corpus_of(rows, period="10y", keep_repeats=True)
    distinct = {sentence for _, text in rows for sentence in text.replace(". ", ".").split(".")[:-1]}
    assert (~find_repeated_tokens(corpus, 1)).sum() == pytest.approx(length * len(distinct), rel=0.02)
    assert holds(results(rows, period="10y"))


def test_the_copy_that_counts_is_not_the_earliest():
    rows = [(year, f"{prose([year, n], 30)} {prose(n, 15)}") for year in (1990, 2000) for n in range(200)]
    corpus = corpus_of(rows, period="10y")
    assert np.mean(np.flatnonzero(find_repeated_tokens(corpus, 1)) < 200 * 45) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\n\n".join(textwrap.wrap(text, 30)),
        lambda text: "\n".join(textwrap.wrap(text.replace(".", ""), 20)),
        str.upper,
        lambda text: text.replace("farm", "fa-\nrm").replace("tech", "te\u00ad\r\nch"),
    ],
    ids=["double-spaced", "short lines", "capitals", "hyphens"],
)
def test_layout_is_not_language(edit):
    frame = topic_frame()
    frame["text"] = frame["text"].str.replace("mouse", "")
    frame.loc[frame["year"] >= 2000, "text"] = frame["text"].map(edit)
    table = results(frame, period="10y")
    assert len(table) == 12 * len(TOPICS) and holds(table)


def test_lines_that_are_documents_may_be_wrapped_too(tmp_path):
    texts = topic_frame(years=(1990, 1991))["text"]
    old, new = write(tmp_path, "old.txt", "\n".join(texts[:300])), tmp_path / "new.txt"
    new.write_text("\n".join(textwrap.wrap(" ".join(texts[300:]), 20)))
    assert holds(results([old, new]))


def test_a_words_findings_do_not_depend_on_which_words_are_named():
    frame = topic_frame(years=(1990, 2002))
    frame["text"] = frame["text"].str.replace("law3", "1848")
    whole, named = (
        semtorch.train(frame, periods=[1990, 1996, 2002], model="ppmi", progress=False, **words)
        .changes()
        .set_index("word")
        for words in ({}, {"words": ["mouse", "sea1", "farm2", "1848"]})
    )
    assert named["p_value"].count() == 4
    named = named.drop("1848")[["change", "p_value"]]
    pd.testing.assert_frame_equal(named, whole.loc[named.index, list(named)])


def test_sums_go_on_past_the_steps_of_a_float32():
    corpus = corpus_of(["a b"], min_count=1)
    corpus.store.tokens = np.tile(np.array([0, 0, 0, 0, 0, 0, 0, 1], np.int32), 2_500_000)
    corpus.store.document_offsets = np.array([0, 20_000_000])
    contexts = np.ones((2, usage.TOPIC_DIM), np.float32), np.ones((2, usage.SIDE_DIM), np.float32)
    units = plan_test(corpus_of(["a b"]), ChangeSettings(unit="document"), 1).units
    sums, counts = usage.sum_usages(
        corpus, np.arange(1), contexts, np.zeros(20_000_000, bool), units, None, Compute("cpu", 1, 1)
    )
    assert counts[0, 0] == 17_500_000
    assert sums[0, 0, 0] / counts[0, 0] == pytest.approx(usage.TOPIC_DIM**-0.5, rel=0.002)


def test_an_id_that_names_its_writer_ties_documents():
    frame = by_periods(WRITERS, WRITERS >= 6)
    frame["x"] = [f"{'abcdefghijkl'[writer]}_{number}" for number, writer in enumerate(WRITERS)]
    assert design_of(frame, period="20y").units.description == "12 values of x_without_numbers"
