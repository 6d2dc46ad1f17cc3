import datetime
import random

import numpy as np
import pytest

from semtorch import SemtorchError
from semtorch.corpus.dates.periods import choose_spans, label, spans_from_edges, spans_from_step
from semtorch.corpus.dates.spellings import UNDATED, Precision, dates_in_names, make_date, parse_date

SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %B %Y", "%b %d, %Y", "%Y年%m月%d日", "%Y-%m-%dT23:59:00+08:00"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_dates_agree_with_the_standard_library(spelling):
    rng = random.Random(0)
    for day in (rng.randrange(-300_000, 30_000) for _ in range(200)):
        date = datetime.date(1970, 1, 1) + datetime.timedelta(day)
        assert parse_date(date.strftime(spelling)) == (day, Precision.DAY)


@pytest.mark.parametrize("text", ["2012-13-01", "2023-02-29", "41096", "6/7/2012", "6/7/12", "soon", "1990s"])
def test_doubtful_dates_are_refused(text):
    with pytest.raises(ValueError):
        parse_date(text)


def test_years_before_the_common_era():
    assert parse_date("-91") == parse_date("91 BCE") == make_date(-91)
    assert [label(span) for span in spans_from_edges([-200, 0, 500])] == ["200BCE-1BCE", "0-499"]


def test_dates_in_file_names():
    names = ["1990/a.txt", "ALB_25_1970.txt", "news-2012-07-06.txt", "2012/07/x.txt", "notes.txt"]
    expected = [make_date(1990), make_date(1970), make_date(2012, 7, 6), make_date(2012, 7), UNDATED]
    assert dates_in_names(names) == expected
    names = ["doc1000_1900.txt", "1950/a_1234.txt", "1990-1999.txt", "a_1234_1990.txt"]
    assert dates_in_names(names) == [make_date(1900), make_date(1950), make_date(1990), UNDATED]
    assert dates_in_names(["doc_0007.txt", "doc_1990.txt"]) == [UNDATED, UNDATED]


@pytest.mark.parametrize(
    ("step", "name"),
    [
        ("10y", "2010-2019"),
        ("5y", "2010-2014"),
        ("1y", "2012"),
        ("1q", "2012-Q3"),
        ("1m", "2012-07"),
        ("1w", "2012-07-02_2012-07-08"),
        ("1d", "2012-07-06"),
    ],
)
def test_steps_follow_the_calendar(step, name):
    assert [label(span) for span in spans_from_step(step, np.array([make_date(2012, 7, 6).day]))] == [name]


@pytest.mark.parametrize(
    "edges", [[1990], [2000, 1990], [[1990, 2005], [2000, 2010]], ["then", "now"], [[1, 2, 3]], []]
)
def test_bad_edges_are_refused(edges):
    with pytest.raises(SemtorchError, match=r"data\.periods"):
        spans_from_edges(edges)


@pytest.mark.parametrize("seed", range(20))
def test_chosen_periods_are_few_and_hold_every_document(seed):
    rng = np.random.default_rng(seed)
    days = rng.integers(-20_000, 20_000) + rng.integers(0, int(10 ** rng.uniform(0.5, 5.5)), 500)
    spans = choose_spans(days, np.full(500, Precision.DAY), rng.integers(1, 10 ** rng.integers(2, 6), 500))
    assert 2 <= len(spans) <= 10
    assert (sum((span.start <= days) & (days < span.stop) for span in spans) == 1).all()


def test_two_chosen_periods_are_not_lopsided():
    days = np.array([make_date(year).day for year in range(1900, 2027)])
    spans = choose_spans(days, np.full(127, Precision.YEAR), np.full(127, 1000))
    assert [label(span) for span in spans] == ["1900-1949", "1950-2026"]
