"""The counts behind projections, from any source, and the table that the user types."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from semtorch.corpus.readers.score_lists import NO_NUMBER
from semtorch.corpus.readers.sources import read_table
from semtorch.errors import SemtorchError
from semtorch.intervals import wilson

_COUNT = re.compile(r"([1-9]\d{0,2}(?:([ ,.'’])\d{3})(?:\2\d{3})*|\d+(?:\.0)?|\d(?:\.\d+)?e\+?\d+)")
_LAYOUT = "It needs the columns source, term and word, and either both and total, or projection."


class Counts(NamedTuple):
    """Of one source. NaN is unknown."""

    source: str
    projections: np.ndarray  # (terms, words)
    both: np.ndarray  # (terms, words)
    totals: np.ndarray  # (words,) or (terms, words)
    counted_on: np.ndarray | None = None  # (terms, words): dates, for a service

    @classmethod
    def of(cls, source: str, both: np.ndarray, totals: np.ndarray, counted_on: np.ndarray | None = None) -> "Counts":
        return cls(source, both / np.where(totals > 0, totals, np.nan), both, totals, counted_on)


def as_table(sources: list[Counts], terms: list[str], universe: list[str]) -> pd.DataFrame:
    """The table of projections.csv."""
    shape = len(sources), len(terms), len(universe)
    labels = {"source": [counts.source for counts in sources], "term": terms, "word": universe}
    places = np.indices(shape, np.int32).reshape(3, -1)
    table = {
        name: pd.array(values, "str").take(codes) for (name, values), codes in zip(labels.items(), places, strict=True)
    }
    both, totals = (
        np.stack([np.broadcast_to(getattr(counts, part), shape[1:]) for counts in sources]).ravel()
        for part in ("both", "totals")
    )
    low, high = wilson(both, totals)
    table |= {"projection": np.ravel([counts.projections for counts in sources]), "low": low, "high": high}
    for name, values in (("both", both), ("total", totals)):
        table[name] = pd.arrays.IntegerArray(np.nan_to_num(values).astype(np.int64), np.isnan(values))
    if any(counts.counted_on is not None for counts in sources):
        table["counted_on"] = np.ravel(
            [np.full(shape[1:], None) if c.counted_on is None else c.counted_on for c in sources]
        )
    return pd.DataFrame(table, copy=False)


def read_typed(given: str | os.PathLike[str] | pd.DataFrame, encoding: str | None) -> pd.DataFrame:
    """Columns source, term, word, projection, both and total."""
    place = "The table of counts" if isinstance(given, pd.DataFrame) else str(given)
    table = read_table(given, encoding, "word")
    table = table.rename(columns=str.lower).apply(lambda column: column.str.normalize("NFKC").str.strip())
    if "term" not in table or not ({"both", "total"} <= set(table) or "projection" in table):
        raise SemtorchError(f"{place} has the columns {', '.join(table)}. {_LAYOUT}")

    def numbers(name: str) -> pd.Series:
        values = pd.Series(np.nan, table.index)
        for line, text in table.get(name, pd.Series()).str.lower().items():
            if text in NO_NUMBER:
                continue
            if name == "projection" and re.fullmatch(r"\d*[.,]?\d+(e-?\d+)? ?%?", text):
                values[line] = float(text.replace(",", ".").rstrip("% ")) / (100 if "%" in text else 1)
            elif name != "projection" and (found := _COUNT.fullmatch(text)):
                values[line] = float(text.replace(found[2], "") if found[2] else text)
            else:
                kind = "a number from 0 up" if name == "projection" else "a whole number"
                raise SemtorchError(f"{place}, line {line}: {name} is {text!r}. Give {kind}, or leave it empty.")
        return values

    both = numbers("both")
    total = numbers("total")
    default = "typed" if isinstance(given, pd.DataFrame) else Path(given).stem
    keys = table.reindex(columns=["source", "term", "word"], fill_value=default)
    keys["source"] = keys.groupby(keys["source"].str.casefold())["source"].transform("first")
    if len(lines := keys.index[(keys == "").any(axis=1)]):
        raise SemtorchError(f"{place}, line {lines[0]} lacks its source, term or word. Write them in every row.")
    if len(lines := keys.index[keys.map(str.casefold).duplicated()]):
        raise SemtorchError(f"{place}, line {lines[0]} repeats {', '.join(keys.loc[lines[0]])}. Keep one such row.")
    projection = (both / total.where(total > 0)).where(both.notna() & total.notna(), numbers("projection"))
    return keys.assign(projection=projection, both=both, total=total)


def from_typed(table: pd.DataFrame, source: str, terms: list[str], universe: list[str]) -> Counts:
    rows = table[table["source"] == source]
    rows = rows.set_index([rows["term"].str.casefold(), rows["word"].str.casefold()])
    rows = rows.reindex(
        pd.MultiIndex.from_product([[word.casefold() for word in words] for words in (terms, universe)])
    )
    return Counts(
        source, *(rows[name].to_numpy(float).reshape(len(terms), -1) for name in ("projection", "both", "total"))
    )
