"""From a dictionary and a thesaurus to a saved base of concepts."""

import logging
import os
import time
from pathlib import Path

import numpy as np
from scipy import sparse

from semtorch.compute import Compute
from semtorch.concepts.algebra import Space
from semtorch.concepts.base import Base
from semtorch.concepts.dictionary import read_dictionary
from semtorch.concepts.graph import Graph, lexicon_of
from semtorch.concepts.learning import STABLE, Learner, learn
from semtorch.concepts.thesaurus import read_thesaurus
from semtorch.errors import SemtorchError
from semtorch.models.concepts import Concepts
from semtorch.models.interface import TrainSettings
from semtorch.run.announcing import announcing
from semtorch.run.destination import Destination
from semtorch.run.keywords import settings_from
from semtorch.run.loading import load_concepts
from semtorch.run.saved_concepts import write_base

log = logging.getLogger(__name__)


def learn_concepts(
    dictionary: object = None,
    *,
    thesaurus: object = None,
    out: str | os.PathLike[str] | None = None,
    **settings: object,
) -> Base:
    """Learn a conceptual vector for each sense of a dictionary. Without arguments, it downloads WordNet and Roget.

    `dictionary` is WordNet's folder or a table of definitions, and `thesaurus` a file or a table. The other keywords
    are the settings of docs/concepts.md, such as `links=False`. With `out`, the base is saved there.
    """
    job = settings_from({"model": Concepts.name, "path": dictionary, "thesaurus": thesaurus, "out": out, **settings})
    assert isinstance(job.model, Concepts)
    with announcing(job.trainer.progress), Destination(job) as destination:
        destination.check()
        return learn_and_save(job.model, job, destination)


def learn_and_save(model: Concepts, settings: TrainSettings, destination: Destination) -> Base:
    earlier = load_concepts(model.base) if isinstance(model.base, str | Path) else model.base
    if not isinstance(earlier, Base | None):
        raise SemtorchError("model.base is not a base of concepts. Give a run of model=concepts.")
    base = _learn_base(model, settings, earlier)
    if claim := destination.claim():
        write_base(base, claim, settings)
        base.path = destination.path
    return base


def _learn_base(model: Concepts, settings: TrainSettings, earlier: Base | None) -> Base:
    """With an `earlier` base, the definitions are added to it, and learning goes on from its vectors."""
    started = time.perf_counter()
    compute = Compute.of(settings)
    if earlier and (model.thesaurus is not None or settings.data.path is None):
        raise SemtorchError("model.base keeps its own thesaurus, and needs data.path=TABLE with the new definitions.")
    if isinstance(settings.data.path, list | tuple):
        raise SemtorchError("model=concepts takes one dictionary. Add others to the saved base with model.base.")
    thesaurus = earlier.thesaurus if earlier else read_thesaurus(model.thesaurus)
    dictionary = read_dictionary(settings.data.path, settings.data.encoding)
    senses = sparse.csr_array((len(dictionary.senses), len(thesaurus.names)), dtype=np.float32)
    links = model.links
    antonymy = model.antonymy
    if earlier:
        lexicon_of(thesaurus, dictionary)  # so that ranks go on from those of the same word
        dictionary = earlier.dictionary.extended(dictionary)
        senses = sparse.vstack([earlier.senses, senses], "csr")
        links = links and earlier.links
        antonymy = antonymy and earlier.metrics["antonymy"]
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
