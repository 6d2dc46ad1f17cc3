"""The Lightning modules. A step hands a few million words to the kernel, which updates the weights itself."""

import math
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pytorch_lightning as pl
import torch
import torch.distributed as dist
from torch import Tensor

from semtorch.compute import require_memory
from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.models.skipgram import concurrency
from semtorch.models.skipgram.exchange import Exchange, round_edges, round_length, together
from semtorch.models.skipgram.kernels.choice import Kernel, count_lanes
from semtorch.models.skipgram.kernels.contract import ROW_ALIGNMENT, Weights, padded_width
from semtorch.models.skipgram.plan import STEP_TOKENS, Plan, count_tokens
from semtorch.models.skipgram.ranks import Place
from semtorch.models.skipgram.sampler import Sampler
from semtorch.settings import ModelSettings

_LAST_RATE = 0.004  # as a share of the first, as in gensim
_PART_TOKENS = 1 << 16  # a CPU thread samples this much at a time, which stays in its cache
_WORKING_BYTES = 400_000_000


def with_epochs(settings: ModelSettings, corpus: Corpus) -> ModelSettings:
    """Settle the default: small periods need more passes before their rarer words mean anything."""
    epochs = int(np.clip(round(10 * (1e6 / corpus.period_sizes.mean()) ** 0.25), 5, 50))
    return replace(settings, epochs=settings.epochs or epochs)


def _zero_rows(rows: int, width: int) -> Tensor:
    """From NumPy, which asks the system for huge pages: rows are visited at random. Each starts on a cache line."""
    memory = np.zeros(rows * width + ROW_ALIGNMENT, np.float32)
    first = -memory.ctypes.data // memory.itemsize % ROW_ALIGNMENT
    return torch.from_numpy(memory[first : first + rows * width].reshape(rows, width))


class SkipGram(pl.LightningModule):
    """An input row for each (period, word) with at least `min_count` uses. All of a word's rows start equal."""

    shared_contexts: ClassVar[bool]
    inputs: Tensor
    outputs: Tensor

    def __init__(self, corpus: Corpus, settings: ModelSettings, seed: int, kernel: Kernel, place: Place) -> None:
        super().__init__()
        assert settings.epochs
        self.automatic_optimization = False
        self.corpus, self.settings, self.seed, self.kernel, self.place = corpus, settings, seed, kernel, place
        self.row_offsets, self.row_words = corpus.rows()
        output_rows = len(corpus.words) if self.shared_contexts else len(self.row_words)
        width = padded_width(settings.dim)
        self._require_memory(output_rows, width)

        start = torch.zeros(len(corpus.words), width)
        generator = torch.Generator().manual_seed(seed)
        start[:, : settings.dim].uniform_(-1 / settings.dim, 1 / settings.dim, generator=generator)
        inputs = _zero_rows(len(self.row_words), width)
        self.register_buffer("inputs", torch.index_select(start, 0, torch.from_numpy(self.row_words), out=inputs))
        self.register_buffer("outputs", _zero_rows(output_rows, width))
        self.plan = Plan(corpus, settings.epochs, seed, self.shared_contexts)
        self.tokens_done, self.loss = 0, math.nan

    def _require_memory(self, output_rows: int, width: int) -> None:
        weights = 4 * width * (len(self.row_words) + output_rows)
        tables = 12 * len(self.corpus.periods) * len(self.corpus.words) + _WORKING_BYTES
        remedy = "Lower model.dim, raise data.min_count, or use fewer periods."
        on_device = weights * min(self.place.ranks, 2) + tables  # among ranks, each keeps the weights last agreed on
        on_host = (on_device if self.kernel.device.type == "cpu" else weights + tables) * self.place.devices
        require_memory(on_device, remedy, self.kernel.device)
        if self.place.device == 0:
            require_memory(on_host + weights, remedy)  # resuming and saving each take a copy

    def checksum(self) -> int:
        job = self.settings, self.seed, self.plan.total_tokens, self.corpus.periods, self.kernel.device.type
        return zlib.crc32(self.corpus.counts.data.astype(np.int64).tobytes(), zlib.crc32(repr(job).encode()))

    def over_ranks(self, values: Any, operation: Any = dist.ReduceOp.SUM) -> list[float]:
        tensor = torch.tensor(values, dtype=torch.float64)
        return (together(dist.all_reduce, tensor, operation) if self.exchange else tensor).tolist()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # It moves nothing. Lightning counts `global_step`, our place in the plan, by the steps of an optimizer.
        return torch.optim.SGD([torch.zeros(1, requires_grad=True)])

    def on_train_start(self) -> None:
        self.sampler = Sampler(self.corpus, self.settings, self.shared_contexts, self.seed, self.device)
        sizes = self.corpus.period_sizes
        self.lanes = count_lanes(self.kernel, int(sizes.sum() if self.shared_contexts else sizes.min()))
        in_flight = self.lanes * self.kernel.threads
        self.weights = Weights(
            self.inputs,
            self.outputs,
            concurrency.damping(self.sampler.input_load, concurrency.INPUT_STEPS, in_flight, self.settings),
            concurrency.damping(self.sampler.output_load, concurrency.OUTPUT_STEPS, in_flight, self.settings),
        )
        self.pool = ThreadPoolExecutor(self.kernel.threads, initializer=torch.set_num_threads, initargs=(1,))
        self.exchange = Exchange(self.inputs, self.outputs) if self.place.ranks > 1 else None
        if self.exchange:
            torch.set_num_threads(self.kernel.threads)

    def training_step(self, _: Any) -> None:
        """Alone, one step of the plan. Among ranks, a step is cut into rounds, or several steps make one."""
        step, place, totals = self.global_step, self.place, np.zeros(2)
        blocks, progress, steps = self.plan.stretch(step)
        if self.exchange:
            job = self.plan.model_tokens(step), place.ranks
            steps = max(1, int(round_length(progress[0], *job) / (progress[1] - progress[0])))
            blocks, progress, steps = self.plan.stretch(step, steps)
            edges = round_edges(progress, *job)
            rounds = np.split(blocks, np.interp(edges[1:-1], progress, (0, len(blocks))).astype(int))
            for number, (chosen, span) in enumerate(zip(rounds, pairwise(edges), strict=True)):
                totals += self._train(chosen[place.rank :: place.ranks], span, [self.seed, step, number, place.rank])
                self.exchange.end_round()
        else:
            totals += self._train(blocks, progress, [self.seed, step])
        loss, pairs = self.over_ranks(totals)
        if pairs:
            self.loss = loss / pairs
            if not self.loss < 4 * (1 + self.settings.negatives):  # several times the loss of untrained weights
                raise SemtorchError(f"Training diverged (loss {self.loss:.3g}). Lower model.learning_rate.")
        self.tokens_done += count_tokens(blocks)
        for _ in range(steps):
            self.optimizers().step()  # type: ignore[union-attr]

    def _train(self, blocks: np.ndarray, progress: tuple[float, float], key: list[int]) -> np.ndarray:
        """Returns the summed loss and the number of pairs."""
        parts = -(-count_tokens(blocks) // (_PART_TOKENS if self.device.type == "cpu" else 2 * STEP_TOKENS))
        rates = (self.settings.learning_rate * (1 - (1 - _LAST_RATE) * np.linspace(*progress, parts + 1))).tolist()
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
        checkpoint["progress"] = {"tokens": self.tokens_done, "loss": self.loss, "steps": len(self.plan)}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.tokens_done, self.loss = checkpoint["progress"]["tokens"], checkpoint["progress"]["loss"]


class JointSkipGram(SkipGram):
    """`model=joint`: all periods train together against one context matrix, which keeps them aligned."""

    shared_contexts = True


class SeparateSkipGram(SkipGram):
    """`model=sgns`: each period has contexts of its own, so the models share nothing and need aligning afterwards."""

    shared_contexts = False


MODULES: dict[str, type[SkipGram]] = {"joint": JointSkipGram, "sgns": SeparateSkipGram}
