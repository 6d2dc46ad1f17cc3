"""What every reader takes and gives, and the limits that all of them keep."""

import codecs
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from typing import IO, NamedTuple

from semtorch.errors import SemtorchError
from semtorch.files import decoding
from semtorch.settings import DataSettings

MOST_CHARACTERS = 200_000_000  # in one record
_REMEDY = "Name its encoding, as in data.encoding=gb18030 or data.encoding=cp1252 (Excel's Unicode Text is utf-16)."


class Record(NamedTuple):
    line: int
    text: str
    date: str | None  # None where the file has no place for dates
    columns: dict[str, str]
    words: str | None = None  # what is counted, where that is not `text`: one piece for each of its words
    fault: str | None = None  # why a broken record could not be read
    text_column: str | None = None  # where the text and the date were found, if the format has a choice
    date_column: str | None = None


class NoTextError(SemtorchError):
    """A file in which no text could be told from the rest. It may just be metadata."""


def broken(line: int, fault: str) -> Record:
    return Record(line, "", None, {}, fault=fault)


def too_long(place: str, line: int) -> SemtorchError:
    return SemtorchError(f"{place}, line {line}: a record has over {MOST_CHARACTERS:,} characters. Split it.")


@dataclass
class OpenFile:
    stream: BufferedReader  # decompressed
    place: str
    by_line: bool = False
    dated: bool = False  # by its name

    @contextmanager
    def text(self, settings: DataSettings, usual: str = "utf-8") -> Iterator[IO[str]]:
        with decoding(self.stream, settings.encoding or usual, self.place, _REMEDY) as text:
            yield text

    def lines(self, settings: DataSettings, usual: str = "utf-8") -> Iterator[str]:
        with self.text(settings, usual) as text:
            for number, line in enumerate(iter(lambda: text.readline(MOST_CHARACTERS + 1), ""), 1):
                if len(line) > MOST_CHARACTERS:
                    raise too_long(self.place, number)
                yield line

    def whole(self, settings: DataSettings, usual: str = "utf-8") -> str:
        with self.text(settings, usual) as text:
            content = text.read(MOST_CHARACTERS + 1)
        if len(content) > MOST_CHARACTERS:
            raise SemtorchError(
                f"{self.place} has over {MOST_CHARACTERS:,} characters, the limit for a file that is read whole. "
                "Split it, or save it as JSON lines."
            )
        return content

    def declared_encoding(self) -> str:
        """What an XML or HTML file says of itself."""
        from w3lib.encoding import html_body_declared_encoding, read_bom

        head = self.stream.peek(4096)[:4096] + b"\n>"  # w3lib crashes on a text that ends in "<meta"
        marked = read_bom(head)[0]
        return codecs.lookup(marked or html_body_declared_encoding(head) or "utf-8").name.removesuffix("-le")

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        if self.stream.seekable():
            yield self.stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self.stream, copy)
            copy.seek(0)
            yield copy


def read_text(file: OpenFile, settings: DataSettings) -> Iterator[Record]:
    if file.by_line:
        lines = enumerate(file.lines(settings), 1)
        for number, line in lines:
            if number == 1 and re.fullmatch(r"(\w+\t)*(text|正文)(\t\w+)*\n", line, re.IGNORECASE) and "\t" in line:
                raise SemtorchError(f"{file.place} starts with the header of a table. Set data.format=csv.")
            if not line.isspace():
                yield Record(number, line, None, {})
    else:
        yield Record(1, file.whole(settings), None, {})
