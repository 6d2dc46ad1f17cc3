"""Each word's course as one number for each period, and groups of words that changed together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from semtorch.change.table import SIGNIFICANT
from semtorch.corpus.readers.word_lists import named_words
from semtorch.errors import SemtorchError
from semtorch.explore.resampling import Resampler
from semtorch.explore.study import Study
from semtorch.explore.uses import sample_uses
from semtorch.vectors.search import normalize_rows

_TOP = 300
_ALIKE = {"timing": 0.9, "direction": 0.35}  # the mean cosine within a group


def mean_usages(study: Study, words: Sequence[int]) -> np.ndarray:
    """(words, periods, dim), with NaN where a word is too rare."""
    resampler = Resampler(study)
    # These curves are compared with each other. Across sentences, a word would take on the course of its neighbours.
    return np.stack([resampler.period_means(uses) for uses in sample_uses(study, words, by_sentence=True)])


def main_curves(means: np.ndarray, uses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's main direction of change (words, dim), and where it lies on that in each period (words, periods).

    Unlike a distance, a position on a line does not grow with noise, and so with rarity. It points forward in time.
    """
    weights = np.sqrt(np.where(np.isfinite(means[..., 0]), uses.clip(max=200), 0))[..., None]
    centred = means - (np.nansum(means * weights**2, axis=1) / (weights**2).sum(axis=1).clip(min=1))[:, None]
    directions = np.linalg.svd(np.nan_to_num(centred) * weights, full_matrices=False)[2][:, 0]
    curves = np.einsum("wpd,wd->wp", centred, directions)
    sign = np.where(np.nansum(curves * weights[..., 0] ** 2 * np.arange(means.shape[1]), axis=1) < 0, -1, 1)[:, None]
    return sign * directions, sign * curves


def standardised(curves: pd.DataFrame) -> pd.DataFrame:
    return (curves - curves.mean()) / curves.std(ddof=0)


def group_words(directions: np.ndarray, curves: np.ndarray, by: str) -> np.ndarray:
    """Each word's group, from 1 for the largest; 0 for a word that is alone."""
    if len(curves) < 2:
        return np.zeros(len(curves), int)
    filled = standardised(pd.DataFrame(curves.T).interpolate(limit_direction="both")).fillna(0).to_numpy().T
    # Between unit vectors, the squared distance is twice the cosine distance.
    tree = hierarchy.linkage(normalize_rows(filled if by == "timing" else directions), "average", "sqeuclidean")
    labels = hierarchy.fcluster(tree, 2 * (1 - _ALIKE[by]), "distance")
    sizes = np.bincount(labels)
    return np.where(sizes[labels] > 1, np.argsort(np.argsort(-sizes, kind="stable"))[labels] + 1, 0)


def chosen_words(study: Study, words: Any, significant: bool = False) -> list[int]:
    """Those named, or else the top of the list."""
    if words is not None:
        return list(dict.fromkeys(study.indices(named_words(words, "task.words"))))
    top = [word for word in study.top_words(_TOP) if not significant or study.finding(word)["q_value"] <= SIGNIFICANT]
    if not top:
        raise SemtorchError(
            f"This run has no {'significant' if significant else 'scored'} word. Name some with task.words."
        )
    return top
