"""Records from XML, and from Sogou's news files, which only look like it."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from semtorch.corpus.dates.spellings import date_in_url
from semtorch.corpus.readers import tei
from semtorch.corpus.readers.columns import Row, find_columns, has_text_column, names_a_date, to_records
from semtorch.corpus.readers.records import MOST_CHARACTERS, NoTextError, OpenFile, Record, broken, too_long
from semtorch.corpus.readers.tei import name_of
from semtorch.corpus.text.characters import narrow, to_codes, to_text
from semtorch.corpus.text.cleaning import gap_for_tag
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

_CHUNK = 1 << 16
_MOST_ELEMENTS = 20_000_000  # in one record
_MOST_FIELD_CHARACTERS = 200  # of one that the records around it share
_SOGOU_FIELD = re.compile(r"<(url|docno|contenttitle|content)>(.*?)(</\1>|\Z)", re.DOTALL)


def _events(file: OpenFile, settings: DataSettings) -> Iterator[tuple[str, Any, int]]:
    """Starts and ends of elements, with the characters read so far. No other file and no address is ever opened."""
    from lxml import etree

    options = {"resolve_entities": "internal", "huge_tree": True, "remove_comments": True, "remove_pis": True}
    parser = etree.XMLPullParser(("start", "end"), encoding="utf-8", **options)
    read = 0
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
        record = None
        record_start = 0
        elements = 0
        seen = Counter[str]()
        names = {wanted}
        around = _Surroundings()
        header = None
        for event, element, read in _events(file, settings):
            name = name_of(element.tag) if record is None else ""
            if record is not None:
                elements += 1
                if read - record_start > MOST_CHARACTERS or elements > _MOST_ELEMENTS:
                    raise too_long(file.place, record.sourceline)
                if element is not record:
                    continue
                yield record.sourceline, around.added_to(_fields(record, settings, file.place), settings, file.place)
                record = None
            elif header is not None and element is not header:
                continue
            elif event == "start":
                seen[name] += 1
                if not wanted and name in tei.ROOTS:
                    names = {"tei", "tei.2"}
                if name.lower() in names:
                    record = element
                    record_start = read
                    elements = 0
                elif names == {""} and read > _CHUNK:
                    break
                else:
                    header = element if name == "teiHeader" else None
                    around.enter(element)
                continue
            else:
                around.leave(element, file.place)
                header = None
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
        if not names & set(map(str.lower, seen)):
            raise NoTextError(
                f"{file.place}: name the element that is one document with data.record=NAME. "
                f"Its elements are: {', '.join(list(seen)[:20])}. Sogou's news files need data=sogou."
            )

    return to_records(rows(), settings, file.place)


class _Surroundings:
    """What the elements around a record, and those before it that hold no records, say of it: a volume's year."""

    def __init__(self) -> None:
        self._levels: list[dict[str, str]] = [{}]
        self._with_records = 0  # how many of the outer levels have had one
        self._undated_from = 0  # the outermost level that lies inside whatever dated the last record

    def enter(self, element: Any) -> None:
        self._levels.append({name_of(key): value for key, value in element.attrib.items()})

    def leave(self, element: Any, place: str) -> None:
        fields = self._levels.pop()
        name = name_of(element.tag)
        if len(self._levels) < self._with_records:
            if len(self._levels) >= self._undated_from and (late := next(filter(names_a_date, fields), None)):
                raise SemtorchError(
                    f"{place}, line {element.sourceline}: <{name}> has its {late} after its records, where it cannot "
                    "date them. Move it before them, or into each."
                )
            self._with_records = len(self._levels)
            return
        if name == "teiHeader":
            fields = {key: element.findtext(f".//{{*}}titleStmt/{{*}}{key}") or "" for key in ("title", "author")}
            fields["date"] = tei.source_date(element) or ""
        elif value := element.get("when") or (element.text or "").strip():
            fields = {name: value} if len(value) <= _MOST_FIELD_CHARACTERS else {}
        self._levels[-1] |= {key: value for key, value in fields.items() if value}

    def added_to(self, own: dict[str, str], settings: DataSettings, place: str) -> dict[str, str]:
        """The nearest date counts, and the text is always the record's own."""
        self._with_records = len(self._levels)
        fields = own
        self._undated_from = 0
        for depth, level in reversed(list(enumerate(self._levels))):
            dated = find_columns([*fields], settings, place)[1] is not None
            if dated and not self._undated_from:
                self._undated_from = depth + 2
            usable = [key for key in level if not has_text_column([key], settings)]
            fields = {key: level[key] for key in usable if not (dated and names_a_date(key))} | fields
        return fields


def _fields(record: Any, settings: DataSettings, place: str) -> dict[str, str]:
    """The record's attributes and inner elements by name. An inner element's attribute is `element/attribute`."""
    own = name_of(record.tag)
    named = (settings.text_column or "").strip().lower()
    is_tei = tei.is_tei(record)
    text_of = tei.text_of if is_tei else _text_of
    groups: dict[str, list[Any]] = {}
    for element in record.iterdescendants("*"):
        name = name_of(element.tag)
        kin = tei.PARAGRAPHS if is_tei and named == "p" and name in tei.PARAGRAPHS else (name,)  # verse is text too
        nested = takewhile(lambda outer: outer is not record, element.iterancestors())
        outer_names = {name_of(outer.tag) for outer in nested}
        is_mentioned = is_tei and name == "date" and not outer_names.isdisjoint(tei.PARAGRAPHS)
        is_about_the_file = kin[0] in ("p", "text") and "teiHeader" in outer_names
        if outer_names.isdisjoint(kin) and not (is_mentioned or is_about_the_file):
            groups.setdefault(kin[0], []).append(element)
    text_name, date_name = find_columns([*groups], settings, place)
    fields = {name_of(key): value for key, value in record.attrib.items()}
    for name, elements in groups.items():
        first = min(elements, key=lambda date: len(list(date.iterancestors()))) if name == date_name else elements[0]
        if name == text_name:
            fields[name] = "\n\n".join(map(text_of, elements))
        elif name == date_name:
            fields.setdefault(name, tei.written_date(first))
        elif not len(first):
            fields.setdefault(name, first.get("when") or text_of(first))
        fields |= {f"{name}/{name_of(key)}": value for key, value in first.attrib.items()}
    if own in tei.ROOTS and (settings.date_column or "date") == "date":
        # The other dates are of the digital edition, or are mentioned in the text.
        date = tei.source_date(record) or (settings.date_column and fields.get("date"))
        fields = {key: value for key, value in fields.items() if not names_a_date(key)} | (
            {"date": date} if date else {}
        )
    if own.lower() == named or not (named or text_name or (groups and not is_tei)):
        fields[own if named else "text"] = text_of(record)
    return fields


def _text_of(element: Any) -> str:
    from lxml import etree

    if not len(element):
        return (element.text or "").strip()
    parts = []
    for event, inner in etree.iterwalk(element, ("start", "end")):
        name = name_of(inner.tag).lower()
        parts += [gap_for_tag(name), (inner.text if event == "start" else inner is not element and inner.tail) or ""]
    return "".join(parts).strip()


def read_sogou(file: OpenFile, settings: DataSettings) -> Iterator[Record]:
    """`<doc>` records with no root element and bare `&`. The date is the one in the URL, if it has one."""
    start = 0
    size = 0
    lines: list[str] = []
    for number, line in enumerate(file.lines(settings, "gb18030"), 1):
        if line.lstrip().startswith("<doc>"):
            if start:
                yield broken(start, "<doc> has no </doc>")
            start = number
            lines = []
            size = 0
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
