"""What a task returns, and how it is saved without harming other files."""

import html
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semtorch.errors import SemtorchError, listed
from semtorch.files import flush_to_disk, write_csv, write_json
from semtorch.own_files import METRICS, files_of_tasks
from semtorch.run.folder import holds_training

_SHOWN_ROWS = 40


@dataclass
class Result:
    task: str
    metrics: dict[str, Any]
    table: pd.DataFrame  # printed, and saved as <task>.csv
    details: dict[str, pd.DataFrame] = field(default_factory=dict)  # each saved as <name>.csv
    texts: dict[str, str] = field(default_factory=dict)  # other files, by relative path
    conclusion: str = ""  # printed below the table
    shown: str | None = None  # printed in place of the table
    drawn: dict[str, pd.DataFrame] = field(default_factory=dict)  # tables for `semtorch.plot`, by file name
    name: str | None = None  # of the table's file, where that is not the task's
    writers: dict[str, Callable[[Path], object]] = field(
        default_factory=dict
    )  # of files that are large, or slow to make

    def __post_init__(self) -> None:
        self.metrics = {
            key: value.item() if isinstance(value, np.generic) else value for key, value in self.metrics.items()
        }

    def __repr__(self) -> str:
        return f"Result({self.task}, a table of {len(self.table):,} rows, metrics {listed(list(self.metrics))})"

    def _repr_html_(self) -> str:
        """In a notebook: the table, and what follows from it."""
        table = self.table.to_html(index=False, na_rep="", max_rows=_SHOWN_ROWS, float_format="{:.3f}".format)
        return f"{table}<pre>{html.escape(self.conclusion)}</pre>"

    def save(
        self, out: str | os.PathLike[str], figures: str | Sequence[str] = "png", inputs: Sequence[Path] = ()
    ) -> None:
        """Write metrics.json, the tables and the figures. It replaces only earlier tasks' files, and no `inputs`."""
        folder = Path(out).expanduser()
        figures = [figures] if isinstance(figures, str) else figures
        tables = {self.name or self.task: self.table, **self.details}
        writers: dict[str, Callable[[Path], object]] = {
            **{f"{name}.csv": partial(write_csv, table=table) for name, table in tables.items()},
            **{name: partial(_write_text, text) for name, text in self.texts.items()},
            **self.writers,
        }
        for name, table in self.drawn.items():
            if len(table) and figures:
                from semtorch.report.figures import plot

                writers |= dict.fromkeys((f"{name}.{kind}" for kind in figures), plot(table).savefig)
        _write_together(folder, writers, {"task": self.task, **self.metrics}, inputs)


def _write_text(text: str, path: Path) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


def _write_together(
    folder: Path, writers: dict[str, Callable[[Path], object]], metrics: dict[str, Any], inputs: Sequence[Path]
) -> None:
    """An earlier result stays until all new files are on disk, and metrics.json has figures only beside its own."""
    check_out(folder)
    ours = files_of_tasks(folder)
    for name in (METRICS, *writers):
        if (folder / name).exists() and name not in ours:
            raise SemtorchError(f"{folder / name} exists, and no task wrote it. Choose another out=.")
        if (folder / name).exists() and any(map((folder / name).samefile, inputs)):
            raise SemtorchError(f"{folder / name} is an input, and would be replaced. Choose another out=.")
    files = sorted({METRICS, *writers, *ours})
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", ".", folder) as scratch:
        for name, write in writers.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            write(Path(scratch, name))
            flush_to_disk(Path(scratch, name))
        write_json(Path(scratch, METRICS), metrics | {"files": files})
        write_json(folder / METRICS, {"unfinished": True, "files": files})
        for name in (*writers, METRICS):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).replace(folder / name)


def check_out(folder: Path) -> None:
    if folder.is_file() or holds_training(folder):
        raise SemtorchError(f"{folder} is a file or a run folder, which a task must not change. Choose another out=.")
