"""The corpus on disk: every token, sentence and document, memory-mapped. docs/formats.md describes the files."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from semtorch.corpus.dates.periods import last_days
from semtorch.corpus.dates.ranges import DateRange
from semtorch.corpus.dates.spellings import Date, write_date
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.errors import SemtorchError
from semtorch.files import check_format, read_json
from semtorch.own_files import STORE_FORMAT, STORE_MANIFEST

FORMAT = STORE_FORMAT
FORMAT_VERSION = 3
MANIFEST = STORE_MANIFEST
TOKENS = "tokens.i32"
SENTENCES = "sentences.i64"
TYPES = "types.parquet"
DOCUMENTS = "documents.parquet"
TEXTS = "texts.parquet"
GAPS = "gaps.parquet"
JOINS = "joins.parquet"
TEXT_SCHEMA = pa.schema([("text", pa.large_string()), ("columns", pa.map_(pa.string(), pa.string()))])

WITHOUT_NUMBERS = "_without_numbers"  # after a column's name: THA_2002_18 and THA_2003_4 are then one value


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
        self.reading_version: int = self.manifest.get("reading_version", 2)
        # Stores of version 1 have none of these, and those that were not cleaned have no families.
        absent = {"fault": None, "segmented": False, "later": False, "family": self.documents.index, "length": 1}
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
        source = self.manifest["sources"][self._columns["source"][document]]
        line = self._columns["line"][document]
        return f"{source['name']}, line {line}"

    def date(self, document: int) -> str | None:
        day, precision, length = (self._columns[name][document] for name in DateRange._fields)
        return write_date(Date(day, precision), length)

    @cached_property
    def last_days(self) -> np.ndarray:
        """The last day that each document's date can mean."""
        return last_days(*(self._columns[name] for name in DateRange._fields))

    @cached_property
    def _gaps(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where boilerplate was taken out: each gap's document and position, and the tokens gone before it."""
        if GAPS not in self.manifest["file_sizes"]:
            return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(1, np.int64)
        documents, positions, sizes = (column.to_numpy() for column in pq.read_table(self.folder / GAPS).columns)
        return documents, positions, np.append(0, sizes.cumsum())

    @cached_property
    def _joins(self) -> np.ndarray:
        """The positions of the words that are two in the text, with a hyphen and a line break between."""
        if JOINS not in self.manifest["file_sizes"]:
            return np.zeros(0, np.int64)
        return pq.read_table(self.folder / JOINS)["position"].to_numpy()

    def locate(self, document: int, text: str, positions: np.ndarray) -> tuple[str, np.ndarray]:
        """A document's text as it can be quoted, and where some of its tokens start and end in that, as (n, 2)."""
        documents, gaps, gone = self._gaps
        start, stop = self.document_offsets[document : document + 2]
        joins = self._joins[slice(*np.searchsorted(self._joins, [start, stop]))]
        asked = np.concatenate([positions, joins])
        skipped = gone[np.searchsorted(gaps, asked, "right")] - gone[np.searchsorted(documents, document)]
        places = asked - start + skipped + np.searchsorted(joins, asked)
        places = np.append(places, places[len(positions) :] + 1)
        text, spans = self.tokenizer.locate(text, self._columns["segmented"][document], places)
        if not len(joins):
            return text, spans
        spans, first_halves, second_halves = np.split(spans, [len(positions), len(asked)])
        whole = np.isin(positions, joins)
        spans[whole, 1] = second_halves[np.searchsorted(joins, positions[whole]), 1]
        breaks = first_halves[:, 1]
        resumes = second_halves[:, 0]
        mended = "".join(text[a:b] for a, b in zip([0, *resumes], [*breaks, len(text)], strict=True))
        return mended, spans - np.append(0, np.cumsum(resumes - breaks))[np.searchsorted(resumes, spans, "right")]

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

    @cached_property
    def _other_columns(self) -> pa.ChunkedArray:
        return pq.read_table(self.folder / TEXTS, columns=["columns"])["columns"]

    @cached_property
    def column_names(self) -> list[str]:
        """The other columns of the corpus's tables."""
        return sorted({key for chunk in self._other_columns.chunks for key in chunk.keys.unique().to_pylist()})

    @cached_property
    def path_columns(self) -> dict[str, list[str]]:
        """What each source's path says of it, as columns that every corpus has."""
        sources = self.manifest["sources"]
        paths = [PurePosixPath(source["name"]) for source in sources]
        columns = {
            "file": [str(path) for path in paths],
            "folder": [path.parent.name for path in paths],
            f"file{WITHOUT_NUMBERS}": [re.sub(r"\d+", "", path.name) for path in paths],
            "entry": [self.manifest["entries"][source["entry"]] for source in sources],
        }
        for level in range(1, max(len(path.parts) for path in paths) - 1):
            columns[f"folder_{level}"] = ["/".join(path.parts[:-1][level - 1 : level]) for path in paths]
        return columns

    def column(self, name: str, setting: str) -> np.ndarray:
        """Each document's value in one of the other columns of its table, or "". `setting` is named in an error."""
        known = self.column_names
        spellings = [name] if name in known else [key for key in known if key.lower() == name.strip().lower()]
        if not spellings and name.lower() in self.path_columns:
            return np.array(self.path_columns[name.lower()], object)[self.documents["source"].to_numpy()]
        if not spellings and name.endswith(WITHOUT_NUMBERS):
            numbered = pa.array(self.column(name.removesuffix(WITHOUT_NUMBERS), setting), pa.large_string())
            return pc.replace_substring_regex(numbered, r"\d+", "").to_numpy(zero_copy_only=False)
        if not spellings:
            raise SemtorchError(
                f"{setting}={name} is not a column. The corpus has: {', '.join([*known, 'file', 'folder'])}."
            )
        values = pc.coalesce(*(pc.map_lookup(self._other_columns, key, "first") for key in spellings), "")
        return pc.utf8_trim_whitespace(values).to_numpy()
