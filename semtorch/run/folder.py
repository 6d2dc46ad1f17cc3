"""The run folder: its names, and who may write to it."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from semtorch.errors import SemtorchError
from semtorch.files import read_json, write_json

MANIFEST = "manifest.json"
UNFINISHED = "unfinished.json"  # marks the folder as ours until there is a manifest, and says what is being trained
CHECKPOINT = "checkpoints/last.ckpt"
VECTORS = "vectors"
USAGES = "usages"
SCORES = "scores.parquet"
SENSES = "senses.parquet"
TABLES = ("changes.csv", "frequencies.csv", "senses.csv")
METRICS = "metrics.json"
CONFIG = "config.yaml"
TERMS = "split-terms.txt"
BASE, COHERENCE = "base", "coherence.csv"
REPORT = "report.html"
_LOCK = ".lock"
_RESULTS = (
    MANIFEST,
    CHECKPOINT,
    VECTORS,
    USAGES,
    SCORES,
    SENSES,
    *TABLES,
    METRICS,
    CONFIG,
    TERMS,
    REPORT,
    BASE,
    COHERENCE,
)


class FolderTakenError(SemtorchError):
    pass


def numbered(first: Path) -> Iterator[Path]:
    """runs/a, runs/a-2, runs/a-3, ..."""
    return itertools.chain([first], (first.with_name(f"{first.name}-{n}") for n in itertools.count(2)))


def _is_run(folder: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return read_json(folder / MANIFEST)["format"] == "semtorch run"
    return False


def check_writable(folder: Path, overwrite: bool, resumable: bool = True) -> None:
    """Refuse a folder in which we would replace a finished run, or files that are not ours."""
    if folder.exists() and not folder.is_dir():
        raise FolderTakenError(f"{folder} is a file. Choose a folder for out=.")
    if _is_run(folder):
        if not overwrite:
            raise FolderTakenError(f"{folder} already holds a run. Choose another out=, or add overwrite=true.")
    elif (folder / UNFINISHED).exists():
        if (folder / CHECKPOINT).exists() and not (resumable or overwrite):
            raise FolderTakenError(f"{folder} holds an unfinished run. Choose another out=, or add overwrite=true.")
    else:
        for name in _RESULTS:
            if (folder / name).exists():
                raise FolderTakenError(f"{folder} is not a run, and its {name} would be lost. Choose another out=.")


@contextmanager
def claim(folder: Path, job: dict[str, Any] | None = None, overwrite: bool = False) -> Iterator[Path]:
    """Hold a folder for one job. A checkpoint of the same job is kept, to resume from."""
    from filelock import FileLock, Timeout

    check_writable(folder, overwrite)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise FolderTakenError(f"Another run is writing to {folder}. Wait for it, or choose another out=.") from None
    with lock:
        check_writable(folder, overwrite)
        resumes = not _is_run(folder) and (folder / CHECKPOINT).exists()
        if resumes and (earlier := read_json(folder / UNFINISHED) or {}) != job:
            if not overwrite:
                differences = ", ".join(key for key in job or {} if earlier.get(key) != (job or {})[key])
                raise FolderTakenError(
                    f"{folder} holds an unfinished run that differs from this one in: {differences or 'everything'}. "
                    "Repeat its command to resume it, choose another out=, or add overwrite=true."
                )
            resumes = False
        if not resumes:
            # In this order, a crash leaves neither a manifest without its parts nor a checkpoint of another job.
            write_json(folder / UNFINISHED, None)
            for path in (folder / name for name in _RESULTS):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
            write_json(folder / UNFINISHED, job)
        yield folder
