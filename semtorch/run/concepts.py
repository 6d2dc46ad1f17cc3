"""`model=concepts`: learning a base, saving it and loading it. docs/formats.md describes the files."""

import logging
import time
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from semtorch import own_files
from semtorch.compute import Compute
from semtorch.concepts.algebra import Space
from semtorch.concepts.base import Base
from semtorch.concepts.dictionary import Dictionary, read_dictionary
from semtorch.concepts.graph import Graph, lexicon_of
from semtorch.concepts.learning import STABLE, Learner, learn
from semtorch.concepts.lexicon import Lexicon
from semtorch.concepts.thesaurus import Thesaurus, read_thesaurus
from semtorch.errors import SemtorchError
from semtorch.files import read_json, replacing, write_csv, write_json
from semtorch.run import folder as layout
from semtorch.run.header import describe_run, finish_folder
from semtorch.settings import TrainSettings

log = logging.getLogger(__name__)

_THESAURUS_TABLES, _DICTIONARY_TABLES = ("concepts", "oppositions", "entries"), ("senses", "members", "links")


def learn_base(settings: TrainSettings, earlier: Base | None) -> Base:
    """With an `earlier` base, the definitions are added to it, and learning goes on from its vectors."""
    started, model, compute = time.perf_counter(), settings.model, Compute.of(settings)
    if earlier and (model.thesaurus is not None or settings.data.path is None):
        raise SemtorchError("model.base keeps its own thesaurus, and needs data.path=TABLE with the new definitions.")
    if isinstance(settings.data.path, list | tuple):
        raise SemtorchError("model=concepts takes one dictionary. Add others to the saved base with model.base.")
    thesaurus = earlier.thesaurus if earlier else read_thesaurus(model.thesaurus)
    dictionary = read_dictionary(settings.data.path, settings.data.encoding)
    senses = sparse.csr_array((len(dictionary.senses), len(thesaurus.names)), dtype=np.float32)
    links, antonymy = model.links, model.antonymy
    if earlier:
        lexicon_of(thesaurus, dictionary)  # so that ranks go on from those of the same word
        dictionary, senses = earlier.dictionary.extended(dictionary), sparse.vstack([earlier.senses, senses], "csr")
        links, antonymy = links and earlier.links, antonymy and earlier.metrics["antonymy"]
    lexicon = lexicon_of(thesaurus, dictionary)
    graph = Graph.of(thesaurus, dictionary, lexicon, links)
    log.info(
        "Learning %s senses of %s words on %s concepts.",
        *(f"{n:,}" for n in (senses.shape[0], len(lexicon.words), senses.shape[1])),
    )
    with compute.torch_threads():
        learner = Learner(Space(thesaurus).to(compute.device), graph, antonymy)
        senses, moves = learn(learner, senses, earlier.senses.shape[0] if earlier else 0, model.epochs)
    empty = np.diff(senses.indptr) == 0
    if empty.all():
        raise SemtorchError("No definition has a word of the thesaurus. Check that both are in one language.")
    if empty.any():
        examples = dictionary.members["word"][empty[dictionary.members["sense"]]].head(3)
        log.warning(
            "%s senses have no vector, as nothing leads from them to the thesaurus: %s.",
            f"{empty.sum():,}",
            ", ".join(examples),
        )
    if moves[-1] >= STABLE:
        log.warning("The vectors were still moving after %d rounds. Raise model.epochs.", len(moves))
    metrics = {
        "senses": len(empty),
        "words": len(lexicon.words),
        "senses_without_vector": int(empty.sum()),
        "antonymy": antonymy,
    }
    return Base(
        thesaurus,
        dictionary,
        lexicon,
        graph,
        senses,
        links,
        metrics | {"moves": moves, "learning_seconds": time.perf_counter() - started},
    )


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
    finish_folder(claim, header | {"parts": {"base": {"links": base.links}}}, base.metrics)


def load_base(folder: Path, header: dict[str, Any]) -> Base:
    def rows(name: str) -> sparse.csr_array:
        loaded = sparse.csr_array(sparse.load_npz(parts / f"{name}.npz"))
        loaded.check_format()  # SciPy trusts indices blindly
        return loaded

    parts = folder / own_files.BASE
    tables = {name: pd.read_parquet(parts / f"{name}.parquet") for name in (*_THESAURUS_TABLES, *_DICTIONARY_TABLES)}
    words, matrices = read_json(parts / "words.json"), {field.name: rows(field.name) for field in fields(Graph)}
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
