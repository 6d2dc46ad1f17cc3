"""DWUG and SemEval-2020 Task 1 folders as they are published: their texts, targets and human scores."""

import csv
from pathlib import Path

import pandas as pd

from semtorch.corpus.readers.score_lists import read_lines, scored_rows
from semtorch.corpus.text.words import without_silent_marks
from semtorch.errors import SemtorchError
from semtorch.files import open_text

# Columns of a DWUG use: how the target was written before its lemma took its place, and where that stands.
TARGET_FORM = "target_form"
TARGET_START = "target_start"


def is_dwug(folder: Path) -> bool:
    return any(folder.glob("data/*/uses.[ct]sv"))


def is_semeval(folder: Path) -> bool:
    return (folder / "targets.txt").is_file() and all(semeval_corpus(folder, number) for number in (1, 2))


def semeval_corpus(folder: Path, number: int) -> list[Path]:
    patterns = f"corpus{number}/lemma/*.txt*", f"corpus{number}/*.txt*", f"*{number}.txt*"
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in patterns)), [])


def semeval_targets(folder: Path) -> list[str]:
    with open_text(folder / "targets.txt") as stream:
        return stream.read().split()


def _read_table(path: Path, needed: list[str]) -> pd.DataFrame:
    with open_text(path) as stream:
        try:
            table = pd.read_csv(stream, sep="\t", quoting=csv.QUOTE_NONE, dtype=str, keep_default_na=False)
        except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
            raise SemtorchError(f"{path} is broken ({str(error).strip()}). Download it again.") from None
    if missing := [name for name in needed if name not in table]:
        raise SemtorchError(f"{path} has no tab-separated column {missing[0]}. Use the DWUG files as published.")
    return table


def dwug_uses(folder: Path) -> dict[str, pd.DataFrame]:
    """For each grouping, its uses as documents in which the target is written as its lemma."""
    rows = []
    for path in sorted(folder.glob("data/*/uses.[ct]sv")):
        table = _read_table(path, ["lemma", "grouping", "context", "indexes_target_token"])
        for line, use in enumerate(table.itertuples(), 2):
            start, _, end = use.indexes_target_token.partition(":")
            if not (start.isdecimal() and end.isdecimal() and int(start) < int(end) <= len(use.context) + 1):
                raise SemtorchError(
                    f"{path}, line {line}: indexes_target_token is not start:end in its context. Mend it."
                )
            left = use.context[: int(start)]
            form = use.context[int(start) : int(end)]
            right = use.context[int(end) :]
            left = without_silent_marks(left) + (" " if left[-1:].isalnum() else "")
            right = (" " if right[:1].isalnum() else "") + right
            rows.append((use.grouping, use.lemma, left + use.lemma + right, form, len(left)))
    uses = pd.DataFrame(rows, columns=["grouping", "lemma", "text", TARGET_FORM, TARGET_START])
    # The files go word by word. Mixed, a run of adjacent documents holds some uses of every word.
    mixed = uses.sample(frac=1, random_state=0)
    return dict(sorted(mixed.groupby("grouping"), key=lambda group: (len(group[0]), group[0])))


def read_scores(path: Path) -> pd.Series:
    """A word and a number on each line, as in SemEval's truth and answer files."""
    scores: dict[str, float] = {}
    for line, (word,), score in scored_rows(read_lines(path), 1, path):
        if word in scores:
            raise SemtorchError(f"{path}, line {line}: {word} has a second score. Keep one.")
        scores[word] = score
    return pd.Series(scores, dtype=float)


def read_gold(folder: Path) -> pd.DataFrame:
    """`graded` and `binary` by word; either is empty where the set lacks it."""
    truth = {kind: folder / "truth" / f"{kind}.txt" for kind in ("graded", "binary")}
    if any(path.is_file() for path in truth.values()):
        gold = pd.DataFrame({kind: read_scores(path) for kind, path in truth.items() if path.is_file()})
    elif stats := [*folder.glob("stats/opt/stats_groupings.[ct]sv"), *folder.glob("stats/stats_groupings.[ct]sv")]:
        table = _read_table(stats[0], ["lemma", "change_graded"]).set_index("lemma")
        if not table.index.is_unique:
            raise SemtorchError(f"{stats[0]} scores several pairs of periods. Keep the rows of one grouping.")
        gold = table.filter(["change_graded", "change_binary"]).apply(pd.to_numeric, errors="coerce")
        gold.columns = gold.columns.str.removeprefix("change_")
    else:
        raise SemtorchError(
            f"{folder} has neither truth/graded.txt (SemEval) nor stats/opt/stats_groupings.csv (DWUG). "
            "Check task.path."
        )
    return gold.reindex(columns=list(truth)).rename_axis("word")
