import hashlib
import json

import numpy as np
import pandas as pd
import pytest
import torch

import semtorch
from benchmarks.transfer import relative_errors
from semtorch import SemtorchError
from semtorch.projections import embeddings
from semtorch.projections.estimators import Known, McShaneWhitney, Weighted, averaged_weights, closer_weights, distances
from semtorch.projections.kriging import Kriging
from semtorch.projections.transfer import Transfer
from semtorch.tasks.transfer import transfer
from semtorch.vectors.importing import read_vectors
from tests.corpora import QUICK, topic_frame, write
from tests.servers import serving
from tests.test_contextual import write_encoder
from tests.test_readers import zipped

GLOVE = "glove/glove.6B.50d.top5000_plus_seed.txt"


def random_case(seed, words=None):
    """Vectors on a coarse grid, so that ties and distances of 0 are common."""
    random = np.random.default_rng(seed)
    n = words or random.integers(1, 8)
    universe, targets, terms = (random.integers(1, 4, (size, 2)) * 1.0 for size in (n, 5, 3))
    parts = random.random((3, n)).round(1), universe, terms, random.integers(1, 200, n) * 1.0
    return Known(*map(torch.from_numpy, parts)), torch.from_numpy(targets)


def test_the_estimators_match_the_reference(data):
    for case in json.loads((data / "glove/transfer_reference.json").read_text())["cases"].values():
        counts = pd.DataFrame({"term": "rice", "word": case["source_universe"], "projection": case["source_values"]})
        table = transfer(
            counts=counts, targets=case["target_universe"], vectors=data / GLOVE, metric=case["distance"]
        ).table
        steps = case["computed_intermediates"]
        expected = (
            case["computed"]
            | case.get("authors_published", {})
            | {"lower": steps["mcshane_lower"], "upper": steps["whitney_upper"]}
        )
        for name, values in expected.items():
            assert table[name].tolist() == pytest.approx(values, abs=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_weights_sum_to_one_and_estimates_keep_their_range_in_any_order(seed):
    known, targets = random_case(seed)
    d, order = distances(targets, known.universe, "euclidean"), torch.randperm(len(known.universe))
    for weights in (averaged_weights(d), closer_weights(d)):
        assert weights.sum(1).tolist() == pytest.approx([1] * 5) and weights.min() >= 0
    shuffled = Known(known.projections[:, order], known.universe[order], known.terms, known.totals[order])
    for metric in ("euclidean", "cosine"):
        estimates = Transfer(metric)(known, targets).estimates
        least, most = known.projections.aminmax(dim=1, keepdim=True)
        assert ((estimates[1:] >= least - 1e-6) & (estimates[1:] <= most + 1e-6)).all()
        assert ((estimates[0] >= 0) & (estimates[0] <= 1)).all()
    assert torch.allclose(Transfer()(shuffled, targets).estimates, Transfer()(known, targets).estimates)


@pytest.mark.parametrize("seed", range(20))
def test_estimates_are_lipschitz_in_the_term_where_k_is_shared(seed):
    known, targets = random_case(seed)
    for estimator in (
        Weighted("averaged"),
        Weighted("closer"),
        McShaneWhitney(shared=True),
        McShaneWhitney(constant=2),
    ):
        first, second, _ = estimator(known, targets)
        assert (first - second).abs().max() <= (known.projections[0] - known.projections[1]).abs().max() + 1e-12


def test_with_a_k_for_each_term_they_are_not():
    known = Known(torch.tensor([[0.1, 0.5, 0.55], [0.1, 0.49, 0.56]]), torch.tensor([[0.0], [10.0], [11.0]]))
    assert McShaneWhitney()(known, torch.tensor([[3.0]])).ravel().tolist() == pytest.approx([0.2, 0.155], abs=1e-6)
    assert torch.allclose(McShaneWhitney()(known, known.universe), known.projections)


@pytest.mark.parametrize("seed", range(5))
def test_leave_one_out_equals_leaving_each_word_out(seed):
    known, _ = random_case(seed, 2 + seed)
    for estimator in (*Transfer().estimators, McShaneWhitney(shared=True)):
        for word, column in enumerate(estimator.leave_one_out(known).T):
            kept = torch.arange(len(known.universe)) != word
            rest = Known(known.projections[:, kept], known.universe[kept], known.terms, known.totals[kept])
            assert torch.allclose(column, estimator(rest, known.universe[[word]])[:, 0])


@pytest.mark.parametrize("estimator", [Kriging(), Weighted("averaged"), Weighted("closer"), McShaneWhitney()])
def test_gradients_are_right(estimator):
    generator = torch.Generator().manual_seed(0)
    inputs = [
        (0.3 + torch.rand(shape, generator=generator).double() / 3).requires_grad_()
        for shape in ((2, 4), (4, 3), (2, 3), (3, 3))
    ]
    assert torch.autograd.gradcheck(lambda *parts: estimator(Known(*parts[:3]), parts[3]), inputs)


@pytest.mark.gpu
def test_a_gpu_gives_the_same():
    known, targets = random_case(0, 6)
    found = Transfer()(Known(*(part.cuda() for part in known)), targets.cuda())
    assert torch.allclose(found.estimates.cpu(), Transfer()(known, targets).estimates)


def test_leave_one_out_overrules_the_default_where_another_is_clearly_better():
    line = torch.stack([torch.linspace(1, 9, 40), torch.zeros(40)], 1).double()  # one direction: cosines say nothing
    assert Transfer()(Known(line[None, :, 0] / 10, line), line[:1]).chosen in ("closer", "mcshane_whitney")


def test_the_default_beats_the_mean_and_the_published_estimators_on_unseen_words(data):
    errors = relative_errors("rural", 200)
    assert (errors.drop(["auto", "kriging", "sampling noise"]) > errors["auto"]).all()


def test_vectors_come_from_a_run_a_download_or_an_encoder(tmp_path, monkeypatch):
    frame, words = (
        topic_frame(),
        {"terms": "sea0", "universe": ["sea1", "sea2", "law1", "law2", "unseen"], "unit": "sentence"},
    )
    run = semtorch.train(frame, periods=[1990, 2010], **QUICK)
    result = transfer(run, targets=["sea3", "law3 law4", "nowhere"], **words)
    near, far, unknown = result.table.itertuples()
    assert abs(near.estimate - near.true) < 0.1 < abs(near.mean - near.true) and far.estimate < 0.1
    assert np.isnan(unknown.estimate) and "No vector for unseen, nowhere" in result.conclusion
    assert result.details["errors"].set_index("estimator")["rmse"]["mean"] == pytest.approx(
        np.sqrt(((result.table["mean"] - result.table["true"]) ** 2).mean())
    )
    result.save(tmp_path / "out")

    run[run.periods[0]].save_word2vec_format(tmp_path / "vectors.txt")
    archive = zipped({"glove.6B.50d.txt": (tmp_path / "vectors.txt").read_text()})
    replies = [(200, archive[:99], {"Content-Length": len(archive)}), *[(200, archive, {})] * 2]
    monkeypatch.setenv("SEMTORCH_CACHE", str(tmp_path / "cache"))
    with serving(lambda _: replies.pop(0)) as (address, requests):
        monkeypatch.setenv("SEMTORCH_GLOVE_URL", address)
        with pytest.raises(SemtorchError, match=r"could not be downloaded.*task\.vectors=PATH"):
            embeddings.from_file(None)
        with pytest.raises(SemtorchError, match="checksum"):
            embeddings.from_file(None)
        vectors = read_vectors(tmp_path / "vectors.txt")[1]
        monkeypatch.setattr(embeddings, "_GLOVE_SHA256", hashlib.sha256(vectors.tobytes()).hexdigest())
        for _ in range(2):
            assert transfer(frame, targets="sea3", **words).table["estimate"][0] == pytest.approx(
                near.estimate, abs=1e-3
            )
        assert len(requests) == 3
    own = write(tmp_path, "glove.zip", zipped({"glove.6B.50d.txt": "other 1 2\n"}))
    assert embeddings.from_file(own).index_to_key == ["other"] and "sea1" in embeddings.from_file(None)

    encoded = transfer(frame, targets=["sea1", "sea3"], encoder=write_encoder(tmp_path / "encoder"), **words).table
    assert (encoded["estimate"][0], encoded["estimator"][0]) == (encoded["true"][0], "counted")
    assert encoded["mcshane_whitney"][0] == pytest.approx(encoded["true"][0], abs=1e-3)
