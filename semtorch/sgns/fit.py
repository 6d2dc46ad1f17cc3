"""Training a skip-gram model on a corpus, with Lightning."""

import itertools
import logging
import math
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins import TorchCheckpointIO
from pytorch_lightning.plugins.environments import LightningEnvironment

from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.files import replacing
from semtorch.settings import TrainSettings, usable_cores
from semtorch.sgns import checkpoint
from semtorch.sgns.callbacks import Meter, Saver
from semtorch.sgns.kernels.choice import choose_kernel
from semtorch.sgns.kernels.contract import padded_width
from semtorch.sgns.modules import MODULES, SkipGram
from semtorch.sgns.pairs import as_pairs
from semtorch.sgns.sampler import draws_per_tile
from semtorch.vectors.frames import Frames
from semtorch.vectors.period_vectors import PeriodVectors

log = logging.getLogger(__name__)


class _SafeCheckpointIO(TorchCheckpointIO):
    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        with replacing(Path(path)) as scratch, scratch.open("wb") as stream:
            torch.save(checkpoint, stream)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        saved = checkpoint.read_checkpoint(Path(path))
        log.info("Resuming from step %d of %d.", saved["global_step"], saved["progress"]["steps"])
        return saved


def build_module(corpus: Corpus, settings: TrainSettings, frames: Frames | None = None) -> SkipGram:
    """Everything that can refuse the job, before any file is touched."""
    model, trainer = settings.model, settings.trainer
    if frames:  # periods that share no frame are separate models, though they train together
        corpus, model = (
            as_pairs(corpus, frames, model.name == "joint", settings.seed),
            replace(model, name="joint", window=1),
        )
    shape = padded_width(model.dim), model.window, draws_per_tile(model)
    kernel = choose_kernel(
        trainer.accelerator, trainer.kernel, settings.threads or usable_cores(), settings.reproducible, *shape
    )
    return MODULES[model.name](corpus, model, settings.seed, kernel)


def fit(
    module: SkipGram, corpus: Corpus, settings: TrainSettings, header: dict[str, Any], checkpoint_path: Path | None
) -> tuple[PeriodVectors, dict[str, Any]]:
    """Train, or go on from `checkpoint_path`. Returns the vectors and the training metrics."""
    model = settings.model
    log.info("Training %s: dim %d, %d epochs, %s.", model.name, model.dim, model.epochs, module.kernel)
    description = checkpoint.describe(corpus, header)
    saver = Saver(checkpoint_path, settings.trainer.checkpoint_seconds, description)
    meter = Meter(settings.trainer.progress)
    with _lightning_contained(), saver.catching_signals():
        trainer = pl.Trainer(
            accelerator=module.kernel.device.type,
            devices=1,
            max_steps=len(module.plan),
            deterministic=True if settings.reproducible and module.kernel.name == "reference" else None,
            callbacks=[saver, meter],
            plugins=[_SafeCheckpointIO(), LightningEnvironment()],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        resume = checkpoint_path if checkpoint_path and checkpoint_path.exists() else None
        # A resumed loader starts again, so it only ticks: the module finds its data by `global_step`.
        trainer.fit(module, train_dataloaders=itertools.count(), ckpt_path=resume, weights_only=True)

    if saver.signal is not None:
        if checkpoint_path:
            log.warning("Stopped, and saved to %s. Run the same command to go on.", checkpoint_path)
        raise KeyboardInterrupt if saver.signal == signal.SIGINT else SystemExit(128 + saver.signal)
    if math.isnan(module.loss):
        raise SemtorchError("No word had a neighbour to learn from. Check data.text_column, or set model.sample=0.")
    speed = meter.tokens / meter.seconds if meter.tokens else math.nan
    if meter.tokens:
        log.info("Trained in %.1f s: %.3gM words/s, loss %.3f.", meter.seconds, speed / 1e6, module.loss)
    metrics = {
        "kernel": module.kernel.name,
        "device": module.kernel.device.type,
        "epochs": model.epochs,
        "loss": module.loss,
        "training_seconds": meter.seconds,
        "words_per_second": speed,
    }
    return checkpoint.to_vectors(description, module.inputs)[1], metrics


@contextmanager
def _lightning_contained() -> Iterator[None]:
    """Silence Lightning's advice, which does not apply to us, and put back the global state that training changes."""
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("pytorch_lightning", "lightning_fabric"))}
    threads, deterministic = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
        torch.set_num_threads(threads)
        if torch.are_deterministic_algorithms_enabled() != deterministic:
            torch.use_deterministic_algorithms(deterministic)
