"""task=gold: agreement with human judgments of change, from a DWUG or SemEval folder."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from semtorch.change.table import SIGNIFICANT
from semtorch.corpus.readers.gold_folders import read_gold, read_scores
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.errors import SemtorchError
from semtorch.run.loading import load_run
from semtorch.run.run import Run
from semtorch.tasks.results import Result

BINARY_RULE = "changed: above the mean change of the targets, and q <= .05 where there is a test"
_RESAMPLES = 10_000
_LANGUAGES = {"ger": "german", "lat": "latin", "swe": "swedish"}
Method = Run | str | os.PathLike[str]


def gold(
    method: Method | None = None,
    path: str | os.PathLike[str] | None = None,
    compare: Method | None = None,
    language: str | None = None,
    predictions: str | None = None,
) -> Result:
    """`method` and `compare` are each a run, a run's folder, or a file with a word and a score on each line.

    `predictions` is such a file in place of `method`.
    Words without a score are left out, and `coverage` is the share that remains.
    """
    if method is not None and predictions:
        raise SemtorchError("task.predictions takes no checkpoint. Leave it out.")
    method = predictions or method
    if method is None:
        raise SemtorchError("task=gold needs a run on texts. Add checkpoint=runs/NAME, or task.predictions=FILE.")
    if not path:
        raise SemtorchError("task=gold needs task.path=FOLDER, a DWUG or SemEval folder.")
    folder = Path(path).expanduser()
    random = np.random.default_rng(0)
    truth = read_gold(folder)
    words = truth.join(_predictions(method, truth.index))
    scored = words[words["change"].notna()]
    if len(scored) < 3:
        raise SemtorchError(
            f"Only {len(scored)} of the {len(words)} targets of {folder} have a score. Train on its texts."
        )
    changed = (scored["change"] > scored["change"].mean()) & ~(scored["q_value"] > SIGNIFICANT)
    words["predicted_binary"] = changed.astype("Int64")

    graded = scored.dropna(subset="graded")
    labelled = scored["binary"].dropna()
    low, high = _interval(spearman(*(_resampled(graded[["change", "graded"]], random))))
    metrics: dict[str, Any] = {
        "spearman": float(spearman(graded["change"], graded["graded"])),
        "spearman_low": low,
        "spearman_high": high,
        "frequency_spearman": float(spearman(graded["frequency_change"], graded["graded"])),
        "accuracy": (changed[labelled.index] == labelled).mean(),
        "majority_accuracy": labelled.value_counts(normalize=True).max(),
        "coverage": len(scored) / len(words),
    }
    if compare is not None:
        words["compared"] = _predictions(compare, truth.index)["change"]
        metrics |= _paired(words[["change", "compared", "graded"]].dropna(), random)
    language = language or next(
        (name for part, name in _LANGUAGES.items() if f"_{part}" in folder.resolve().name), "english"
    )
    answers = {
        f"answer/task{number}/{language}.txt": "".join(f"{word}\t{value}\n" for word, value in values.items())
        for number, values in ((1, changed.astype(int)), (2, scored["change"]))
    }
    table = pd.DataFrame({"measure": list(metrics), "value": list(metrics.values())})
    metrics |= {"targets": len(words), "binary_rule": BINARY_RULE}
    return Result("gold", metrics, table, {"words": words.reset_index()}, answers, f"Binary rule, {BINARY_RULE}.")


def _predictions(method: Method, targets: pd.Index) -> pd.DataFrame:
    """`change`, `q_value` and the baseline `frequency_change` for each target."""
    if not isinstance(method, Run):
        path = Path(method).expanduser()
        if not (path.is_dir() or path.suffix == ".ckpt"):
            return _by_target(read_scores(path).to_frame("change"), targets)
        method = load_run(path)
    table = method.changes().set_index("word")[["change", "q_value"]]
    if method.vectors.counts is not None:
        rates = method.frequencies().set_index("word").filter(like="per_million_").replace(0, np.nan)
        table["frequency_change"] = (
            np.log(rates.iloc[:, -1] / rates.iloc[:, 0])
            .abs()
            .reindex(table.index.map(method.vectors.tokenizer.normalize))
            .to_numpy()
        )
    return _by_target(table, targets)


def _by_target(table: pd.DataFrame, targets: pd.Index) -> pd.DataFrame:
    normalize = Tokenizer().normalize
    spelling = {normalize(word): word for word in table.index}
    rows = [target if target in table.index else spelling.get(normalize(target)) for target in targets]
    return table.reindex(index=rows, columns=["change", "q_value", "frequency_change"]).set_axis(targets)


def spearman(first: Any, second: Any) -> Any:
    """Along the last axis; NaN where either side is constant or unknown."""
    a, b = (rankdata(side, axis=-1) - (np.shape(side)[-1] + 1) / 2 for side in (first, second))
    with np.errstate(invalid="ignore", divide="ignore"):
        return (a * b).sum(-1) / np.sqrt((a * a).sum(-1) * (b * b).sum(-1))


def _resampled(table: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    """(columns, resamples, words)"""
    return table.to_numpy().T[:, random.integers(max(len(table), 1), size=(_RESAMPLES, len(table)))]


def _interval(values: np.ndarray) -> list[float]:
    known = values[np.isfinite(values)]
    return np.quantile(known, [0.025, 0.975]).tolist() if len(known) else [math.nan, math.nan]


def _paired(table: pd.DataFrame, random: np.random.Generator) -> dict[str, float]:
    """The difference on the words that both score: a bootstrap interval, and a test that swaps each word's ranks."""
    if len(table) < 3:
        raise SemtorchError("task.compare scores fewer than three of the same targets. Check that it is of this set.")
    ours, theirs, truth = table.rank().to_numpy().T
    difference = spearman(ours, truth) - spearman(theirs, truth)
    swap = random.random((_RESAMPLES, len(table))) < 0.5
    null = spearman(np.where(swap, theirs, ours), truth) - spearman(np.where(swap, ours, theirs), truth)
    first, second, again = _resampled(table, random)
    low, high = _interval(spearman(first, again) - spearman(second, again))
    p = (
        ((np.abs(null) >= abs(difference) - 1e-12).sum() + 1) / (_RESAMPLES + 1)
        if np.isfinite(difference)
        else math.nan
    )
    return {"difference": difference, "difference_low": low, "difference_high": high, "difference_p_value": p}
