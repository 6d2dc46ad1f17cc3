"""Senses, their definitions and their relations: from WordNet, or from the user's table."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import IO

import pandas as pd

from semtorch.concepts.thesaurus import LIST_MARKS
from semtorch.corpus.readers.archives import Archive, is_archive
from semtorch.corpus.readers.sources import is_table, read_table
from semtorch.downloads import Resource, download
from semtorch.errors import SemtorchError
from semtorch.files import decoding, open_text


def _is_wordnet(path: Path) -> bool:
    """wordnet.sha256 has the files that we read. Copies of 3.0 differ in data.verb, so that has two sums."""
    published = {tuple(line.split()) for line in (files(__package__) / "wordnet.sha256").read_text().splitlines()}
    names = {name for _, name in published}
    found = set()
    with closing(Archive(path)) as archive:
        for member in archive.names:
            if Path(member).name in names and Path(member).parent.name == "dict":
                with archive.open(member) as stream:
                    found.add((hashlib.file_digest(stream, "sha256").hexdigest(), Path(member).name))
    return found <= published and len(found) == len(names)


WORDNET = Resource(
    "WordNet", "https://wordnetcode.princeton.edu/3.0/WordNet-3.0.tar.gz", "11 MB", "data.path", _is_wordnet
)
_FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_POINTERS = {"!": "antonym", "&": "similar", "^": "similar", "$": "similar", "+": "related", "\\": "related"}
_POINTERS |= {"@": "hypernym", "@i": "hypernym", "%p": "meronym", "%m": "meronym", "%s": "meronym"}
_RELATION_COLUMNS = {"antonyms": "antonym", "synonyms": "similar", "hypernyms": "hypernym", "meronyms": "meronym"}
LINK_COLUMNS = ["sense", "kind", "word", "target", "other"]


@dataclass
class Dictionary:
    senses: pd.DataFrame  # `pos`, `definition`, and `examples` on lines of their own
    members: pd.DataFrame  # `word`, `sense`, and the sense's `rank` among the word's, from 1
    links: pd.DataFrame  # from `sense` and its `word`, of a `kind`, to a `target` sense (or -1) and its word, `other`
    inflections: dict[str, str] = field(default_factory=dict)  # irregular ones

    def extended(self, more: "Dictionary") -> "Dictionary":
        shift = len(self.senses)
        known = self.members.groupby("word")["rank"].max()
        ranks = more.members["rank"] + more.members["word"].map(known).fillna(0).astype(int)
        links = more.links.assign(sense=more.links["sense"] + shift)
        links["target"] += shift * (links["target"] >= 0)
        parts = (
            (self.senses, more.senses),
            (self.members, more.members.assign(sense=more.members["sense"] + shift, rank=ranks)),
            (self.links, links),
        )
        senses, members, links = (pd.concat(pair, ignore_index=True) for pair in parts)
        return Dictionary(senses, members, links, more.inflections | self.inflections)


def read_dictionary(given: str | Path | pd.DataFrame | None, encoding: str | None = None) -> Dictionary:
    """WordNet, downloaded if None or from its folder or archive; or the user's table."""
    if isinstance(given, pd.DataFrame):
        return _from_table(read_table(given, None, "word"), "The dictionary")
    path = download(WORDNET) if given is None else Path(given).expanduser()
    return _from_table(read_table(path, encoding, "word"), str(path)) if is_table(path) else _from_wordnet(path)


def _from_table(table: pd.DataFrame, place: str) -> Dictionary:
    table = table.rename(
        columns=lambda name: name.lower() + ("s" if name.lower() + "s" in (*_RELATION_COLUMNS, "examples") else "")
    )
    if "definition" not in table:
        raise SemtorchError(
            f"{place} has no column definition. Give a row for each sense, with its word and definition."
        )
    table = table.reindex(columns=["word", "definition", "pos", "examples", *_RELATION_COLUMNS], fill_value="").map(
        str.strip
    )
    if len(lines := table.index[table["word"] == ""]):
        raise SemtorchError(f"{place}, line {lines[0]} has no word. Write it in each of its senses' rows.")
    table = table.reset_index(drop=True)
    table["pos"] = table["pos"].str.lower().str.replace(r"^adv.*", "r", regex=True).str[:1]
    members = pd.DataFrame({"word": table["word"], "sense": table.index, "rank": table.groupby("word").cumcount() + 1})
    links = [
        (sense, kind, table["word"][sense], -1, other.strip())
        for column, kind in _RELATION_COLUMNS.items()
        for sense, cell in table[column].items()
        for other in filter(str.strip, re.split(LIST_MARKS, cell))
    ]
    typed = pd.DataFrame(links, columns=LINK_COLUMNS).astype({"sense": int, "target": int})
    return Dictionary(table[["pos", "definition", "examples"]], members, typed)


def _from_wordnet(path: Path) -> Dictionary:
    archive = Archive(path) if path.is_file() and is_archive(path) else None

    @contextmanager
    def opened(name: str) -> Iterator[IO[str]]:
        members = [member for member in archive.names if Path(member).name == name] if archive else []
        found = [file for file in (path / name, path / "dict" / name) if file.is_file()]
        if archive and members:
            with closing(archive), archive.open(members[0]) as stream, decoding(stream, "utf-8", path, "") as text:
                yield text
        elif found:
            with open_text(found[0]) as text:
                yield text
        else:
            raise SemtorchError(
                f"{path} has no {name}. Give WordNet's dict folder or archive, or a table of definitions."
            )

    def rows(name: str) -> list[tuple[int, str]]:
        with opened(name) as text:
            return [(number, line) for number, line in enumerate(text, 1) if line[:1].strip()]

    words = []
    pointers = []
    members = []
    inflections = dict[str, str]()
    senses: list[tuple[str, str, str]] = []
    index: dict[str, int] = {}
    for pos, kind in _FILES.items():
        name = f"data.{kind}"
        number = 0
        try:
            for number, line in rows(name):  # noqa: B007 (it is for the error)
                head, gloss = line.split("|", 1)
                fields = head.split()
                end = 4 + 2 * int(fields[3], 16)
                definition, *rest = gloss.split('"')
                words.append([word.partition("(")[0].replace("_", " ").lower() for word in fields[4:end:2]])
                for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4):
                    if fields[at] in _POINTERS and fields[at] + pos != "^v":  # that leads from take to take up
                        target = fields[at + 2].replace("s", "a") + fields[at + 1]
                        pointers.append(
                            (len(senses), _POINTERS[fields[at]], target, *divmod(int(fields[at + 3], 16), 256))
                        )
                index[pos + fields[0]] = len(senses)
                senses.append((pos, definition.strip(" ;:\n"), "\n".join(rest[::2])))
            for number, line in rows(name := f"index.{kind}"):  # noqa: B007
                fields = line.split()
                offsets = enumerate(fields[-int(fields[2]) :], 1)
                members += [(fields[0].replace("_", " "), index[pos + offset], rank) for rank, offset in offsets]
        except SemtorchError:
            raise
        except (ValueError, IndexError, KeyError):
            raise SemtorchError(
                f"{path}: {name}, line {number} is broken or has no synset. Copy WordNet again."
            ) from None
        for _, line in rows(f"{kind}.exc"):
            form, lemma, *_ = (*line.replace("_", "-").split(), "")
            inflections.setdefault(form, lemma)
    links = [
        (sense, kind, words[sense][max(own - 1, 0)], index[target], words[index[target]][max(other - 1, 0)])
        for sense, kind, target, own, other in pointers
        if target in index and max(own, 1) <= len(words[sense]) and max(other, 1) <= len(words[index[target]])
    ]
    return Dictionary(
        pd.DataFrame(senses, columns=["pos", "definition", "examples"]),
        pd.DataFrame(members, columns=["word", "sense", "rank"]),
        pd.DataFrame(links, columns=LINK_COLUMNS),
        inflections,
    )
