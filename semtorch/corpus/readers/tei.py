"""TEI: the running text of an element, and the date of the source that was transcribed."""

import re
from typing import Any

from semtorch.corpus.text.cleaning import BLOCK_TAGS

ROOTS = ("TEI", "TEI.2", "teiCorpus")
PARAGRAPHS = ("p", "l", "ab")
_BLOCKS = BLOCK_TAGS | {"ab", "lg", "sp", "speaker", "stage", "u", "cell", "label", "opener", "closer", "trailer"}
_NOT_TEXT = ("teiHeader", "fw", "del", "desc", "figDesc", "rdg", "vocal", "kinesic", "incident", "formula")
_BREAKS = ("lb", "pb", "cb")
_EDITED = ("expan", "corr", "reg")  # what an editor reads, among the options of a <choice>
_JOIN = "\ufff9"
_GAP = "\ufffc"
_JOINED = re.compile(rf"(?<![-¬\s])[-¬]?\s*+(?:{_JOIN}\s*+)++")
_DAMAGED = re.compile(rf"(?<!\w)\w*+{_GAP}[\w{_GAP}]*+")
# Not publicationStmt, which is of the digital edition. editionStmt often is too, so it comes last.
_DATE_HOMES = ("creation", "sourceDesc", "profileDesc", "docDate", "editionStmt")
_PEOPLE = ("author", "editor", "persName", "person", "respStmt", "acquisition")
_LATER_EVENT = re.compile("access|retriev|download|digit|scan|birth|death", re.IGNORECASE)


def name_of(tag: Any) -> str:
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def lies_in(element: Any, *names: str) -> bool:
    return any(name_of(outer.tag) in names for outer in element.iterancestors())


def is_tei(element: Any) -> bool:
    return name_of(element.tag) in ROOTS or lies_in(element, *ROOTS)


def text_of(element: Any) -> str:
    """Notes follow the text that they interrupted, and a word with illegible letters is left out."""
    notes: list[Any] = []
    parts = ["".join(_parts(element, notes))]
    while notes:
        parts.append("".join(_parts(notes.pop(0), notes)))
    text = re.sub(r" ?\n ?", "\n", re.sub(r" {2,}", " ", "\n\n".join(parts)))
    if _JOIN in text:
        text = _JOINED.sub("", text).replace(_JOIN, "")
    return re.sub(r"\n{3,}", "\n\n", _DAMAGED.sub("[…]", text) if _GAP in text else text).strip()


def _parts(root: Any, notes: list[Any]) -> list[str]:
    from lxml import etree

    parts = []
    walk = etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        name = name_of(element.tag)
        if event == "end":
            parts.append("\n\n" if name in _BLOCKS else "")
            if element is not root and name_of(element.getparent().tag) != "choice":
                parts.append(_spaced(element.tail))
        elif element is not root and _is_set_aside(element, name):
            walk.skip_subtree()
            if name == "gap":
                parts.append(_GAP)
            elif name == "note":
                notes.append(element)
        else:
            opening = _break_for(element, name)
            parts += [opening, "" if name == "choice" or opening == _JOIN else _spaced(element.text)]
    return parts


def _spaced(text: str | None) -> str:
    """Line breaks in the file mean nothing, except after a hyphen."""
    return re.sub(r"(?<![-¬])\s+", " ", text) if text else ""


def _is_set_aside(element: Any, name: str) -> bool:
    parent = element.getparent()
    if name_of(parent.tag) == "choice":
        return element is not next((option for option in parent if name_of(option.tag) in _EDITED), parent[0])
    return name in ("note", "gap", *_NOT_TEXT)


def _break_for(element: Any, name: str) -> str:
    if (name in _BREAKS and element.get("break") == "no") or (name == "g" and "EOL" in element.get("ref", "")):
        return _JOIN
    if name in _BLOCKS:
        return "\n\n"
    return "\n" if name in ("l", "lb") else " " if name in ("s", "w") else ""


def source_date(element: Any) -> str | None:
    """From a header, or from a document that has one."""
    dates = [date for date in element.iter("{*}date", "{*}docDate", "{*}origDate") if _dates_the_text(date)]
    for home in _DATE_HOMES:
        for date in dates:
            if lies_in(date, home) or name_of(date.tag) == home:
                return written_date(date)
    return None


def _dates_the_text(date: Any) -> bool:
    """Not a person's life, or the day on which the source was looked up."""
    if lies_in(date, "editionStmt") and _LATER_EVENT.search("".join(date.getparent().itertext())):
        return False
    return bool(written_date(date)) and not lies_in(date, *_PEOPLE) and not _LATER_EVENT.search(date.get("type", ""))


def written_date(date: Any) -> str:
    first, last = (date.get(a) or date.get(b) or "" for a, b in (("notBefore", "from"), ("notAfter", "to")))
    if date.get("when") or not (first and last):
        return date.get("when") or " ".join("".join(date.itertext()).split())
    return first if first == last else first[:4] if first[:4] == last[:4] else f"{first[:4]}-{last[:4]}"
