"""task=together: groups of words that changed at the same time, or in the same direction."""

from typing import Any

import numpy as np
import pandas as pd

from semtorch.errors import SemtorchError
from semtorch.run.run import Run
from semtorch.social.curves import chosen_words, group_words, main_curves, mean_usages, standardised
from semtorch.tasks.results import Result

_DRAWN_GROUPS = 6
_SHOWN_GROUPS = 20
_SHOWN_WORDS = 12


def together(run: Run, words: Any = None, by: str | None = None) -> Result:
    """Without `words`, the significant ones at the top of the list. A word that is in no group has none."""
    study = run.study
    timed = len(run.periods) >= 4 and run.header["ordered"]
    by = by or ("timing" if timed else "direction")
    if by not in ("timing", "direction") or (by == "timing" and not timed):
        raise SemtorchError(f"task.by={by} is not allowed. Choose direction or, with four periods or more, timing.")
    chosen = chosen_words(study, words, significant=True)
    directions, curves = main_curves(mean_usages(study, chosen), np.array([study.uses(word) for word in chosen]))
    groups = pd.Series(group_words(directions, curves, by), dtype="Int64").replace(0, pd.NA)
    findings = pd.DataFrame([study.finding(word) for word in chosen]).reset_index(drop=True)
    table = findings[["change", "shape", "change_point"]].assign(
        word=[study.vectors.words[word] for word in chosen], group=groups
    )
    table = table[["group", "word", "change", "shape", "change_point"]].sort_values("group", kind="stable")

    members = table.groupby("group")["word"].agg(list)
    means = standardised(pd.DataFrame(curves.T, run.periods)).T.groupby(groups).mean().head(_DRAWN_GROUPS)
    means.index = [f"{group}: {', '.join(members[group][:3])}" for group in means.index]
    lines = means.T.rename_axis("period").reset_index().melt("period", var_name="word")
    shown = [f"{group} ({len(found)} words): {', '.join(found[:_SHOWN_WORDS])}" for group, found in members.items()]
    return Result(
        "together",
        {"by": by, "groups": len(members), "words": len(table)},
        table.reset_index(drop=True),
        shown="\n".join(shown[:_SHOWN_GROUPS]) or "No two words changed alike.",
        conclusion=f"{groups.count()} of {len(table)} words are in groups, by {by}. This is no test.",
        drawn={"together": study.table("curves", f"words that changed together, by {by}", lines)} if timed else {},
    )
