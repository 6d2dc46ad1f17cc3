import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import cdist, jensenshannon

import semtorch
from semtorch import SemtorchError
from semtorch.change.scores.senses import cluster_senses
from semtorch.cli import train
from semtorch.compute import Compute
from semtorch.models.contextual.encoder import Encoder
from semtorch.tasks import queries
from semtorch.tasks.changes import changes
from semtorch.vectors.usages import Usages
from tests.corpora import TOPICS, topic_frame, write

transformers = pytest.importorskip("transformers")


def write_encoder(folder):
    """A small untrained BERT: attention still mixes each word with its context."""
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "<", ">", "mou", "##se", *TOPICS]
    pieces += [f"##{number}" for number in range(12)]
    transformers.BertTokenizer({piece: index for index, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(
        vocab_size=len(pieces), max_position_embeddings=40, initializer_range=0.15, **sizes
    )
    transformers.BertModel(config, add_pooling_layer=False).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def encoder_folder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


def embed(folder, uses, device="cpu", **settings):
    encoder = Encoder(folder, Compute(device, 1, 0), **settings)
    return encoder.embed(pd.DataFrame(uses, columns=["text", "start", "end"]))


def hidden_states(folder, text):
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    with torch.no_grad():
        return transformers.AutoModel.from_pretrained(folder)(**inputs, output_hidden_states=True).hidden_states


@pytest.mark.parametrize(("device", "tolerance"), [("cpu", 1e-4), pytest.param("cuda", 0.1, marks=pytest.mark.gpu)])
@pytest.mark.parametrize("layer", [0, 2, 3])
def test_a_batch_that_stops_early_equals_a_plain_forward_pass(encoder_folder, layer, device, tolerance):
    vectors = embed(encoder_folder, [("sea Mouse law", 4, 9), ("art war1 art2 farm.", 4, 8)], device, layer=layer)
    for vector, text in zip(vectors, ["sea Mouse law", "art war1 art2 farm."], strict=True):
        np.testing.assert_allclose(vector, hidden_states(encoder_folder, text)[layer][0, 2:4].mean(0), atol=tolerance)


def test_a_long_text_keeps_its_target(encoder_folder):
    vector = embed(encoder_folder, [("sea " * 500 + "mouse", 2000, 2005)], layer=3)[0]
    np.testing.assert_allclose(
        vector, hidden_states(encoder_folder, "sea " * 34 + "mouse")[3][0, -3:-1].mean(0), atol=1e-4
    )


def test_marks_go_around_the_target_and_the_whole_text_is_pooled(encoder_folder):
    vector = embed(encoder_folder, [("sea mouse law", 4, 9)], marks="< >")[0]
    np.testing.assert_allclose(vector, hidden_states(encoder_folder, "sea < mouse > law")[3][0].mean(0), atol=1e-4)


def test_a_run_scores_senses_and_reuses_its_vectors(encoder_folder, tmp_path, monkeypatch):
    settings = {"model": "contextual", "encoder": encoder_folder, "context": 20, "uses": 60, "period": "10y"}
    settings |= {"words": ["mouse", "sea1", "law2", "absent"], "progress": False}
    semtorch.train(topic_frame(), out=tmp_path, **settings)
    run = semtorch.load(tmp_path)
    table, uses = run.changes().set_index("word"), run.usages.uses
    assert table.index[0] == "mouse" and table.index[table["q_value"] <= 0.05].tolist() == ["mouse"]
    assert pd.isna(table.loc["absent", "change"])
    assert all(use.text[use.start : use.end] == run.vectors.words[use.word] for use in uses.itertuples())
    mouse = uses["word"] == run.vectors.words.index("mouse")
    standardised = run.usages.vectors / run.usages.reference.vectors.std(0)
    then, now = (standardised[mouse & (uses["period"] == period)] for period in (0, 1))
    assert len(then) == len(now) == 60
    assert table.loc["mouse", "apd"] == pytest.approx(cdist(then, now, "cosine").mean(), abs=1e-5)

    senses = run.senses().query("word == 'mouse'")
    np.testing.assert_allclose(senses.filter(like="share_").sum(), 1)
    divergence = jensenshannon(*senses.filter(like="share_").to_numpy().T, base=2)
    assert table.loc["mouse", "sense_divergence"] == pytest.approx(divergence)
    assert "[mouse]" in senses["example_1"].iloc[0]

    monkeypatch.setattr(Encoder, "embed", None)
    np.testing.assert_array_equal(semtorch.train(topic_frame(), **settings).usages.vectors, run.usages.vectors)
    assert changes(run, period="5y", within="author").table["change_point"][0] == "2000-2004"


def test_clear_senses_are_told_apart_and_one_cloud_is_one_sense():
    random, truth = np.random.default_rng(0), np.repeat([0, 1, 2, 0], [60, 30, 10, 100])
    vectors = 2 * random.normal(size=(3, 100))[truth] + random.normal(size=(200, 100))
    assert cluster_senses(Usages(pd.DataFrame({"word": np.arange(200) // 100}), vectors), 0).tolist() == truth.tolist()


def test_a_bad_encoder_or_layer_is_explained(encoder_folder, tmp_path):
    with pytest.raises(SemtorchError, match="cannot be loaded"):
        embed(str(tmp_path), [])
    with pytest.raises(SemtorchError, match="0 to 3"):
        embed(encoder_folder, [], layer=4)


def test_a_words_findings_do_not_depend_on_the_other_targets(encoder_folder):
    settings = {"model": "contextual", "encoder": encoder_folder, "context": 20, "uses": 20, "period": "10y"}
    lists = ["mouse", "sea1"], ["sea1", "mouse", *(f"{topic}{n}" for topic in ("art", "war", "law") for n in range(11))]
    few, many = (
        semtorch.train(topic_frame(), words=words, progress=False, **settings).changes().set_index("word")
        for words in lists
    )
    pd.testing.assert_frame_equal(few[["change", "p_value"]], many.loc[few.index, ["change", "p_value"]])


def test_a_run_shows_no_targets_as_neighbours_and_can_keep_its_texts_to_itself(call, encoder_folder, corpus_file):
    settings = [f"data.path={corpus_file}", f"model.encoder={encoder_folder}", "model.context=20", "model.uses=20"]
    printed = call(train, *settings, "model=contextual", "change.words=mouse,law2", "report.quotes=false", "out=run")
    row = next(line for line in printed.splitlines() if line.startswith("mouse"))
    assert "farm" in row and "tech" in row and "law2" not in row
    run = semtorch.load("run")
    with pytest.raises(SemtorchError, match="only for its targets"):
        run.neighbours("mouse")
    assert "neighbours" not in queries.word(run, "mouse").details
    assert "text" not in run.usages.uses and not run.senses().filter(regex="example|earliest").size
    assert set(run.examples("mouse")["match"]) == {"mouse"}  # from the store
    assert changes(run).table["word"][0] == "mouse"


def test_an_encoder_that_lacks_weights_or_words_is_refused(encoder_folder, tmp_path):
    from safetensors.torch import load_file, save_file

    weights = shutil.copytree(encoder_folder, tmp_path / "cut") / "model.safetensors"
    save_file({name: part.clone() for name, part in load_file(weights).items() if "layer.1." not in name}, weights)
    with pytest.raises(SemtorchError, match=r"lacks 16 of its weights.*random"):
        embed(str(weights.parent), [])
    shutil.copytree(encoder_folder, tmp_path / "mute", ignore=shutil.ignore_patterns("token*", "vocab*"))
    with pytest.raises(SemtorchError, match=r"no vocabulary|cannot be loaded"):
        embed(str(tmp_path / "mute"), [])


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        ("Longformer", {"hidden_size": 8, "intermediate_size": 8, "attention_window": 4, "pad_token_id": 0}),
        ("XLNet", {"d_model": 8, "d_inner": 8, "n_head": 2, "n_layer": 3}),
    ],
)
def test_encoders_of_other_shapes_give_their_own_hidden_states(encoder_folder, tmp_path, kind, sizes):
    folder = str(shutil.copytree(encoder_folder, tmp_path / kind))
    usual = {} if kind == "XLNet" else {"num_hidden_layers": 3, "num_attention_heads": 2}
    config = getattr(transformers, f"{kind}Config")(vocab_size=30, **usual, **sizes)
    model = getattr(transformers, f"{kind}Model")(config)
    model.save_pretrained(folder)
    ids = transformers.AutoTokenizer.from_pretrained(encoder_folder)("sea mouse law", return_tensors="pt")["input_ids"]
    expected = model.eval()(ids, output_hidden_states=True).hidden_states[2][0, 2:4].mean(0).detach()
    vectors = embed(folder, [("sea mouse law", 4, 9), ("art war sea law farm tech", 0, 3)], layer=2)
    np.testing.assert_allclose(vectors[0], expected, atol=1e-4)


def test_a_tokenizer_without_offsets_finds_the_target(encoder_folder, tmp_path):
    folder = shutil.copytree(encoder_folder, tmp_path / "phobert", ignore=shutil.ignore_patterns("token*", "vocab*"))
    vocabulary = write(tmp_path, "vocab.txt", "".join(f"{piece} 1\n" for piece in ("a@@", "b@@", "a", "b", "c")))
    merges = write(tmp_path, "bpe.codes", "x y 1\n")
    transformers.PhobertTokenizer(str(vocabulary), str(merges)).save_pretrained(folder)
    expected = hidden_states(folder, "c ab abc")[2][0, 2:4].mean(0)
    np.testing.assert_allclose(embed(str(folder), [("c ab abc", 2, 4)], layer=2)[0], expected, atol=1e-4)
