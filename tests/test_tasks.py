import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import semtorch
from semtorch import SemtorchError
from semtorch.change.planting import Planter, average_precision, shuffle_dates
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.readers.gold_folders import read_gold
from semtorch.models.contextual.uses import sample_uses
from semtorch.settings import DataSettings
from semtorch.tasks.gold import gold
from semtorch.tasks.methods import methods
from semtorch.tasks.planted import planted
from semtorch.tasks.shifted import shifted
from tests.corpora import QUICK, topic_frame

GRADED = {"mouse_nn": 0.9, "sea1": 0.1, "law1": 0.2, "art1": 0.0, "missing": 0.5}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())


@pytest.fixture(scope="module")
def semeval(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("semeval2020_ulscd_ger"), topic_frame()
    for late, texts in frame.groupby(frame["year"] >= 2000)["text"]:
        write(folder / f"corpus{late + 1}/lemma/texts.txt.gz", "\n".join(texts).replace("mouse", "mouse_nn"))
        write(folder / f"corpus{late + 1}/token/texts.txt.gz", "not these")
    write(folder / "targets.txt", "\n".join(GRADED))
    write(folder / "truth/graded.txt", "".join(f"{word}\t{value}\n" for word, value in GRADED.items()))
    write(folder / "truth/binary.txt", "".join(f"{word}\t{int(value > 0.4)}\n" for word, value in GRADED.items()))
    return folder


def test_gold_scores_a_run_and_writes_answers(semeval, tmp_path):
    run = semtorch.train(semeval, model="svd", **QUICK)
    result, change = gold(run, semeval), run.changes().set_index("word")["change"]
    scored = list(GRADED)[:4]
    assert result.metrics["spearman"] == pytest.approx(stats.spearmanr(change[scored], [GRADED[w] for w in scored])[0])
    assert [result.metrics[name] for name in ("coverage", "accuracy", "majority_accuracy")] == [0.8, 1, 0.75]
    result.save(tmp_path)
    assert (tmp_path / "answer/task1/german.txt").read_text().startswith("mouse_nn\t1\nsea1\t0\n")
    assert gold(tmp_path / "answer/task2/german.txt", semeval).metrics["spearman"] == result.metrics["spearman"]
    table = methods(semeval, "svd", seeds=1, **QUICK).table.set_index("score")
    assert table.loc["change", semeval.name] == pytest.approx(result.metrics["spearman"])


def test_intervals_and_the_paired_test_agree_with_scipy(tmp_path):
    random = np.random.default_rng(0)
    truth = random.normal(size=40)
    good, poor = truth + random.normal(size=40), truth + 3 * random.normal(size=40)
    for name, values in {"truth/graded.txt": truth, "good.csv": good, "poor.csv": poor}.items():
        write(tmp_path / name, "word,score\n" + "".join(f"w{n},{value}\n" for n, value in enumerate(values)))
    metrics = gold(tmp_path / "good.csv", tmp_path, compare=tmp_path / "poor.csv").metrics

    def rho(scores, gold=truth):
        return stats.spearmanr(scores, gold).statistic

    interval = stats.bootstrap((good, truth), rho, paired=True, method="percentile", n_resamples=2000, random_state=0)
    assert [metrics["spearman_low"], metrics["spearman_high"]] == pytest.approx(interval.confidence_interval, abs=0.03)
    ranks = stats.rankdata([good, poor], axis=1)
    test = stats.permutation_test(
        ranks, lambda a, b: rho(a) - rho(b), permutation_type="samples", n_resamples=2000, random_state=0
    )
    assert metrics["difference"] == pytest.approx(test.statistic)
    assert metrics["difference_p_value"] == pytest.approx(test.pvalue, abs=0.03)
    assert np.isnan(metrics["accuracy"]) and np.isnan(metrics["frequency_spearman"])


def test_a_dwug_use_is_found_by_its_lemma_and_read_as_it_was_written(tmp_path):
    rows = [f'plane_nn\t{n % 2 + 1}\t"Two Planes, one plane" {n}\t5:11\n' for n in range(10)]
    write(tmp_path / "data/plane_nn/uses.csv", "lemma\tgrouping\tcontext\tindexes_target_token\n" + "".join(rows))
    corpus = Corpus.open(DataSettings(path=tmp_path))
    uses = sample_uses(corpus, [corpus.words.index("plane_nn")], np.zeros(len(corpus.store.tokens), bool), 100, 17, 0)
    assert corpus.periods == ["1", "2"]
    assert uses[["text", "start", "end"]].to_numpy().tolist() == [
        [f'"Two Planes, one plane" {text[-1]}', 5, 11] for text in uses["text"]
    ]
    assert len(uses) == 10


def test_published_gold_sets_are_read_whole(data):
    sizes = {
        name: read_gold(data / name).agg(["count", "sum"])["binary"].tolist()
        for name in ("dwug_en", "semeval_en_usages")
    }
    assert sizes == {"dwug_en": [46, 21], "semeval_en_usages": [37, 16]}
    assert np.bincount(Corpus.open(DataSettings(path=data / "dwug_en")).document_period).tolist() == [4507, 4600]


def test_planting_keeps_counts_and_decoys_lose_half(corpus_file):
    corpus, random = Corpus.open(DataSettings(path=corpus_file, period="10y")), np.random.default_rng(0)
    planter = Planter(shuffle_dates(corpus, random), random)
    assert np.bincount(planter.corpus.document_period).tolist() == np.bincount(corpus.document_period).tolist()
    pairs, decoys = planter.pairs(3, 100, 3000), planter.pairs(3, 100, 3000)
    planter.swap(pairs, np.array([0, 0.5]))
    planter.thin(decoys, np.array([0, 0.5]))
    before, after = (pd.DataFrame(c.counts.toarray(), columns=c.words) for c in (planter.corpus, planter.planted()))
    kept = after / before
    assert (kept.drop(columns=planter.names(decoys)) == 1).all(axis=None) and (kept.loc[0] == 1).all()
    np.testing.assert_allclose(kept.loc[1, planter.names(decoys)], 0.5, atol=0.1)
    assert (planter.tokens != corpus.store.tokens).sum() == pytest.approx(
        before.loc[1].to_numpy()[pairs].min(1).sum(), abs=3
    )


def test_average_precision_equals_scikit_learns():
    metrics, relevant = pytest.importorskip("sklearn.metrics"), np.random.default_rng(0).random(200) < 0.1
    expected = metrics.average_precision_score(relevant, -np.arange(200))
    assert average_precision(list(range(200)), list(np.flatnonzero(relevant))) == pytest.approx(expected)


def test_the_planted_task_on_the_bundled_corpus():
    result = planted(models="svd", periods=[1790, 1880, 1930, 2030], dim=50, progress=False)
    table, found = result.table.set_index("score"), result.details["detection"].groupby("share")["found"].mean()
    assert table.loc["change", "abrupt"] > 2 * table.loc["cosine_distance", "abrupt"]
    assert (result.metrics["best_model"], result.metrics["best_score"]) == ("svd", "change")
    assert found[1.0] > 0.6 > found[0.1]
    assert result.metrics["shuffled_dates_share_p_below_05"] == pytest.approx(0.05, abs=0.03)
    assert result.metrics["frequency_decoys_significant"] <= 0.05
    assert (
        result.metrics["source_mix_decoys_significant_within_source"]
        <= 0.05
        < result.metrics["source_mix_decoys_significant"]
    )


def test_table_1_shows_the_planted_word_only_on_real_dates(corpus_file):
    table = shifted(corpus_file, period="10y", **QUICK | {"dim": 6}).table
    assert table["model"].unique().tolist() == ["ppmi", "svd", "sgns"]
    assert table["above_0.5"].tolist() == [1, 0] * 3
    with pytest.raises(SemtorchError, match="two periods"):
        shifted(corpus_file, periods=[1900, 2100])
