"""Whether two series move together beyond what their trends and their own pasts explain."""

from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from semtorch.errors import SemtorchError
from semtorch.vectors.search import normalize_rows, row_products

LEAST_POINTS = 12
_PERSISTENCES = (-0.4, 0.2, 0.5, 0.75, 0.9, 1.0)
_NOISES = (0, 1.5, 10)  # variance of measurement, in units of one step's
_BENDS = (0, 0.01, 3)  # variance of the change in a trend's slope
_TREND_TERMS = 3  # a parabola
_CLIP = 2.5  # robust standard deviations


def relate(series: Any, indicators: Any, lags: int = 3) -> pd.DataFrame:
    """Test each column of `series` against each of `indicators`. Their rows are the same, evenly spaced times.

    A series is a quadratic trend, plus a multiple of the indicator `lag` steps earlier, plus noise that may persist,
    wander or bend. The likelihood ratio lets the model without the indicator choose the noise that suits it best.
    `p_value` allows for the lags tried, and `q_value` for the number of pairs. `r` is the correlation of what trend and
    past leave unexplained. A negative lag means that the series came first.

    >>> random = np.random.default_rng(0)
    >>> walk, other = (random.normal(1, 1, 72).cumsum() for _ in range(2))
    >>> table = relate({"follows": walk[:70] + random.normal(0, 0.5, 70), "also rises": other[2:]}, {"gdp": walk[2:]})
    >>> table["word"].tolist(), int(table["lag"][0]), (table["q_value"] <= 0.05).tolist()
    (['follows', 'also rises'], 2, [True, False])
    """
    series, indicators = (
        pd.DataFrame(table).select_dtypes(["number", "bool"]).astype(float).replace([np.inf, -np.inf], np.nan)
        for table in (series, indicators)
    )
    if (
        series.empty
        or indicators.empty
        or not series.index.equals(indicators.index)
        or not (isinstance(lags, int) and 0 <= lags <= 50)
    ):
        raise SemtorchError("Give columns of numbers with the same rows, and lags from 0 to 50.")
    tables = []
    values = series.to_numpy()
    for name, indicator in indicators.items():
        results = np.array([_at_lag(values, indicator.shift(lag).to_numpy()) for lag in range(-lags, lags + 1)])
        tried = np.isfinite(results[:, 0]).sum(axis=0)
        best = np.nan_to_num(results[:, 0], nan=2).argmin(axis=0)
        p, r, points = results[best, :, np.arange(len(best))].T
        lag = pd.Series(best - lags, dtype="Int64").where(tried > 0)
        table = {"word": series.columns, "indicator": name, "lag": lag, "r": r, "points": points.astype(int)}
        tables.append(
            pd.DataFrame(
                table | {"p_value": np.where(tried > 0, -np.expm1(tried * np.log1p(-p.clip(max=1 - 1e-12))), np.nan)}
            )
        )
    return with_q_values(pd.concat(tables))


def with_q_values(table: pd.DataFrame) -> pd.DataFrame:
    table = table.sort_values("p_value", kind="stable", ignore_index=True)
    tested = table["p_value"].dropna()
    return table.assign(q_value=pd.Series(stats.false_discovery_control(tested), tested.index))


def _at_lag(series: np.ndarray, indicator: np.ndarray) -> np.ndarray:
    """(3, columns): p, r and the number of points."""
    known = np.isfinite(series) & np.isfinite(indicator)[:, None]
    result = np.full((3, series.shape[1]), np.nan)
    result[2] = known.sum(axis=0)
    patterns, pattern_of = np.unique(known, axis=1, return_inverse=True)
    for index, rows in enumerate(patterns.T):
        if rows.sum() >= LEAST_POINTS and _varies(np.flatnonzero(rows), indicator[rows]):
            times = np.flatnonzero(rows)
            columns = np.flatnonzero(pattern_of == index)
            columns = columns[_varies(times, series[rows][:, columns])]
            result[:2, columns] = _test(tuple(times - times[0]), series[rows][:, columns], indicator[rows])
    return result


def _varies(times: np.ndarray, values: np.ndarray) -> Any:
    """A series that is all trend has nothing to relate."""
    trend = np.vander(times / times[-1], _TREND_TERMS)
    return (values - trend @ np.linalg.lstsq(trend, values)[0]).std(axis=0) > 1e-9 * np.abs(values).max(axis=0)


@lru_cache(maxsize=8)
def _whiteners(steps: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """For each kind of noise: the map (n, n) from a series to its surprises, and its term of the REML likelihood."""
    times = np.array(steps) + 1.0
    earlier = np.minimum.outer(times, times)
    later = np.maximum.outer(times, times)
    memories = [earlier if rho == 1 else rho ** (later - earlier) / (1 - rho**2) for rho in _PERSISTENCES]
    bend = earlier**2 * (3 * later - earlier) / 6
    noise = np.eye(len(times))
    factors = np.linalg.cholesky([m + a * noise + b * bend for m, a, b in product(memories, _NOISES, _BENDS)])
    whiten = np.linalg.inv(factors)
    trend, sizes = np.linalg.qr(whiten @ np.vander(times / times[-1], _TREND_TERMS))
    logs = sum(2 * np.log(np.abs(np.diagonal(part, axis1=1, axis2=2))).sum(axis=1) for part in (factors, sizes))
    return whiten - trend @ (trend.mT @ whiten), np.asarray(logs)


def _test(steps: tuple[int, ...], series: np.ndarray, indicator: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    whiten, logs = _whiteners(steps)
    free = len(steps) - _TREND_TERMS
    y = whiten @ (series - series.mean(axis=0))
    x = whiten @ (indicator - indicator.mean())[:, None]
    squares = (y**2).sum(axis=1)
    r = (x * y).sum(axis=1) / np.sqrt(squares * (x**2).sum(axis=1))
    alone = free * np.log(squares) + logs[:, None]
    together = alone + free * np.log1p(-(r**2).clip(max=1 - 1e-12))
    best = together.argmin(axis=0)
    columns = np.arange(series.shape[1])
    explained = -np.expm1((together.min(axis=0) - alone.min(axis=0)) / free)

    # The relation must also show in the surprises of the model without it, where that model is wrong: with outliers
    # (two series that happen to jump at once), with a variance that grows, or with memory left over.
    y = y[alone.argmin(axis=0), :, columns]
    x = x[alone.argmin(axis=0), :, 0]
    limit = _CLIP * stats.median_abs_deviation(y, axis=1, scale="normal")[:, None]
    y = normalize_rows(y.clip(-limit, limit))
    x = normalize_rows(x)
    uneven = len(steps) * (x**2 * y**2).sum(axis=1) / (1 + 1.5 * row_products(x, y) ** 2)
    memory = 1 + 2 * sum(row_products(x[:, k:], x[:, :-k]) * row_products(y[:, k:], y[:, :-k]) for k in (1, 2, 3, 4))
    robust = row_products(x, y) ** 2 / np.maximum(uneven, 1) / np.maximum(memory, 1)
    return stats.beta.sf(np.minimum(explained, robust), 0.5, (free - 1) / 2), r[best, columns]
