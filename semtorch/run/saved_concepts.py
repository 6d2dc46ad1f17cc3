"""A base of concepts on disk. docs/formats.md describes the files."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from semtorch import own_files
from semtorch.concepts.base import Base
from semtorch.concepts.dictionary import Dictionary
from semtorch.concepts.graph import Graph
from semtorch.concepts.lexicon import Lexicon
from semtorch.concepts.thesaurus import Thesaurus
from semtorch.files import read_json, replacing, write_csv, write_json
from semtorch.models.header import describe_run
from semtorch.models.interface import TrainSettings
from semtorch.run import folder as layout

_THESAURUS_TABLES = ("concepts", "oppositions", "entries")
_DICTIONARY_TABLES = ("senses", "members", "links")


def write_base(base: Base, claim: layout.Claim, settings: TrainSettings) -> None:
    parts = claim.results / own_files.BASE
    for owner, names in ((base.thesaurus, _THESAURUS_TABLES), (base.dictionary, _DICTIONARY_TABLES)):
        for name in names:
            with replacing(parts / f"{name}.parquet") as scratch:
                getattr(owner, name).to_parquet(scratch, index=False)
    for name, rows in (vars(base.graph) | {"activations": base.senses}).items():
        with replacing(parts / f"{name}.npz") as scratch, scratch.open("wb") as stream:
            sparse.save_npz(stream, sparse.csr_array(rows[None] if rows.ndim == 1 else rows), compressed=False)
    write_json(parts / "words.json", {"words": base.lexicon.words, "inflections": base.dictionary.inflections})
    write_csv(claim.results / own_files.COHERENCE, base.coherence())
    in_memory: dict[str, Any] = {
        name: f"<{type(value).__name__}>"
        for name in ("thesaurus", "base")
        if not isinstance(value := getattr(settings.model, name), str | Path | None)
    }
    header = describe_run(replace(settings, model=replace(settings.model, **in_memory)))
    layout.finish_results(claim, header | {"parts": {"base": {"links": base.links}}}, base.metrics)


def load_base(folder: Path, header: dict[str, Any]) -> Base:
    def rows(name: str) -> sparse.csr_array:
        loaded = sparse.csr_array(sparse.load_npz(parts / f"{name}.npz"))
        loaded.check_format()  # SciPy trusts indices blindly
        return loaded

    parts = folder / own_files.BASE
    tables = {name: pd.read_parquet(parts / f"{name}.parquet") for name in (*_THESAURUS_TABLES, *_DICTIONARY_TABLES)}
    words = read_json(parts / "words.json")
    matrices = {field.name: rows(field.name) for field in fields(Graph)}
    return Base(
        Thesaurus(*(tables[name] for name in _THESAURUS_TABLES)),
        Dictionary(tables["senses"], tables["members"], tables["links"], words["inflections"]),
        Lexicon(words["words"], words["inflections"]),
        Graph(**matrices | {"rarity": matrices["rarity"].toarray()[0]}),
        rows("activations"),
        header["parts"]["base"]["links"],
        read_json(folder / own_files.METRICS),
        folder,
    )
