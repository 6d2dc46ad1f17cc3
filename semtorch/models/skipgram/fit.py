"""Training a skip-gram model on a corpus, with Lightning."""

import itertools
import logging
import math
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins import TorchCheckpointIO
from pytorch_lightning.plugins.environments import LightningEnvironment

from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.models.skipgram.callbacks import Meter, Saver
from semtorch.models.skipgram.checkpoint import describe, read_checkpoint, to_vectors, write_checkpoint
from semtorch.models.skipgram.kernels.choice import choose_kernel
from semtorch.models.skipgram.kernels.contract import padded_width
from semtorch.models.skipgram.launching import workers
from semtorch.models.skipgram.modules import MODULES, SkipGram
from semtorch.models.skipgram.pairs import as_pairs
from semtorch.models.skipgram.ranks import Place
from semtorch.models.skipgram.sampler import draws_per_tile
from semtorch.models.skipgram.strategy import Replicas, joined, shared_progress
from semtorch.settings import DataSettings, TrainSettings, usable_cores
from semtorch.vectors.frames import Frames
from semtorch.vectors.period_vectors import PeriodVectors

log = logging.getLogger(__name__)


class _SafeCheckpointIO(TorchCheckpointIO):
    def __init__(self, saved: dict[str, Any] | None) -> None:
        super().__init__()
        self.saved = saved

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        write_checkpoint(Path(path), checkpoint)

    def load_checkpoint(self, *_: Any, **__: Any) -> dict[str, Any]:
        saved, self.saved = self.saved or {}, None
        log.info("Resuming from step %d of %d.", saved["global_step"], saved["progress"]["steps"])
        return saved


def build_module(corpus: Corpus, settings: TrainSettings, place: Place, frames: Frames | None = None) -> SkipGram:
    """Everything that can refuse the job, before any file is touched."""
    model, trainer = settings.model, settings.trainer
    if frames:  # periods that share no frame are separate models, though they train together
        corpus = as_pairs(corpus, frames, model.name == "joint", settings.seed)
        model = replace(model, name="joint", window=1)
    gpus = torch.cuda.device_count() if trainer.accelerator in ("auto", "gpu", "cuda") else 0
    if gpus and place.ranks > 1:
        torch.cuda.set_device(place.device % gpus)
    threads = max(1, (settings.threads or usable_cores()) // place.devices)
    shape = padded_width(model.dim), model.window, draws_per_tile(model)
    kernel = choose_kernel(trainer.accelerator, trainer.kernel, threads, settings.reproducible, *shape)
    if place.ranks > 1 and kernel.device.type != "cpu" and gpus < place.gpus_needed:
        raise SemtorchError(
            f"trainer.devices={place.devices} needs as many NVIDIA GPUs, and torch finds {gpus}. "
            "Lower it, or add trainer.accelerator=cpu."
        )
    return MODULES[model.name](corpus, model, settings.seed, kernel, place)


def run_trainer(module: SkipGram, settings: TrainSettings, place: Place, saver: Saver, *others: pl.Callback) -> None:
    """What every rank does: join the others, go on from the checkpoint if there is one, and train."""
    saved = read_checkpoint(saver.path) if saver.path and saver.path.exists() else None
    device, alone = module.kernel.device, place.ranks == 1
    with _lightning_contained(), nullcontext() if alone else joined(place, device, module.checksum()):
        if not alone and (saved := shared_progress(saved, place.rank)):
            saved.setdefault("state_dict", module.state_dict())  # rank 0 sends the weights as training starts
        files, resumes = _SafeCheckpointIO(saved), saved is not None
        del saved
        trainer = pl.Trainer(
            accelerator=device.type,
            strategy="auto" if alone else Replicas(place, device),
            devices=1,
            num_nodes=place.nodes,
            max_steps=len(module.plan),
            deterministic=True if settings.reproducible and module.kernel.name == "reference" else None,
            callbacks=[saver, *others],
            plugins=[files, LightningEnvironment()] if alone else [files],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            use_distributed_sampler=False,
        )
        with saver.catching_signals():
            # A resumed loader starts again, so it only ticks: the module finds its data by `global_step`.
            trainer.fit(module, itertools.count(), ckpt_path="last.ckpt" if resumes else None, weights_only=True)


def fit(
    module: SkipGram, corpus: Corpus, settings: TrainSettings, header: dict[str, Any], checkpoint_path: Path | None
) -> tuple[PeriodVectors, dict[str, Any]]:
    """Train, or go on from `checkpoint_path`. Returns the vectors and the training metrics."""
    model, ranks = settings.model, module.place.ranks
    each = f" in each of {ranks} processes" * (ranks > 1)
    log.info("Training %s: dim %d, %d epochs, %s%s.", model.name, model.dim, model.epochs, module.kernel, each)
    description = describe(corpus, header)
    saver = Saver(checkpoint_path, settings.trainer.checkpoint_seconds, description)
    meter = Meter(settings.trainer.progress)
    for_workers = replace(settings, data=DataSettings(), model=module.settings)
    with workers(module.corpus, for_workers, module.place) as place:
        run_trainer(module, settings, place, saver, meter)

    if saver.stopped_by:
        if checkpoint_path:
            log.warning("Stopped, and saved to %s. Run the same command to go on.", checkpoint_path)
        raise KeyboardInterrupt if saver.stopped_by == signal.SIGINT else SystemExit(128 + saver.stopped_by)
    if math.isnan(module.loss):
        raise SemtorchError("No word had a neighbour to learn from. Check data.text_column, or set model.sample=0.")
    speed = meter.tokens / meter.seconds if meter.tokens else math.nan
    if meter.tokens:
        log.info("Trained in %.1f s: %.3gM words/s, loss %.3f.", meter.seconds, speed / 1e6, module.loss)
    metrics = {
        "kernel": module.kernel.name,
        "device": module.kernel.device.type,
        "processes": ranks,
        "epochs": model.epochs,
        "loss": module.loss,
        "training_seconds": meter.seconds,
        "words_per_second": speed,
    }
    return to_vectors(description, module.release())[1], metrics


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
