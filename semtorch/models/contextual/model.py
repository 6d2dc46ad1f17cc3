"""`model=contextual`: from a corpus to a vector for each sampled use."""

import logging
from dataclasses import replace

import numpy as np

from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.repeats.passages import find_repeated_tokens
from semtorch.models.contextual.encoder import ENGLISH_ENCODER, OTHER_ENCODER, Encoder
from semtorch.models.contextual.uses import REFERENCE_USES, choose_reference, choose_targets, sample_uses
from semtorch.settings import ModelSettings, TrainSettings
from semtorch.vectors.usages import Usages

log = logging.getLogger(__name__)

_ENGLISH_WORDS, _ENGLISH_SHARE = {"the", "of", "and"}, 0.04


class ContextualModel:
    """Making one loads the encoder and samples the uses, so mistakes show before the long part."""

    def __init__(self, corpus: Corpus, settings: TrainSettings, wanted: list[str] | None, compute: Compute) -> None:
        model, totals = settings.model, corpus.counts.sum(axis=0)
        english = sum(total for word, total in zip(corpus.words, totals, strict=True) if word in _ENGLISH_WORDS)
        name = model.encoder or (ENGLISH_ENCODER if english > _ENGLISH_SHARE * totals.sum() else OTHER_ENCODER)
        targets = choose_targets(corpus, settings, wanted)
        self.encoder, self.corpus, self.compute = Encoder(name, model, compute), corpus, compute
        self.settings: ModelSettings = replace(model, encoder=name, layer=self.encoder.layer)
        repeated, ordinary = find_repeated_tokens(corpus, compute.seed), choose_reference(corpus, compute.seed)
        self.uses = sample_uses(corpus, targets, repeated, model.uses, model.context, compute.seed)
        self.reference = sample_uses(
            corpus, ordinary if len(ordinary) else np.arange(1), repeated, REFERENCE_USES, model.context, compute.seed
        )
        described = f"{len(self.uses):,} uses of {len(targets):,} words"
        log.info("Embedding %s with %s, layer %d, on %s.", described, name, self.encoder.layer, compute.device.type)

    def embed(self) -> Usages:
        cache = self.corpus.store.cache("usage-vectors")
        with self.compute.torch_threads():
            reference = Usages(self.reference, self.encoder.embed_cached(self.reference, cache))
            return Usages(self.uses, self.encoder.embed_cached(self.uses, cache), reference)
