"""The top of the list, as train.py prints it."""

import re
from functools import cache, partial

import pandas as pd
from rich.console import Console
from rich.table import Table

from semtorch.run.run import Run

_SHOWN_WORDS = 15
_SHOWN_NEIGHBOURS = 4


def print_changes(run: Run) -> None:
    changes = run.changes().dropna(subset="change")
    if changes.empty:
        needed = run.settings["change"]["min_count"]
        few_uses = f"No word has {needed} uses in each of two periods, so none is scored. Lower change.min_count."
        if run.settings["change"]["words"]:
            few_uses = "None of change.words is scored. The note column of changes.csv says why."
        print(few_uses if len(run.periods) > 1 else "With one period there is no change to score.")
        return

    contextual = run.usages is not None
    collocates = cache(partial(run.collocates, topn=_SHOWN_NEIGHBOURS))

    def neighbours(word: str, period: str) -> str:
        if word not in run[period]:
            return ""
        if contextual:  # only the targets have vectors
            found = collocates(word)
            nearest = ", ".join(found["collocate"][found["period"] == period])
        else:
            nearest = ", ".join(other for other, _ in run[period].most_similar(word, topn=_SHOWN_NEIGHBOURS))
        return f"{period}: {nearest}" if len(run.periods) > 2 else nearest

    top = changes.head(_SHOWN_WORDS)
    significant = run.metrics.get("significant_words")
    # What came and went is best seen at its peak.
    now = top["peak_period"].where(
        top["peak_period"].notna() & (top["peak_period"] != top["first_period"]), top["last_period"]
    )
    then_title, now_title = ("then", "now") if run.header["ordered"] else ("one group", "another")
    if len(run.periods) == 2:
        then_title = f"{then_title}: {run.periods[0]}"
        now_title = f"{now_title}: {run.periods[1]}"
    columns = [
        ("word", top["word"]),
        ("change", top["change"].map("{:.2f}".format)),
        ("q", top["q_value"].map("{:.3f}".format, na_action="ignore")),
        ("when", top["change_point"].fillna(top["shape"]) if len(run.periods) > 2 else [None] * len(top)),
        (then_title, list(map(neighbours, top["word"], top["first_period"]))),
        (now_title, list(map(neighbours, top["word"], now))),
        ("beware", top["flags"].map(lambda flags: re.sub(r" \([^)]*\)", "", flags), na_action="ignore")),
    ]
    columns = [(title, pd.Series(cells, dtype=object).fillna("")) for title, cells in columns if pd.notna(cells).any()]
    table = Table(*(title for title, _ in columns), box=None, pad_edge=False)
    for row in zip(*(cells for _, cells in columns), strict=True):
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else 200
    tested = "none was tested" if significant is None else f"{significant:,} differ significantly (q <= .05)"
    beside = "the words that stand near each" if contextual else "nearest neighbours"
    print(f"\nOf {len(changes):,} scored words, {tested}. The top of the list, with {beside}:")
    console.print(table)
    print()
