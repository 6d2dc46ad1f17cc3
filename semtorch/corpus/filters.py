"""The conditions of `data.filter`."""

import csv
import hashlib
import operator
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from semtorch.errors import SemtorchError, did_you_mean

_CONDITION = re.compile(r"\s*([^=!<>:]+?)\s*(==|!=|<=|>=|[=<>:])\s*(.*)", re.DOTALL)
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_HASHED = "sha256:"


def read_conditions(conditions: str | Mapping[str, Any] | None) -> list[tuple[str, str, list[str]]]:
    if isinstance(conditions, Mapping):
        several = list | tuple | set | range
        return [(key, "=", [*map(str, v)] if isinstance(v, several) else [str(v)]) for key, v in conditions.items()]
    read = []
    for condition in filter(str.strip, str(conditions or "").split(";")):
        if not (found := _CONDITION.fullmatch(condition)):
            raise SemtorchError(
                f"data.filter={condition} is not a condition. "
                "Write it like data.filter=country=CHN,IND or data.filter='party!=Whig; year>=1900'."
            )
        values = next(csv.reader([found[3].strip("[] ")], skipinitialspace=True), None) or [""]
        read.append((found[1], found[2], [value.strip(" '") for value in values]))
    return read


def matches(cells: np.ndarray, column: str, test: str, values: list[str]) -> np.ndarray:
    codes, distinct = pd.factorize(cells)
    numbers, wanted = (pd.to_numeric(pd.Series(list(texts)), errors="coerce") for texts in (distinct, values))
    if test in _COMPARISONS:
        if len(wanted) > 1 or wanted.isna().any() or numbers.isna().all():
            raise SemtorchError(
                f"data.filter: {column}{test} needs numbers on both sides. For dates, use data.periods."
            )
        return _COMPARISONS[test](numbers, wanted[0]).to_numpy()[codes]
    folded = pd.Series(distinct).str.casefold()
    matched = np.zeros(len(distinct), bool)
    hashed = np.array(_hashes(list(distinct)) if any(value.startswith(_HASHED) for value in values) else [])
    for value, number in zip(values, wanted, strict=True):
        same = ((folded == value.casefold()) | (numbers == number)).to_numpy()
        if value.startswith(_HASHED):
            same = same | (hashed == value)
        if value and not same.any():
            hint = did_you_mean(value, distinct[:10_000]) or f" It has: {', '.join(v[:30] for v in distinct[:10])}."
            raise SemtorchError(f"data.filter: no document has {column}={value}.{hint}")
        matched |= same
    return (matched != (test == "!="))[codes]


def concealed_filter(conditions: str | Mapping[str, Any]) -> str:
    """A filter that selects the same documents, with hashes in place of its values.

    >>> concealed_filter("country=CHN; year>=1980")
    'country=sha256:39a48ec00390940c; year>=1980'
    """
    return "; ".join(
        f"{column}{test}{','.join(values if test in _COMPARISONS else _hashes(values))}"
        for column, test, values in read_conditions(conditions)
    )


def _hashes(values: list[str]) -> list[str]:
    """Alike for the spellings that a filter takes as one: other letter cases, and 2 and 2.0."""
    numbers = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce").astype(float)
    keys = [
        value.casefold() if np.isnan(number) else repr(number) for value, number in zip(values, numbers, strict=True)
    ]
    return [key if key.startswith(_HASHED) else _HASHED + hashlib.sha256(key.encode()).hexdigest()[:16] for key in keys]
