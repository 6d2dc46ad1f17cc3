import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from semtorch import SemtorchError
from semtorch.corpus.store.build import open_store
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.settings import DataSettings
from tests.corpora import corpus_of, prose, topic_frame, write

CLEAN = 'date,text\n1990-03-14,"One, two; café"\n2001-12-02,three\n'


def test_the_store_keeps_text_and_columns():
    frame = pd.DataFrame(
        {"year": [-91, 1990], "text": ["Old  text", "half \ud83d"], "party": ["x", None]}, dtype=object
    )
    store = open_store(DataSettings(path=frame))
    assert [text for text, _ in store.records(np.arange(2))] == ["Old  text", "half \ufffd"]
    assert store.column("Party", "data.group").tolist() == ["x", ""]
    assert str(np.datetime64(int(store.documents["day"][0]), "D")) == "-091-01-01"


def test_the_store_is_reused_until_the_files_change(tmp_path):
    path = write(tmp_path, "a.csv", CLEAN)
    first = corpus_of(path).store.folder
    written = (first / "tokens.i32").stat().st_mtime_ns
    assert corpus_of(path, periods=[1900, 2000]).store.folder == first
    assert (first / "tokens.i32").stat().st_mtime_ns == written
    write(tmp_path, "a.csv", CLEAN.replace("three", "eight"))
    assert "eight" in corpus_of(path).words


def test_a_damaged_store_is_not_used(tmp_path):
    path = write(tmp_path, "a.csv", CLEAN)
    (corpus_of(path, store=str(tmp_path)).store.folder / "tokens.i32").write_bytes(b"1234")
    with pytest.raises(SemtorchError, match="damaged"):
        corpus_of(path, store=str(tmp_path))


def test_counts_equal_brute_force_across_batches(monkeypatch):
    monkeypatch.setattr("semtorch.corpus.store.batches._BATCH_CHARACTERS", 5000)
    monkeypatch.setattr("semtorch.corpus.corpus._COUNTING_TOKENS", 50)
    frame = topic_frame(100, seed=5).sample(frac=1, random_state=0)
    corpus = corpus_of(frame, periods=[[1990, 1995], [2000, 2010]], min_count=8)
    assert corpus.periods == ["1990-1994", "2000-2009"]
    assert corpus.left_out == {"outside the periods": frame["year"].between(1995, 1999).sum()}
    for period, years in enumerate([(1990, 1994), (2000, 2009)]):
        expected = Counter(Tokenizer().tokenize(" ".join(frame["text"][frame["year"].between(*years)])))
        assert corpus.counts.toarray()[period].tolist() == [expected[word] for word in corpus.words]
    assert (np.diff(corpus.counts.sum(axis=0)) <= 0).all()


def test_undated_files_are_periods_in_the_order_given(tmp_path):
    corpus = corpus_of([write(tmp_path, "old.txt", "a b\n\nc\n"), write(tmp_path, "new.txt", "a\n")])
    assert corpus.periods == ["old", "new"]
    assert corpus.document_period.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"periods": [1900, 1950, 2020]}, "Period 1900-1949 is empty.*from 1990"),
        ({"period": "1m"}, "data.period is finer than the dates"),
        ({"period": "decade"}, "like 10y"),
        ({"min_count": 10**6}, "too small"),
        ({"date_column": "when"}, "no column when"),
    ],
)
def test_bad_periods_are_explained(corpus_file, settings, message):
    with pytest.raises(SemtorchError, match=message):
        corpus_of(corpus_file, **settings)


def test_the_un_corpus_has_its_published_sizes(data):
    corpus = corpus_of(data / "ungdc", period="10y", min_count=5, keep_repeats=True)
    assert np.bincount(corpus.document_period).tolist() == [152, 557, 991, 1245, 1485, 1729, 1890, 1939, 964]
    assert corpus.period_sizes.sum() == pytest.approx(31_910_975, rel=0.02)


def dated_rows(good=4, **others):
    rows = [{"date": str(1990 + n % 2), "party": "AB"[n % 2], "text": prose(n)} for n in range(good)]
    return rows + [
        {"date": date.replace("none", ""), "text": prose([n, 1])} for date, k in others.items() for n in range(k)
    ]


def test_every_document_is_accounted_for(tmp_path):
    rows = [*dated_rows(none=1, soon=1), {"date": "1990", "text": " <br> "}, {"date": "1850", "text": "old"}]
    lines = [*map(json.dumps, [*rows, rows[0] | {"date": "1991"}]), '{"text": "cut']
    account = corpus_of(write(tmp_path, "a.jsonl", "\n".join(lines)), periods=[1990, 1991, 1992]).account()
    assert account["left_out_examples"] == {
        "unreadable": [
            "a.jsonl, line 6 ('soon' is not a date: not a known spelling)",
            "a.jsonl, line 10 (not JSON: Unterminated string starting at)",
        ],
        "empty": ["a.jsonl, line 7"],
        "no date": ["a.jsonl, line 5"],
        "outside the periods": ["a.jsonl, line 8"],
        "repeated": ["a.jsonl, line 9 (of a.jsonl, line 1)"],
    }
    assert account["documents_read"] == account["documents_kept"] + sum(account["documents_left_out"].values()) == 10
    assert account["words_per_period"] == {"1990": 120, "1991": 120}


def test_a_run_stops_when_over_half_are_undated_or_unreadable():
    assert corpus_of(dated_rows(none=2, soon=2)).left_out == {"unreadable": 2, "no date": 2}
    rows = dated_rows(none=2, soon=3)
    with pytest.raises(SemtorchError, match=r"5 of 9 documents.*line 7 \('soon'.*data.max_unusable"):
        corpus_of(rows)
    assert len(corpus_of(rows, max_unusable=0.6).documents()) == 4
    with pytest.raises(SemtorchError, match="5 of 9"):  # copies and empty documents do not hide the loss
        corpus_of(rows + rows[:2] * 9 + [{"date": "1990", "text": ""}] * 9)
    with pytest.raises(SemtorchError, match="'soon' is not a date"):
        corpus_of(dated_rows(0, soon=3))
    assert len(corpus_of(rows, filter="party=A,B").documents()) == 4


@pytest.mark.parametrize(
    ("conditions", "kept"),
    [
        ("party=a", [0, 2]),
        ("Party != A", [1, 3]),
        ("party=A,B; date>1990", [1, 3]),
        ({"date": 1990.0, "party": ["A", "B"]}, [0, 2]),
    ],
)
def test_filters_are_views_of_one_store(conditions, kept):
    corpus = corpus_of(dated_rows(), filter=conditions)
    assert corpus.documents().tolist() == kept
    assert corpus.left_out == {"filtered": 2}
    assert corpus.store.folder == corpus_of(dated_rows()).store.folder


@pytest.mark.parametrize(
    ("conditions", "message"),
    [("party=C", "no document has party=C. It has: A, B"), ("side=A", "not a column"), ("A", "not a condition")],
)
def test_bad_filters_are_explained(conditions, message):
    with pytest.raises(SemtorchError, match=message):
        corpus_of(dated_rows(), filter=conditions)


def test_folders_can_be_groups(tmp_path):
    for number, name in enumerate(["whig/a.txt", "tory/b.txt", "whig/c.txt"]):
        write(tmp_path, name, prose(number))
    corpus = corpus_of(tmp_path, group="folder")
    assert (corpus.periods, corpus.period_sizes.tolist()) == (["tory", "whig"], [60, 120])
