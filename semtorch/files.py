"""Reading text and writing results so that a crash never leaves half a file."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import os
import re
import secrets
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from semtorch.errors import SemtorchError
from semtorch.settings import without_interpolation

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_CSV_ROWS = 100_000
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
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")  # two runs may fill one cache at once
    try:
        yield scratch
        flush_to_disk(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def remove_scratch(path: Path) -> None:
    """What a killed writer of `path` left behind. The caller must know that no other is at work."""
    for scratch in path.parent.glob(f".{path.name}.*partial"):
        scratch.unlink()


def flush_to_disk(path: Path) -> None:
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


def write_json(path: Path, value: Any) -> None:
    """Write strict JSON: an unknown number (NaN) becomes null."""
    strict = json.loads(json.dumps(value), parse_constant=lambda _: None)
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(strict, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def write_config(path: Path, settings: dict[str, Any]) -> None:
    import yaml

    text = yaml.safe_dump(without_interpolation(settings), allow_unicode=True, sort_keys=False)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_array(path: Path, array: "np.ndarray") -> None:
    import numpy as np

    with replacing(path) as scratch, scratch.open("wb") as stream:
        np.save(stream, array, allow_pickle=False)


def read_array(path: Path) -> "np.ndarray":
    import numpy as np

    """Memory-mapped and read-only."""
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    """Write a table that Excel opens as UTF-8, and in which no text runs as a formula. Numbers keep six digits."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc

    def inert(value: Any) -> str:
        text = str(value)
        text = f"'{text}" if isinstance(value, str) and text.lstrip(" \n").startswith(_FORMULA_STARTS) else text
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

    def cells(column: pd.Series) -> pa.Array:
        if column.dtype.kind == "f":
            values = column.to_numpy(float, na_value=np.nan)
            with np.errstate(all="ignore"):
                scale = 10.0 ** (5 - np.floor(np.log10(np.abs(values)))).clip(0, 22)
                return pa.array(
                    np.where(scale < 1e22, np.round(values * scale) / scale, values), from_pandas=True
                ).cast(pa.string())
        if column.dtype.kind in "iu":
            return pa.array(column).cast(pa.string())
        codes, distinct = pd.factorize(column)  # far fewer texts than cells, as a rule
        return pa.array(map(inert, distinct), pa.string()).take(pa.array(codes, mask=codes < 0))

    with replacing(path) as scratch, scratch.open("wb") as stream:
        stream.write((",".join(map(inert, table.columns)) + "\n").encode("utf-8-sig"))
        for start in range(0, len(table), _CSV_ROWS):
            columns = [cells(column).fill_null("") for _, column in table.iloc[start : start + _CSV_ROWS].items()]
            stream.write(("\n".join(pc.binary_join_element_wise(*columns, ",").to_pylist()) + "\n").encode())


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("SEMTORCH_CACHE") or platformdirs.user_cache_dir("semtorch")).expanduser()


def check_format(header: Any, kind: str, newest: int, path: Path) -> None:
    """Refuse a saved object of another kind, or one that a later release wrote."""
    if not isinstance(header, dict) or header.get("format") != kind:
        raise SemtorchError(f"{path} is not a {kind}. Check the path.")
    if header["format_version"] > newest:
        raise SemtorchError(
            f"{path} has format version {header['format_version']}, and this release reads up to {newest}. "
            "Upgrade semtorch."
        )
