"""The test, the score and the trajectories see one vector for a use."""

import numpy as np
import pandas as pd
import pytest

import semtorch
from semtorch.change.significance.vocabulary import _sums_by_batch
from semtorch.compute import Compute
from semtorch.explore.uses import sample_uses
from tests.corpora import prose, topic_frame


@pytest.mark.parametrize("within", [None, "author"])
def test_a_querys_vectors_add_up_to_the_tests_sums(tmp_path, within):
    frame = topic_frame(200)
    frame.loc[::9, "text"] += " " + frame["text"][1]
    semtorch.train(frame, model="ppmi", period="10y", within=within, out=tmp_path, progress=False)
    study = semtorch.load(tmp_path).study
    words, units = np.arange(len(study.vectors.words)), study.design.units
    _, (expected,), space = next(_sums_by_batch(study.design, words, Compute("cpu", 2, 1)))
    assert len(space.repeat_edges) > 20
    for uses in sample_uses(study, words[::7].tolist()):
        sums = pd.DataFrame(uses.vectors).groupby(units.of_document[uses.where["document"]]).sum()
        assert len(uses.vectors) == expected.counts[:, uses.word].sum()
        np.testing.assert_allclose(sums, expected.sums[sums.index, uses.word] @ space.metric, atol=2e-3)


@pytest.mark.parametrize("model", ["svd", "ppmi"])
def test_where_nothing_changed_words_keep_to_the_band(model):
    frame = pd.DataFrame({"text": [prose(seed, 500) for seed in range(300)], "year": 1980 + np.arange(300) % 40})
    run = semtorch.train(frame, model=model, period="20y", progress=False)
    later = run.trajectory(run.changes()["word"].sample(300, random_state=0).tolist()).groupby("word").tail(1)
    heights = later["distance"] / later["chance"]
    assert (heights > 1).mean() <= 0.05 and heights.median() > 0.4


def test_the_charts_of_real_changes_agree_with_their_verdicts():
    run = semtorch.train(model="ppmi", period="20y", unit="1y", progress=False)
    significant = run.changes().query("q_value <= 0.05").head(600)
    curves = run.trajectory(significant["word"].tolist())
    outside = (curves["distance"] > curves["chance"]) | (curves["pooled"] > curves["pooled_chance"])
    assert len(significant) == 600 and outside.groupby(curves["word"]).any().mean() > 0.95
    curves["height"] = curves["distance"] / curves.groupby("word")["distance"].transform("max")
    peaks = significant.merge(curves, left_on=["word", "peak_period"], right_on=["word", "period"])
    assert len(peaks) > 10 and peaks["height"].median() > 0.8
