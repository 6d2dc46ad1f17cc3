"""Bringing what an earlier release saved up to the current format."""

from typing import Any

# Version 1 neither cleaned nor segmented. These settings read the same texts into the same store.
READING_OF_VERSION_1: dict[str, Any] = {"clean": False, "language": "und"}


def migrate_header(header: dict[str, Any], version: int) -> dict[str, Any]:
    """The header of a run or a checkpoint."""
    if version < 2:
        header["settings"]["data"] |= READING_OF_VERSION_1
    return header
