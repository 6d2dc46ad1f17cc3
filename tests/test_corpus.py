import bz2
import gzip
import json
import lzma
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from semtorch import SemtorchError
from semtorch.corpus.build import open_store
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.tokenizer import Tokenizer
from semtorch.settings import DataSettings
from tests.corpora import topic_frame

CLEAN = 'date,text\n1990-03-14,"One, two; café"\n2001-12-02,three\n'
ROWS = [{"date": "1990-03-14", "text": "One, two; café"}, {"date": "2001-12-02", "text": "three"}]
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def contents(path, **settings):
    store = open_store(DataSettings(path=path, **settings))
    return [store.words[0][word] for word in store.words[1][store.tokens]], store.documents[
        ["day", "token_end"]
    ].to_numpy().tolist()


def corpus_of(path, **settings):
    return Corpus.open(DataSettings(path=path, **{"min_count": 1, **settings}))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", 'Text export, by date\n\nDATE ; Text \n14.03.1990; "One, two; café"\n;\n\n02.12.2001;three\n'),
        ("a.tsv", "speech_text\tid\tPublication date\nOne, two; café\t1\t3/14/1990\nthree\t2\t12/2/2001\n"),
        ("a.csv", 'sep=,\n日期,正文,\n1990年3月14日,"One, two; café",\n2 Dec 2001,three,\n'),
        ("a.jsonl", JSONL + "\n  \n"),
        ("a.jsonl.gz", gzip.compress(JSONL.encode())),
        ("a.csv.bz2", bz2.compress(CLEAN.encode())),
        ("a.csv.xz", lzma.compress(CLEAN.encode())),
    ],
)
def test_every_spelling_gives_the_same_store(tmp_path, name, content):
    assert contents(write(tmp_path, name, content)) == (["one", "two", "café", "three"], [[7377, 3], [11658, 4]])


def test_frames_folders_and_other_encodings_give_the_same_store(tmp_path):
    expected = contents(write(tmp_path, "a.csv", CLEAN))
    frame = pd.DataFrame(ROWS).astype({"date": "datetime64[s]"})
    assert contents(frame) == contents(frame.set_index("date")) == expected
    assert contents(write(tmp_path, "b.csv", CLEAN.encode("cp1252")), encoding="cp1252") == expected
    for name, text in {"1990/03/14.txt": "One, two;\ncafé", "x-2001-12-02.txt": "three", "README.txt": "no"}.items():
        write(tmp_path / "folder", name, text)
    assert contents(tmp_path / "folder") == contents(tmp_path / "folder/**/*.txt") == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "year,words\n1990,a\n", "no text column; its columns are: year, words.*data.text_column"),
        ("a.jsonl", '{"year": 1990, "words": "a"}\n', "no text column"),
        ("a.csv", "year,content,body\n1990,a,b\n", "content and body could each be the text"),
        ("a.csv", "year,text\n1990,a\n1991,b, c\n", "line 3 is broken"),
        ("a.csv", 'year,text\n1990,"a\n1991,b\n', "line 2 is broken"),
        ("a.csv", "date,text\n01/02/2003,a\n", "line 2.*data.day_first"),
        ("a.csv", "date,text\n1990,a\nsoon,b\n", "line 3: 'soon' is not a date"),
        ("a.csv", "year,text\n2002-03,a\n2003-04,b\n", "pairs of years"),
        ("a.csv", "year,text\n", "No words"),
        ("a.csv", CLEAN.encode("cp1252"), "a.csv is not utf-8.*data.encoding"),
        ("a.jsonl", JSONL + '{"text": "cut', "line 3 is not JSON"),
        ("a.jsonl.gz", gzip.compress(JSONL.encode())[:-12], "a.jsonl.gz cannot be read"),
        ("a.pdf", "x", "not in a format"),
    ],
)
def test_bad_files_are_named_and_leave_no_store(tmp_path, name, content, message):
    with pytest.raises(SemtorchError, match=message):
        contents(write(tmp_path, name, content), store=str(tmp_path / "stores"))
    assert not [path for path in tmp_path.glob("stores/*") if path.is_dir()]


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
    monkeypatch.setattr("semtorch.corpus.batches._BATCH_CHARACTERS", 5000)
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


def test_unsegmented_text_is_refused_and_segmented_text_is_not():
    with pytest.raises(SemtorchError, match="without spaces"):
        corpus_of(pd.DataFrame({"text": ["今天天气很好，我们去公园散步。"]}))
    assert "天气" in corpus_of(pd.DataFrame({"text": ["今天 天气 很 好 ， 我们 去 公园 散步 。"]})).words


def test_the_un_corpus_has_its_published_sizes(data):
    corpus = corpus_of(data / "ungdc", period="10y", min_count=5)
    assert np.bincount(corpus.document_period).tolist() == [152, 557, 991, 1245, 1485, 1729, 1890, 1939, 964]
    assert corpus.period_sizes.sum() == pytest.approx(31_910_975, rel=0.02)
