"""Which files in a folder semtorch wrote. Only those are ever deleted, and those are never read as a corpus."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from semtorch.files import read_json

RUN_FORMAT, STORE_FORMAT = "semtorch run", "semtorch store"
MANIFEST, STORE_MANIFEST = "manifest.json", "store.json"
UNFINISHED = "unfinished.json"  # marks the folder as ours until there is a manifest, and says what is being trained
CHECKPOINT = "checkpoints/last.ckpt"
METRICS, CONFIG = "metrics.json", "config.yaml"
SCORES, SENSES = "scores.parquet", "senses.parquet"
TERMS, REPORT, COHERENCE = "split-terms.txt", "report.html", "coherence.csv"
VECTORS, USAGES, BASE = "vectors", "usages", "base"
SWEEP_TABLE, SWEEP_RECORDS = "sweep.csv", ".sweep"

_SPARSE = ("data", "indices", "indptr")
_VECTOR_FILES = ("words.json", "row_offsets.npy", "row_words.npy")
_USAGE_FILES = [
    f"{part}/{name}" for part in (USAGES, f"{USAGES}/reference") for name in ("uses.parquet", "vectors.npy")
]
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


def _matrix(name: str) -> list[str]:
    return [f"{VECTORS}/{name}_{part}.npy" for part in _SPARSE]


def possible_files(kind: str, parts: dict[str, Any] | None = None) -> list[str]:
    """What a run of this kind may hold; or, with the `parts` of a manifest that lists no files, what it does hold."""
    files = [MANIFEST, METRICS, CONFIG]
    if kind == "concepts":
        files += [COHERENCE, f"{BASE}/words.json", *(f"{BASE}/{name}.parquet" for name in _BASE_TABLES)]
        return files + [f"{BASE}/{name}.npz" for name in _BASE_MATRICES]
    layout = {} if parts is None else parts["vectors"]
    files += [REPORT, SCORES, "changes.csv", *(f"{VECTORS}/{name}" for name in _VECTOR_FILES)]
    optional = [
        (kind in ("joint", "sgns"), [CHECKPOINT]),
        (kind != "vectors", ["frequencies.csv", *_matrix("counts")]),
        (layout.get("layout") != "sparse", [f"{VECTORS}/table.npy"]),
        (layout.get("layout") != "dense", _matrix("table")),
        (kind == "features", [f"{VECTORS}/frames.json", *_matrix("frames")]),
        (kind == "contextual", [SENSES, "senses.csv", *_USAGE_FILES]),
    ]
    return files + [name for present, names in optional if present for name in names]


def files_of_run(manifest: Path) -> list[str]:
    """Relative to the run's folder; none if this is no run's manifest. The manifest itself comes first."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        header = read_json(manifest)
        if header["format"] == RUN_FORMAT:
            if "files" not in header:  # before format 3
                has_terms = (header["tokenizer"] or {}).get("language") == "zh"
                return possible_files(header["kind"], header["parts"]) + ([TERMS] if has_terms else [])
            # A manifest can be edited, so it never decides alone what is deleted.
            listed = [name for name in possible_files(header["kind"]) if name in header["files"]]
            return listed + list(filter(_TERMS.fullmatch, header["files"]))
    return []


def files_of_tasks(folder: Path) -> list[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return list(map(str, read_json(folder / METRICS)["files"]))
    return []


def without_own_files(files: list[Path]) -> list[Path]:
    """Less what runs, tasks, sweeps and stores have left among them."""
    own: set[Path] = set()
    parents = {file.parent for file in files}
    for folder in parents.union(*(parent.parents[:2] for parent in parents)):
        own |= {folder / name for name in _written_in(folder)}
    return [file for file in files if file not in own]


def _written_in(folder: Path) -> list[str]:
    names = [*files_of_run(folder / MANIFEST), *files_of_tasks(folder)]
    if (folder / UNFINISHED).exists():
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
