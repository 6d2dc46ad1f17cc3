"""`model=contextual`: a transformer's vector for each sampled use of some words."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from semtorch import own_files
from semtorch.errors import SemtorchError
from semtorch.models.interface import Job, Model, Trained
from semtorch.settings import check_range

if TYPE_CHECKING:
    from semtorch.corpus.corpus import Corpus
    from semtorch.vectors.usages import Usages

log = logging.getLogger(__name__)


@dataclass
class Contextual(Model):
    name: str = "contextual"
    encoder: str | None = None  # None suits the language
    layer: int | None = None  # None suits the encoder
    marks: str | None = None  # such as "<t> </t>", for an encoder that wants the target marked
    context: int = 200  # characters on either side of the target
    uses: int = 100  # sampled for each word and period
    targets: int = 100  # words to embed when no list is given

    covers_vocabulary = False
    files = (*own_files.RUN_FILES, *own_files.USAGE_FILES)

    def check(self) -> None:
        check_range("model.context", self.context, 1)
        check_range("model.uses", self.uses, 2)
        check_range("model.targets", self.targets, 1)
        if self.layer is not None:
            check_range("model.layer", self.layer, 0)
        if self.marks is not None and len(self.marks.split()) not in (0, 2):
            raise SemtorchError(f'model.marks={self.marks} needs two marks, as in model.marks="<t> </t>".')

    def fit(self, job: Job) -> Trained:
        from semtorch.corpus.repeats.passages import find_repeated_tokens
        from semtorch.models.contextual.encoder import Encoder, encoder_for
        from semtorch.models.contextual.uses import choose_targets, sample_reference, sample_uses
        from semtorch.vectors.usages import Usages

        corpus = job.corpus
        compute = job.compute
        targets = choose_targets(corpus, job.settings.change, self.targets)
        name = self.encoder or encoder_for(corpus)
        encoder = Encoder(name, compute, self.layer, self.marks)
        repeated = find_repeated_tokens(corpus, compute.seed)
        uses = sample_uses(corpus, targets, repeated, self.uses, self.context, compute.seed)
        ordinary = sample_reference(corpus, repeated, self.context, compute.seed)

        described = f"{len(uses):,} uses of {len(targets):,} words"
        log.info("Embedding %s with %s, layer %d, on %s.", described, name, encoder.layer, compute.device.type)
        cache = corpus.store.cache("usage-vectors")
        with compute.torch_threads():
            reference = Usages(ordinary, encoder.embed_cached(ordinary, cache))
            trained = from_usages(Usages(uses, encoder.embed_cached(uses, cache), reference), corpus)
        trained.chosen = {"encoder": name, "layer": encoder.layer}
        return trained

    def describe(self, metrics: dict[str, Any]) -> str:
        return (
            f"Word vectors came from layer {self.layer} of {_without_folders(self.encoder or '')}, "
            f"for up to {self.uses} uses of each word in each period."
        )

    def on_tokens_alone(self) -> Model:
        raise SemtorchError("task=planted edits tokens, and model=contextual reads the source text. Leave it out.")


def from_usages(usages: "Usages", corpus: "Corpus") -> Trained:
    return Trained(usages.period_means(corpus.words, corpus.periods, corpus.counts), usages=usages)


def _without_folders(encoder: str) -> str:
    """A hub's name has one slash, and a local folder is known by its last part."""
    parts = encoder.replace("\\", "/").rstrip("/").split("/")
    return encoder if len(parts) == 2 and parts[0] not in ("", "~", ".") else parts[-1]
