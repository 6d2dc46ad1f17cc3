import hashlib
import io
import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse

import semtorch
from semtorch import SemtorchError
from semtorch.concepts import algebra
from semtorch.concepts.algebra import Space
from semtorch.concepts.dictionary import read_dictionary
from semtorch.concepts.products import dense_product
from semtorch.concepts.roget import read_roget
from semtorch.concepts.thesaurus import read_thesaurus
from semtorch.tasks.antonymy import antonymy
from semtorch.tasks.concepts import function, senses, slides
from semtorch.tasks.themes import themes
from tests.corpora import write
from tests.servers import serving
from tests.test_readers import tarred

ROOT, WORDNET = Path(__file__).parents[1], Path("/usr/share/wordnet")
THESAURUS = """concept,parent,words,complementary,scalar,dual
Temperature,Matter,,,,
Heat,Temperature,"hot, warm, fire",,Cold,
Cold,Temperature,"ice, frost",,,
Weight,Matter,"heavy, mass",,Levity,
Levity,Matter,"light, feather",,,
Brightness,Sight,"light, sun",,Darkness,
Darkness,Sight,"dark, night",,,
Purchase,Trade,buy,,,Sale
Sale,Trade,sell,,,
Life,,alive,Death,,
Death,,dead,,,
Vehicle,,"car, wheel",,,
"""
DICTIONARY = """word,definition,antonyms,example
chilly,not warm,,
icy,#ant# hot,,
nippy,,fiery,
fiery,like fire,,
inferno,a fiery place,,
blaze,an inferno,,
light,of little mass; like a feather,,a light feather
light,bright as the sun,,light from the sun
truck,a big car,,
wagon,a truck,sun,
blorp,a kind of fnord,,
"""


def table(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


def learn(dictionary=DICTIONARY, **settings):
    return semtorch.train(table(dictionary), model="concepts", thesaurus=table(THESAURUS), progress=False, **settings)


@pytest.fixture(scope="module")
def small():
    return learn()


@pytest.fixture(scope="module")
def wordnet(data):
    """Without the dictionary's links, as a fair test needs."""
    if not WORDNET.exists():
        pytest.skip("WordNet is not installed (Debian's wordnet-base)")
    return semtorch.train(WORDNET, model="concepts", thesaurus=data / "roget1911/22.txt", links=False, progress=False)


def test_a_dense_product_equals_scipys():
    shapes = [(40, 30), (30, 20), (40, 5), (5, 20)]
    a, b, c, d = (sparse.random_array(shape, density=0.2, format="csr", rng=n) for n, shape in enumerate(shapes))
    np.testing.assert_allclose(dense_product((a, b), (c.tocsc(), d)), (a @ b + c @ d).toarray(), atol=1e-6)
    with pytest.raises(ValueError, match="is not"):
        dense_product((a, d))


def test_generators_follow_the_height_of_the_common_ancestor(small):
    heat = dict(zip(small.thesaurus.names, small.vector("HEAT").tolist(), strict=True))
    assert [heat[name] / heat["Heat"] for name in ("Cold", "Weight", "Vehicle")] == pytest.approx([2**-2, 2**-4, 2**-6])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("kind", [None, "scalar", "dual"])
def test_the_algebra_equals_its_formulas(small, kind, device):
    space, pairs = Space(small.thesaurus).to(device).double(), small.thesaurus.oppositions
    pairs = pairs if kind is None else pairs[pairs["kind"] == kind]
    other = {
        **dict(zip(pairs["concept"], pairs["other"], strict=True)),
        **dict(zip(pairs["other"], pairs["concept"], strict=True)),
    }
    xs, contexts = algebra.normalize(torch.rand(2, 4, 11, generator=torch.Generator().manual_seed(0)).double() ** 3).to(
        device
    )
    found, generators = space.anti(xs, contexts, kind).cpu().numpy(), space.generators.cpu().numpy()
    for x, context, anti in zip(xs.cpu().numpy(), contexts.cpu().numpy(), found, strict=True):
        weights = x ** (1 + x.std() / x.mean()) * np.maximum(x, context)
        expected = sum(weight * generators[other.get(concept, concept)] for concept, weight in enumerate(weights))
        assert anti == pytest.approx(expected / np.linalg.norm(expected))
    assert torch.allclose(algebra.angular_distance(xs, contexts), (xs * contexts).sum(1).acos())
    assert torch.allclose(algebra.in_context(xs, contexts), algebra.normalize(xs + (xs * contexts).sqrt()))
    assert algebra.angular_distance(0 * xs[:2], torch.stack([0 * xs[0], xs[0]])).tolist() == pytest.approx(
        [0, math.pi / 2]
    )


def test_the_context_chooses_among_opposites():
    rows = pd.DataFrame({"concept": ["Old", "New", "Young"], "scalar": ["New, Young", "", ""]})
    space = Space(read_thesaurus(rows))
    assert space.anti(space.generators[[0, 0]], space.generators[[1, 2]]).argmax(1).tolist() == [1, 2]


def test_meaning_travels_through_definitions_and_negation_turns_it(small):
    strongest = {
        word: small.concepts(word)["concept"][0]
        for word in ("blaze", "chilly", "icy", "nippy", "not alive", "isn't hot", "no, it is hot")
    }
    assert strongest == {
        "blaze": "Heat",
        "chilly": "Cold",
        "icy": "Cold",
        "nippy": "Cold",
        "not alive": "Death",
        "isn't hot": "Cold",
        "no, it is hot": "Heat",
    }
    assert learn(antonymy=False).distance("icy", "hot") < 0.1 < 1 < small.distance("icy", "hot")
    assert small.metrics["moves"][-1] < 0.02 and small.metrics["senses_without_vector"] == 1
    with pytest.raises(KeyError, match="'blorp' has no vector"):
        small.vector("blorp")
    assert small.coherence()["word"][0] == "wagon"


def test_scores_kinds_and_opposites_in_context(small):
    found = small.antonymy(
        ["hot", "buy", "dead", "hot", "car", "car", "hot", "xyz"],
        ["ice", "sell", "alive", "warm", "car", "buy", "hot", "hot"],
    )
    assert found["kind"][:3].tolist() == ["scalar", "dual", "complementary"] and found["concepts"][0] == "Heat / Cold"
    assert (found["score"] >= 0.5).tolist() == [True] * 3 + [False] * 5 and np.isnan(found["score"][7])
    assert set(small.opposites("light", "mass")["opposite"]) <= {"heavy", "mass", "weight"}
    assert small.opposites("light", "sun")["concepts"].isin(["Brightness / Darkness"]).any()
    assert small.opposites("car").empty
    assert small.disambiguate("light", "Light shone through the night.")["definition"][0] == "bright as the sun"
    assert senses(small).metrics["accuracy"] == 1


def test_a_chinese_base_needs_no_spaces():
    thesaurus = pd.DataFrame(
        {"concept": ["炎热", "寒冷", "车辆"], "words": ["热，火焰", "冰雪", "汽车"], "scalar": ["寒冷", "", ""]}
    )
    base = semtorch.train(
        pd.DataFrame({"word": ["凉快"], "definition": ["天气不太热"]}), model="concepts", thesaurus=thesaurus
    )
    assert base.concepts("凉快")["concept"][0] == "寒冷"
    assert base.antonymy("凉快", "火焰")["score"][0] > 0.5


def test_a_base_is_saved_extended_and_questioned_from_the_command_line(tmp_path, small):
    def command(program, *arguments):
        return subprocess.run(
            [sys.executable, ROOT / program, *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    for name, text in {"t.csv": THESAURUS, "d.csv": DICTIONARY, "more.csv": "Word;Definition\nfnord;frost\n"}.items():
        write(tmp_path, name, text)
    write(tmp_path, "pairs.tsv", "hot\tice\t1\nhot\twarm\t0\nbuy\tcar\t1\n")
    command("train.py", "model=concepts", "data.path=d.csv", "model.thesaurus=t.csv", "out=a")
    assert semtorch.load(tmp_path / "a").nearest("blaze").equals(small.nearest("blaze"))
    more = semtorch.train(tmp_path / "more.csv", model="concepts", base=tmp_path / "a", out=tmp_path / "b")
    assert more.concepts("blorp")["concept"][0] == "Cold"
    command("evaluate.py", "checkpoint=b", "task=antonymy", "task.path=pairs.tsv", "out=c")
    assert json.loads((tmp_path / "c/metrics.json").read_text())["f1"] == pytest.approx(2 / 3)
    assert "not a base of concepts" in command("evaluate.py", "checkpoint=b", "task=word", "task.word=hot").stderr
    questions = write(tmp_path, "q.txt", "hot: car ice warm :: ice\nxyz: car ice :: ice\n")
    assert antonymy(more, questions).metrics["accuracy"] == 0.5


@pytest.mark.parametrize("rows_at_once", [1, 3, 100])
def test_themes_index_documents_and_periods(small, tmp_path, monkeypatch, rows_at_once):
    monkeypatch.setattr("semtorch.concepts.learning._ROWS_AT_ONCE", rows_at_once)
    monkeypatch.setattr("semtorch.tasks.themes._KEPT_BLOCKS", 2)
    rows = [(1990, "The trucks and a car."), (1991, "Wheels."), (2000, "A fiery blaze."), (2001, "Nothing known.")]
    result = themes(small, rows, theme="HEAT", topn=1, period="10y", progress=False)
    assert result.table["concept"].tolist() == ["Vehicle", "Heat"]
    assert result.details["documents"]["concepts"].tolist() == ["Vehicle", "Vehicle", "Heat", ""]
    assert result.details["found"]["date"].iloc[0] == "2000"
    result.save(tmp_path)
    assert (tmp_path / "themes.png").exists()


def test_a_table_of_pairs_trains_a_function():
    words = {"Heat": "h", "Cold": "c", "Sale": "s", "Life": "l"}
    rows = "".join(f"{letter}{n},{name}\n" for name, letter in words.items() for n in range(20))
    pairs = pd.DataFrame(
        [(f"{a}{n}", b) for a, b in (("h", "s0"), ("c", "l0")) for n in range(20)], columns=["word", "value"]
    )
    result = function(learn("word,definition\n" + rows), path=pairs, word="fire", topn=1)
    assert result.metrics["mrr"] == 1 > result.metrics["identity_mrr"]
    assert result.details["values"]["word"].tolist() == ["s0"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("concept,scalar\nHeat,Cool\nCold,\n", "line 2: Cool is not another"),
        ("concept,parent\nA,B\nB,A\nC,A\nD,A\n", "among its own parents"),
        ("concept,parent\nA,\na,\n", "line 3 has no concept, or repeats"),
        ("name,parent\nA,\n", "no column concept"),
    ],
)
def test_bad_thesauri_are_explained(tmp_path, text, message):
    with pytest.raises(SemtorchError, match=message):
        read_thesaurus(write(tmp_path, "a.csv", text))


def test_wordnet_is_downloaded_and_read_from_its_archive(tmp_path, monkeypatch):
    files = {
        f"W/dict/{name}": ""
        for kind in ("noun", "verb", "adj", "adv")
        for name in (f"data.{kind}", f"index.{kind}", f"{kind}.exc")
    }
    files["W/dict/data.adj"] = (
        '  licence\n01 00 a 01 hot 0 001 ! 02 a 0101 | warm; "hot tea"\n02 00 s 01 cold(p) 0 000 | icy\n'
    )
    files["W/dict/index.adj"] = "cold a 1 0 1 0 02\nhot a 1 1 ! 1 0 01\n"
    monkeypatch.setenv("SEMTORCH_CACHE", str(tmp_path))
    with serving(lambda _: (200, tarred(files), {})) as (address, _):
        monkeypatch.setenv("SEMTORCH_WORDNET_URL", address)
        with pytest.raises(SemtorchError, match="checksum"):
            read_dictionary(None)
        sums = [f"{hashlib.sha256(text.encode()).hexdigest()}  {Path(name).name}" for name, text in files.items()]
        monkeypatch.setattr("semtorch.concepts.dictionary.files", lambda _: tmp_path)
        write(tmp_path, "wordnet.sha256", "\n".join(sums))
        dictionary = read_dictionary(None)
    assert dictionary.senses.to_numpy().tolist() == [["a", "warm", "hot tea"], ["a", "icy", ""]]
    assert dictionary.links.to_numpy().tolist() == [[0, "antonym", "hot", 1, "cold"]]


def test_both_layouts_of_roget_agree_and_our_oppositions_agree_with_the_printed_ones(data, tmp_path):
    first, second = (read_roget(data / "roget1911" / name) for name in ("22.txt", "22_later_revision_body.txt"))
    assert [head[:2] for head in first] == [head[:2] for head in second] and len(first) == 1044
    assert [len({head.path[level] for head in heads}) for heads in (first, second) for level in (0, 2)] == [6, 39] * 2
    words = [{(head.number, word) for head in heads for word, *_ in head.entries} for heads in (first, second)]
    assert len(words[0] & words[1]) > 0.99 * len(words[0] | words[1])
    printed = pd.read_table(data / "roget1911/opposed_heads.tsv", dtype=str).query("kind != 'none'")
    ours = {
        (first[a].number, first[b].number)
        for a, b, _ in read_thesaurus(data / "roget1911/22.txt").oppositions.to_numpy()
    }
    assert np.mean([pair in ours for pair in zip(printed["head_a"], printed["head_b"], strict=True)]) > 0.9
    with pytest.raises(SemtorchError, match="ends at head"):
        read_roget(write(tmp_path, "cut.txt", (data / "roget1911/22.txt").read_bytes()[:500_000]))


def test_the_slides_behaviour_holds_on_wordnet(wordnet):
    assert wordnet.distance("anteater", "mammal") < wordnet.distance("anteater", "train") - 0.3
    life, death = (set(wordnet.nearest(word, 30)["word"]) for word in ("life", "death"))
    assert {"alive", "living"} & life and {"dying", "decease"} & death and len(life & death) < 3
    assert wordnet.lexicon.find("women") == wordnet.lexicon.find("woman")
    assert "financial" in wordnet.disambiguate("banks", "The banks lent money.")["definition"][0]
    assert wordnet.distance(wordnet.anti("VEHICLE"), "VEHICLE") < 1e-3
    assert wordnet.distance(wordnet.anti("EXISTENCE"), "INEXISTENCE") < 1e-3
    manti = slides(wordnet).table.query("measure == 'Manti'")["ours"].tolist()
    assert manti[0] < manti[1] < min(manti[2], manti[3]) and manti[4] < 0.01


def test_antonyms_are_far_closer_without_the_treatment_and_contexts_choose_opposites(data, wordnet):
    settings = {"model": "concepts", "thesaurus": data / "roget1911/22.txt", "progress": False}
    treated, plain = (semtorch.train(WORDNET, antonymy=antonymy, **settings) for antonymy in (True, False))
    for pair in (("existence", "nonexistence"), ("hot", "cold")):
        assert 1 - math.cos(plain.distance(*pair)) < 2 / 3 * (1 - math.cos(treated.distance(*pair)))
    assert [treated.opposites("light", context)["opposite"][0] for context in ("colour", "weight")] == ["dark", "heavy"]
    assert treated.antonymy("flammable", "inflammable")["score"][0] < 0.5
    assert antonymy(treated, data / "antonyms/gre/devset.txt").metrics["accuracy"] >= 0.75


@pytest.mark.parametrize("part", ["adjective", "verb", "noun"])
def test_antonyms_are_told_from_synonyms_and_from_unrelated_words(data, wordnet, part):
    metrics = antonymy(wordnet, data / f"antonyms/antsynnet_lexical_split/{part}-pairs.test").metrics
    assert metrics["f1"] >= 0.78 and metrics["random_pairs_called"] <= 0.05 and not metrics["uses_links"]


def test_senses_beat_lesk_and_hypernymy_beats_standing_still(wordnet):
    accuracy = senses(wordnet).table.set_index("method")["accuracy"]
    assert accuracy["semtorch"] > accuracy["Lesk"] > accuracy["random"]
    metrics = function(wordnet, "hypernymy").metrics
    assert metrics["mrr"] > metrics["identity_mrr"]
