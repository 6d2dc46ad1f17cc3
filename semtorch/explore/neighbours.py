"""A word's nearest words in each period, its counterparts in other periods, and a map of its path among them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from semtorch.errors import NotFoundError, SemtorchError, check_count
from semtorch.explore.study import Study
from semtorch.explore.uses import Columns
from semtorch.vectors.search import dense, nearest, normalize_rows

_STILL_NEAR = 5  # times the list's length: a word that only slips down the list is neither gained nor lost
_MAP_PERIODS = 8
_MAP_NEIGHBOURS = 24


class Neighbour(NamedTuple):
    word: str
    period: str
    rank: int | None
    neighbour: str
    similarity: float | None
    status: str | None


def neighbours(study: Study, words: str | Sequence[str], topn: int = 10) -> pd.DataFrame:
    """`status` is `gained` or `lost` since the word's previous period. A lost neighbour has no rank."""
    indices = study.indices(words)
    rows = [row for found in neighbours_of(study, indices, check_count(topn)) for row in found]
    table = pd.DataFrame(rows, columns=Neighbour._fields).astype({"rank": "Int64", "similarity": float})
    return study.table("neighbours", ", ".join(study.vectors.words[word] for word in indices), table)


def _require_all_words(study: Study) -> None:
    if study.usages is not None:
        raise SemtorchError(
            "A contextual run has vectors only for its targets, so it knows no word's neighbours. "
            "Use task=collocates or task=pair, or a run of another model."
        )


def neighbours_of(study: Study, words: list[int], topn: int) -> list[list[Neighbour]]:
    _require_all_words(study)
    vectors = study.vectors
    names = study.vectors.words
    rows = np.array([np.where(study.shown(word), study.rows(word), -1) for word in words])
    found: list[list[Neighbour]] = [[] for _ in words]
    earlier: list[list[int]] = [[] for _ in words]
    for period, name in enumerate(study.periods):
        if not len(asked := np.flatnonzero(rows[:, period] >= 0)):
            continue
        candidates, table = vectors.of_period(period)
        own = rows[asked, period] - vectors.row_offsets[period]
        best, cosines = nearest(
            table[own], normalize_rows(table), min(_STILL_NEAR * topn, len(candidates) - 1), own[:, None]
        )
        for slot, near, scores in zip(asked, candidates[best].tolist(), cosines.tolist(), strict=True):
            before = earlier[slot] if study.ordered else []
            word = names[words[slot]]
            near = (
                near if not vectors.frames else [other for other, score in zip(near, scores, strict=True) if score > 0]
            )
            for rank, other in enumerate(near[:topn]):
                status = "gained" if before and other not in before else None
                found[slot].append(Neighbour(word, name, rank + 1, names[other], scores[rank], status))
            found[slot] += [
                Neighbour(word, name, None, names[other], None, "lost") for other in before[:topn] if other not in near
            ]
            earlier[slot] = near
    return found


def counterparts(
    study: Study, word: str, period: str | int, target: str | int | None = None, topn: int = 10
) -> pd.DataFrame:
    """The words that stand, in `target` or in every other period, where `word` stands in `period`."""
    _require_all_words(study)
    index = study.index(word)
    source = study.period_index(period)
    if (row := study.rows(index)[source]) < 0:
        others = ", ".join(np.array(study.periods)[study.rows(index) >= 0]) or "none"
        raise NotFoundError(f"{word!r} has no vector in {study.periods[source]}. Periods that have one: {others}.")
    found = []
    name = study.vectors.words[index]
    for other in set(range(len(study.periods))) - {source} if target is None else [study.period_index(target)]:
        candidates, table = study.vectors.of_period(other)
        (best,), (cosines,) = nearest(study.vectors.table[[row]], normalize_rows(table), check_count(topn))
        found += [
            (name, study.periods[other], rank + 1, study.vectors.words[candidates[at]], cosines[rank])
            for rank, at in enumerate(best)
        ]
    table = pd.DataFrame(found, columns=["word", "period", "rank", "counterpart", "similarity"])
    return study.table("counterparts", f"{name} in {study.periods[source]}", table)


def word_map(study: Study, word: str) -> pd.DataFrame:
    index = study.index(word)
    return study.table("path", study.vectors.words[index], path(study, index, neighbours_of(study, [index], 10)[0]))


def path(study: Study, word: int, found: list[Neighbour]) -> Columns:
    """The word in some of its periods and its neighbours then, on their first two principal components."""
    shown = np.flatnonzero(study.shown(word))
    shown = shown[np.unique(np.linspace(0, len(shown) - 1, min(len(shown), _MAP_PERIODS)).round().astype(int))]
    periods = [study.periods[period] for period in shown]
    near: dict[str, str] = {}  # each neighbour, and the period in which it ranks highest
    for row in sorted((row for row in found if row.rank and row.period in periods), key=lambda row: row.rank or 0):
        if len(near) < _MAP_NEIGHBOURS:
            near.setdefault(row.neighbour, row.period)
    rows = study.rows(word)[shown].tolist()
    rows += [study.row(study.index(other), study.periods.index(period)) for other, period in near.items()]
    points = np.zeros((len(rows), 2))
    if len(rows) > 1:
        table = study.vectors.table[rows]
        normalized = normalize_rows(dense(table[:, np.unique(table.indices)] if study.vectors.is_sparse else table))
        # The word's own points weigh as much as all its neighbours, so that its path spans the map.
        weights = np.r_[np.full(len(shown), max(len(near), 1) / len(shown)), np.ones(len(near))]
        centred = normalized - np.average(normalized, axis=0, weights=weights)
        gram = centred @ centred.T
        values, axes = np.linalg.eigh(gram * np.sqrt(np.outer(weights, weights)))
        points = (gram * np.sqrt(weights)) @ axes[:, :-3:-1] / np.sqrt(values[:-3:-1].clip(min=1e-12))
        points[:, 0] *= 1 if points[0, 0] <= points[len(shown) - 1, 0] else -1
    labels = {"word": [study.vectors.words[word]] * len(shown) + list(near), "period": [*periods, *near.values()]}
    return labels | {"on_path": np.arange(len(rows)) < len(shown), "x": points[:, 0], "y": points[:, 1]}
