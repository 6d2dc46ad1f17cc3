"""Training a skip-gram model on a corpus, with Lightning."""

import logging
import math
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint, ProgressBar
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins import TorchCheckpointIO
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from semtorch.errors import SemtorchError
from semtorch.models.interface import Job, Trained
from semtorch.models.skipgram.callbacks import Meter, Saver
from semtorch.models.skipgram.checkpoint import read_checkpoint, resume_key, to_vectors, write_checkpoint
from semtorch.models.skipgram.datamodule import CorpusDataModule
from semtorch.models.skipgram.launching import workers
from semtorch.models.skipgram.module import SkipGramModule
from semtorch.models.skipgram.ranks import Place, find_place
from semtorch.models.skipgram.settings import SkipGram
from semtorch.models.skipgram.strategy import Replicas, joined, shared_progress
from semtorch.settings import JobSettings

log = logging.getLogger(__name__)


class _SafeCheckpointIO(TorchCheckpointIO):
    def __init__(self, saved: dict[str, Any] | None) -> None:
        super().__init__()
        self.saved = saved

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        write_checkpoint(Path(path), checkpoint)

    def load_checkpoint(self, *_: Any, **__: Any) -> dict[str, Any]:
        saved = self.saved or {}
        self.saved = None
        log.info("Resuming from step %d of %d.", saved["global_step"], saved["progress"]["steps"])
        return saved


def fit(model: SkipGram, job: Job) -> Trained:
    """Train, or go on from the job's checkpoint."""
    settings = job.settings
    module = SkipGramModule.of(model, settings.seed)
    metrics = module.prepare(job.corpus, model, settings, find_place(settings.trainer))
    epochs = module.plan.epochs
    ranks = module.place.ranks
    checkpoint = job.claim_checkpoint(resume_key(module.description)) if job.claim_checkpoint else None
    each = f" in each of {ranks} processes" if ranks > 1 else ""
    log.info("Training %s: dim %d, %d epochs, %s%s.", model.name, model.dim, epochs, module.kernel, each)

    saver = Saver(checkpoint, settings.trainer.checkpoint_seconds)
    meter = Meter(settings.trainer.progress)
    for_workers = JobSettings(
        trainer=settings.trainer, seed=settings.seed, threads=settings.threads, reproducible=settings.reproducible
    )
    with workers(module.corpus, module.kernel_model, for_workers, module.place) as place:
        run_trainer(module, settings, place, saver, meter)

    if saver.stopped_by:
        if checkpoint:
            log.warning("Stopped, and saved to %s. Run the same command to go on.", checkpoint)
        raise KeyboardInterrupt if saver.stopped_by == signal.SIGINT else SystemExit(128 + saver.stopped_by)
    if math.isnan(module.loss):
        raise SemtorchError("No word had a neighbour to learn from. Check data.text_column, or set model.sample=0.")
    speed = meter.tokens / meter.seconds if meter.tokens else math.nan
    if meter.tokens:
        log.info("Trained in %.1f s: %.3gM words/s, loss %.3f.", meter.seconds, speed / 1e6, module.loss)
    last_step = module.curve[-1] if module.curve else {}
    if last_step.get("epoch", epochs) < epochs:
        log.warning("A callback stopped training after %.3g of %d epochs.", last_step["epoch"], epochs)
        metrics["stopped_after_epochs"] = last_step["epoch"]
    metrics |= {name: last_step[name] for name in ("spearman", "accuracy") if name in last_step}
    metrics |= {
        "kernel": module.kernel.name,
        "device": module.kernel.device.type,
        "processes": ranks,
        "epochs": epochs,
        "loss": module.loss,
        "training_seconds": meter.seconds,
        "words_per_second": speed,
    }
    curve = pd.DataFrame(module.curve) if module.curve else None
    vectors = to_vectors(module.description, module.release())[1]
    return Trained(vectors, metrics, chosen={"epochs": epochs}, curve=curve)


def run_trainer(
    module: SkipGramModule, settings: JobSettings, place: Place, saver: Saver, *others: pl.Callback
) -> None:
    """What every rank does: join the others, go on from the checkpoint if there is one, and train."""
    module.prepares_itself = False
    saved = read_checkpoint(saver.path) if saver.path and saver.path.exists() else None
    device = module.kernel.device
    alone = place.ranks == 1
    with _lightning_contained(), nullcontext() if alone else joined(place, device, module.checksum()):
        if not alone and (saved := shared_progress(saved, place.rank)):
            saved.setdefault("state_dict", module.state_dict())  # rank 0 sends the weights as training starts
        files = _SafeCheckpointIO(saved)
        resumes = saved is not None
        del saved
        trainer = pl.Trainer(
            accelerator=device.type,
            strategy="auto" if alone else Replicas(place, device),
            devices=1,
            num_nodes=place.nodes,
            # A checkpoint's count of epochs may be of another plan, so only its steps are trusted.
            max_steps=len(module.plan) if resumes else -1,
            max_epochs=-1 if resumes else module.plan.epochs,
            deterministic=True if settings.reproducible and module.kernel.name == "reference" else None,
            callbacks=[*_as_list(settings.callbacks, pl.Callback, "callbacks"), saver, *others],
            logger=_as_list(settings.logger, Logger, "logger") or False,
            log_every_n_steps=1,
            plugins=[files, LightningEnvironment()] if alone else [files],
            enable_checkpointing=_has(settings, Checkpoint),
            enable_progress_bar=_has(settings, ProgressBar),
            enable_model_summary=False,
            use_distributed_sampler=False,
        )
        with saver.catching_signals():
            data = CorpusDataModule.of(module.corpus)
            trainer.fit(module, data, ckpt_path="last.ckpt" if resumes else None, weights_only=True)


def _as_list(given: Any, kind: type, setting: str) -> list[Any]:
    items = list(given) if isinstance(given, list | tuple) else [given] if given else []
    if not all(isinstance(item, kind) for item in items):
        raise SemtorchError(f"{setting} takes a Lightning {kind.__name__}, or a list of those.")
    return items


def _has(settings: JobSettings, kind: type) -> bool:
    """Lightning refuses these callbacks where it was told to add none of its own."""
    return any(isinstance(callback, kind) for callback in _as_list(settings.callbacks, pl.Callback, "callbacks"))


@contextmanager
def _lightning_contained() -> Iterator[None]:
    """Silence Lightning's advice, which does not apply to us, and put back the global state that training changes."""
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("pytorch_lightning", "lightning_fabric"))}
    threads = torch.get_num_threads()
    deterministic = torch.are_deterministic_algorithms_enabled()
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    except MisconfigurationException as error:
        raise SemtorchError(f"Lightning refuses these callbacks or loggers: {error}") from None
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
        torch.set_num_threads(threads)
        if torch.are_deterministic_algorithms_enabled() != deterministic:
            torch.use_deterministic_algorithms(deterministic)
