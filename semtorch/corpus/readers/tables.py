"""Records from CSV files, Excel workbooks, Parquet files and DataFrames."""

import csv
import io
import logging
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice, pairwise
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from semtorch.corpus.readers.archives import check_expansion
from semtorch.corpus.readers.columns import MOST_TITLE_ROWS, Row, as_text, find_columns, find_header, to_records
from semtorch.corpus.readers.records import MOST_CHARACTERS, NoTextError, OpenFile, Record
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

log = logging.getLogger(__name__)

_SEPARATORS = ",\t;|"
_PARQUET_ROWS = 256
_PROSE_CHARACTERS = 100
Sheet = tuple[str, Iterator[Sequence[Any]]]


def read_csv(file: OpenFile, settings: DataSettings) -> Iterator[Record]:
    csv.field_size_limit(MOST_CHARACTERS)
    lines = file.lines(settings)
    top = list(islice(lines, MOST_TITLE_ROWS))
    if not "".join(top).strip():
        return iter(())
    readings = [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in top for mark in _SEPARATORS]
    header = find_header(readings, settings, file.place)
    names = readings[header]
    separator = _SEPARATORS[header % len(_SEPARATORS)]
    header_line = header // len(_SEPARATORS) + 1
    needed = max(n for n, name in enumerate(names, 1) if name.strip())

    keys = _distinct(names)

    def rows() -> Iterator[Row]:
        body: Iterable[str] = chain(top[header_line:], lines)
        body = _with_plain_quotes(body, len(names)) if separator == "\t" else body
        reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
        line = header_line + 1
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    if len(cells) < needed or any(cell.strip() for cell in cells[len(names) :]):
                        raise csv.Error(f"it has {len(cells)} fields, and the header has {len(names)}")
                    yield line, dict(zip(keys, cells, strict=False))
                line = header_line + reader.line_num + 1
        except csv.Error as error:
            raise SemtorchError(
                f"{file.place}, line {line} is broken ({error}). Mend or remove that row: a text that holds "
                f'{separator!r} or quotes goes inside "quotes", with its own quotes doubled.'
            ) from None

    return to_records(rows(), settings, file.place)


def _with_plain_quotes(lines: Iterable[str], fields: int) -> Iterator[str]:
    """In many tab-separated files a quotation mark is just text. Rows that are whole only when read so get quoted."""
    for line, following in pairwise(chain(lines, ["\t" * (fields - 1)])):
        if '"' in line and fields > 1 and line.count("\t") == following.count("\t") == fields - 1:
            try:
                next(csv.reader([line], delimiter="\t", skipinitialspace=True, strict=True))
            except csv.Error:
                line = '"' + line.rstrip("\n").replace('"', '""').replace("\t", '"\t"') + '"\n'
        yield line


@contextmanager
def _whole(kind: str, place: str) -> Iterator[None]:
    try:
        yield
    except (SemtorchError, MemoryError):
        raise
    except Exception as error:  # these libraries have no one class for a damaged file
        cause = str(error).strip().partition("\n")[0][:120]
        raise SemtorchError(f"{place} is not a whole {kind} file ({cause}). Save or copy it again.") from None


def read_excel(file: OpenFile, settings: DataSettings) -> Iterator[Record]:
    """Every sheet that has a text column."""
    refusals = []
    found = False
    with file.seekable() as stream, _whole("Excel", file.place):
        for title, rows in _xlsx_sheets(stream, file.place) if zipfile.is_zipfile(stream) else _xls_sheets(stream):
            place = f"{file.place}, sheet {title}"
            numbered = ((line, cells) for line, cells in enumerate(rows, 1) if any(c not in (None, "") for c in cells))
            if not (top := list(islice(numbered, MOST_TITLE_ROWS))):
                continue
            readings = [[as_text(cell) for cell in cells] for _, cells in top]
            try:
                header = find_header(readings, settings, place)
            except NoTextError as error:
                if sum(max(map(len, row)) > _PROSE_CHARACTERS for row in readings) >= 3:
                    raise SemtorchError(str(error)) from None
                refusals.append((title, error))
                continue
            found = True
            records = to_records(_named(readings[header], chain(top[header + 1 :], numbered), title), settings, place)
            year = title if re.fullmatch(r"(1\d{3}|20\d\d)年?", title) else None
            yield from (record._replace(date=year) if record.date is None else record for record in records)
    if refusals and not found:
        raise refusals[0][1]
    for title, _ in refusals:
        log.warning("%s, sheet %s has no text column, and is not read.", file.place, title)


def _named(names: list[str], rows: Iterable[tuple[int, Sequence[Any]]], sheet: str) -> Iterator[Row]:
    keys = _distinct(names)
    for line, cells in rows:
        yield line, {"sheet": sheet} | dict.fromkeys(keys) | dict(zip(keys, cells, strict=False))


def _distinct(names: list[str]) -> list[str]:
    """A second column of one name must not take the place of the first.

    >>> _distinct(["gdp", "", "gdp", ""])
    ['gdp', '', 'gdp.1', '']
    """
    seen = Counter[str]()
    keys = []
    for name in names:
        keys.append(f"{name}.{seen[name]}" if seen[name] and name.strip() else name)
        seen[name] += 1
    return keys


def _xlsx_sheets(stream: IO[bytes], place: str) -> Iterator[Sheet]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    with zipfile.ZipFile(stream) as parts:
        check_expansion(sum(part.file_size for part in parts.infolist()), stream.seek(0, io.SEEK_END), place)
    with warnings.catch_warnings(action="ignore"):  # about styles
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write wrong ones
            rows = sheet.iter_rows(values_only=True)
            yield sheet.title, ([unescape(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _xls_sheets(stream: IO[bytes]) -> Iterator[Sheet]:
    import xlrd

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        return int(cell.value) if isinstance(cell.value, float) and cell.value.is_integer() else cell.value

    stream.seek(0)
    book = xlrd.open_workbook(file_contents=stream.read() or b" ", logfile=io.StringIO(), ragged_rows=True)
    for sheet in book.sheets():
        yield sheet.name, ([value(cell) for cell in row] for row in sheet.get_rows())


def read_parquet(file: OpenFile, settings: DataSettings) -> Iterator[Record]:
    def values(column: pa.Array) -> list[Any]:
        if pa.types.is_timestamp(column.type):  # Python's dates start at year 1
            column = pc.local_timestamp(column)
        return (column.cast(pa.string()) if pa.types.is_temporal(column.type) else column).to_pylist()

    def rows() -> Iterator[dict[str, Any]]:
        with file.seekable() as stream, _whole("Parquet", file.place), pq.ParquetFile(stream) as table:
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            check_expansion(sum(group.total_byte_size for group in groups), stream.seek(0, io.SEEK_END), file.place)
            for batch in table.iter_batches(_PARQUET_ROWS):
                for row in zip(*map(values, batch.columns), strict=True):
                    yield dict(zip(batch.schema.names, row, strict=True))

    return to_records(enumerate(rows(), 1), settings, file.place)


def read_frame(frame: pd.DataFrame, settings: DataSettings, place: str) -> Iterator[Record]:
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None and "date" not in frame:
        frame = frame.rename_axis("date")
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    names = [str(name) for name in frame.columns]
    find_columns(names, settings, place)
    rows = (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))
    return to_records(enumerate(rows, 1), settings, place)
