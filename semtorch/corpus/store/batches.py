"""The records of all sources in batches: cleaned, segmented and cut, on other threads while this one encodes."""

import json
import re
from array import array
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from semtorch.corpus.dates.ranges import DateRange
from semtorch.corpus.readers.dating import date_records, settle_short_years, url_date
from semtorch.corpus.readers.records import MOST_CHARACTERS, Record, too_long
from semtorch.corpus.readers.sources import Inputs, Source
from semtorch.corpus.store.store import TEXT_SCHEMA
from semtorch.corpus.text.cleaning import clean, with_plain_lines, without_links
from semtorch.corpus.text.indexer import Pieces, cut_at_spaces
from semtorch.corpus.text.survey import survey, typography
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.corpus.text.words import STOP
from semtorch.settings import DataSettings

_BATCH_CHARACTERS = 2_000_000
_WORKERS = 2
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class Batch(NamedTuple):
    pieces: Pieces
    texts: pa.Table
    segmented: np.ndarray  # by document


class Reading:
    """One pass over the inputs. Afterwards it knows each document's place, date and fault."""

    def __init__(self, inputs: Inputs, settings: DataSettings, tokenizer: Tokenizer) -> None:
        self._inputs = inputs
        self._settings = settings
        self._tokenizer = tokenizer
        self._columns = {"source": array("i"), "line": array("q")}
        self._columns |= {"day": array("i"), "precision": array("b"), "length": array("i")}
        self._faults: dict[int, str] = {}
        self._short_years: dict[int, str] = {}
        self._taken: dict[tuple[str | None, str | None], None] = {}  # where the texts and the dates were found
        self.sources: list[dict[str, Any]] = []

    def documents(self) -> pd.DataFrame:
        frame = pd.DataFrame({name: np.array(values) for name, values in self._columns.items()})
        self._faults |= settle_short_years(frame, self._short_years, self._inputs.sources)
        return frame.assign(fault=pd.Series(self._faults, dtype="string").reindex(frame.index))

    def columns_taken(self) -> dict[str, list[str]]:
        texts, dates = ([name for name in dict.fromkeys(names) if name] for names in zip(*self._taken, strict=True))
        return {"text_columns": texts, "date_columns": dates}

    def batches(self) -> Iterator[Batch]:
        gathered = self._gathered()
        with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(_WORKERS) as workers:

            def read_next() -> Future[Batch] | None:
                records = next(gathered, None)
                return workers.submit(self._prepare, records) if records else None

            pending = deque(reader.submit(read_next) for _ in range(_WORKERS + 2))
            while prepared := pending.popleft().result():
                pending.append(reader.submit(read_next))
                yield prepared.result()

    def _gathered(self) -> Iterator[list[Record]]:
        records = []
        characters = 0
        for sources in self._inputs.by_file():
            for record in chain.from_iterable(map(self._records, sources)):
                records.append(record)
                characters += (len(record.text) + 50) * (4 if record.text[-2:] > "\u3000" else 1)  # Chinese is dense
                if characters >= _BATCH_CHARACTERS:
                    yield records
                    records = []
                    characters = 0
        yield records

    def _records(self, source: Source) -> Iterator[Record]:
        first = len(self._columns["line"])
        written = []
        in_urls = []
        lines: list[int] = []
        for record in source.records(self._settings):
            if len(record.text) > MOST_CHARACTERS:
                raise too_long(source.place, record.line)
            if record.fault:
                self._faults[first + len(lines)] = record.fault
            lines.append(record.line)
            self._taken[record.text_column, record.date_column] = None
            written.append(record.date if record.text else record.date and "")
            in_urls.append(url_date(record.columns) if record.date is None else None)
            yield record
        dated = date_records(source, lines, written, in_urls, self._settings)
        self._faults |= {first + index: fault for index, fault in dated.unreadable.items()}
        self._columns["source"].extend([len(self.sources)] * len(lines))
        self._columns["line"].extend(lines)
        for place, name in enumerate(DateRange._fields):
            self._columns[name].extend(date[place] for date in dated.dates)
        self._short_years |= {first + index: text for index, text in dated.short_years.items()}
        self.sources.append({"name": source.name, "entry": source.entry, "by_line": source.by_line})
        self.sources[-1] |= {"by_url": True} if dated.by_url else {}
        self.sources[-1] |= {"by_name": True} if dated.by_name else {}

    def _prepare(self, records: list[Record]) -> Batch:
        try:
            return self._prepare_whole_characters(records)
        except UnicodeEncodeError:  # JSON can hold half of an emoji, as cut-off posts do
            mended = json.loads(_SURROGATE.sub("\ufffd", json.dumps(records, ensure_ascii=False)))
            return self._prepare_whole_characters([Record(*fields) for fields in mended])

    def _prepare_whole_characters(self, records: list[Record]) -> Batch:
        tokenizer = self._tokenizer
        texts = [record.text for record in records]
        stored = pa.array(texts, pa.large_string())
        found = survey(stored)
        if self._settings.clean and not tokenizer.verbatim:
            cleaned = [clean(text) if suspect else text for text, suspect in zip(texts, found.suspect, strict=True)]
            if self._settings.reading_version > 2:
                cleaned = _mended(cleaned, stored if cleaned == texts else pa.array(cleaned, pa.large_string()))
            if cleaned != texts:
                texts = cleaned
                stored = pa.array(cleaned, pa.large_string())
                found = survey(stored) if found.han.any() or found.suspect.any() else found
        segmented = found.chinese() if tokenizer.language == "lzh" else found.unspaced_chinese()
        segmented &= tokenizer.language is not None
        spaced = [record.words or text for record, text in zip(records, texts, strict=True)]
        for segment in (False, True):
            chosen = np.flatnonzero(segmented == segment).tolist()
            for index, text in zip(chosen, tokenizer.spaced([spaced[i] for i in chosen], segment), strict=True):
                spaced[index] = text
        # Lines of prose may be wrapped anywhere. Without punctuation, every line is a sentence.
        wrapped = np.array([not tokenizer.verbatim and STOP.search(text) is not None for text in spaced])
        pieces = cut_at_spaces(stored if spaced == texts else pa.array(spaced, pa.large_string()), wrapped)
        return Batch(pieces, pa.table([stored, [record.columns for record in records]], schema=TEXT_SCHEMA), segmented)


def _mended(texts: list[str], stored: pa.LargeStringArray) -> list[str]:
    found = typography(stored)
    texts = texts.copy()
    double_spaced = found.double_spaced()
    for index in np.flatnonzero(double_spaced | (found.odd_breaks > 0)):
        texts[index] = with_plain_lines(texts[index], double_spaced[index])
    for index in np.flatnonzero(found.links):
        texts[index] = without_links(texts[index])
    return texts
