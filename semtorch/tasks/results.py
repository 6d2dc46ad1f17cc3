"""What a task returns, and how it is saved without harming other files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semtorch.errors import SemtorchError
from semtorch.files import read_json, replacing, write_csv, write_json
from semtorch.run.folder import MANIFEST, METRICS, UNFINISHED, numbered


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

    def __post_init__(self) -> None:
        self.metrics = {
            key: value.item() if isinstance(value, np.generic) else value for key, value in self.metrics.items()
        }

    def save(
        self, out: str | os.PathLike[str], also_writing: Iterable[str] = (), figures: Iterable[str] = ("png",)
    ) -> None:
        """Write metrics.json, the tables and the figures. It replaces only an earlier task's files."""
        folder = Path(out).expanduser()
        tables = {f"{name}.csv": table for name, table in {self.name or self.task: self.table, **self.details}.items()}
        pictures = {name: [f"{name}.{kind}" for kind in figures] for name, table in self.drawn.items() if len(table)}
        names, ours = [METRICS, *tables, *self.texts, *chain(*pictures.values()), *also_writing], []
        with suppress(OSError, ValueError, KeyError, TypeError):
            ours = list(read_json(folder / METRICS)["files"])
        check_out(folder)
        for name in names:
            if (folder / name).exists() and name not in ours:
                raise SemtorchError(f"{folder / name} exists, and no task wrote it. Choose another out=.")
        write_json(folder / METRICS, {"task": self.task, **self.metrics, "files": sorted({*names, *ours})})
        for name, table in tables.items():
            write_csv(folder / name, table)
        for name, text in self.texts.items():
            with replacing(folder / name) as scratch:
                scratch.write_text(text, encoding="utf-8", newline="\n")
        for name, files in pictures.items():
            if files:
                from semtorch.report.figures import plot

                figure = plot(self.drawn[name])
            for file in files:
                with replacing(folder / file) as scratch:
                    figure.savefig(scratch, format=file.rpartition(".")[2])


def check_out(folder: Path) -> None:
    if folder.is_file() or (folder / MANIFEST).exists() or (folder / UNFINISHED).exists():
        raise SemtorchError(f"{folder} is a file or a run folder, which a task must not change. Choose another out=.")


def free_folder(first: Path) -> Path:
    return next(folder for folder in numbered(first) if not folder.exists())
