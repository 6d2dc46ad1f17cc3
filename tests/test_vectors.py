import numpy as np
import pytest
from scipy import sparse
from scipy.stats import ortho_group

from semtorch import SemtorchError, WordVectors
from semtorch.tasks.export import export
from semtorch.vectors.alignment import align_periods
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.word_pairs import read_items, score_items


@pytest.fixture(scope="module")
def ours_and_gensims(saved_run, tmp_path_factory):
    gensim, out = pytest.importorskip("gensim"), tmp_path_factory.mktemp("export")
    export(saved_run, out)
    return saved_run["2000-2009"], gensim.models.KeyedVectors.load_word2vec_format(out / "2000-2009.txt")


def test_gensim_loads_the_export_exactly(ours_and_gensims):
    ours, theirs = ours_and_gensims
    assert theirs.key_to_index == ours.key_to_index
    np.testing.assert_array_equal(theirs.vectors, ours.vectors)


@pytest.mark.parametrize(
    "query",
    [{"positive": "mouse"}, {"positive": ["sea1", "law2"], "negative": ["art3"]}, {"positive": "war1", "topn": 999}],
)
def test_queries_equal_gensims(ours_and_gensims, query):
    ours, theirs = ours_and_gensims
    assert dict(ours.most_similar(**query)) == pytest.approx(dict(theirs.most_similar(**query)), abs=1e-5)
    assert np.all(np.diff([cosine for _, cosine in ours.most_similar(**query)]) <= 0)
    assert ours.similarity("Mouse", "sea1") == pytest.approx(theirs.similarity("mouse", "sea1"), abs=1e-6)


def test_scores_equal_gensims(ours_and_gensims, tmp_path):
    ours, theirs = ours_and_gensims
    random, words = np.random.default_rng(0), [*ours.index_to_key, "unknown"]
    pairs = [f"{a.upper()}\t{b}\t{random.random()}" for a, b in (random.choice(words, 2, False) for _ in range(200))]
    (tmp_path / "pairs.tsv").write_text("# comment\n" + "\n".join(pairs))
    expected = theirs.evaluate_word_pairs(tmp_path / "pairs.tsv")[1].statistic
    assert score_items(ours, read_items(tmp_path / "pairs.tsv"))[0] == pytest.approx(expected, abs=1e-3)

    questions = [f"sea{a} law{b} sea{c} law{d}" for a, b, c, d in (random.choice(13, 4, False) for _ in range(500))]
    (tmp_path / "questions.txt").write_text(": topics\n" + "\n".join(questions))
    expected = theirs.evaluate_word_analogies(tmp_path / "questions.txt")[0]
    assert score_items(ours, read_items(tmp_path / "questions.txt"))[0] == pytest.approx(expected) != 0


@pytest.mark.parametrize(
    "content",
    [
        "a b 1.5\nc d 2\n",
        "\ufeffMy pairs\n\nWord 1,Word 2,Human (mean)\r\na,b,1.5\r\n,,\r\nc,d,2\r\n",
        '"a";"b";1,5\n"c";"d";2\n',
        "1.5\ta\tb\n2\tc\td\n",
    ],
)
def test_pairs_as_people_save_them(tmp_path, content):
    (tmp_path / "pairs").write_bytes(content.encode())
    assert read_items(tmp_path / "pairs").to_numpy().tolist() == [["a", "b", 1.5], ["c", "d", 2]]


@pytest.mark.parametrize(
    "content", ["", "a b 1\nc d\n", "a b c\n", "w1,w2,score\na,b,#REF!\nc,d,2\ne,f,3\n", "1 a b 5\n2 c d 6\n"]
)
def test_unreadable_pairs_are_refused(tmp_path, content):
    (tmp_path / "pairs").write_text(content)
    with pytest.raises(SemtorchError, match="pairs"):
        read_items(tmp_path / "pairs")


def test_published_sets_are_read_whole(data):
    sizes = {"wordsim353.tsv": 353, "simlex999.txt": 999, "questions-words.txt": 19544, "zh_wordsim240.txt": 240}
    assert {name: len(read_items(data / "wordsim" / name)) for name in sizes} == sizes


def test_a_task_replaces_only_what_a_task_wrote(saved_run, tmp_path):
    export(saved_run, tmp_path / "out")
    export(saved_run, tmp_path / "out")
    (tmp_path / "1990-1999.txt").write_text("my corpus")
    for out in (tmp_path, saved_run.path):
        with pytest.raises(SemtorchError, match="Choose another out="):
            export(saved_run, out)
    assert (tmp_path / "1990-1999.txt").read_text() == "my corpus"


@pytest.mark.parametrize(
    ("word", "hint"), [("climat", "Did you mean climate"), ("climate-change", "splits it into: climate, change")]
)
def test_an_unknown_word_gets_a_hint(word, hint):
    with pytest.raises(KeyError, match=hint):
        WordVectors(["climate", "change"], np.eye(2)).most_similar(word)


def test_alignment_undoes_rotations_between_different_vocabularies():
    random = np.random.default_rng(0)
    truth = random.normal(size=(200, 8)).astype(np.float32)
    words = [np.sort(random.choice(200, size, replace=False)) for size in (90, 150, 120)]
    turns = [ortho_group.rvs(8, random_state=0), np.eye(8), ortho_group.rvs(8, random_state=1)]
    table = np.concatenate([truth[chosen] @ turn for chosen, turn in zip(words, turns, strict=True)]).astype(np.float32)
    offsets, rows = np.array([0, 90, 240, 360]), np.concatenate(words)
    align_periods(
        PeriodVectors(list(map(str, range(200))), list("abc"), sparse.csr_array((3, 200)), offsets, rows, table)
    )
    np.testing.assert_allclose(table, truth[rows], atol=1e-4)
