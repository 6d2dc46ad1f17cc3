"""task=antonymy: how opposite two words are, a word's opposites, or a score on labelled pairs or questions."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from semtorch.concepts.base import Base
from semtorch.concepts.learning import in_blocks
from semtorch.corpus.readers.score_lists import read_lines
from semtorch.errors import SemtorchError
from semtorch.files import open_text
from semtorch.tasks.results import Result
from semtorch.tasks.showing import as_text

_QUESTION = re.compile(r"\s*([^:]+?)\s*:\s*(.+?)\s*::\s*(.+?)\s*")
_LABELS = {"1": 1, "true": 1, "yes": 1, "antonym": 1, "0": 0, "false": 0, "no": 0, "synonym": 0, "1.0": 1, "0.0": 0}
_RANDOM_PAIRS = 10_000


def antonymy(
    base: Base,
    path: str | os.PathLike[str] | None = None,
    word: str | None = None,
    other: str | None = None,
    context: str | None = None,
    topn: int = 10,
) -> Result:
    if bool(path) == bool(word) or (path and (context or other)):
        raise SemtorchError(
            "task=antonymy needs task.word, with task.other or task.context if you like; or task.path alone."
        )
    if path:
        with open_text(Path(path).expanduser()) as stream:
            lines = list(stream)
        return (
            _questions(base, lines, path)
            if any(_QUESTION.fullmatch(line) for line in lines[:20] if not line.startswith("#"))
            else _pairs(base, Path(path).expanduser())
        )
    if other:
        for each in (word, other):
            base.lexicon.get(str(each))
        table = base.antonymy(str(word), other, context).assign(manti=base.manti(str(word), other, context))
        return Result("antonymy", table.iloc[0].to_dict(), table)
    table = base.opposites(str(word), context, topn)
    return Result(
        "antonymy", {"opposites": table["opposite"].tolist()}, table, shown=None if len(table) else "None was found."
    )


def _manti(base: Base, table: pd.DataFrame) -> np.ndarray:
    known = np.flatnonzero(table["score"].notna())
    values = np.full(len(table), np.nan)
    for block in in_blocks(len(known)):
        rows = table.iloc[known[block]]
        a, b = (base.spread(base.words[[base.lexicon.get(word) for word in rows[side]]]) for side in ("word", "other"))
        values[known[block]] = torch.where(a.any(1) & b.any(1), base.space.manti(a, b), torch.nan).numpy()
    return values


def _pairs(base: Base, path: Path) -> Result:
    lines = [(number, [cell for cell in cells if cell]) for number, cells in read_lines(path)]
    labelled = 2 * sum(cells[-1].lower() in _LABELS and len(cells) == 3 for _, cells in lines) > len(lines)
    rows: list[tuple[Any, ...]] = []
    for number, cells in lines:
        if len(cells) == 2 + labelled and (not labelled or cells[2].lower() in _LABELS):
            rows.append((*cells[:2], _LABELS[cells[2].lower()] if labelled else np.nan))
        elif (
            rows
            or number == lines[-1][0]
            or (len(cells) > 1 and cells[0].islower() and not cells[0].startswith("word"))
        ):  # above the first pair, it is a title or a header
            raise SemtorchError(f"{path}, line {number} needs two words, and 1 or 0 if the others have that. Mend it.")
    pairs = pd.DataFrame(
        rows[bool(rows) and re.fullmatch(r"word[ _]?[1a]?", rows[0][0].lower()) is not None and not labelled :],
        columns=["word", "other", "label"],
    )
    table = base.antonymy(pairs["word"], pairs["other"])
    if not table["score"].notna().any():
        raise SemtorchError(f"No pair of {path} has both its words in the base. Check the file's language.")
    called = table["score"] >= 0.5
    metrics = {"pairs": len(table), "coverage": table["score"].notna().mean()}
    if not labelled:
        return Result("antonymy", metrics, table, shown=as_text(table.head(20)))

    truth = pairs["label"] == 1
    random = np.random.default_rng(0)
    first, second = (random.choice(pairs[side], _RANDOM_PAIRS) for side in ("word", "other"))
    unrelated = base.antonymy(first, second)["score"].dropna()
    metrics = {
        "f1": 2 * (called & truth).sum() / (called.sum() + truth.sum()) if (called | truth).any() else np.nan,
        "precision": truth[called].mean(),
        "recall": called[truth].mean(),
        "random_pairs_called": (unrelated >= 0.5).mean(),
        **metrics,
        "uses_links": base.links,
    }
    leak = (
        "This base knows its dictionary's antonyms and synonyms. If the labels come from there, use model.links=false."
    )
    shown = as_text(pd.DataFrame([metrics]))
    return Result("antonymy", metrics, table.assign(label=pairs["label"]), shown=shown, conclusion=leak * base.links)


def _questions(base: Base, lines: list[str], path: object) -> Result:
    rows = []
    for number, line in enumerate(lines, 1):
        if found := _QUESTION.fullmatch(line.lower()):
            choices = [choice.strip() for choice in found[2].split("," if "," in found[2] else None)]
        if found and found[3] in choices:
            rows += [(number, found[1], choice, choice == found[3]) for choice in choices]
        elif line.strip() and not line.startswith("#") and (rows or found):
            raise SemtorchError(f"{path}, line {number} is not a question. Write it like hot: warm cold red :: cold")
    table = pd.DataFrame(rows, columns=["line", "word", "other", "answer"])
    table["score"] = base.antonymy(table["word"], table["other"])["score"]
    table["manti"] = _manti(base, table)

    def accuracy(values: pd.Series) -> float:
        """A tie, or a question with no known choice, counts as wrong."""
        best = values == values.groupby(table["line"]).transform("max")
        return ((best & table["answer"]).groupby(table["line"]).any() & (best.groupby(table["line"]).sum() == 1)).mean()

    metrics = {
        "accuracy": accuracy(table["score"]),
        "manti_accuracy": accuracy(-table["manti"]),
        "questions": table["line"].nunique(),
    }
    return Result("antonymy", metrics, table, shown=as_text(pd.DataFrame([metrics])))
