"""The Lightning module. A step hands a few million words to the kernel, which updates the weights itself."""

import json
import math
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import pytorch_lightning as pl
import torch
import torch.distributed as dist
from torch import Tensor

from semtorch.compute import Compute, require_memory
from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.models.header import describe_run
from semtorch.models.interface import FromSavedRun, TrainSettings
from semtorch.models.skipgram import concurrency
from semtorch.models.skipgram.checkpoint import describe, read_checkpoint, to_vectors
from semtorch.models.skipgram.datamodule import CorpusDataModule
from semtorch.models.skipgram.exchange import Exchange, round_edges, together
from semtorch.models.skipgram.kernels.choice import count_lanes, kernel_for
from semtorch.models.skipgram.kernels.contract import ROW_ALIGNMENT, Weights, padded_width
from semtorch.models.skipgram.pairs import with_frames
from semtorch.models.skipgram.plan import STEP_TOKENS, Plan, Stretch, count_tokens
from semtorch.models.skipgram.ranks import Place
from semtorch.models.skipgram.sampler import Sampler, draws_per_tile
from semtorch.models.skipgram.settings import JOINT, SkipGram
from semtorch.settings import JobSettings, TrainerSettings, with_values
from semtorch.vectors.word_vectors import WordVectors

_LAST_RATE = 0.004  # as a share of the first, as in gensim
_PART_TOKENS = 1 << 16  # a CPU thread samples this much at a time, which stays in its cache
_WORKING_BYTES = 400_000_000
_ROW_KEYS = ("words", "row_offsets")
_LIGHTNING_KEYWORDS = ("strict", "weights_only")
_UNLIMITED_EPOCHS = 1000  # what a Trainer takes when it is given no limit


def default_epochs(corpus: Corpus) -> int:
    """Small periods need more passes before their rarer words mean anything."""
    return int(np.clip(round(10 * (1e6 / corpus.period_sizes.mean()) ** 0.25), 5, 50))


def _zero_rows(rows: int, width: int) -> Tensor:
    """From NumPy, which asks the system for huge pages: rows are visited at random. Each starts on a cache line."""
    memory = np.zeros(rows * width + ROW_ALIGNMENT, np.float32)
    first = -memory.ctypes.data // memory.itemsize % ROW_ALIGNMENT
    return torch.from_numpy(memory[first : first + rows * width].reshape(rows, width))


class SkipGramModule(pl.LightningModule):
    """Word vectors for each period, trained on a `CorpusDataModule`.

    `model` is "joint" or "sgns", and the keywords are the `model.*` settings. The learning rate falls over `epochs`,
    which are the Trainer's `max_epochs` unless they are given. It logs `loss`, `learning_rate` and `words_per_second`.

    There is an input row for each (period, word) with at least `min_count` uses. All of a word's rows start equal.
    They are made by `setup`, which calls `prepare`, which calls `allocate`. `fit.py` starts at `prepare`, to find
    mistakes before it touches a file, and a worker starts at `allocate`.
    """

    inputs: Tensor
    outputs: Tensor

    def __init__(self, model: str = JOINT, seed: int = JobSettings.seed, **settings: Any) -> None:
        super().__init__()
        self.model = with_values(SkipGram(model), settings, "model.")
        self.model.check()
        self.seed = seed
        self.save_hyperparameters(asdict(self.model) | {"seed": seed})
        self.automatic_optimization = False
        self.register_buffer("inputs", torch.empty(0))
        self.register_buffer("outputs", torch.empty(0))
        self.description: dict[str, Any] = {}  # what the rows mean
        self.prepares_itself = True
        self.tokens_done = 0
        self.loss = math.nan
        self.curve: list[dict[str, float]] = []  # what was logged in each step

    @classmethod
    def of(cls, model: SkipGram, seed: int) -> Self:
        settings = dict(vars(model))
        return cls(settings.pop("name"), seed, **settings)

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, map_location: Any = None, **changes: Any) -> Self:  # type: ignore[override]
        """From any semtorch checkpoint; the keywords change its settings. It never imports what the file names."""
        saved = read_checkpoint(Path(checkpoint_path).expanduser())
        header = json.loads(saved["semtorch"]["header"])
        own = {name: value for name, value in header["settings"]["model"].items() if name in vars(SkipGram())}
        own |= dict.fromkeys(header.get("chosen_by_model", ()))
        if own.get("parser"):
            own["parser"] = FromSavedRun(own["parser"])
        own |= {name: value for name, value in changes.items() if name not in _LIGHTNING_KEYWORDS}
        module = cls(own.pop("name"), own.pop("seed", header["settings"]["seed"]), **own)
        module.inputs = saved["state_dict"]["inputs"]
        module.outputs = saved["state_dict"]["outputs"]
        module.description = saved["semtorch"]
        return module if map_location is None else module.to(map_location)

    def vectors(self) -> dict[str, WordVectors]:
        """Each period's vectors as they are now, in one space."""
        if not self.description:
            raise SemtorchError("The module has no vectors yet. Fit it, or load it from a checkpoint.")
        vectors = to_vectors(self.description, self.inputs)[1]
        return {name: vectors.word_vectors(period) for period, name in enumerate(vectors.periods)}

    def setup(self, stage: str) -> None:
        """Under a user's Trainer, whose device and epochs then count."""
        if not self.prepares_itself:
            return
        data = getattr(self.trainer, "datamodule", None)
        if not isinstance(data, CorpusDataModule):
            raise SemtorchError("The module trains on a corpus. Give trainer.fit(module, CorpusDataModule(...)).")
        if self.trainer.world_size > 1:
            raise SemtorchError("Give your Trainer devices=1. For several devices, use semtorch.train(devices=N).")
        if self.trainer.precision != "32-true":
            raise SemtorchError("The kernel keeps its weights in float32. Leave out your Trainer's precision.")
        device = self.trainer.strategy.root_device
        if device.type == "cuda":
            torch.cuda.set_device(device)
        limit = self.trainer.max_epochs or 0
        model = replace(self.model, epochs=self.model.epochs or (limit if 0 < limit < _UNLIMITED_EPOCHS else None))
        settings = TrainSettings(data.settings, TrainerSettings(device.type), model=self.model, seed=self.seed)
        settings.reproducible = device.type == "cpu" and torch.are_deterministic_algorithms_enabled()
        self.prepare(data.corpus, model, settings, Place())

    def prepare(self, corpus: Corpus, model: SkipGram, settings: TrainSettings, place: Place) -> dict[str, Any]:
        """All that can refuse the job. Returns the metrics of counting frames, if there are any."""
        model = replace(model, epochs=model.epochs or default_epochs(corpus))
        description = describe(corpus, describe_run(settings, corpus, {"epochs": model.epochs}))
        if self.description and any(str(self.description[key]) != str(description[key]) for key in _ROW_KEYS):
            raise SemtorchError("This module's rows are of another corpus or other periods. Make a new module.")
        self.description = description
        metrics: dict[str, Any] = {}
        if model.frames:
            corpus, model, metrics = with_frames(corpus, model, settings, Compute.of(settings).threads)
        self.allocate(corpus, model, settings, place)
        return metrics

    def allocate(self, corpus: Corpus, model: SkipGram, settings: JobSettings, place: Place) -> None:
        """Choose the kernel, and make the weights unless they were loaded."""
        assert model.epochs
        self.corpus = corpus
        self.kernel_model = model  # with its epochs, and on frames with a window of 1
        self.place = place
        width = padded_width(model.dim)
        self.kernel = kernel_for(settings, place, width, model.window, draws_per_tile(model))
        self.plan = Plan(corpus, model.epochs, self.seed, model.shared_contexts)
        if self.inputs.numel():
            if self.inputs.shape[1] != width:
                raise SemtorchError(f"The module's weights are not of dim={model.dim}. Make a new module.")
            return
        row_words = corpus.rows()[1]
        output_rows = len(corpus.words) if model.shared_contexts else len(row_words)
        self._require_memory(len(row_words) + output_rows, width)
        start = torch.zeros(len(corpus.words), width)
        generator = torch.Generator().manual_seed(self.seed)
        start[:, : model.dim].uniform_(-1 / model.dim, 1 / model.dim, generator=generator)
        self.inputs = torch.index_select(start, 0, torch.from_numpy(row_words), out=_zero_rows(len(row_words), width))
        self.outputs = _zero_rows(output_rows, width)

    def _require_memory(self, rows: int, width: int) -> None:
        weights = 4 * width * rows
        tables = 12 * len(self.corpus.periods) * len(self.corpus.words) + _WORKING_BYTES
        remedy = "Lower model.dim, raise data.min_count, or use fewer periods."
        on_device = weights * min(self.place.ranks, 2) + tables  # among ranks, each keeps the weights last agreed on
        on_host = (on_device if self.kernel.device.type == "cpu" else weights + tables) * self.place.devices
        require_memory(on_device, remedy, self.kernel.device)
        if self.place.device == 0:
            require_memory(on_host + weights, remedy)  # resuming and saving each take a copy

    def checksum(self) -> int:
        job = vars(self.kernel_model), self.seed, self.plan.total_tokens, self.corpus.periods, self.kernel.device.type
        return zlib.crc32(self.corpus.counts.data.astype(np.int64).tobytes(), zlib.crc32(repr(job).encode()))

    def over_ranks(self, values: Any, operation: Any = dist.ReduceOp.SUM) -> list[float]:
        tensor = torch.tensor(values, dtype=torch.float64)
        return (together(dist.all_reduce, tensor, operation) if self.exchange else tensor).tolist()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # It moves nothing. Lightning counts `global_step`, our place in the plan, by the steps of an optimizer.
        return torch.optim.SGD([torch.zeros(1, requires_grad=True)], self.model.learning_rate)

    def on_train_start(self) -> None:
        self.sampler = Sampler(
            self.corpus, self.kernel_model, self.kernel_model.shared_contexts, self.seed, self.device
        )
        sizes = self.corpus.period_sizes
        self.lanes = count_lanes(self.kernel, int(sizes.sum() if self.kernel_model.shared_contexts else sizes.min()))
        in_flight = self.lanes * self.kernel.threads
        self.weights = Weights(
            self.inputs,
            self.outputs,
            concurrency.damping(self.sampler.input_load, concurrency.INPUT_STEPS, in_flight, self.kernel_model),
            concurrency.damping(self.sampler.output_load, concurrency.OUTPUT_STEPS, in_flight, self.kernel_model),
        )
        self.pool = ThreadPoolExecutor(self.kernel.threads, initializer=torch.set_num_threads, initargs=(1,))
        self.exchange = Exchange(self.inputs, self.outputs) if self.place.ranks > 1 else None
        if self.exchange:
            torch.set_num_threads(self.kernel.threads)

    def training_step(self, batch: Stretch) -> None:
        started = time.perf_counter()
        if self.exchange:
            totals = self._train_in_rounds(batch, self.exchange)
        else:
            totals = self._train(batch.blocks, batch.progress, [self.seed, batch.key])
        loss, pairs = self.over_ranks(totals)
        if pairs:
            self.loss = loss / pairs
            if not self.loss < 4 * (1 + self.kernel_model.negatives):  # several times the loss of untrained weights
                raise SemtorchError(f"Training diverged (loss {self.loss:.3g}). Lower model.learning_rate.")
        tokens = count_tokens(batch.blocks)
        self.tokens_done += tokens
        optimizer: Any = self.optimizers()
        optimizer.param_groups[0]["lr"] = self._rate_at(batch.progress[1])  # for a LearningRateMonitor
        for _ in range(batch.steps):
            optimizer.step()
        self.curve.append({"step": self.global_step, "epoch": self.global_step / self.plan.steps_per_epoch})
        self.record(
            loss=self.loss,
            learning_rate=float(self._rate_at(np.mean(batch.progress))),
            words_per_second=tokens / (time.perf_counter() - started),
        )
        if self.global_step == len(self.plan):
            self.trainer.should_stop = True

    def record(self, **figures: float) -> None:
        """Log some figures of the last step, and keep them for its row of metrics.csv."""
        self.log_dict(figures, prog_bar=True, on_step=True, on_epoch=False, batch_size=1)
        self.curve[-1] |= figures

    def _rate_at(self, progress: Any) -> Any:
        return self.kernel_model.learning_rate * (1 - (1 - _LAST_RATE) * progress)

    def _train_in_rounds(self, batch: Stretch, exchange: Exchange) -> np.ndarray:
        """Each rank trains its part of a round, and then all combine their weights."""
        rank = self.place.rank
        ranks = self.place.ranks
        edges = round_edges(batch.progress, batch.model_tokens, ranks)
        rounds = np.split(batch.blocks, np.interp(edges[1:-1], batch.progress, (0, len(batch.blocks))).astype(int))
        totals = np.zeros(2)
        for number, (blocks, progress) in enumerate(zip(rounds, pairwise(edges), strict=True)):
            totals += self._train(blocks[rank::ranks], progress, [self.seed, batch.key, number, rank])
            exchange.end_round()
        return totals

    def _train(self, blocks: np.ndarray, progress: tuple[float, float], key: list[int]) -> np.ndarray:
        """Returns the summed loss and the number of pairs."""
        parts = -(-count_tokens(blocks) // (_PART_TOKENS if self.device.type == "cpu" else 2 * STEP_TOKENS))
        rates = self._rate_at(np.linspace(*progress, parts + 1)).tolist()
        seeds = np.random.SeedSequence(key).generate_state(parts).tolist()

        def train_part(part: int) -> list[float]:
            chosen = blocks[len(blocks) * part // parts : len(blocks) * (part + 1) // parts]
            windows = self.sampler.windows(chosen, seeds[part])
            if not len(windows.negatives):
                return [0.0, 0.0]
            if self.exchange:
                self.exchange.note(windows)
            return self.kernel.train_windows(self.weights, windows, (rates[part], rates[part + 1]), self.lanes).tolist()

        each = self.pool.map if self.kernel.name == "numba" else map
        return np.sum([[0.0, 0.0], *each(train_part, range(parts))], axis=0)

    def release(self) -> Tensor:
        """Give up the input rows, and drop all else that is large: Lightning keeps the module alive in a cycle."""
        inputs = self.inputs
        for name in ("inputs", "outputs", "weights", "sampler", "exchange", "pool", "plan", "corpus"):
            vars(self).pop(name, None)
            self._buffers.pop(name, None)
        return inputs

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["semtorch"] = self.description
        checkpoint["progress"] = {
            "tokens": self.tokens_done,
            "loss": self.loss,
            "steps": len(self.plan),
            "by_epoch": self.plan.by_epoch,
            "curve": self.curve,
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        progress = checkpoint["progress"]
        self.tokens_done = progress["tokens"]
        self.loss = progress["loss"]
        self.curve = progress.get("curve", [])
        self.plan.by_epoch = progress.get("by_epoch", False)
