"""train.py and semtorch-train."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semtorch.cli.launch import launch
from semtorch.settings import TrainSettings, build_settings, setting_types

if TYPE_CHECKING:
    from semtorch.run.run import Run

USAGE = """Train word vectors for each period of a corpus, and rank the words that changed.

Examples:
  PROGRAM experiment=demo                                  the bundled State of the Union addresses
  PROGRAM data.path=news.csv data.period=10y out=runs/news    also 5y, 1q, 1m, 1w, 1d
  PROGRAM data.path=speeches/ data.periods=1946,1990,2025  1946-1989 and 1990-2024
  PROGRAM data.path=speeches/ data.periods=1990:2000,2010:2020    with a gap
  PROGRAM data.path=old.txt,new.txt model=sgns             no dates: each file is a period
  PROGRAM -m data.path=news.csv seed=1,2,3                 one run for each value

A stopped run goes on from its checkpoint when you repeat its command.
"""
_SHOWN_WORDS = 15
_SHOWN_NEIGHBOURS = 4


def main() -> None:
    launch("train", USAGE, setting_types(TrainSettings), ("data", "model", "trainer", "experiment"), _train)


def _train(values: dict[str, Any]) -> None:
    settings = build_settings(TrainSettings, values)
    settings.check()
    from semtorch.run.training import train_with

    path = settings.data.path
    if path is None:
        print("No data.path is set, so this is the bundled corpus of State of the Union addresses.")
    name = re.search(r"\w[\w-]*", Path(str(path[0] if isinstance(path, list) and path else path or "sotu")).name)
    run = train_with(settings, Path("runs", f"{name[0] if name else 'corpus'}-{settings.model.name}"))
    print_changes(run)
    print(f"Saved in {run.path}; the whole table is changes.csv.")


def print_changes(run: "Run") -> None:
    from rich.console import Console
    from rich.table import Table

    changes = run.changes().dropna(subset="change")
    if changes.empty:
        needed = run.settings["change"]["min_count"]
        few_uses = f"No word has {needed} uses in each of two periods, so none is scored. Lower change.min_count."
        print(few_uses if len(run.periods) > 1 else "With one period there is no change to score.")
        return

    def neighbours(word: str, period: str) -> str:
        return ", ".join(other for other, _ in run[period].most_similar(word, topn=_SHOWN_NEIGHBOURS))

    top = changes.head(_SHOWN_WORDS)
    spans = top[["first_period", "last_period"]].drop_duplicates()
    same_span = len(spans) == 1
    then, now = (
        f"{when} ({period})" if same_span else when for when, period in zip(("then", "now"), spans.iloc[0], strict=True)
    )
    table = Table("word", "change", then, now, box=None, pad_edge=False)
    for row in top.itertuples():
        cells = [("" if same_span else f"{p}: ") + neighbours(row.word, p) for p in (row.first_period, row.last_period)]
        table.add_row(row.word, f"{row.change:.2f}", *cells)
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else 200
    print(f"\nThe most changed of {len(changes):,} scored words, with their nearest neighbours:")
    console.print(table)
    print()
