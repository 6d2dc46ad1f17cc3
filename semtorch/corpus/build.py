"""Finding the store of some files, and writing it if there is none."""

import hashlib
import json
import logging
import os
import shutil
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import platformdirs
import pyarrow as pa
import pyarrow.parquet as pq
import regex
from filelock import FileLock

from semtorch.corpus import store
from semtorch.corpus.dates import UNDATED, AmbiguousDateError, Date, are_sessions, infer_day_first, parse_date
from semtorch.corpus.encoder import Encoder, Pieces, cut_at_spaces
from semtorch.corpus.sources import Inputs, Source, find_inputs, path_entries
from semtorch.corpus.store import Store
from semtorch.corpus.tables import MOST_CHARACTERS, Record
from semtorch.corpus.tokenizer import TOKENIZER, normalize
from semtorch.errors import SemtorchError
from semtorch.files import flush_to_disk, write_json
from semtorch.settings import DataSettings

log = logging.getLogger(__name__)

_READER_VERSION = 1  # raise it when the same files would be read differently, so that cached stores are not reused
_BATCH_CHARACTERS = 4_000_000
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{5}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20}")
_SURROGATE = regex.compile(r"[\ud800-\udfff]")


def open_store(settings: DataSettings) -> Store:
    """The store of `data.path`, reused while the files' contents and the reading settings are unchanged."""
    if isinstance(settings.path, str | os.PathLike | list):
        entries = path_entries(settings.path)
        if len(entries) == 1 and (entries[0] / store.MANIFEST).is_file():
            return Store(entries[0])
    inputs = find_inputs(settings.path)
    if inputs.skipped:
        names = ", ".join(file.name for file in inputs.skipped[:3])
        log.info("Not read as corpus files (%d): %s%s", len(inputs.skipped), names, ", ..." * (len(inputs.skipped) > 3))

    fingerprint = _fingerprint(inputs, settings)
    folder = store_home(settings) / fingerprint
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{fingerprint}.lock")):
            if not folder.exists():  # another process may have built it while we waited
                _build(folder, inputs, settings)
    return Store(folder)


def store_home(settings: DataSettings) -> Path:
    return Path(
        settings.store or os.environ.get("SEMTORCH_CACHE") or platformdirs.user_cache_dir("semtorch")
    ).expanduser()


def _fingerprint(inputs: Inputs, settings: DataSettings) -> str:
    reading = [settings.text_column, settings.date_column, settings.day_first, settings.encoding]
    files = [(source.name, source.entry, source.by_line, source.digest(settings)) for source in inputs.sources]
    identity = [store.FORMAT_VERSION, _READER_VERSION, TOKENIZER, reading, inputs.entries, inputs.targets, files]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:24]


def _build(folder: Path, inputs: Inputs, settings: DataSettings) -> None:
    log.info("Reading %s", inputs.sources[0].place if len(inputs.sources) == 1 else f"{len(inputs.sources):,} files")
    scratch = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(mode=0o700)  # it holds the user's texts
    try:
        _write_parts(scratch, inputs, settings)
        for part in scratch.iterdir():
            flush_to_disk(part)
        manifest = {
            "format": store.FORMAT,
            "format_version": store.FORMAT_VERSION,
            "fingerprint": folder.name,
            "tokenizer": TOKENIZER,
            "entries": inputs.entries,
            "targets": inputs.targets,
            "sources": [{"name": s.name, "entry": s.entry, "by_line": s.by_line} for s in inputs.sources],
            "file_sizes": {part.name: part.stat().st_size for part in sorted(scratch.iterdir())},
        }
        write_json(scratch / store.MANIFEST, manifest)
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _write_parts(folder: Path, inputs: Inputs, settings: DataSettings) -> None:
    documents: dict[str, list[Any]] = {"source": [], "line": [], "day": [], "precision": []}
    encoder, token_ends, written = Encoder(), [], 0
    with (
        (folder / store.TOKENS).open("wb") as tokens,
        (folder / store.SENTENCES).open("wb") as sentences,
        pq.ParquetWriter(folder / store.TEXTS, store.TEXT_SCHEMA, compression="zstd", write_statistics=False) as texts,
    ):
        sentences.write(np.zeros(1, "<i8").tobytes())
        for pieces, table in _prepared(_batches(inputs, settings, documents)):
            texts.write_table(table)
            encoded = encoder.encode(pieces)
            if not written:
                _refuse_unspaced(encoder.forms, encoded.tokens)
            tokens.write(encoded.tokens.astype("<i4", copy=False).data)
            sentences.write((encoded.sentence_ends + written).astype("<i8").data)
            token_ends.append(encoded.text_ends + written)
            written += len(encoded.tokens)
    if not written:
        raise SemtorchError(f"No words were found in {inputs.sources[0].place}. Check data.path and data.text_column.")
    dtypes = {"source": np.int32, "line": np.int64, "day": np.int32, "precision": np.int8}
    frame = pd.DataFrame({name: np.array(values, dtypes[name]) for name, values in documents.items()})
    frame["token_end"] = np.concatenate(token_ends)
    pq.write_table(pa.table(dict(frame.items())), folder / store.DOCUMENTS)
    pq.write_table(
        pa.table({"form": encoder.forms, "word": list(map(normalize, encoder.forms))}),
        folder / store.TYPES,
        compression="zstd",
    )


def _batches(inputs: Inputs, settings: DataSettings, documents: dict[str, list[Any]]) -> Iterator[list[Record]]:
    """All records, in batches; `documents` receives each one's place and date."""
    batch, characters = [], 0
    for index, source in enumerate(inputs.sources):
        lines, dates = [], []
        for record in source.records(settings):
            if len(record.text) > MOST_CHARACTERS:
                raise SemtorchError(
                    f"{source.place}, line {record.line}: a document has over {MOST_CHARACTERS:,} characters. Split it."
                )
            lines.append(record.line)
            dates.append(record.date)
            batch.append(record)
            characters += len(record.text) + 50
            if characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
        parsed = _parse_dates(source, lines, dates, settings.day_first)
        documents["source"] += [index] * len(lines)
        documents["line"] += lines
        documents["day"] += [date.day for date in parsed]
        documents["precision"] += [date.precision for date in parsed]
    if batch:
        yield batch


def _parse_dates(source: Source, lines: list[int], texts: list[str | None], day_first: bool | None) -> list[Date]:
    written = [text for text in dict.fromkeys(texts) if text is not None]
    if are_sessions(written):
        raise SemtorchError(
            f"{source.place}: dates like {written[0]} seem to be pairs of years. Keep only the first year."
        )
    if day_first is None:
        day_first = infer_day_first(written)
    parsed: dict[str | None, Date] = {None: UNDATED if written else source.date}
    for text in written:
        try:
            parsed[text] = parse_date(text, day_first)
        except ValueError as error:
            place = f"{source.place}, line {lines[texts.index(text)]}"
            if isinstance(error, AmbiguousDateError):
                fix = "could have the day or the month first. Set data.day_first=true or data.day_first=false."
            else:
                fix = f"is not a date ({error}). Write it like 2012 or 2012-07-06, or set data.date_column."
            raise SemtorchError(f"{place}: {text[:60]!r} {fix}") from None
    return [parsed[text] for text in texts]


def _prepare(batch: list[Record]) -> tuple[Pieces, pa.Table]:
    texts, columns = [record.text for record in batch], [record.columns for record in batch]
    try:
        table = pa.table([texts, columns], schema=store.TEXT_SCHEMA)
    except UnicodeEncodeError:  # JSON can hold half of an emoji, as cut-off posts do
        texts = [_SURROGATE.sub("\ufffd", text) for text in texts]
        columns = [json.loads(_SURROGATE.sub("\ufffd", json.dumps(row, ensure_ascii=False))) for row in columns]
        table = pa.table([texts, columns], schema=store.TEXT_SCHEMA)
    return cut_at_spaces(texts), table


def _prepared(batches: Iterator[list[Record]]) -> Iterator[tuple[Pieces, pa.Table]]:
    """Batches in order, cut on other threads while this one reads and encodes."""
    with ThreadPoolExecutor(2) as pool:
        pending: deque[Future[tuple[Pieces, pa.Table]]] = deque()
        for batch in batches:
            pending.append(pool.submit(_prepare, batch))
            if len(pending) > 2:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _refuse_unspaced(types: list[str], tokens: np.ndarray) -> None:
    """Unsegmented text would make a word of each clause, and every result would be wrong."""
    clauses = [index for index, word in enumerate(types) if _UNSPACED.search(word)]
    if clauses and np.isin(tokens, clauses).mean() > 0.2:
        raise SemtorchError(
            f"The text is written without spaces between words (as in {types[clauses[0]][:20]}). "
            "Segment it first, for Chinese with a tool such as jieba, and separate the words with spaces."
        )
