"""Bringing what an earlier release saved up to the current format."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# By format version, the settings that read the same texts into the same store. Version 1 neither cleaned nor segmented.
EARLIER_READINGS: dict[int, dict[str, Any]] = {
    1: {"reading_version": 2, "clean": False, "language": "und"},
    2: {"reading_version": 2},
}


def migrate_header(header: dict[str, Any], version: int) -> dict[str, Any]:
    """The header of a run or a checkpoint."""
    header["settings"]["data"] |= EARLIER_READINGS.get(version, {})
    return header


def migrate_table(table: "pd.DataFrame") -> "pd.DataFrame":
    return table.rename(columns={"deals": "permutations"})  # before format 3
