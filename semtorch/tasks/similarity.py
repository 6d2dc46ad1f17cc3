"""task=similarity: how well each period's vectors agree with rated word pairs, or solve analogies."""

import os
from pathlib import Path

from semtorch.errors import SemtorchError
from semtorch.run.run import Run
from semtorch.tasks.results import Result
from semtorch.vectors.word_pairs import mean_over_periods, metric_of, read_items, score_periods


def similarity(run: Run, path: str | os.PathLike[str] | None, period: str | None = None) -> Result:
    """`spearman` for word pairs or `accuracy` for analogies: the mean over periods, weighted by their items.

    Items with a word that a period lacks are left out of its score, and `coverage` is the share that remains.
    """
    if not path:
        raise SemtorchError("task=similarity needs task.path=FILE, with word pairs or analogies.")
    items = read_items(Path(path).expanduser())
    table, details = score_periods([run[name] for name in ([period] if period else run.periods)], items)
    if not table["scored"].any():
        raise SemtorchError(f"No item of {path} has all its words in the vocabulary. Check the file's language.")
    metrics = {
        metric_of(items): mean_over_periods(table, items),
        "coverage": table["coverage"].mean(),
        "items": len(items),
        "periods": table.to_dict("records"),
    }
    return Result("similarity", metrics, table, {"items": details})
