"""The corpus on disk: every token, sentence and document, memory-mapped. docs/formats.md describes the files."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from semtorch.corpus.dates import Date, write_date
from semtorch.corpus.tokenizer import Tokenizer
from semtorch.errors import SemtorchError
from semtorch.files import check_format, read_json

FORMAT = "semtorch store"
FORMAT_VERSION = 2
MANIFEST = "store.json"
TOKENS = "tokens.i32"
SENTENCES = "sentences.i64"
TYPES = "types.parquet"
DOCUMENTS = "documents.parquet"
TEXTS = "texts.parquet"
GAPS = "gaps.parquet"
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
            self.tokens: np.ndarray = np.memmap(folder / TOKENS, "<i4", "r")
            self.sentence_offsets: np.ndarray = np.memmap(folder / SENTENCES, "<i8", "r")
            self._types = pq.read_table(folder / TYPES)
            self.documents: pd.DataFrame = pq.read_table(folder / DOCUMENTS).to_pandas()
            self.tokenizer = Tokenizer.from_spec(self.manifest["tokenizer"])
        except SemtorchError:
            raise
        except (OSError, ValueError, KeyError) as error:
            raise SemtorchError(
                f"The corpus store {folder} is damaged ({error}). Delete that folder; it is rebuilt from the texts."
            ) from None
        # Stores of version 1 have none of these, and those that were not cleaned have no families.
        absent = {"fault": None, "segmented": False, "later": False, "family": self.documents.index}
        self.documents = self.documents.assign(**{k: v for k, v in absent.items() if k not in self.documents})

    @cached_property
    def document_offsets(self) -> np.ndarray:
        """Where each document starts in `tokens`, and the end of the last."""
        return np.concatenate([[0], self.documents["token_end"].to_numpy()])

    @cached_property
    def words(self) -> tuple[list[str], np.ndarray]:
        """The distinct normalised words, and each type's index among them. `Bank` and `bank` are two types."""
        coded = self._types["word"].combine_chunks().dictionary_encode()
        return coded.dictionary.to_pylist(), coded.indices.to_numpy()

    @cached_property
    def capitalised(self) -> np.ndarray:
        """For each type, whether it has a capital letter."""
        return pc.match_substring_regex(self._types["form"], r"\p{Lu}").to_numpy()

    def sentences_of(self, documents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the sentences of some documents start and stop in `tokens`."""
        offsets = np.asarray(self.sentence_offsets)
        first, last = (np.searchsorted(offsets, self.document_offsets[documents + end]) for end in (0, 1))
        sentences = np.arange((last - first).sum()) + np.repeat(last - np.cumsum(last - first), last - first)
        return offsets[sentences], offsets[sentences + 1]

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        return {name: column.to_numpy() for name, column in self.documents.items()}

    def place(self, document: int) -> str:
        source, line = self.manifest["sources"][self._columns["source"][document]], self._columns["line"][document]
        return f"{source['name']}, line {line}"

    def date(self, document: int) -> str | None:
        return write_date(Date(self._columns["day"][document], self._columns["precision"][document]))

    @cached_property
    def _gaps(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where boilerplate was taken out: each gap's document and position, and the tokens gone before it."""
        if GAPS not in self.manifest["file_sizes"]:
            return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(1, np.int64)
        documents, positions, sizes = (column.to_numpy() for column in pq.read_table(self.folder / GAPS).columns)
        return documents, positions, np.append(0, sizes.cumsum())

    def locate(self, document: int, text: str, positions: np.ndarray) -> tuple[str, np.ndarray]:
        """A document's text as it can be quoted, and where some of its tokens start and end in that, as (n, 2)."""
        documents, gaps, gone = self._gaps
        skipped = gone[np.searchsorted(gaps, positions, "right")] - gone[np.searchsorted(documents, document)]
        places = positions - self.document_offsets[document] + skipped
        return self.tokenizer.locate(text, self._columns["segmented"][document], places)

    def cache(self, name: str) -> Path:
        """A folder for results that depend only on this store. Deleting it loses nothing but time."""
        return self.folder / "cache" / name

    def records(self, documents: np.ndarray) -> Iterator[tuple[str, dict[str, str]]]:
        """The cleaned text and the other columns of some documents, which must be in rising order."""
        with pq.ParquetFile(self.folder / TEXTS) as texts:
            start = 0
            for group in range(texts.num_row_groups):
                stop = start + texts.metadata.row_group(group).num_rows
                if len(rows := documents[slice(*np.searchsorted(documents, [start, stop]))] - start):
                    for record in texts.read_row_group(group).take(rows).to_pylist():
                        yield record["text"], dict(record["columns"])
                start = stop

    def column(self, name: str, setting: str) -> np.ndarray:
        """Each document's value in one of the other columns of its table, or "". `setting` is named in an error."""
        columns = pq.read_table(self.folder / TEXTS, columns=["columns"])["columns"]
        known = sorted({key for chunk in columns.chunks for key in chunk.keys.unique().to_pylist()})
        spellings = [name] if name in known else [key for key in known if key.lower() == name.strip().lower()]
        if not spellings and name.lower() in ("file", "folder"):
            paths = [PurePosixPath(source["name"]) for source in self.manifest["sources"]]
            names = [str(path) if name.lower() == "file" else path.parent.name for path in paths]
            return np.array(names, object)[self.documents["source"].to_numpy()]
        if not spellings:
            raise SemtorchError(
                f"{setting}={name} is not a column. The corpus has: {', '.join([*known, 'file', 'folder'])}."
            )
        values = pc.coalesce(*(pc.map_lookup(columns, key, "first") for key in spellings), "")
        return pc.utf8_trim_whitespace(values).to_numpy()
