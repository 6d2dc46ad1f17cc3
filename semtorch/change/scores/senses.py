"""Senses: clusters of a word's usage vectors, with their share in each period and their typical sentences."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from semtorch.vectors.usages import Usages

_MOST_SENSES = 6
_LEAST_SILHOUETTE = 0.08  # below this the uses are one cloud, and one sense
_LEAST_USES = 10  # for each sense tried
_EXAMPLES = 3
_ABSENT = 0.05  # of a period's uses
_PRESENT = 0.15
_SURE = 0.01  # a p-value


def cluster_senses(usages: Usages, seed: int) -> np.ndarray:
    """Each use's sense, from 0 for the word's commonest: k-means over all periods, with k by silhouette."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    senses = np.zeros(len(usages.uses), np.int64)
    for rows in usages.uses.groupby("word").indices.values():
        best = _LEAST_SILHOUETTE
        units = usages.normalized[rows]
        for count in range(2, min(_MOST_SENSES, len(rows) // _LEAST_USES) + 1):
            with warnings.catch_warnings(action="ignore"):  # repeated sentences can make fewer points than clusters
                labels = KMeans(count, n_init=3, random_state=seed % 2**32).fit_predict(units)
            quality = silhouette_score(units, labels, sample_size=2000, random_state=0) if np.ptp(labels) else 0
            if quality > best:
                best = quality
                senses[rows] = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    return senses


def sense_table(
    usages: Usages, senses: np.ndarray, words: list[str], periods: list[str], dates: pd.DataFrame | None
) -> pd.DataFrame:
    """The table of senses.csv. A share is empty in a period that has no use of the word.

    `dates` has each use's `day` and its `date` in words; it is None for groups, in which no sense comes first.
    """
    uses = usages.uses
    rows = []
    totals = uses.groupby(["word", "period"]).size()
    for (word, sense), members in sorted(uses.assign(sense=senses).groupby(["word", "sense"]).indices.items()):
        shares = (
            uses["period"].iloc[members].value_counts().reindex(totals[word].index, fill_value=0) / totals[word]
        ).reindex(range(len(periods)))
        row = {"word": words[word], "sense": sense + 1, "uses": len(members)}
        row |= {f"share_{name}": share for name, share in zip(periods, shares, strict=True)}
        if dates is not None:
            first = (
                uses.iloc[members].assign(day=dates["day"].to_numpy()[members]).sort_values(["period", "day"]).index[0]
            )
            row["status"] = _status(shares.dropna().to_numpy(), totals[word].to_numpy())
            date = dates["date"][first] or periods[uses["period"][first]]
            row["earliest"] = f"{date}: {_marked(uses.loc[first])}" if "text" in uses else date
        if "text" in uses:
            units = usages.normalized[members]
            typical = uses.iloc[members[np.argsort(-(units @ units.mean(axis=0)))]].drop_duplicates("text")
            for number, use in enumerate(typical.head(_EXAMPLES).itertuples(), 1):
                row[f"example_{number}"] = f"{periods[use.period]}: {_marked(use)}"
        rows.append(row)
    return pd.DataFrame(rows)


def _marked(use: Any) -> str:
    return f"{use.text[: use.start]}[{use.text[use.start : use.end]}]{use.text[use.end :]}".strip()


def _status(shares: np.ndarray, uses: np.ndarray) -> str | None:
    """
    >>> [_status(np.array(shares), np.array([100, 100])) for shares in ([0, 0.3], [0.3, 0.01], [0.2, 0.6])]
    ['gained', 'lost', None]
    """
    ends = shares[[0, -1]]
    table = np.round(np.stack([ends, 1 - ends]) * uses[[0, -1]]).astype(int)
    if ends.min() > _ABSENT or ends.max() < _PRESENT or fisher_exact(table).pvalue > _SURE:
        return None
    return "gained" if ends[1] > ends[0] else "lost"
