"""Short lists of words with a number on each line: rated pairs, gold scores and predictions."""

import csv
import math
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from semtorch.errors import SemtorchError
from semtorch.files import open_text

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
NO_NUMBER = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", ".", "..", "...", ":", "?"}
_MOST_TITLE_LINES = 10


class Line(NamedTuple):
    number: int
    cells: list[str]


def read_lines(path: Path) -> list[Line]:
    """The lines that are neither empty nor `#` comments, cut at tabs, semicolons or commas, or else at spaces."""
    with open_text(path) as stream:
        texts = [unicodedata.normalize("NFKC", line).strip(" \n") for line in stream]
    numbered = [(number, text) for number, text in enumerate(texts, 1) if text and not text.startswith("#")]
    separator = next((mark for mark in "\t;," if 2 * sum(mark in text for _, text in numbered) > len(numbered)), None)
    lines = []
    for number, text in numbered:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True)) if separator else text.split()
        if any(cell.strip() for cell in cells):
            lines.append(Line(number, [cell.strip() for cell in cells]))
    return lines


def score_column(lines: list[Line], path: Path) -> int | None:
    """The one column that mostly holds numbers, if there is one."""
    width = max((len(cells) for _, cells in lines), default=0)
    numbers = [sum(len(c) > at and bool(_NUMBER.fullmatch(c[at])) for _, c in lines) for at in range(width)]
    least = max((len(lines) - _MOST_TITLE_LINES) / 4, max(numbers, default=0) / 2)
    columns = [at for at, count in enumerate(numbers) if count > least]
    if len(columns) > 1:
        listed = ", ".join(str(at + 1) for at in columns[:5])
        raise SemtorchError(f"{path}: columns {listed} all hold numbers. Keep only the words and one score.")
    return columns[0] if columns else None


def scored_rows(lines: list[Line], words: int, path: Path) -> list[tuple[int, list[str], float]]:
    """Each row's line number, words and score (NaN if it is left empty). Titles and one header are passed over."""
    column = score_column(lines, path)
    form = f"{'a word' if words == 1 else f'{words} words'} and a number"
    rows: list[tuple[int, list[str], float]] = []
    headers = 0
    for index, (number, cells) in enumerate(lines if column is not None else []):
        names = [cell for at, cell in enumerate(cells) if cell and at != column][:words]
        score = "".join(cells[column:][:1]).lower()
        if len(names) == words and _NUMBER.fullmatch(score):
            rows.append((number, names, float(score.replace(",", "."))))
        elif len(names) == words and score in NO_NUMBER and len(cells) > words and (rows or headers):
            rows.append((number, names, math.nan))
        else:
            headers += len(names) == words and bool(score)
            if rows or headers > 1 or index >= _MOST_TITLE_LINES:
                raise SemtorchError(f"{path}, line {number} is not {form}. Mend or remove it.")
    if not rows:
        raise SemtorchError(f"{path} has no scores. Each line needs {form}.")
    return rows
