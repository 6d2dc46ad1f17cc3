"""The Lightning DataModule: a corpus, whose batches are stretches of a few million words."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import pytorch_lightning as pl

from semtorch.corpus.corpus import Corpus
from semtorch.models.skipgram.exchange import round_length
from semtorch.models.skipgram.plan import Stretch
from semtorch.settings import DataSettings, with_values


class CorpusDataModule(pl.LightningDataModule):
    """Texts in periods. `data` is as in `semtorch.train`, and the keywords are the `data.*` settings."""

    def __init__(self, data: Any = None, **settings: Any) -> None:
        super().__init__()
        self.settings = with_values(DataSettings(), {"path": data, **settings}, "data.")
        self.settings.check()

    @classmethod
    def of(cls, corpus: Corpus) -> "CorpusDataModule":
        datamodule = cls()
        datamodule.corpus = corpus
        return datamodule

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.open(self.settings)

    def train_dataloader(self) -> "RestOfEpoch":
        assert self.trainer is not None
        return RestOfEpoch(self.trainer)


class RestOfEpoch:
    """The batches from the trainer's step to the end of its epoch. So a checkpoint resumes in the middle of one."""

    def __init__(self, trainer: pl.Trainer) -> None:
        self.trainer = trainer

    def __iter__(self) -> Iterator[Stretch]:
        module: Any = self.trainer.lightning_module
        plan = module.plan
        ranks = module.place.ranks
        step = self.trainer.global_step
        stop = min(len(plan), (step // plan.steps_per_epoch + 1) * plan.steps_per_epoch)
        while step < stop:
            stretch = plan.stretch(step)
            if ranks > 1:  # they exchange weights after each round, and a round may last several steps
                start, end = stretch.progress
                steps = int(round_length(start, stretch.model_tokens, ranks) / (end - start))
                stretch = plan.stretch(step, max(1, steps))
            yield stretch
            step += stretch.steps
