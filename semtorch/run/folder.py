"""The run folder: its names, and who may write to it."""

import itertools
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from semtorch.errors import SemtorchError
from semtorch.files import read_json, remove_scratch, write_json

FORMAT, FORMAT_VERSION = "semtorch run", 2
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
_REPLACEMENT, _MOVING_IN = ".replacement", ".moving-in"  # a run that is to take the place of a finished one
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


@contextmanager
def reserving(first: Path) -> Iterator[Path]:
    """A new folder, which no other process gets. It goes again if it stays empty."""
    first.parent.mkdir(parents=True, exist_ok=True)
    for folder in numbered(first):
        with suppress(FileExistsError):
            folder.mkdir()
            break
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()


def is_run(folder: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return read_json(folder / MANIFEST)["format"] == FORMAT
    return False


def holds_training(folder: Path) -> bool:
    """Finished or not."""
    return (folder / MANIFEST).exists() or (folder / UNFINISHED).exists()


def check_writable(folder: Path, overwrite: bool, resumable: bool = True) -> None:
    """Refuse a folder in which we would replace a finished run, or files that are not ours."""
    if folder.exists() and not folder.is_dir():
        raise FolderTakenError(f"{folder} is a file. Choose a folder for out=.")
    finish_replacing(folder)
    if is_run(folder):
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
    """Hold a folder for one job, and yield where to write. A checkpoint of the same job is kept, to resume from.

    A finished run stays whole until the one that overwrites it is.
    """
    from filelock import FileLock, Timeout

    check_writable(folder, overwrite)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise FolderTakenError(f"Another run is writing to {folder}. Wait for it, or choose another out=.") from None
    with lock:
        _move_in(folder)
        check_writable(folder, overwrite)
        target = folder / _REPLACEMENT if is_run(folder) else folder
        _prepare(target, job, overwrite)
        try:
            yield target
        finally:
            _move_in(folder)


def _prepare(folder: Path, job: dict[str, Any] | None, overwrite: bool) -> None:
    resumes = (folder / CHECKPOINT).exists()
    if resumes and (earlier := read_json(folder / UNFINISHED) or {}) != job:
        if not overwrite:
            differences = ", ".join(key for key in job or {} if earlier.get(key) != (job or {})[key])
            raise FolderTakenError(
                f"{folder} holds an unfinished run that differs from this one in: {differences or 'everything'}. "
                "Repeat its command to resume it, choose another out=, or add overwrite=true."
            )
        resumes = False
    for name in (UNFINISHED, *_RESULTS):
        remove_scratch(folder / name)
    # In this order, a crash never leaves a checkpoint under the name of another job.
    write_json(folder / UNFINISHED, job if resumes else None)
    _remove(folder, [name for name in _RESULTS if not (resumes and name == CHECKPOINT)])
    write_json(folder / UNFINISHED, job)


def _remove(folder: Path, names: Iterable[str]) -> None:
    for path in (folder / name for name in names):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _move_in(folder: Path) -> None:
    """Put a whole replacement in the old run's place. It only deletes and renames, and can go on after a crash."""
    if is_run(folder / _REPLACEMENT):
        _remove(folder, _RESULTS)
        (folder / _REPLACEMENT).rename(folder / _MOVING_IN)
    if (new := folder / _MOVING_IN).exists():
        for name in reversed(_RESULTS):  # the manifest comes last
            if (new / name).exists():
                (folder / name).parent.mkdir(exist_ok=True)
                (new / name).rename(folder / name)
        shutil.rmtree(new)


def finish_replacing(folder: Path) -> None:
    """For the moment in which a folder has neither its old manifest nor its new one."""
    if not (folder / MANIFEST).exists() and (is_run(folder / _REPLACEMENT) or is_run(folder / _MOVING_IN)):
        from filelock import FileLock

        with FileLock(folder / _LOCK):
            _move_in(folder)
