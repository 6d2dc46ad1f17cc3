import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import semtorch
from semtorch import SemtorchError
from semtorch.social.indicators import read_indicators
from semtorch.social.laws import estimate_laws
from semtorch.tasks.indicators import indicators
from semtorch.tasks.laws import laws
from semtorch.tasks.recommend import recommend
from semtorch.tasks.together import together
from tests.corpora import QUICK, TOPICS, corpus_of, topic_frame, write

POINTS = 70
TIME = np.arange(POINTS)[:, None]


def persistent(random, columns, rho):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], random.normal(size=(POINTS + 100, columns)), axis=0)[100:]


UNRELATED = {
    "walks": lambda random, n: random.normal(0.3, 1, (POINTS, n)).cumsum(axis=0),
    "lines": lambda random, n: TIME * random.uniform(0.02, 0.2, n) + persistent(random, n, 0.7),
    "growth": lambda random, n: np.exp(TIME * random.uniform(0.02, 0.05, n)) + persistent(random, n, 0.5) / 3,
    "s-curves": lambda random, n: 8 / (1 + np.exp((random.uniform(20, 50, n) - TIME) / 5)) + persistent(random, n, 0.3),
    "steps": lambda random, n: 10.0 * (random.integers(20, 50, n) < TIME) + persistent(random, n, 0.3),
    "compound": lambda random, n: np.exp(random.normal(0.04, 0.03, (POINTS, n)).cumsum(axis=0)),
    "cycles": lambda random, n: lfilter([1], [1, -1.3, 0.6], random.normal(size=(POINTS, n)), axis=0) + TIME / 5,
    "smooth": lambda random, n: random.normal(size=(POINTS, n)).cumsum(axis=0).cumsum(axis=0),
}


def share_related(kind, seed=0):
    random = np.random.default_rng(seed)
    return (semtorch.relate(UNRELATED[kind](random, 25), UNRELATED[kind](random, 40))["p_value"] <= 0.05).mean()


def share_found(rho, noise_rho, seed=0, pairs=200):
    random = np.random.default_rng(seed)
    causes, noise = persistent(random, pairs, rho), persistent(random, pairs, noise_rho)
    effects = 0.6 * np.vstack([persistent(random, pairs, rho)[:2], causes[:-2]]) + 0.8 * noise
    found = pd.concat(semtorch.relate(effects[:, [n]] + TIME / 10, causes[:, [n]] + TIME / 20) for n in range(pairs))
    return ((found["q_value"] <= 0.05) & (found["lag"] == 2)).mean()


@pytest.mark.parametrize("kind", UNRELATED)
def test_of_a_thousand_unrelated_trending_pairs_few_are_called_related(kind):
    assert share_related(kind) <= 0.07


@pytest.mark.parametrize(("rho", "noise_rho"), [(0, 0), (0.5, 0.5), (0.5, 0), (0.8, 0.8)])
def test_a_lagged_relation_is_found_at_its_lag(rho, noise_rho):
    assert share_found(rho, noise_rho) >= 0.8


def test_short_and_straight_series_are_not_tested():
    random = np.random.default_rng(0)
    series = {"line": np.arange(30.0), "short": np.r_[random.random(8), [np.nan] * 22], "fine": random.random(30)}
    table = semtorch.relate(series, {"x": random.random(30)}).set_index("word")
    assert table["q_value"].isna().to_dict() == {"fine": False, "line": True, "short": True}


YEARS = np.arange(1960, 2020)
SHARE = (0.5 + np.random.default_rng(1).normal(0, 0.2, len(YEARS) + 1)).clip(0, 1)


@pytest.fixture(scope="module")
def yearly():
    """`mouse` follows SHARE a year late. `a1` and `a2` move in 1980, and `b1` and `b2` in 2005. 1970 has no texts."""
    random, rows = np.random.default_rng(0), []
    for year, share in zip(YEARS, SHARE, strict=False):
        for _ in range(30 * (year != 1970)):
            homes = {"mouse": random.random() < share, "a1": 2 + (year >= 1980), "a2": 4 + (year >= 1980)}
            homes |= {"b1": 2 + (year >= 2005), "b2": 4 + (year >= 2005), "": 0, " ": 1}
            words = (
                [word, *(f"{TOPICS[int(home)]}{n}" for n in random.integers(6, size=6))] for word, home in homes.items()
            )
            rows.append((year, ". ".join(map(" ".join, words))))
    return semtorch.train(rows, period="1y", model="svd", **QUICK)


def test_a_word_is_related_to_the_indicator_that_it_follows(yearly, tmp_path):
    table = pd.DataFrame(
        {"Year": YEARS, "computers": SHARE[1:] + YEARS / 50, "other": np.random.default_rng(2).random(60).cumsum()}
    )
    write(tmp_path, "a.csv", "Indicators\n\n" + table.to_csv(sep=";", decimal=",", index=False))
    result = indicators(yearly, tmp_path / "a.csv", ["mouse", "a1", "b1", "sea1"])
    assert result.table.query("q_value <= 0.05")[["word", "indicator", "lag"]].to_numpy().tolist() == [
        ["mouse", "computers", 1]
    ]
    assert indicators(yearly, table, ["mouse"]).table["r"][0] == pytest.approx(result.table["r"][0])
    result.save(tmp_path / "out")
    assert (tmp_path / "out/indicators.png").exists()


def test_a_word_that_jumps_at_events_is_related_to_them(yearly):
    jumps = pd.Series(SHARE[:-1], YEARS).diff().abs().drop([1970, 1971]).nlargest(10)
    events = pd.DataFrame({"date": [f"{year}-05-01" for year in jumps.index], "event": "a launch"})
    found = indicators(yearly, events, ["mouse", "a1", "sea1"]).table.query("q_value <= 0.05")
    assert found[["word", "lag"]].to_numpy().tolist() == [["mouse", 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("year,gdp\n1970,1\n1971,soon\n1972,3\n", "line 3: 'soon' in gdp is not a number"),
        ("year,country,gdp\n1970,A,1\n1970,B,2\n", "line 3: 1970 has a second row"),
        ("year,gdp\n1970,950\n1971,1.200\n", "a decimal or thousands"),
        ("year,gdp\n1970,1.3 kg\n", "not a number"),
        ("gdp,cpi\n1,2\n", "no column named date or year"),
        ("year,gdp\n1800,1\n", "No date of"),
    ],
)
def test_bad_tables_of_indicators_are_explained(tmp_path, text, message):
    with pytest.raises(SemtorchError, match=message):
        read_indicators(write(tmp_path, "a.csv", text), np.array([[0, 365], [365, 730]]), None, None)


def test_words_that_changed_at_one_time_are_grouped(yearly, tmp_path):
    result = together(yearly, ["a1", "b1", "a2", "b2", "mouse"])
    assert sorted(result.table.groupby("group")["word"].agg(sorted)) == [["a1", "a2"], ["b1", "b2"]]
    by_direction = together(yearly, ["a1", "b1", "a2", "b2", "mouse"], by="direction").table
    assert sorted(by_direction.groupby("group")["word"].agg(sorted)) == [["a1", "b1"], ["a2", "b2"]]
    result.save(tmp_path)
    assert (tmp_path / "together.png").exists()


def test_the_laws_coefficients_equal_least_squares_and_an_artefact_cancels():
    random = np.random.default_rng(0)

    def rates(innovation):
        table = pd.DataFrame(random.normal(size=(3000, 3)), columns=["frequency", "polysemy", "rate"])
        table["rate"] += innovation * table["polysemy"] - table["frequency"]
        return table.assign(word=np.arange(3000), period="1990")

    real = rates(0.5)
    table = estimate_laws(real, rates(0), 1).set_index(["law", "dates"])
    scaled = (real.iloc[:, :3] - real.iloc[:, :3].mean()) / real.iloc[:, :3].std()
    expected = np.linalg.lstsq(scaled[["frequency", "polysemy"]], scaled["rate"])[0]
    assert table.xs("real", level=1)["coefficient"].tolist() == pytest.approx(expected)
    beyond = table.xs("real less shuffled", level=1)
    assert beyond["low"]["conformity"] < 0 < beyond["high"]["conformity"] < beyond["low"]["innovation"]


def test_the_laws_task_has_its_control(tmp_path):
    result = laws(topic_frame(), period="5y", model="ppmi", progress=False)
    assert result.table["dates"].tolist() == ["real", "shuffled", "real less shuffled"] * 2
    result.save(tmp_path)
    assert (tmp_path / "laws.png").exists()


def reviews(seed=0):
    """From October `apple` is also said of two phones. A bestseller has half the reviews; `cloud` changes in 2024."""
    random, rows = np.random.default_rng(seed), []
    items = ["bestseller"] * 12 + ["orchard"] * 3 + ["phone A", "phone B"] * 2 + [f"item {n}" for n in range(6)]
    for day in pd.date_range("2023-01-01", "2024-04-30").repeat(6):
        item, sentences = random.choice(items), []
        for topic in TOPICS:
            words = [f"{topic}{n}" for n in random.integers(25, size=8)]
            new = day >= pd.Timestamp("2023-10-01") and (item.startswith("phone") or random.random() < 0.15)
            if (topic == "tech" and new) or (topic == "farm" and (item == "orchard" or random.random() < 0.1)):
                words[4] = "apple"
            if topic == ("law" if day.year == 2024 else "sea") and random.random() < 0.5:
                words[4] = "cloud"
            sentences.append(" ".join(words) + ".")
        rows.append((day, item, " ".join(sentences)))
    return pd.DataFrame(rows, columns=["date", "item", "text"])


def test_planted_hot_items_come_before_popular_ones_and_the_future_plays_no_part():
    frame, settings = reviews(), {"date": "2023-12", "reproducible": True, **QUICK}
    result = recommend(frame, **settings)
    assert result.details["hot_words"]["word"].tolist()[:1] == ["apple"]
    assert "cloud" not in result.metrics["hot_words"]
    assert set(result.table["item"][:2]) == {"phone A", "phone B"}
    assert not {"bestseller", "orchard"} & set(
        result.table["item"][result.table["score"] > result.table["score"][1] / 4]
    )
    assert "apple (new use since" in result.table["reasons"][0] and "[apple]" in result.table["example"][0]

    # These lines would make boilerplate of the first sentences of the past, if the future were read.
    past = frame[frame["date"] < "2024"].assign(text=lambda table: table["text"].str.replace(". ", ".\n"))
    future = past.tail(40).assign(
        date=pd.Timestamp("2024-06-01"), text=lambda t: past["text"].iloc[-1] + "\n" + t["text"]
    )
    both, alone = (recommend(texts, **settings) for texts in (pd.concat([future, past]), past))
    pd.testing.assert_frame_equal(both.details["hot_words"], alone.details["hot_words"])
    pd.testing.assert_frame_equal(both.table, alone.table)


def test_with_no_recent_change_nothing_is_recommended(tmp_path):
    result = recommend(reviews(), date="2023-09", period="1m", **QUICK)
    assert result.table.empty and "No word is hot" in result.shown
    result.save(tmp_path)


def test_a_table_may_hold_both_indicators_and_events(tmp_path):
    path = write(tmp_path, "a.csv", 'year,month,gdp,event\n1970,1,"0,875",\n1970,2,1,0\n1971,1,"1,125",war\n')
    numbers, events = read_indicators(path, np.array([[0, 365], [365, 730]]), None, None)
    assert (numbers.to_dict("list"), events.to_dict("list")) == ({"gdp": [0.9375, 1.125]}, {"events": [0, 1]})


def test_a_store_cannot_stand_in_for_the_past():
    with pytest.raises(SemtorchError, match="original files"):
        recommend(corpus_of(reviews().head(50)).store.folder, date="2023-01-05")
