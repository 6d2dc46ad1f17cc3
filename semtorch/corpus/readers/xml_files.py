"""Records from XML, and from Sogou's news files, which only look like it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from semtorch.corpus.characters import narrow, to_codes, to_text
from semtorch.corpus.cleaning import gap_for_tag
from semtorch.corpus.dates import date_in_url
from semtorch.corpus.readers.columns import Row, find_columns, to_records
from semtorch.corpus.readers.records import MOST_CHARACTERS, NoTextError, OpenFile, Record, broken, too_long
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

_CHUNK = 1 << 16
_MOST_ELEMENTS = 20_000_000  # in one record
_SOGOU_FIELD = re.compile(r"<(url|docno|contenttitle|content)>(.*?)(</\1>|\Z)", re.DOTALL)


def _name(tag: Any) -> str:
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def _events(file: OpenFile, settings: DataSettings) -> Iterator[tuple[str, Any, int]]:
    """Starts and ends of elements, with the characters read so far. No other file and no address is ever opened."""
    from lxml import etree

    options = {"resolve_entities": "internal", "huge_tree": True, "remove_comments": True, "remove_pis": True}
    parser, read = etree.XMLPullParser(("start", "end"), encoding="utf-8", **options), 0
    try:
        with file.text(settings, file.declared_encoding()) as text:
            while chunk := text.read(_CHUNK):
                parser.feed((chunk if read else chunk.lstrip()).encode())
                read += len(chunk)
                yield from ((event, element, read) for event, element in parser.read_events())
        parser.close()
    except etree.XMLSyntaxError as error:
        raise SemtorchError(
            f"{file.place}, line {error.lineno} is not XML that can be read ({error.msg.partition(', line')[0]}). "
            "Mend it there. Sogou's news files need data=sogou."
        ) from None


def read_xml(file: OpenFile, settings: DataSettings) -> Iterator[Record]:
    wanted = (settings.record or "").strip("<> ").rpartition(":")[2].lower()

    def rows() -> Iterator[Row]:
        record, record_start, elements, seen = None, 0, 0, Counter[str]()
        for event, element, read in _events(file, settings):
            if record is not None:
                elements += 1
                if read - record_start > MOST_CHARACTERS or elements > _MOST_ELEMENTS:
                    raise too_long(file.place, record.sourceline)
            elif event == "start":
                seen[_name(element.tag)] += 1
                if _name(element.tag).lower() == wanted:
                    record, record_start, elements = element, read, 0
                elif not wanted and read > _CHUNK:
                    break
            if event == "end" and (record is None or element is record):
                if record is not None:
                    yield record.sourceline, _fields(record, settings, file.place)
                record = None
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        if wanted not in map(str.lower, seen):
            raise NoTextError(
                f"{file.place}: name the element that is one document with data.record=NAME. "
                f"Its elements are: {', '.join(list(seen)[:20])}. Sogou's news files need data=sogou."
            )

    return to_records(rows(), settings, file.place)


def _fields(record: Any, settings: DataSettings, place: str) -> dict[str, str]:
    """The record's attributes and inner elements by name. An inner element's attribute is `element/attribute`."""
    groups: dict[str, list[Any]] = {}
    for element in record.iterdescendants("*"):
        in_header = _name(element.tag) in ("p", "text") and _lies_in(element, "teiHeader")
        if (
            not in_header and next(element.iterancestors(element.tag), record) is record
        ):  # not inside another of its name
            groups.setdefault(_name(element.tag), []).append(element)
    own, named = _name(record.tag), (settings.text_column or "").strip().lower()
    text_name, date_name = find_columns([*groups], settings, place)
    fields = {_name(key): value for key, value in record.attrib.items()}
    for outer in record.iterancestors() if not (date_name or find_columns([*fields], settings, place)[1]) else ():
        fields = {_name(key): value for key, value in outer.attrib.items()} | fields
    for name, elements in groups.items():
        first = min(elements, key=_remoteness) if name == date_name else elements[0]
        attributes = {f"{name}/{_name(key)}": value for key, value in first.attrib.items()}
        if name == text_name:
            fields[name] = "\n\n".join(map(_text_of, elements))
        elif name == date_name or not len(first):
            fields.setdefault(name, first.get("when") or _text_of(first))  # TEI has <date when="1990"/>
        fields |= attributes
    if own.lower() == named or not (named or text_name or groups):
        fields[own if named else "text"] = _text_of(record)
    return fields


def _lies_in(element: Any, *names: str) -> bool:
    return any(_name(outer.tag) in names for outer in element.iterancestors())


def _remoteness(date: Any) -> tuple[bool, int]:
    """A record's own date lies outermost. In TEI it is the source's, and not that of the digital edition."""
    return not _lies_in(date, "sourceDesc", "profileDesc"), len(list(date.iterancestors()))


def _text_of(element: Any) -> str:
    from lxml import etree

    if not len(element):
        return (element.text or "").strip()
    parts = []
    for event, inner in etree.iterwalk(element, ("start", "end")):
        name = _name(inner.tag).lower()
        parts += [gap_for_tag(name), (inner.text if event == "start" else inner is not element and inner.tail) or ""]
    return "".join(parts).strip()


def read_sogou(file: OpenFile, settings: DataSettings) -> Iterator[Record]:
    """`<doc>` records with no root element and bare `&`. The date is the one in the URL, if it has one."""
    start, size = 0, 0
    lines: list[str] = []
    for number, line in enumerate(file.lines(settings, "gb18030"), 1):
        if line.lstrip().startswith("<doc>"):
            if start:
                yield broken(start, "<doc> has no </doc>")
            start, lines, size = number, [], 0
        if start:
            lines.append(line)
            if (size := size + len(line)) > MOST_CHARACTERS:
                raise too_long(file.place, start)
        if line.rstrip().endswith("</doc>"):
            yield _sogou_record(start, "".join(lines)) if start else broken(number, "</doc> has no <doc>")
            start = 0
    if start:
        yield broken(start, "the file ends inside a <doc>")


def _sogou_record(line: int, source: str) -> Record:
    fields = {name: value.strip() for name, value, closed in _SOGOU_FIELD.findall(source) if closed}
    if "content" not in fields:
        return broken(line, "<doc> has no whole <content>")
    text, title = (to_text(narrow(to_codes(fields.get(name, "")))) for name in ("content", "contenttitle"))
    url = fields.get("url", "")
    columns = {"url": url, "site": url.partition("//")[2].partition("/")[0], "docno": fields.get("docno", "")}
    return Record(line, text.replace("\ue40c", "\n\n"), date_in_url(url) or "", columns | {"title": title})
