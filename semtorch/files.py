"""Reading text and writing results so that a crash never leaves half a file."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from semtorch.errors import SemtorchError

if TYPE_CHECKING:
    import pandas as pd

READ_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError)
DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def without_compression(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """Open a plain or compressed file; a failure while reading names the file."""
    try:
        with DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as stream:
            yield stream
    except FileNotFoundError:
        raise SemtorchError(f"No such file: {path}. Check the path.") from None
    except READ_ERRORS as error:
        raise SemtorchError(f"{path} cannot be read ({error}). Check that it is a whole, readable file.") from None


@contextmanager
def decoding(stream: IO[bytes], encoding: str, place: object, remedy: str) -> Iterator[IO[str]]:
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    try:
        with io.TextIOWrapper(stream, codec) as text:
            yield text
    except UnicodeError:
        raise SemtorchError(f"{place} is not {encoding} text. {remedy}") from None


@contextmanager
def open_text(path: Path, encoding: str = "utf-8", remedy: str = "Save it as UTF-8.") -> Iterator[IO[str]]:
    with open_binary(path) as stream, decoding(stream, encoding, path, remedy) as text:
        yield text


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.partial")
    try:
        yield scratch
        flush_to_disk(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


def write_json(path: Path, value: Any) -> None:
    """Write strict JSON: an unknown number (NaN) becomes null."""
    strict = json.loads(json.dumps(value), parse_constant=lambda _: None)
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(strict, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_array(path: Path, array: np.ndarray) -> None:
    with replacing(path) as scratch, scratch.open("wb") as stream:
        np.save(stream, array, allow_pickle=False)


def read_array(path: Path) -> np.ndarray:
    """Memory-mapped and read-only."""
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    """Write a table that Excel opens as UTF-8, and in which no text runs as a formula."""

    def inert(value: Any) -> Any:
        runs = isinstance(value, str) and value.lstrip(" \n").startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if runs else value

    safe = table.rename(columns=inert)
    for name in safe.select_dtypes(exclude="number"):
        safe[name] = safe[name].map(inert)
    with replacing(path) as scratch:
        safe.to_csv(scratch, index=False, encoding="utf-8-sig", float_format="%.6g")


def check_format(header: Any, kind: str, newest: int, path: Path) -> None:
    """Refuse a saved object of another kind, or one that a later release wrote."""
    if not isinstance(header, dict) or header.get("format") != kind:
        raise SemtorchError(f"{path} is not a {kind}. Check the path.")
    if header["format_version"] > newest:
        raise SemtorchError(
            f"{path} has format version {header['format_version']}, and this release reads up to {newest}. "
            "Upgrade semtorch."
        )
