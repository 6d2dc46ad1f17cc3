"""CoNLL-U: a document is what follows `# newdoc`, or else one sentence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from semtorch.corpus.readers.columns import find_columns
from semtorch.corpus.readers.records import MOST_CHARACTERS, OpenFile, Record, too_long
from semtorch.corpus.text.words import WORD
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

ARCS = "<arcs>"  # a column: a line for each sentence, with each word, its head and its relation
_FIELDS = 10
_ID = re.compile(r"\d+([-.]\d+)?")


class Sentence(NamedTuple):
    line: int
    comments: dict[str, str]
    words: list[list[str]]  # the ten fields of each; multiword tokens and empty nodes are not words


def read_sentences(file: OpenFile, settings: DataSettings) -> Iterator[Sentence]:
    sentence = Sentence(1, {}, [])
    lines = list[int]()
    for number, line in enumerate(file.lines(settings), 1):
        if line.isspace():
            if sentence.words:
                yield _checked(sentence, lines, file.place)
            lines = []
            sentence = Sentence(number + 1, {} if sentence.words else sentence.comments, [])
        elif line.startswith("#"):
            key, _, value = line[1:].partition("=")
            sentence.comments[key.strip().removeprefix("meta::")] = value.strip()
        else:
            fields = line.rstrip().split("\t")
            if len(fields) != _FIELDS or not _ID.fullmatch(fields[0]):
                raise SemtorchError(
                    f"{file.place}, line {number} is not CoNLL-U: a word needs its number and nine more fields, "
                    f"parted by tabs, and this line has {len(fields)}. Mend or remove it."
                )
            if fields[0].isdecimal():
                sentence.words.append(fields)
                lines.append(number)
    if sentence.words:
        yield _checked(sentence, lines, file.place)


def _checked(sentence: Sentence, lines: list[int], place: str) -> Sentence:
    for number, (line, fields) in enumerate(zip(lines, sentence.words, strict=True), 1):
        if int(fields[0]) != number:
            raise SemtorchError(
                f"{place}, line {line}: word {fields[0]} should be {number}. Put a blank line between sentences."
            )
        if fields[6] != "_" and not (fields[6].isdecimal() and number != int(fields[6]) <= len(lines)):
            raise SemtorchError(
                f"{place}, line {line}: the head {fields[6]} is no other word of its sentence. Mend it."
            )
    return sentence


def _counted(fields: list[str], form: str, wanted: str) -> str:
    if not WORD.search(form):
        return form
    lemma = "_".join(fields[2].split()) if WORD.search(fields[2]) else form
    return f"{lemma}_{fields[3]}" if wanted == "lemma_pos" else lemma


def read_conllu(file: OpenFile, settings: DataSettings) -> Iterator[Record]:
    def record(first: Sentence, forms: list[str], counted: list[str], arcs: list[str]) -> Record:
        columns = {key: value for key, value in first.comments.items() if not key.startswith("text")}
        date = find_columns(list(columns), settings, file.place)[1]
        words = None if settings.tokens == "form" else "\n".join(counted)
        written = columns[date] if date else None
        columns = columns | {ARCS: "\n".join(arcs)}
        return Record(first.line, "\n".join(forms), written, columns, words, date_column=date)

    first = None
    in_document = False
    size = 0
    lines: list[str] = []
    counted: list[str] = []
    arcs: list[str] = []
    for sentence in read_sentences(file, settings):
        starts_document = any(key.startswith("newdoc") for key in sentence.comments)
        if first is None or starts_document or not in_document:
            if first:
                yield record(first, lines, counted, arcs)
            first = sentence
            in_document = starts_document
            size = 0
            lines = []
            counted = []
            arcs = []
        forms = ["_".join(fields[1].split()) for fields in sentence.words]
        lines.append(" ".join(forms))
        if settings.tokens != "form":
            forms = list(map(_counted, sentence.words, forms, [settings.tokens] * len(forms)))
            counted.append(" ".join(forms))
        arcs.append(
            "\t".join(f"{form} {f[6]} {f[7].replace(' ', '_')}" for form, f in zip(forms, sentence.words, strict=True))
        )
        if (size := size + len(lines[-1])) > MOST_CHARACTERS:
            raise too_long(file.place, first.line)
    if first:
        yield record(first, lines, counted, arcs)
