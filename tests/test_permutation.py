import numpy as np
import pytest
from scipy import stats

from semtorch.change.scores.z_scores import z_scores_among_peers
from semtorch.change.significance.permutation import Residuals, permutation_test
from semtorch.change.significance.shape import find_shapes
from semtorch.change.significance.units import Units, make_units
from semtorch.compute import Compute

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def simulate(words, periods, effect=0.0, seed=0, dim=6, rate=10):
    """Sums by unit around each word's mean. `effect` (words, units) moves the uses along one axis."""
    random = np.random.default_rng(seed)
    counts = random.poisson(rate * random.gamma(2, 0.5, (words, len(periods)))).astype(np.float32)
    sums = random.normal(size=(*counts.shape, dim)) * np.sqrt(counts)[..., None]
    sums[..., 0] += effect * counts
    residuals = sums - counts[..., None] * (sums.sum(1) / counts.sum(1, keepdims=True))[:, None]
    return residuals.astype(np.float32), counts


def run_test(residuals, counts, periods, ordered=True, min_count=1, device="cpu", strata=None):
    units = Units(np.arange(len(periods)), periods, np.zeros_like(periods) if strata is None else strata, "")
    compute = Compute(device, 1, 0)
    p, permutations = permutation_test(Residuals(residuals, counts, units), ordered, min_count, compute, len(counts))
    q = np.full(len(p), np.nan)
    q[np.isfinite(p)] = stats.false_discovery_control(p[np.isfinite(p)])
    return p, q, permutations


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("sizes", "ordered"), [((5, 5), True), ((3, 3, 3), False)])
def test_p_values_agree_with_scipys_exact_ones(device, sizes, ordered):
    periods = np.repeat(np.arange(len(sizes)), sizes)
    residuals, counts = simulate(12, periods, 0.4 * periods, rate=30)
    p, q, permutations = run_test(residuals, counts, periods, ordered, device=device)
    for word in range(12):

        def between(*groups, word=word):
            """Chen and Qin's z-score of each group against the rest, from the products of all pairs of units."""
            total = 0.0
            for group in groups:
                weights = np.isin(np.arange(len(periods)), group) - counts[word, group].sum() / counts[word].sum()
                weighted = weights[:, None] * residuals[word].astype(float)
                products = weighted @ weighted.T
                sizes = np.outer(products.diagonal(), products.diagonal())
                total += (products.sum() - products.trace()) / np.sqrt(sizes.sum() - sizes.trace())
            return total

        groups = [np.flatnonzero(periods == period) for period in range(len(sizes))]
        exact = stats.permutation_test(
            groups, lambda *g: round(between(*g), 3), n_resamples=np.inf, alternative="greater"
        ).pvalue
        assert p[word] == pytest.approx(
            exact, abs=4 * np.sqrt(exact * (1 - exact) / permutations[word]) + 1 / permutations[word]
        )
    order = np.argsort(p)
    np.testing.assert_allclose(q[order], np.minimum.accumulate((p[order] * 12 / np.arange(1, 13))[::-1])[::-1])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("period_count", "ordered"), [(2, True), (9, True), (40, True), (4, False)])
def test_unchanged_words_have_uniform_p_values_even_at_the_edge_of_being_scored(period_count, ordered, device):
    periods = np.arange(40) * period_count // 40
    residuals, counts = simulate(3000, periods, rate=1.2)
    p, q, _ = run_test(residuals, counts, periods, ordered, min_count=20 if ordered else 12, device=device)
    tested = p[np.isfinite(p)]
    assert 1000 < len(tested) < 3000
    assert (tested < 0.05).mean() == pytest.approx(0.05, abs=0.017)
    assert tested.mean() == pytest.approx(0.5, abs=0.025)
    assert (q <= 0.05).sum() <= 1


def test_small_varied_units_against_large_even_ones_give_uniform_p_values():
    random, periods = np.random.default_rng(0), np.arange(40) // 20
    counts = random.poisson(np.where(periods, 60, 2), (3000, 40)).astype(np.float32)
    spread = np.sqrt(counts) * np.where(periods, 1, 2)
    sums = random.normal(size=(*counts.shape, 16)) * spread[..., None]
    residuals = sums - counts[..., None] * (sums.sum(1) / counts.sum(1, keepdims=True))[:, None]
    p, q, _ = run_test(residuals.astype(np.float32), counts, periods)
    assert 0.02 < (p < 0.05).mean() < 0.08
    assert (q <= 0.05).sum() <= 1


def test_a_lone_change_is_found_and_only_it_is_permuted_long():
    periods, effect = np.arange(40) // 20, np.zeros((1000, 40))
    effect[7] = periods
    _, q, permutations = run_test(*simulate(1000, periods, effect), periods)
    assert np.flatnonzero(q <= 0.05).tolist() == [7]
    assert permutations[7] > 20_000
    assert np.median(permutations) < 300


def test_deals_stay_within_strata():
    periods, strata = np.arange(40) // 20, np.array([0] * 17 + [1] * 3 + [0] * 3 + [1] * 17)
    case = simulate(200, periods, 0.8 * strata)
    assert (run_test(*case, periods)[0] < 0.05).mean() > 0.8
    assert (run_test(*case, periods, strata=strata)[0] < 0.05).mean() < 0.1


@pytest.mark.parametrize("units_per_period", [1, 5])
def test_shapes_and_dates(units_per_period):
    periods = np.arange(9).repeat(units_per_period)
    courses = {"step": periods >= 3, "drift": periods / 5, "temporary": (periods == 4) | (periods == 5)}
    for shape, course in courses.items():
        case = simulate(200, periods, course, rate=100 / units_per_period)
        found = find_shapes(*case, periods, np.arange(9.0), 20)
        assert (found["shape"] == shape).mean() > 0.85
        assert shape != "step" or (found["point"] == 3).mean() > 0.9
        assert shape != "temporary" or found["peak"].isin([4, 5]).mean() > 0.9


def test_the_interval_of_a_weak_step_holds_its_date():
    periods = np.arange(20).repeat(3)
    found = find_shapes(*simulate(500, periods, 0.5 * (periods >= 8)), periods, np.arange(20.0), 20)
    assert (found["point"] == 8).mean() < 0.9
    assert ((found["earliest"] <= 8) & (found["latest"] >= 8)).mean() > 0.92
    assert (found["latest"] - found["earliest"]).median() < 6


def test_bundles_are_even_and_never_mix_periods_or_strata():
    random = np.random.default_rng(0)
    periods, strata = random.integers(-1, 3, 9000), random.integers(2, size=9000)
    units = make_units(periods, np.arange((periods >= 0).sum()), strata, "documents", 0)
    used = units.of_document[periods >= 0]
    assert (units.period[used] == periods[periods >= 0]).all()
    assert (units.stratum[used] == strata[periods >= 0]).all()
    assert np.ptp(np.bincount(used)) <= 0.1 * np.bincount(used).mean()


def test_z_score_removes_a_trend_with_frequency():
    random = np.random.default_rng(0)
    frequency = random.lognormal(5, 1.5, 5000)
    z_score = z_scores_among_peers((3 + random.normal(size=5000)) / frequency**0.3, frequency, 0)
    assert abs(stats.spearmanr(z_score, frequency).statistic) < 0.05
    assert z_score[frequency < 100].std() == pytest.approx(z_score[frequency > 1000].std(), rel=0.15)
