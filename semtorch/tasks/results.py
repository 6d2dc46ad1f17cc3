"""What a task returns, and how it is saved without harming other files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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

    def save(self, out: str | os.PathLike[str], also_writing: Iterable[str] = ()) -> None:
        """Write metrics.json and the tables. The only files that it replaces are those of an earlier task."""
        folder = Path(out).expanduser()
        tables = {f"{name}.csv": table for name, table in {self.task: self.table, **self.details}.items()}
        names, ours = [METRICS, *tables, *self.texts, *also_writing], []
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


def check_out(folder: Path) -> None:
    if folder.is_file() or (folder / MANIFEST).exists() or (folder / UNFINISHED).exists():
        raise SemtorchError(f"{folder} is a file or a run folder, which a task must not change. Choose another out=.")


def free_folder(first: Path) -> Path:
    return next(folder for folder in numbered(first) if not folder.exists())
