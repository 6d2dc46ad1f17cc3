"""The mark by which `semtorch.plot` knows how to draw a table."""

from typing import Any

import pandas as pd


def drawable(columns: Any, kind: str, title: str, ordered: bool = True) -> pd.DataFrame:
    """`ordered` is False for groups, whose points are not joined."""
    table = pd.DataFrame(columns, copy=True)
    table.attrs = {"kind": kind, "title": title, "ordered": ordered}
    return table
