"""The run folder: who may write to it, and how a new run takes its place.

Results are written in a hidden folder and moved in when they are whole. Only the files that the old run's manifest
lists make way for them.
"""

import itertools
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from semtorch.errors import SemtorchError
from semtorch.files import read_json, remove_scratch, write_config, write_json
from semtorch.own_files import (
    CHECKPOINT,
    CONFIG,
    MANIFEST,
    METRICS,
    REPORT,
    RUN_FORMAT,
    TERMS,
    UNFINISHED,
    files_of_run,
    is_unfinished,
)

FORMAT = RUN_FORMAT
FORMAT_VERSION = 3
_LOCK = ".lock"
_NEW = ".replacement"
_MOVING_IN = ".moving-in"
_MOVED_OUT = ".moved-out"


class FolderTakenError(SemtorchError):
    pass


class Claim(NamedTuple):
    results: Path  # the folder to write them in
    checkpoint: Path
    written: Sequence[str]  # the files that the run may have
    terms: str  # a name for the list of split terms that no file of the user's has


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


def check_writable(folder: Path, written: Sequence[str], overwrite: bool, inputs: Sequence[Path] = ()) -> None:
    """Refuse a folder in which the `written` files would replace a finished run, an input, or a file not ours."""
    if folder.exists() and not folder.is_dir():
        raise FolderTakenError(f"{folder} is a file. Choose a folder for out=.")
    finish_replacing(folder)
    own = _own_files(folder)
    if is_run(folder) and not overwrite:
        raise FolderTakenError(f"{folder} already holds a run. Choose another out=, or add overwrite=true.")
    if not is_run(folder) and CHECKPOINT in own and not (CHECKPOINT in written or overwrite):
        raise FolderTakenError(f"{folder} holds an unfinished run. Choose another out=, or add overwrite=true.")
    _check_room(folder, written if is_unfinished(folder) else [*written, UNFINISHED], own)
    for name in own:
        if not name.endswith(".txt") and _is_among(folder / name, inputs):
            raise FolderTakenError(
                f"{folder / name} is an input, and would be replaced. Copy it, or choose another out=."
            )
        try:
            (folder / name).rename(folder / name)  # changes nothing, and fails where Windows would not let go of it
        except PermissionError:
            raise _in_use(folder / name) from None


def _own_files(folder: Path) -> list[str]:
    names = files_of_run(folder / MANIFEST)
    if not names and is_unfinished(folder):
        names = [CHECKPOINT]
    return [name for name in names if (folder / name).is_file()]


def _check_room(folder: Path, written: Sequence[str], own: Sequence[str]) -> None:
    for name in written:
        in_the_way = [folder / part for part in Path(name).parents[:-1] if (folder / part).is_file()]
        if name not in own and os.path.lexists(folder / name):
            in_the_way.append(folder / name)
        if in_the_way:
            raise FolderTakenError(
                f"{in_the_way[0]} is not a run's, and would be lost. Move it, or choose another out=."
            )


def _is_among(path: Path, others: Sequence[Path]) -> bool:
    return any(path.samefile(other) for other in others)


def _in_use(path: Path) -> FolderTakenError:
    return FolderTakenError(
        f"{path} is in use or read-only, so the old run stays as it is. Close the program that has it open (in Python, "
        "delete the loaded run), or choose another out=."
    )


@contextmanager
def claim(
    folder: Path,
    written: Sequence[str],
    job: dict[str, Any] | None = None,
    overwrite: bool = False,
    inputs: Sequence[Path] = (),
) -> Iterator[Claim]:
    """Hold a folder for one job. A checkpoint of the same job is kept, to resume from.

    A finished run stays whole until the one that overwrites it is.
    """
    from filelock import FileLock, Timeout

    check_writable(folder, written, overwrite, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise FolderTakenError(f"Another run is writing to {folder}. Wait for it, or choose another out=.") from None
    with lock:
        _move_in(folder)
        check_writable(folder, written, overwrite, inputs)
        training = folder / _NEW if is_run(folder) else folder
        _prepare_training(training, job, overwrite)
        for leftover in (folder / _NEW).rglob("*"):
            if leftover.is_file() and leftover not in (training / UNFINISHED, training / CHECKPOINT):
                leftover.unlink()
        own = _release_inputs(folder, inputs)
        names = (f"{path.name}.txt" for path in numbered(Path(Path(TERMS).stem)))
        terms = next(name for name in names if name in own or not os.path.lexists(folder / name))
        try:
            yield Claim(folder / _NEW, training / CHECKPOINT, written, terms)
        finally:
            _move_in(folder)


def _prepare_training(folder: Path, job: dict[str, Any] | None, overwrite: bool) -> None:
    has_checkpoint = (folder / UNFINISHED).exists() and (folder / CHECKPOINT).exists()
    if has_checkpoint and (earlier := read_json(folder / UNFINISHED) or {}) != job:
        if not overwrite:
            differences = ", ".join(key for key in job or {} if earlier.get(key) != (job or {})[key])
            raise FolderTakenError(
                f"{folder} holds an unfinished run that differs from this one in: {differences or 'everything'}. "
                "Repeat its command to resume it, choose another out=, or add overwrite=true."
            )
        (folder / CHECKPOINT).unlink()  # first, so that a crash never leaves it under the name of another job
    for name in (UNFINISHED, CHECKPOINT):
        remove_scratch(folder / name)
    write_json(folder / UNFINISHED, job)


def _release_inputs(folder: Path, inputs: Sequence[Path]) -> list[str]:
    """A list of terms that the user has given as a dictionary is theirs from then on. Returns what stays ours."""
    own = _own_files(folder)
    kept = [name for name in own if not _is_among(folder / name, inputs)]
    if kept != own:
        write_json(folder / MANIFEST, read_json(folder / MANIFEST) | {"files": kept})
    return kept


def finish_results(claim: Claim, header: dict[str, Any], metrics: dict[str, Any]) -> None:
    """Once the parts are on disk. The manifest comes last, lists them, and makes the folder a run."""
    folder = claim.results
    write_json(folder / METRICS, metrics)
    write_config(folder / CONFIG, header["settings"])
    written = {name for name in (*claim.written, claim.terms) if (folder / name).exists()}
    written |= {MANIFEST, REPORT}.intersection(claim.written)
    if CHECKPOINT in claim.written and claim.checkpoint.exists():
        written.add(CHECKPOINT)
    about = {"format": FORMAT, "format_version": FORMAT_VERSION, "files": sorted(written)}
    write_json(folder / MANIFEST, header | about)


def _move_in(folder: Path) -> None:
    """Put a whole new run in its place. It only renames until that is done, and can go on after a crash."""
    new = folder / _NEW
    moving_in = folder / _MOVING_IN
    moved_out = folder / _MOVED_OUT
    if is_run(new):
        old = files_of_run(folder / MANIFEST) or files_of_run(moved_out / MANIFEST)
        old = [name for name in old if (folder / name).is_file()]
        _check_room(folder, _own_files(new), old)
        try:
            _move(old, folder, moved_out)  # the manifest goes first
        except PermissionError as error:
            _move(_own_files(moved_out)[::-1], moved_out, folder)
            raise _in_use(Path(error.filename or folder)) from None
        for part in sorted({Path(name).parent for name in old} - {Path()}, reverse=True):
            with suppress(OSError):  # unless the user keeps something in it
                (folder / part).rmdir()
        new.rename(moving_in)
    if moving_in.exists():
        _move(_own_files(moving_in)[::-1], moving_in, folder)
        (folder / UNFINISHED).unlink(missing_ok=True)
        shutil.rmtree(moving_in)
    if is_run(folder):
        shutil.rmtree(moved_out, ignore_errors=True)


def _move(names: Sequence[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)


def finish_replacing(folder: Path) -> None:
    """For the moment in which a folder has neither its old manifest nor its new one."""
    if not (folder / MANIFEST).exists() and (is_run(folder / _NEW) or is_run(folder / _MOVING_IN)):
        from filelock import FileLock

        with FileLock(folder / _LOCK):
            _move_in(folder)
