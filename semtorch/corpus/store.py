"""The corpus on disk: every token, sentence and document, memory-mapped. docs/formats.md describes the files."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from semtorch.errors import SemtorchError
from semtorch.files import check_format, read_json

FORMAT = "semtorch store"
FORMAT_VERSION = 1
MANIFEST = "store.json"
TOKENS = "tokens.i32"
SENTENCES = "sentences.i64"
TYPES = "types.parquet"
DOCUMENTS = "documents.parquet"
TEXTS = "texts.parquet"
TEXT_SCHEMA = pa.schema([("text", pa.large_string()), ("columns", pa.map_(pa.string(), pa.string()))])


class Store:
    """A tokenized corpus that knows nothing of periods or `min_count`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.manifest: dict[str, Any] = read_json(folder / MANIFEST)
            check_format(self.manifest, FORMAT, FORMAT_VERSION, folder)
            for name, size in self.manifest["file_sizes"].items():
                if (folder / name).stat().st_size != size:
                    raise OSError(f"{name} has the wrong size")
            self.tokens = np.memmap(folder / TOKENS, "<i4", "r")
            self.sentence_offsets = np.memmap(folder / SENTENCES, "<i8", "r")
            self.types: list[str] = pq.read_table(folder / TYPES)["type"].to_pylist()
            self.documents: pd.DataFrame = pq.read_table(folder / DOCUMENTS).to_pandas()
        except SemtorchError:
            raise
        except (OSError, ValueError, KeyError) as error:
            raise SemtorchError(
                f"The corpus store {folder} is damaged ({error}). Delete that folder; it is rebuilt from the texts."
            ) from None

    @cached_property
    def document_offsets(self) -> np.ndarray:
        """Where each document starts in `tokens`, and the end of the last."""
        return np.concatenate([[0], self.documents["token_end"].to_numpy()])

    def text(self, document: int) -> str:
        """A document as it was read."""
        with pq.ParquetFile(self.folder / TEXTS) as texts:
            for group in range(texts.num_row_groups):
                rows = texts.metadata.row_group(group).num_rows
                if document < rows:
                    return texts.read_row_group(group, ["text"])["text"][document].as_py()
                document -= rows
        raise IndexError("no such document")

    def column(self, name: str) -> list[str | None]:
        """Each document's value in one of the other columns of its table."""
        columns = pq.read_table(self.folder / TEXTS, columns=["columns"])["columns"]
        return pc.map_lookup(columns, name, "first").to_pylist()
