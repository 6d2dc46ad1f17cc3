"""A number for each period: how far a word has moved, how alike two words are, where a word lies on an axis.

Each is measured on mean usage vectors, which can be resampled without training again. The column `model` has the same
from the run's trained vectors, which have no interval.
"""

import logging
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from semtorch.errors import SemtorchError
from semtorch.explore.resampling import Means, Resampler, cosines, with_interval
from semtorch.explore.study import Study
from semtorch.explore.uses import Columns, Uses, sample_uses
from semtorch.vectors.search import dense, normalize_rows

log = logging.getLogger(__name__)


def trajectory(study: Study, words: str | Sequence[str]) -> pd.DataFrame:
    indices = study.indices(words)
    if _lacks_texts(study):
        tables = [word_trajectory(study, word, None, None) for word in indices]
    else:
        resampler = Resampler(study)
        tables = [word_trajectory(study, uses.word, uses, resampler) for uses in sample_uses(study, indices)]
    title = ", ".join(study.vectors.words[word] for word in indices)
    return study.table("trajectory", title, pd.concat(map(pd.DataFrame, tables), ignore_index=True))


def word_trajectory(study: Study, word: int, uses: Uses | None, resampler: Resampler | None) -> Columns:
    """The cosine distance from the first period that shows the word, and the most that chance gives 19 times in 20."""
    shown = study.shown(word)
    counts = study.uses(word)
    first = int(shown.argmax())
    values, chance = np.split(np.full((4, len(shown)), np.nan), [3])

    def distance(means: np.ndarray) -> np.ndarray:
        return (1 - cosines(means, means[first])).clip(min=0)

    if uses is not None and resampler is not None:
        means = resampler.means(uses)
        values = with_interval(distance, [means], unbiased=False).clip(0, 2)
        for drawn in filter(None, [means, resampler.unit_means(uses)]):
            chance = np.fmax(chance, np.quantile(distance(drawn.unchanged), 0.95, axis=1))
    sizes = [period.get("tokens", np.nan) for period in study.header["periods"]]
    columns: Columns = {"word": study.vectors.words[word], "period": study.periods}
    columns |= {"distance": values[0], "low": values[1], "high": values[2], "chance": chance[0]}
    columns |= {"model": distance(_trained(study, [word])[0]), "uses": counts, "per_million": 1e6 * counts / sizes}
    columns["change_point"] = np.array(study.periods) == study.finding(word)["change_point"]
    return columns | _pooled(study, word, uses, resampler)


def _pooled(study: Study, word: int, uses: Uses | None, resampler: Resampler | None) -> Columns:
    """What the test found, which single periods may be too thin to show: the distance between its two sides."""
    split = study.split(word)
    if split is None or uses is None or resampler is None or len(split) == 2:
        return dict.fromkeys(("pooled", "pooled_chance"), np.full(len(study.periods), np.nan))
    means, _, unchanged = resampler.side_means(uses, split)
    chance = np.quantile(1 - cosines(*unchanged), 0.95)
    return {"pooled": np.where(split, 1 - cosines(*means), np.nan), "pooled_chance": np.where(split, chance, np.nan)}


def similarity(study: Study, word: str, others: str | Sequence[str]) -> pd.DataFrame:
    first, *rest = indices = [study.index(word), *study.indices(others)]
    means = _means(study, indices)
    tables = [_series(study, cosines, [first, other], means, "similarity", other) for other in rest]
    title = f"similarity to {study.vectors.words[first]}"
    return study.table("similarity", title, pd.concat(tables, ignore_index=True))


def axis(
    study: Study, words: str | Sequence[str], start: str | Sequence[str], end: str | Sequence[str]
) -> pd.DataFrame:
    """The cosine between a word and the line from the mean of `start` to the mean of `end`, both of its own period.

    Where a period uses a word of a pole too little, that word's mean over the other periods stands in. Leaving it out
    would move the pole.
    """
    targets = study.indices(words)
    poles = [study.indices(start), study.indices(end)]
    if set(poles[0]) == set(poles[1]):
        raise SemtorchError("An axis needs two different lists of words, one for each end.")
    anchors = [*poles[0], *poles[1]]
    if rare := [study.vectors.words[word] for word in anchors if not study.shown(word).any()]:
        raise SemtorchError(f"No period has a vector for {rare[0]!r}. Leave it out of the axis.")

    def position(word: np.ndarray, *others: np.ndarray) -> np.ndarray:
        normalized = normalize_rows(np.stack(others))
        return cosines(word, normalized[len(poles[0]) :].mean(axis=0) - normalized[: len(poles[0])].mean(axis=0))

    means = _means(study, [*targets, *anchors])
    tables = [_series(study, position, [word, *anchors], means, "position", word, fill=True) for word in targets]
    title = " → ".join(", ".join(study.vectors.words[word] for word in pole) for pole in poles)
    return study.table("position", title, pd.concat(tables, ignore_index=True))


def _lacks_texts(study: Study) -> bool:
    if study.why_no_texts:
        log.warning("Only the trained vectors are measured, without intervals. %s", study.why_no_texts)
    return study.why_no_texts is not None


def _trained(study: Study, words: list[int]) -> list[np.ndarray]:
    """Each (periods, dim), with NaN where the word is not shown."""
    tables = [study.vectors.table[study.rows(word).clip(min=0)] for word in words]
    if study.vectors.is_sparse:  # only the columns that any of them has
        used = np.unique(np.concatenate([table.indices for table in tables]))
        tables = [table[:, used] for table in tables]
    return [
        np.where(study.shown(word)[:, None], dense(table), np.nan) for word, table in zip(words, tables, strict=True)
    ]


def _means(study: Study, words: list[int]) -> dict[int, Means] | None:
    if _lacks_texts(study):
        return None
    resampler = Resampler(study)
    return {uses.word: resampler.means(uses) for uses in sample_uses(study, words)}


def _series(
    study: Study,
    statistic: Callable[..., np.ndarray],
    words: list[int],
    means: dict[int, Means] | None,
    name: str,
    about: int,
    fill: bool = False,
) -> pd.DataFrame:
    """With `fill`, all the words but the first have their gaps filled."""
    values = np.full((3, len(study.periods)), np.nan)
    trained = _trained(study, words)
    if means is not None:
        first, *others = (means[word] for word in words)
        if fill:
            others = [Means(_filled(other.means), _filled(other.noise), other.unchanged) for other in others]
        values = with_interval(statistic, [first, *others], unbiased=True).clip(-1, 1)
    columns = {"word": study.vectors.words[about], "period": study.periods, name: values[0]}
    model = statistic(trained[0], *(map(_filled, trained[1:]) if fill else trained[1:]))
    return pd.DataFrame(columns | {"low": values[1], "high": values[2], "model": model})


def _filled(by_period: np.ndarray) -> np.ndarray:
    known = ~np.isnan(by_period.reshape(len(by_period), -1)).any(axis=1)
    return np.where(np.isnan(by_period), by_period[known].mean(axis=0), by_period) if known.any() else by_period
