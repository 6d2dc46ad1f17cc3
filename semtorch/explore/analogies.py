"""Scoring counterparts on temporal analogies, in the files of Yao et al. 2018 and of Szymanski 2017."""

import re
from contextlib import suppress
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semtorch.corpus.readers.score_lists import read_lines
from semtorch.errors import NotFoundError, SemtorchError
from semtorch.explore.study import Study
from semtorch.vectors.search import nearest, normalize_rows

_DATED_WORD = re.compile(r"(.+)-(\d{3,4})")
_RANKS = 10


def read_analogies(path: Path) -> pd.DataFrame:
    """Lines like `bush-1990,clinton-1993`; or a row for each year, and a column for each role."""
    lines = read_lines(path)
    rows: list[tuple[str, ...]] = []
    pairs = [[_DATED_WORD.fullmatch(cell) for cell in cells if cell] for _, cells in lines]
    years = [cells for _, cells in lines if cells[0].isdecimal()]
    if 2 * len(years) > len(lines):
        for first, second in permutations(years, 2):
            rows += [(a, first[0], b, second[0]) for a, b in zip(first[1:], second[1:], strict=False) if a and b]
    else:
        for (number, _), pair in zip(lines, pairs, strict=True):
            if len(found := list(filter(None, pair))) == len(pair) == 2:
                rows.append((*found[0].groups(), *found[1].groups()))
            elif rows or number == lines[-1][0]:  # before the first pair, it is a title or a header
                raise SemtorchError(
                    f"{path}, line {number} is not a temporal analogy. Write lines like bush-1990,clinton-1993, or a "
                    "row for each year with a column for each role. A list of words with labels is not one."
                )
    return pd.DataFrame(rows, columns=["word", "year", "answer", "target_year"])


def score_analogies(study: Study, items: pd.DataFrame) -> tuple[dict[str, Any], pd.DataFrame]:
    """Items whose years share a period, or that have a word with no vector in its period, are not scored."""
    period_of = {}
    for year in {*items["year"], *items["target_year"]}:
        with suppress(NotFoundError):
            period_of[year] = study.period_index(year)

    def row(word: str, year: str) -> int:
        index = study.find(word)
        return -1 if index is None or year not in period_of else study.rows(index)[period_of[year]]

    source, answer = (
        np.array(list(map(row, items[w], items[y])), int) for w, y in (("word", "year"), ("answer", "target_year"))
    )
    target = items["target_year"].map(period_of)
    known = (source >= 0) & (answer >= 0) & (items["year"].map(period_of) != target).to_numpy()
    if not known.any():
        raise SemtorchError(
            "No analogy has both its words in two of the run's periods. Check the years and the language."
        )
    rank = np.full(len(items), np.nan)
    for period in target[known].astype(int).unique():
        asked = np.flatnonzero(known & (target == period))
        best = nearest(study.vectors.table[source[asked]], normalize_rows(study.vectors.of_period(period)[1]), _RANKS)[
            0
        ]
        hits = best + study.vectors.row_offsets[period] == answer[asked, None]
        rank[asked] = np.where(hits.any(axis=1), hits.argmax(axis=1) + 1, np.inf)
    same = (items["word"] == items["answer"]).to_numpy()
    metrics = {
        "mrr": np.mean(1 / rank[known]),
        **{f"precision_at_{k}": np.mean(rank[known] <= k) for k in (1, 5, 10)},
        "same_word_baseline": same[known].mean(),
        "mrr_of_other_words": pd.Series(1 / rank[known & ~same]).mean(),
        "scored": int(known.sum()),
        "coverage": known.mean(),
    }
    return metrics, items.assign(rank=rank)[known]
