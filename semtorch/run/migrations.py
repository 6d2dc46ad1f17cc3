"""Bringing what an earlier release saved up to the current format."""

from typing import Any

# By format version, the settings that read the same texts into the same store. Version 1 neither cleaned nor segmented.
EARLIER_READINGS: dict[int, dict[str, Any]] = {
    1: {"reading_version": 2, "clean": False, "language": "und"},
    2: {"reading_version": 2},
}


def migrate_header(header: dict[str, Any], version: int) -> dict[str, Any]:
    """The header of a run or a checkpoint."""
    header["settings"]["data"] |= EARLIER_READINGS.get(version, {})
    return header
