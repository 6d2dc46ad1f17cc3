"""A hierarchy of concepts, the oppositions among them, and the words that it lists for each."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from semtorch.concepts.roget import read_roget
from semtorch.corpus.readers.sources import is_table, read_table
from semtorch.downloads import Resource, download
from semtorch.errors import SemtorchError, did_you_mean

KINDS = ("complementary", "scalar", "dual")
MOST_CONCEPTS = 5000
ROGET = Resource("Roget", "https://www.gutenberg.org/cache/epub/22/pg22.txt", "1.5 MB", "model.thesaurus")
_ROGET_LEVELS = (0, 2, 3, 5)  # class, section, numbered part and smallest group: every head is then equally deep
LIST_MARKS = r"[,;，；、|]"


@dataclass
class Thesaurus:
    concepts: pd.DataFrame  # `name`, and `path`: its ancestors from the top, as numbers
    oppositions: pd.DataFrame  # `concept` and `other` as indices, and `kind`
    entries: pd.DataFrame  # `word`, `concept`, `pos` ("" for any) and `group`, a paragraph of near synonyms

    @property
    def names(self) -> list[str]:
        return self.concepts["name"].tolist()

    def heights(self) -> np.ndarray:
        """(concepts, concepts): the height of the lowest common ancestor, its longest way down to a concept."""
        paths = self.concepts["path"].tolist()
        depth = max(map(len, paths))
        nodes = np.array([[*path, *[-1] * (depth - len(path))] for path in paths]).reshape(len(paths), depth)
        below = np.array(list(map(len, paths))) + 1
        heights = np.full((len(paths), len(paths)), below.max(), np.int8)
        for level, node in enumerate(nodes.T, 1):
            height = pd.Series(below).groupby(node).transform("max").to_numpy() - level
            heights = np.where((node[:, None] == node) & (node >= 0), height[:, None], heights)
        np.fill_diagonal(heights, 0)
        return heights


def read_thesaurus(given: str | Path | pd.DataFrame | None) -> Thesaurus:
    """Roget's, downloaded if None or from its text; or the user's table."""
    if isinstance(given, pd.DataFrame):
        return _from_table(read_table(given, None, "concept"), "The thesaurus")
    path = download(ROGET) if given is None else Path(given).expanduser()
    return _from_table(read_table(path, None, "concept"), str(path)) if is_table(path) else _from_roget(path)


def _from_roget(path: Path) -> Thesaurus:
    heads = read_roget(path)
    names = pd.Series([head.name for head in heads])
    index = {head.number: n for n, head in enumerate(heads)}
    names = names.where(~names.duplicated(keep=False), names + " " + pd.Series([head.number for head in heads]))
    with (files("semtorch.concepts") / "roget_oppositions.tsv").open(encoding="utf-8") as table:
        pairs = pd.read_csv(table, sep="\t", comment="#", dtype=str)
    pairs = pd.DataFrame(
        {"concept": pairs["head"].map(index), "other": pairs["other"].map(index), "kind": pairs["kind"]}
    )
    rows = [(word, concept, pos, place) for concept, head in enumerate(heads) for word, pos, place in head.entries]
    entries = pd.DataFrame(rows, columns=["word", "concept", "pos", "group"]).drop_duplicates(
        ["word", "concept", "pos"]
    )
    concepts = pd.DataFrame({"name": names, "path": [[head.path[n] for n in _ROGET_LEVELS] for head in heads]})
    return Thesaurus(concepts, pairs.dropna().astype({"concept": int, "other": int}), entries)


def _from_table(table: pd.DataFrame, place: str) -> Thesaurus:
    table = (
        table.rename(columns=str.lower)
        .reindex(columns=["concept", "parent", "words", *KINDS], fill_value="")
        .map(str.strip)
    )
    if len(lines := table.index[(table["concept"] == "") | table["concept"].str.casefold().duplicated()]):
        raise SemtorchError(f"{place}, line {lines[0]} has no concept, or repeats one. Give each concept one row.")
    parent_of = dict(zip(table["concept"].str.casefold(), table["parent"].str.casefold(), strict=True))
    inner = table["concept"].str.casefold().isin(parent_of.values())
    if len(lines := table.index[inner & (table[["words", *KINDS]] != "").any(axis=1)]):
        raise SemtorchError(
            f"{place}, line {lines[0]}: {table['concept'][lines[0]]} is a parent, and only the lowest concepts have "
            "words and opposites. Move them to a concept below it."
        )
    table = table[~inner]
    nodes = dict[str, int]()
    if not 2 <= len(table) <= MOST_CONCEPTS:
        raise SemtorchError(f"{place} has {len(table):,} concepts with none below them. Give 2 to {MOST_CONCEPTS:,}.")

    def path_of(concept: str) -> list[int]:
        path: list[int] = []
        while concept := parent_of.get(concept, ""):
            if (node := nodes.setdefault(concept, len(nodes))) in path:
                raise SemtorchError(f"{place}: {concept} is among its own parents. Break that circle.")
            path.insert(0, node)
        return path

    def listed_in(column: str) -> pd.Series:
        cells = table[column].str.split(LIST_MARKS, regex=True).explode().str.strip()
        return cells[cells != ""]

    keys = table["concept"].str.casefold()
    index = {key: n for n, key in enumerate(keys)}
    at_line = pd.Series(range(len(table)), table.index)
    pairs = []
    for kind in KINDS:
        for line, other in listed_in(kind).items():
            if index.get(other.casefold(), at_line[line]) == at_line[line]:
                hint = did_you_mean(other, table["concept"])
                raise SemtorchError(f"{place}, line {line}: {other} is not another of the lowest concepts.{hint}")
            pairs.append((at_line[line], index[other.casefold()], kind))
    words = pd.concat([table["concept"], listed_in("words")])
    entries = pd.DataFrame(
        {"word": words.to_numpy(), "concept": at_line[words.index].to_numpy(), "pos": "", "group": 0}
    )
    concepts = pd.DataFrame({"name": table["concept"].tolist(), "path": list(map(path_of, keys))})
    oppositions = pd.DataFrame(pairs, columns=["concept", "other", "kind"]).astype({"concept": int, "other": int})
    return Thesaurus(concepts, oppositions, entries)
