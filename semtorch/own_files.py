"""Which files in a folder semtorch wrote. Only those are ever deleted, and those are never read as a corpus."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from semtorch.files import read_json

RUN_FORMAT = "semtorch run"
STORE_FORMAT = "semtorch store"
MANIFEST = "manifest.json"
STORE_MANIFEST = "store.json"
UNFINISHED = "unfinished.json"  # marks the folder as ours until there is a manifest, and says what is being trained
CHECKPOINT = "checkpoints/last.ckpt"
METRICS = "metrics.json"
CURVE = "metrics.csv"
CONFIG = "config.yaml"
SCORES = "scores.parquet"
SENSES = "senses.parquet"
TERMS = "split-terms.txt"
REPORT = "report.html"
COHERENCE = "coherence.csv"
VECTORS = "vectors"
USAGES = "usages"
USAGE_SPACE = "usage-space"
BASE = "base"
SWEEP_TABLE = "sweep.csv"
SWEEP_RECORDS = ".sweep"


def _matrix(name: str) -> tuple[str, ...]:
    return tuple(f"{VECTORS}/{name}_{part}.npy" for part in ("data", "indices", "indptr"))


_ABOUT = (MANIFEST, METRICS, CONFIG)
_ROWS = tuple(f"{VECTORS}/{name}" for name in ("words.json", "row_offsets.npy", "row_words.npy"))
_RESULTS = (*_ABOUT, REPORT, SCORES, "changes.csv", *_ROWS)
_DENSE = (f"{VECTORS}/table.npy",)
_COUNTS = ("frequencies.csv", *_matrix("counts"))
_FRAMES = (f"{VECTORS}/frames.json", *_matrix("frames"))
_SPACE = tuple(f"{USAGE_SPACE}/{name}.npy" for name in ("topics", "sides", "repeat_edges", "styles", "metric"))
_BASE_TABLES = ("concepts", "oppositions", "entries", "senses", "members", "links")
_BASE_MATRICES = (
    "activations",
    "defining",
    "denying",
    "kernel",
    "opposed",
    "rarity",
    "sense_kernel",
    "senses",
    "similar",
)
_TERMS = re.compile(r"split-terms(-\d+)?\.txt")

VECTOR_FILES = (*_RESULTS, *_DENSE)  # of a run without texts
RUN_FILES = (*VECTOR_FILES, *_matrix("table"), *_COUNTS, *_FRAMES, *_SPACE)
USAGE_FILES = (
    SENSES,
    "senses.csv",
    *(f"{part}/{name}" for part in (USAGES, f"{USAGES}/reference") for name in ("uses.parquet", "vectors.npy")),
)
BASE_FILES = (
    *_ABOUT,
    COHERENCE,
    f"{BASE}/words.json",
    *(f"{BASE}/{name}.parquet" for name in _BASE_TABLES),
    *(f"{BASE}/{name}.npz" for name in _BASE_MATRICES),
)
ALL_FILES = tuple(dict.fromkeys((*RUN_FILES, CHECKPOINT, CURVE, *USAGE_FILES, *BASE_FILES)))


def files_of_run(manifest: Path) -> list[str]:
    """Relative to the run's folder; none if this is no run's manifest. The manifest itself comes first."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        header = read_json(manifest)
        if header["format"] == RUN_FORMAT:
            if "files" not in header:
                return _files_before_format_3(header, manifest.with_name(METRICS))
            # A manifest can be edited, so it never decides alone what is deleted.
            listed = [name for name in ALL_FILES if name in header["files"]]
            return listed + list(filter(_TERMS.fullmatch, header["files"]))
    return []


def _files_before_format_3(header: dict[str, Any], metrics: Path) -> list[str]:
    """Those manifests list parts and no files."""
    parts = header["parts"]
    if BASE in parts:
        return list(BASE_FILES)
    files = [*_RESULTS, *(_DENSE if parts[VECTORS]["layout"] == "dense" else _matrix("table"))]
    if header["store"]:
        files += _COUNTS
    if parts[VECTORS].get("frames"):
        files += _FRAMES
    if USAGES in parts:
        files += USAGE_FILES
    if (header["tokenizer"] or {}).get("language") == "zh":
        files.append(TERMS)
    with suppress(OSError, ValueError):
        if "kernel" in read_json(metrics):
            files.append(CHECKPOINT)
    return files


def files_of_tasks(folder: Path) -> list[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        metrics = read_json(folder / METRICS)
        if METRICS in metrics["files"] and ("task" in metrics or "unfinished" in metrics):
            return list(map(str, metrics["files"]))
    return []


def is_unfinished(folder: Path) -> bool:
    """Whether it has our marker, and not just a file of that name. A job with nothing to resume leaves `null`."""
    with suppress(OSError, ValueError, TypeError):
        job = read_json(folder / UNFINISHED)
        return job is None or "the texts" in job
    return False


def without_own_files(files: list[Path]) -> list[Path]:
    """Less what runs, tasks, sweeps and stores have left among them."""
    own: set[Path] = set()
    parents = {file.parent for file in files}
    for folder in parents.union(*(parent.parents[:2] for parent in parents)):
        own |= {folder / name for name in _written_in(folder)}
    return [file for file in files if file not in own]


def _written_in(folder: Path) -> list[str]:
    names = [*files_of_run(folder / MANIFEST), *files_of_tasks(folder)]
    if is_unfinished(folder):
        names += [UNFINISHED, CHECKPOINT]
    if names:  # also once the user has made one a dictionary
        names += [path.name for path in folder.glob("split-terms*.txt")]
    if (folder / SWEEP_RECORDS).is_dir():
        names.append(SWEEP_TABLE)
    with suppress(OSError, ValueError, KeyError, TypeError):
        if (store := read_json(folder / STORE_MANIFEST))["format"] == STORE_FORMAT:
            names += [STORE_MANIFEST, *store["file_sizes"]]
    return names


def named_files(values: Iterable[Any]) -> list[Path]:
    """The files that some settings name: the inputs of a job."""
    named = [item for value in values for item in (value if isinstance(value, list | tuple) else [value])]
    paths = [os.path.expanduser(item) for item in named if isinstance(item, str | os.PathLike)]  # noqa: PTH111
    return [Path(path) for path in paths if os.path.isfile(path)]  # noqa: PTH113 (it never raises)
