"""The table of changes.csv."""

from pathlib import Path

import numpy as np
import pandas as pd

from semtorch.corpus.tokenizer import normalize, tokenize
from semtorch.errors import SemtorchError
from semtorch.files import open_text
from semtorch.settings import ChangeSettings
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.search import unit_rows

METHOD = "centred cosine distance between the first and last scored periods"


def read_word_list(settings: ChangeSettings) -> list[str] | None:
    if settings.words is None:
        return None
    with open_text(Path(settings.words).expanduser()) as stream:
        words = list(dict.fromkeys(line.strip() for line in stream if line.strip()))
    if not words:
        raise SemtorchError(f"{settings.words} is empty. change.words needs a file with one word on each line.")
    return words


def score_changes(vectors: PeriodVectors, min_count: int, wanted: list[str] | None = None) -> pd.DataFrame:
    """One row for each word that has `min_count` uses in two periods or more, or for each word in `wanted`."""
    size, dim = len(vectors.words), vectors.table.shape[1]
    first, last, scored_periods = np.zeros(size, int), np.zeros(size, int), np.zeros(size, int)
    first_rows, last_rows = np.zeros(size, int), np.zeros(size, int)
    centres = np.zeros((len(vectors.periods), dim), np.float32)
    for period in range(len(vectors.periods)):
        words, rows = vectors.of_period(period)
        enough = np.flatnonzero(vectors.uses(period)[words] >= min_count)
        centres[period] = unit_rows(rows).mean(0)
        words, row_numbers = words[enough], vectors.row_offsets[period] + enough
        new = scored_periods[words] == 0
        first[words[new]], first_rows[words[new]] = period, row_numbers[new]
        last[words], last_rows[words] = period, row_numbers
        scored_periods[words] += 1

    scored = np.flatnonzero(scored_periods >= 2)
    first, last, names = first[scored], last[scored], np.array(vectors.periods, object)
    then, now = unit_rows(vectors.table[first_rows[scored]]), unit_rows(vectors.table[last_rows[scored]])
    uses = vectors.counts.sum(axis=0)
    table = pd.DataFrame(
        {
            "word": pd.Series([vectors.words[index] for index in scored], dtype=str),
            "change": 1 - (unit_rows(then - centres[first]) * unit_rows(now - centres[last])).sum(1),
            "cosine_distance": 1 - (then * now).sum(1),
            "p_value": np.nan,
            "q_value": np.nan,
            "change_point": None,
            "first_period": names[first],
            "last_period": names[last],
            "count": uses[scored],
        }
    )
    if wanted is not None:
        table = _exactly(table, wanted, dict(zip(vectors.words, uses.tolist(), strict=True)), min_count)
    return table.sort_values("change", ascending=False, kind="stable", ignore_index=True)


def _exactly(table: pd.DataFrame, wanted: list[str], uses: dict[str, int], min_count: int) -> pd.DataFrame:
    """The rows of the wanted words as the user spelled them, with a note on each that has no score."""

    def reason(word: str) -> str:
        if normalize(word) in uses:
            return f"fewer than two periods have {min_count} uses of it (change.min_count) and a vector"
        if (parts := tokenize(word)) != [normalize(word)]:
            return f"not one word: the tokenizer reads it as [{', '.join(parts)}]"
        return "absent from the periods, or rarer than data.min_count"

    forms = [normalize(word) for word in wanted]
    rows = table.set_index("word").reindex(forms).reset_index(drop=True)
    rows.insert(0, "word", wanted)
    rows["count"] = pd.array([uses.get(form) for form in forms], "Int64")
    rows["note"] = [
        reason(word) if np.isnan(change) else None for word, change in zip(wanted, rows["change"], strict=True)
    ]
    return rows
