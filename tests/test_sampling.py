import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import spearmanr

from semtorch.corpus.corpus import Corpus
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.models.skipgram.plan import PERIOD, START, STOP, Plan, cut_blocks
from semtorch.models.skipgram.sampler import Sampler, keep_probability
from semtorch.models.skipgram.settings import SkipGram
from semtorch.settings import DataSettings

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def corpus(corpus_file):
    return Corpus.open(DataSettings(path=corpus_file, periods=[[1990, 1996], [2000, 2010]]))


@pytest.mark.parametrize("together", [True, False])
def test_each_epoch_visits_every_token_once(corpus, together, monkeypatch):
    monkeypatch.setattr("semtorch.models.skipgram.plan.STEP_TOKENS", 5000)
    plan, visits = Plan(corpus, 3, 1, together), np.zeros(len(corpus.store.tokens), int)
    token_period = np.repeat(corpus.document_period, np.diff(corpus.store.document_offsets))
    for step in map(plan.stretch, range(len(plan))):
        assert together or len(set(step.blocks[:, PERIOD])) == 1
        for block in step.blocks:
            visits[block[START] : block[STOP]] += 1
            assert (token_period[block[START] : block[STOP]] == block[PERIOD]).all()
    assert (visits == 3 * (token_period >= 0)).all()


def test_the_order_of_training_is_blind_to_dates(corpus):
    starts = Plan(corpus, 1, 1, True).stretch(0).blocks[:, START]
    assert abs(spearmanr(starts, np.arange(len(starts))).statistic) < 0.15


def test_a_long_text_without_punctuation_is_sampled_whole():
    text = " ".join(f"w{number % 97}" for number in range(30_000))
    corpus = Corpus.open(DataSettings(path=pd.DataFrame({"text": ["w1 w2. w3", text, "w4 w5"]})))
    blocks = cut_blocks(corpus)
    assert (blocks[:, STOP] - blocks[:, START]).max() < 10_000
    windows = Sampler(corpus, SkipGram(sample=0), True, 1, CPU).windows(blocks, 1)
    assert [corpus.words[row] for row in windows.output_rows] == Tokenizer().tokenize(f"w1 w2 w3 {text} w4 w5")
    assert windows.sentences[:4].tolist() == [0, 0, 1, 2]


def test_subsampling_equals_gensims(corpus):
    gensim = pytest.importorskip("gensim")
    counts = corpus.counts.sum(axis=0)
    model = gensim.models.Word2Vec(sample=0.002)
    model.build_vocab_from_freq(dict(zip(corpus.words, counts.tolist(), strict=True)))
    theirs = [model.wv.get_vecattr(word, "sample_int") / 2**32 for word in corpus.words]
    np.testing.assert_allclose(keep_probability(counts, 0.002), theirs, rtol=1e-6)


def test_each_period_draws_from_its_own_distribution():
    counts = np.array([[8000, 800, 80, 0], [0, 200, 2000, 9000]])
    texts = [" ".join(np.repeat(list("abcd"), row)) for row in counts]
    corpus = Corpus.open(DataSettings(path=pd.DataFrame({"year": [1990, 2000], "text": texts})))
    sampler, blocks = Sampler(corpus, SkipGram(sample=0.01), True, 1, CPU), cut_blocks(corpus)
    for period, uses in enumerate(corpus.counts.toarray()):
        windows = sampler.windows(np.tile(blocks[blocks[:, PERIOD] == period], (50, 1)), 1)
        drawn = np.bincount(windows.negatives.ravel(), minlength=4)
        np.testing.assert_allclose(drawn / drawn.sum(), uses**0.75 / (uses**0.75).sum(), atol=0.01)
        kept = np.bincount(windows.output_rows, minlength=4)[uses > 0] / 50
        np.testing.assert_allclose(kept, uses[uses > 0] * keep_probability(uses[uses > 0], 0.01), rtol=0.05)
        assert set(windows.radii.tolist()) == {1, 2, 3, 4, 5}
        assert windows.negative_weight * windows.negatives.shape[1] == pytest.approx(5)
