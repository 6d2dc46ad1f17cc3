"""The order of training. A step depends only on the corpus, the seed and its number, so any device can resume it."""

from typing import NamedTuple

import numpy as np

from semtorch.corpus.corpus import LEFT_OUT, Corpus

STEP_TOKENS = 1 << 22
_BLOCK_TOKENS = (128, 4096)  # at least and at most; in between, a corpus has about a million blocks
# The columns of an array of blocks. A block is a short stretch of one period. Training shuffles blocks.
START, STOP, FIRST_SENTENCE, SENTENCES, PERIOD = range(5)


class Stretch(NamedTuple):
    blocks: np.ndarray
    progress: tuple[float, float]  # the share of its model's training that is done before and after it
    steps: int
    key: int  # seeds its random draws
    model_tokens: int  # over all epochs, for the model that it trains


def count_tokens(blocks: np.ndarray) -> int:
    return int((blocks[:, STOP] - blocks[:, START]).sum())


def cut_blocks(corpus: Corpus) -> np.ndarray:
    """Blocks that cover the periods. They end with a sentence, unless it is longer than any real one."""
    sentences = np.asarray(corpus.store.sentence_offsets)
    documents = corpus.store.document_offsets
    size = int(np.clip(corpus.period_sizes.sum() >> 20, *_BLOCK_TOKENS))
    marks = np.arange(0, sentences[-1], size)
    sentence_end = sentences[np.searchsorted(sentences, marks)]
    near = sentence_end - marks <= _BLOCK_TOKENS[1]
    period_ends = documents[1:][np.diff(corpus.document_period, append=LEFT_OUT - 1) != 0]
    cuts = np.unique(np.concatenate([sentence_end[near], marks[~near][:: _BLOCK_TOKENS[1] // size], period_ends]))
    start = cuts[:-1]
    stop = cuts[1:]
    first = np.searchsorted(sentences, start, "right") - 1
    period = corpus.document_period[np.searchsorted(documents, start, "right") - 1]
    blocks = np.stack([start, stop, first, np.searchsorted(sentences, stop) - first, period], axis=1)
    return blocks[period != LEFT_OUT]


class Plan:
    """Shuffled blocks, in steps. Without the shuffle, the falling learning rate would pose as change over time."""

    def __init__(self, corpus: Corpus, epochs: int, seed: int, periods_together: bool) -> None:
        blocks = cut_blocks(corpus)
        self.epochs = epochs
        self.seed = seed
        self.total_tokens = epochs * count_tokens(blocks)
        if periods_together:
            self._groups = [blocks]
        else:
            by_period = blocks[np.argsort(blocks[:, PERIOD], kind="stable")]
            self._groups = np.split(by_period, np.cumsum(np.bincount(blocks[:, PERIOD]))[:-1])
        self._tokens = [count_tokens(group) for group in self._groups]
        self._pieces = [min(-(-n // STEP_TOKENS), len(g)) for n, g in zip(self._tokens, self._groups, strict=True)]
        self._first_pieces = np.cumsum([0, *self._pieces])
        self.steps_per_epoch = int(self._first_pieces[-1])
        self.by_epoch = True  # a checkpoint before format 3 takes one period through all its epochs, and then the next
        self._shuffled: tuple[int, int, np.ndarray] | None = None

    def __len__(self) -> int:
        return self.epochs * self.steps_per_epoch

    def _locate(self, step: int) -> tuple[int, int, int]:
        """The group of blocks, the epoch and the piece of it that a step trains."""
        if self.by_epoch:
            epoch, place = divmod(step, self.steps_per_epoch)
            group = int(np.searchsorted(self._first_pieces, place, "right")) - 1
            return group, epoch, place - int(self._first_pieces[group])
        group = int(np.searchsorted(self._first_pieces * self.epochs, step, "right")) - 1
        epoch, piece = divmod(step - int(self._first_pieces[group]) * self.epochs, self._pieces[group])
        return group, epoch, piece

    def stretch(self, step: int, most_steps: int = 1) -> Stretch:
        """Some steps from this one on. A stretch ends with its group's epoch."""
        group, epoch, piece = self._locate(step)
        blocks = self._groups[group]
        pieces = self._pieces[group]
        if self._shuffled is None or self._shuffled[:2] != (group, epoch):
            self._shuffled = group, epoch, np.random.default_rng([self.seed, group, epoch]).permutation(len(blocks))
        steps = min(most_steps, pieces - piece)
        chosen = self._shuffled[2][len(blocks) * piece // pieces : len(blocks) * (piece + steps) // pieces]
        done = epoch * pieces + piece
        total = self.epochs * pieces
        return Stretch(
            blocks.take(chosen, axis=0),
            progress=(done / total, (done + steps) / total),
            steps=steps,
            key=int(self._first_pieces[group]) * self.epochs + done,
            model_tokens=self.epochs * self._tokens[group],
        )
