import ctypes.util
import gzip
import math
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import semtorch
from benchmarks.peers import count_wildcards
from semtorch import SemtorchError
from semtorch.models.counts import link_grammar
from semtorch.models.counts.ngrams import count_ngrams
from semtorch.tasks.export import export
from semtorch.tasks.features import classes
from tests.corpora import QUICK, corpus_of, topic_frame, write

PAPER = [
    "dog chased cat",
    "cat chased mouse",
    "dog chased squirrel",
    "dog killed chicken",
    "cat killed mouse",
    "cat chased cockroach",
]
SENTENCES = ["the {} {} the {}".format(*words.split()) for words in PAPER]
HEADS, LABELS = [2, 3, 0, 5, 3, 3], ["det", "nsubj", "root", "det", "obj", "punct"]
DOG = {"the * chased": 2, "the * killed": 1}
CAT = DOG | {"chased the *": 1}
PLAIN = {"model": "features", "weighting": "count", "min_count": 1, "progress": False}
needs_link_grammar = pytest.mark.skipif(
    not ctypes.util.find_library("link-grammar"), reason="link-grammar is not installed"
)


def conllu(sentences, heads=HEADS, comment=""):
    return "".join(
        comment
        + "".join(
            f"{n}\t{word}\t_\t_\t_\t_\t{heads[n - 1]}\t{LABELS[n - 1]}\t_\t_\n"
            for n, word in enumerate([*text.split(), "."], 1)
        )
        + "\n"
        for text in sentences
    )


def counts(run, word):
    return dict(run[run.periods[0]].features(word)[["frame", "count"]].to_numpy())


def test_the_papers_example():
    run = semtorch.train(SENTENCES, **PLAIN)
    vectors = run["all"]
    assert (counts(run, "dog"), counts(run, "cat")) == (DOG, CAT)
    assert [vectors.similarity("dog", "cat", m) for m in ("dot", "cosine", "jaccard")] == pytest.approx(
        [5, 5 / math.sqrt(30), 3 / 4]
    )
    assert vectors.why_similar("dog", "cat")["part"].tolist() == pytest.approx([4 / math.sqrt(30), 1 / math.sqrt(30)])
    assert [vectors.most_similar("dog", measure=m) for m in ("dot", "jaccard")] == [[("cat", 5)], [("cat", 0.75)]]
    assert (
        vectors.notation("cat", "link-grammar") == "cat: [the- & chased+]2 or [chased- & the-]1 or [the- & killed+]1;"
    )
    assert [line.index(" cat") for line in run.stalk("cat").splitlines()] == [19] * 4


def test_the_experiment_prints_all_three_notations(tmp_path):
    command = [sys.executable, "-X", "utf8", Path(__file__).parents[1] / "evaluate.py", "experiment=feature_vectors"]
    printed = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
    for line in (
        "dog = 2|the * chased⟩ + |the * killed⟩",
        "2(←the ⊗ →chased)",
        "[the- & chased+]2",
        "cosine 0.9129, dot 5",
    ):
        assert line in printed


@pytest.mark.parametrize(
    ("size", "min_count", "threads"), [(2, 1, 1), (3, 1, 2), (3, 3, 2), (4, 2, 3), (7, 1, 2), (30, 1, 2)]
)
def test_ngrams_equal_a_counter(size, min_count, threads):
    random = np.random.default_rng(size)
    sentences = [[f"w{n}" for n in random.zipf(1.5, random.integers(1, 14)) % 300] for _ in range(400)]
    corpus = corpus_of(
        [(1990 + n % 2, " ".join(s)) for n, s in enumerate(sentences)], period="1y", min_count=min_count, clean=False
    )
    (names, found), (offsets, row_words) = count_ngrams(corpus, size, min_count, threads), corpus.rows()
    expected = Counter()
    for period in (0, 1):
        known = {corpus.words[word] for word in row_words[offsets[period] : offsets[period + 1]]}
        pairs = count_wildcards(sentences[period::2], size)
        expected += {(period, word, " ".join(frame)): n for (word, frame), n in pairs.items() if word in known}
    totals = Counter(frame for _, _, frame in expected.elements())
    cells = zip(*sparse.find(found), strict=True)
    assert {
        (int(row >= offsets[1]), corpus.words[row_words[row]], names[column].as_py()): n for row, column, n in cells
    } == {key: n for key, n in expected.items() if totals[key[2]] >= min_count}


def test_weights_follow_their_formulas():
    dice, ppmi = (
        semtorch.train(SENTENCES, **PLAIN | {"weighting": name, "smoothing": 1})["all"].features("dog")
        for name in ("logdice", "ppmi")
    )
    assert dict(dice[["frame", "weight"]].to_numpy()) == pytest.approx(
        {"the * chased": 14 + math.log2(4 / 7), "the * killed": 14 + math.log2(2 / 5)}
    )
    assert ppmi["weight"].tolist() == pytest.approx([math.log(2 * 30 / (3 * 4))] * 2)


def test_dependency_frames_give_the_papers_vectors_and_arcs_name_their_relations(tmp_path):
    path = write(tmp_path, "a.conllu", conllu(SENTENCES) + conllu(["the cow saw the cow"], "______"))
    run = semtorch.train(path, contexts="frames", **PLAIN)
    assert (counts(run, "dog"), counts(run, "cat")) == (DOG, CAT)
    assert (run.metrics["sentences"], run.metrics["sentences_not_parsed"]) == (7, 1)
    assert math.isnan(run[run.periods[0]].similarity("cow", "dog"))
    assert counts(semtorch.train(path, contexts="arcs", **PLAIN), "dog") == {
        "the/det *": 3,
        "* chased/nsubj⁻¹": 2,
        "* killed/nsubj⁻¹": 1,
    }
    with pytest.raises(SemtorchError, match=r"b\.conllu, line 2: the head 9"):
        semtorch.train(write(tmp_path, "b.conllu", conllu(SENTENCES, [2, 9, 0, 5, 3, 3])), **PLAIN)


def test_spacy_parses_raw_text(tmp_path):
    spacy = pytest.importorskip("spacy")
    spacy.util.fix_random_seed(0)
    pipeline, tree = (
        spacy.blank("en"),
        {"heads": [1, 2, 2, 4, 2, 2], "deps": [label.replace("root", "ROOT") for label in LABELS]},
    )
    pipeline.add_pipe("parser", config={"min_action_freq": 1})
    examples = [spacy.training.Example.from_dict(pipeline.make_doc(f"{text}."), tree) for text in SENTENCES]
    pipeline.initialize(lambda: examples)
    for _ in range(30):
        pipeline.update(examples)
    pipeline.to_disk(tmp_path / "parser")
    run = semtorch.train(iter([". ".join(SENTENCES)]), contexts="frames", parser=str(tmp_path / "parser"), **PLAIN)
    assert (counts(run, "dog"), counts(run, "cat")) == (DOG, CAT)
    with pytest.raises(SemtorchError, match=r"cannot load absent.*spacy download"):
        semtorch.train(SENTENCES, contexts="arcs", parser="absent", **PLAIN)


@needs_link_grammar
def test_link_grammar_gives_the_papers_vectors_and_counts_its_failures():
    run = semtorch.train([*SENTENCES, "!exit of the the of"], contexts="disjuncts", **PLAIN)
    assert (counts(run, "dog"), counts(run, "cat"), run.metrics["sentences_not_parsed"]) == (DOG, CAT, 1)
    assert "the/D * chased/S" in counts(semtorch.train(SENTENCES, contexts="disjuncts", labels=True, **PLAIN), "dog")


def test_a_missing_link_grammar_names_its_install_command(monkeypatch):
    link_grammar._load.cache_clear()
    monkeypatch.setattr("ctypes.util.find_library", lambda _: None)
    with pytest.raises(SemtorchError, match="apt-get install link-grammar"):
        semtorch.train(SENTENCES, contexts="disjuncts", **PLAIN)


@pytest.mark.parametrize(("name", "sentences", "word"), [("en_ewt", 2001, "go"), ("zh_gsdsimp", 500, "是")])
def test_the_treebanks_load_and_their_arcs_equal_a_plain_count(data, name, sentences, word):
    path = data / f"ud/{name}-ud-dev.conllu.gz"
    run, expected = semtorch.train(path, contexts="arcs", labels=False, clean=False, **PLAIN), Counter()
    for block in gzip.decompress(path.read_bytes()).decode().strip().split("\n\n"):
        rows = {row[0]: row for line in block.split("\n") if (row := line.split("\t"))[0].isdecimal()}
        for own, other in (
            (a, b) for row in rows.values() if row[6] != "0" for a, b in ((row, rows[row[6]]), (rows[row[6]], row))
        ):
            if own[1].lower() == word and any(map(str.isalnum, other[1])):
                expected[f"{other[1]} *".lower() if int(other[0]) < int(own[0]) else f"* {other[1]}".lower()] += 1
    assert counts(run, word) == expected
    assert run.metrics["sentences_not_parsed"] == 0 and sentences - 25 <= run.metrics["sentences"] <= sentences


def test_a_changed_word_shows_its_frames_after_saving_and_in_the_report(tmp_path):
    frame = topic_frame()
    frame["text"] += np.where(frame["year"] < 2000, " A grey mouse squeaks.", " Click your mouse twice.")
    semtorch.train(frame, model="features", period="10y", out=tmp_path / "run", progress=False)
    run = semtorch.load(tmp_path / "run")
    assert run.frames("mouse", 1)[["status", "frame"]].to_numpy().tolist() == [
        ["gained", "your * twice"],
        ["lost", "grey * squeaks"],
    ]
    assert run.changes()["word"][0] == "mouse" and "your * twice" in (tmp_path / "run/report.html").read_text(
        encoding="utf-8"
    )
    export(run, tmp_path / "out")
    assert "your * twice" in np.load(tmp_path / "out/2000-2009.npz")["contexts"]


def grammar(random, size):
    return [
        "the {} {} the {}".format(
            *(random.choice(slot.split()) for slot in ("dog cat fox", "chased saw", "ball stick car"))
        )
        for _ in range(size)
    ]


def test_classes_are_words_of_like_frames():
    table = classes(grammar(np.random.default_rng(0), 300), count=4, progress=False).table
    assert sorted(table.groupby("class")["word"].agg(sorted)) == [
        ["ball", "car", "stick"],
        ["cat", "dog", "fox"],
        ["chased", "saw"],
        ["the"],
    ]


@pytest.mark.parametrize("model", ["joint", "sgns", "svd"])
def test_other_models_train_on_dependency_contexts(tmp_path, model):
    random = np.random.default_rng(0)
    path = write(
        tmp_path,
        "a.conllu",
        "".join(conllu(grammar(random, 600), comment=f"# year = {year}\n") for year in (1990, 2000)),
    )
    run = semtorch.train(path, model=model, contexts="arcs", period="10y", out=tmp_path / "run", **QUICK)
    for loaded in (run, *[semtorch.load(path) for path in tmp_path.glob("run/checkpoints/*.ckpt")]):
        vectors = loaded["2000-2009"]
        assert len(vectors) == 9 and {word for word, _ in vectors.most_similar("dog", topn=2)} == {"cat", "fox"}
