"""Sentences become windows: subsampling, window radii and negatives, in torch on the device that trains."""

import warnings
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from semtorch.compute import free_bytes
from semtorch.corpus.corpus import Corpus
from semtorch.models.skipgram.kernels.contract import NO_ROW, TILE, Windows
from semtorch.models.skipgram.plan import FIRST_SENTENCE, PERIOD, SENTENCES, START, STOP, count_tokens
from semtorch.models.skipgram.settings import SkipGram

_NEGATIVE_POWER = 0.75
_NEGATIVE_SLOTS = (1 << 18, 1 << 26)  # at least and at most, over all periods
_NEGATIVES_PER_DRAW = 2  # how many of word2vec's negatives one of ours stands for; at 3, quality starts to fall


def keep_probability(counts: np.ndarray, sample: float) -> np.ndarray:
    """word2vec's chance of keeping each use of a word."""
    threshold = sample * counts.sum()
    return np.minimum(np.sqrt(threshold / counts) + threshold / counts, 1) if sample else np.ones(len(counts))


def draws_per_tile(settings: SkipGram) -> int:
    return max(round(settings.negatives * (settings.window + 1) / _NEGATIVES_PER_DRAW), settings.negatives)


def _negative_table(rows: np.ndarray, weights: np.ndarray, slots: float, random: np.random.Generator) -> np.ndarray:
    """Rows repeated in proportion to their weights and shuffled, so that any stretch of it is a sample."""
    repeats = np.diff(np.rint(np.cumsum(weights) * slots / weights.sum()), prepend=0).astype(np.int64)
    return random.permutation(np.repeat(rows.astype(np.int32), repeats))


class Sampler:
    """Tables by (period, word). Every period subsamples and draws negatives by its own frequencies."""

    def __init__(
        self, corpus: Corpus, settings: SkipGram, shared_contexts: bool, seed: int, device: torch.device
    ) -> None:
        self.settings = settings
        self.device = device
        self.draws = draws_per_tile(settings)
        self.stride = len(corpus.words) + 1  # the extra first word stands for all rare ones, and is never kept
        shape = (len(corpus.periods), self.stride)
        uses = corpus.counts.data
        keep = np.zeros(shape, np.float32)
        input_row = np.zeros(shape, np.int32)
        output_row = np.zeros(shape, np.int32)
        has_row = (uses >= corpus.min_count) & (corpus.counts.indices < (corpus.first_context or self.stride))
        rows = np.where(has_row, np.cumsum(has_row) - 1, NO_ROW)
        input_load = np.zeros(has_row.sum(), np.float32)
        output_load = np.zeros(len(corpus.words) if shared_contexts else has_row.sum(), np.float32)
        slots_per_weight = np.clip(1, *np.divide(_NEGATIVE_SLOTS, (uses**_NEGATIVE_POWER).sum()))
        random = np.random.default_rng(seed)
        tables = []

        for period, (start, stop) in enumerate(pairwise(corpus.counts.indptr)):
            # With shared contexts, a word that is too rare in this period for a row is still a context in it.
            used = start + np.flatnonzero(has_row[start:stop] | shared_contexts)
            words = corpus.counts.indices[used]
            counts = uses[used]
            contexts = words if shared_contexts else rows[used]
            chance = keep_probability(counts, settings.sample)
            weights = counts**_NEGATIVE_POWER * (words >= corpus.first_context)

            cells = period, words + 1
            keep[cells] = chance
            input_row[cells] = rows[used]
            output_row[cells] = contexts
            tables.append(_negative_table(contexts, weights, max(weights.sum() * slots_per_weight, 4096), random))

            period_share = counts.sum() / uses.sum() if shared_contexts else 1
            share = counts * chance / (counts * chance).sum()
            input_load[rows[used][has_row[used]]] = period_share * share[has_row[used]]
            output_load[contexts] += period_share * (share + weights / weights.sum()) / 2

        def on_device(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array.ravel()).to(device)

        # For each row, the share of the positions in flight that move it.
        self.input_load = on_device(input_load)
        self.output_load = on_device(output_load)
        self.word_of_type = on_device(corpus.word_of_type + 1)
        self.keep = on_device(keep)
        self.input_row = on_device(input_row)
        self.output_row = on_device(output_row)
        sizes = np.array([len(table) for table in tables])
        self.table_starts = on_device(np.cumsum(sizes) - sizes)
        self.table_room = on_device(sizes - self.draws + 1)
        self.negatives = on_device(np.concatenate(tables)).unfold(0, self.draws, 1)

        # A corpus that is large for the GPU stays in its memory map, and each step's tokens are sent over.
        text = corpus.store.tokens, corpus.store.sentence_offsets
        fits = device.type == "cuda" and sum(part.nbytes for part in text) < free_bytes(device) / 3
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # read-only maps, which we never write
            self.tokens, self.sentence_offsets = (torch.from_numpy(part).to(device if fits else "cpu") for part in text)

    def windows(self, blocks: np.ndarray, seed: int) -> Windows:
        generator = torch.Generator(self.device).manual_seed(seed)
        types, sentences, table_offsets = (part.to(self.device) for part in self._read(blocks))
        keys = self.word_of_type.index_select(0, types).add_(table_offsets.index_select(0, sentences))
        chance = torch.rand(len(keys), generator=generator, device=self.device)
        kept = (chance < self.keep.index_select(0, keys)).nonzero().squeeze(1)
        keys = keys.index_select(0, kept)
        window = self.settings.window
        radii = torch.randint(1, window + 1, keys.shape, generator=generator, device=self.device, dtype=torch.uint8)

        periods = keys[::TILE] // self.stride
        # Apple's GPUs draw only 32 bits. The tables are far smaller, so no negative is much likelier than another.
        bits = 31 if self.device.type == "mps" else 62
        draws = torch.randint(1 << bits, periods.shape, generator=generator, device=self.device)
        negatives = self.negatives.index_select(0, self.table_starts[periods] + draws % self.table_room[periods])
        return Windows(
            self.input_row.index_select(0, keys),
            self.output_row.index_select(0, keys),
            sentences.index_select(0, kept),
            radii,
            negatives,
            self.settings.negatives / self.draws,
            window,
        )

    def _read(self, blocks: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """Each token's type and sentence, and where each sentence's period starts in the tables."""
        table = torch.from_numpy(blocks).to(self.tokens.device)
        block, sentence = _expand(table[:, FIRST_SENTENCE], table[:, SENTENCES], int(blocks[:, SENTENCES].sum()))
        table = table.index_select(0, block)
        start = torch.maximum(self.sentence_offsets.index_select(0, sentence), table[:, START])
        stop = torch.minimum(self.sentence_offsets.index_select(0, sentence + 1), table[:, STOP])
        sentences, positions = _expand(start, stop - start, count_tokens(blocks))
        return self.tokens.index_select(0, positions), sentences, (table[:, PERIOD] * self.stride).int()


def _expand(starts: Tensor, lengths: Tensor, total: int) -> tuple[Tensor, Tensor]:
    """For ranges laid end to end: the range that each element belongs to, and its value."""
    owner = torch.repeat_interleave(lengths.int(), output_size=total)
    shifts = starts + lengths - lengths.cumsum(0)
    return owner, torch.arange(total, device=starts.device).add_(shifts.index_select(0, owner))
