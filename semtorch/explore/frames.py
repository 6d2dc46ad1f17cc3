"""The frames that a word gained and lost, and its stalk."""

import numpy as np
import pandas as pd
from rich.cells import cell_len

from semtorch.errors import SemtorchError, check_count
from semtorch.explore.study import Study
from semtorch.models.counts.association import g_squared

_LEAST_RATIO = 3  # between a frame's shares of the word's uses on the two sides
_STALK_SIDE = 50  # characters
_LEAST_KEYNESS = 6.63  # G² at p = .01, if uses were independent


def changed_frames(study: Study, word: int, topn: int = 10) -> pd.DataFrame:
    """By Dunning's G² between the two sides of the word's change."""
    if (frames := study.vectors.frames) is None:
        raise SemtorchError("This run has no frames. Train with model=features.")
    sides = [periods[study.rows(word)[periods] >= 0] for periods in study.sides(word)]
    counts = [frames.counts[study.rows(word)[periods]] for periods in sides]
    seen = np.unique(np.concatenate([c.indices for c in counts]))
    sizes = [max(study.uses(word)[periods].sum(), 1) for periods in sides]
    before, after = (np.bincount(np.searchsorted(seen, c.indices), c.data, len(seen)) for c in counts)
    keyness = g_squared(np.stack([before, after]), sizes)
    ratio = (after / sizes[1] + 1e-12) / (before / sizes[0] + 1e-12)
    table = pd.DataFrame({"status": np.where(ratio > 1, "gained", "lost"), "frame": seen, "keyness": keyness})
    table = table.assign(before=before.astype(int), after=after.astype(int), uses_before=sizes[0], uses_after=sizes[1])
    table = table[(keyness >= _LEAST_KEYNESS) & (np.abs(np.log(ratio)) >= np.log(_LEAST_RATIO)) & all(map(len, sides))]
    table = table.sort_values(["status", "keyness"], ascending=[True, False]).groupby("status").head(check_count(topn))
    return table.assign(frame=frames.names.take(table["frame"].to_numpy()).to_pylist()).reset_index(drop=True)


def lined_up(concordance: pd.DataFrame) -> str:
    """A stalk: each observation on a line, with the word in one column."""
    lefts = [left[-_STALK_SIDE:] for left in concordance["left"]]
    column = max(map(cell_len, lefts), default=0)
    rows = zip(lefts, concordance["match"], concordance["right"], strict=True)
    return "\n".join(
        f"{' ' * (column - cell_len(left))}{left} {match} {right[:_STALK_SIDE]}".rstrip() for left, match, right in rows
    )
