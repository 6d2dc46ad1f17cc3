"""train.py and semtorch-train."""

import re
import sys
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semtorch.cli.evaluate import TASK_TYPES, evaluate
from semtorch.cli.launch import launch
from semtorch.settings import TrainSettings, build_settings, setting_types

if TYPE_CHECKING:
    from semtorch.run.run import Run

USAGE = """Train word vectors for each period of a corpus, and rank the words that changed.

Examples:
  PROGRAM experiment=demo
      the bundled State of the Union addresses
  PROGRAM data.path=news.csv data.period=10y out=runs/news
      by decade; also 5y, 1q, 1m, 1w, 1d
  PROGRAM data.path=speeches/ data.periods=1946,1990,2025
      1946-1989 and 1990-2024; with a gap, data.periods=1990:2000,2010:2020
  PROGRAM data.path=old.txt,new.txt model=sgns
      no dates: each file is a period, and each line a document
  PROGRAM data.path=新闻.xlsx data.dictionary=terms.txt data.filter=来源=人民日报
      Chinese is cut into words; data.language=lzh reads classical Chinese by character
  PROGRAM data.path=debates.csv data.group=party change.unit=speaker
      differences between groups
  PROGRAM data.path=news.csv model=contextual change.words=words.txt
      a transformer's view of some words, with their senses
  PROGRAM model=concepts out=runs/wordnet
      conceptual vectors from WordNet and Roget, which it downloads, for task=antonymy
  PROGRAM -m data.path=news.csv seed=1,2,3 out=runs/seeds
      one run for each value, and a table that compares them; hydra/launcher=slurm sends them to a cluster
  PROGRAM data.path=news.csv trainer.devices=2
      one model on two GPUs, or in two CPU processes

A stopped run goes on from its checkpoint when you repeat its command.
"""
_COMPARED = ("tokens", "vocabulary", "scored_words", "significant_words", "loss", "words_per_second", "total_seconds")
_SHOWN_WORDS = 15
_SHOWN_NEIGHBOURS = 4


def main() -> None:
    # An experiment may end in a task, whose settings can then be given here too.
    task_types = TASK_TYPES if any(argument.startswith("experiment=") for argument in sys.argv) else {}
    launch(
        "train", USAGE, setting_types(TrainSettings) | task_types, ("data", "model", "trainer", "experiment"), _train
    )


def _train(values: dict[str, Any], in_sweep: bool) -> dict[str, Any] | None:
    if "task" in values:
        return evaluate(values, in_sweep)
    settings = build_settings(TrainSettings, values)
    settings.check()
    from semtorch.run.training import train_with

    path = settings.data.path
    if path is None and settings.model.name not in ("vectors", "concepts"):
        print("No data.path is set, so this is the bundled corpus of State of the Union addresses.")
    path = path or ("wordnet" if settings.model.name == "concepts" else None)
    name = re.search(r"\w[\w-]*", Path(str(path[0] if isinstance(path, list) and path else path or "sotu")).name)
    run = train_with(settings, Path("runs", f"{name[0] if name else 'corpus'}-{settings.model.name}"), in_sweep)
    if run is None:
        return None
    if settings.model.name == "concepts":
        print(f"{run} is saved in {run.path}. coherence.csv lists the senses that disagree with their relations.")
        return {"folder": str(run.path), **run.metrics}
    print_changes(run)

    if file := run.metrics.get("split_terms_file"):
        print(
            f"Recurring terms were split, such as {', '.join(run.metrics['split_terms'][:5])}. "
            f"Look over {run.path / file}, and give it as data.dictionary to keep them whole."
        )
    print(f"Saved in {run.path}. Open report.html there; the whole table is changes.csv.")
    top = ", ".join(run.changes().dropna(subset="change")["word"].head(5))
    return {"folder": str(run.path), **{key: run.metrics.get(key) for key in _COMPARED}, "top_words": top}


def print_changes(run: "Run") -> None:
    import pandas as pd
    from rich.console import Console
    from rich.table import Table

    changes = run.changes().dropna(subset="change")
    if changes.empty:
        needed = run.settings["change"]["min_count"]
        few_uses = f"No word has {needed} uses in each of two periods, so none is scored. Lower change.min_count."
        if run.settings["change"]["words"]:
            few_uses = "None of change.words is scored. The note column of changes.csv says why."
        print(few_uses if len(run.periods) > 1 else "With one period there is no change to score.")
        return

    contextual, collocates = run.header["kind"] == "contextual", cache(partial(run.collocates, topn=_SHOWN_NEIGHBOURS))

    def neighbours(word: str, period: str) -> str:
        if word not in run[period]:
            return ""
        if contextual:  # only the targets have vectors
            found = collocates(word)
            nearest = ", ".join(found["collocate"][found["period"] == period])
        else:
            nearest = ", ".join(other for other, _ in run[period].most_similar(word, topn=_SHOWN_NEIGHBOURS))
        return f"{period}: {nearest}" if len(run.periods) > 2 else nearest

    top, significant = changes.head(_SHOWN_WORDS), run.metrics.get("significant_words")
    # What came and went is best seen at its peak.
    now = top["peak_period"].where(
        top["peak_period"].notna() & (top["peak_period"] != top["first_period"]), top["last_period"]
    )
    then_title, now_title = ("then", "now") if run.header["ordered"] else ("one group", "another")
    if len(run.periods) == 2:
        then_title, now_title = f"{then_title}: {run.periods[0]}", f"{now_title}: {run.periods[1]}"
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
