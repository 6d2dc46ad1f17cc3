"""What is left of a run's results with `report.quotes=false`: single words and numbers, but no text or metadata."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from semtorch.vectors.frames import WILDCARD
from semtorch.vectors.period_vectors import PeriodVectors

if TYPE_CHECKING:
    import pandas as pd


def metrics_without_quotes(metrics: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in metrics.items() if key not in ("left_out_examples", "split_terms")}
    if kept.get("boilerplate"):
        kept["boilerplate"] = {key: value for key, value in kept["boilerplate"].items() if key != "examples"}
    return kept


def changes_without_quotes(table: "pd.DataFrame") -> "pd.DataFrame":
    """A flag's phrase is often a name."""
    return table.assign(flags=table["flags"].replace(r'phrase "[^;]*"', "phrase", regex=True))


def senses_without_quotes(table: "pd.DataFrame") -> "pd.DataFrame":
    return table.filter(regex="^(word|sense|uses|status|share_.*)$")


def vectors_without_quotes(vectors: PeriodVectors) -> PeriodVectors:
    """A frame is a few words of the text, so each gets a number."""
    if not vectors.frames:
        return vectors
    import pyarrow as pa

    numbered = pa.array([f"{WILDCARD} #{number}" for number in range(len(vectors.frames.names))], pa.string())
    return replace(vectors, frames=vectors.frames._replace(names=numbered))
