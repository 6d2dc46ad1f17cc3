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


def count_tokens(blocks: np.ndarray) -> int:
    return int((blocks[:, STOP] - blocks[:, START]).sum())


def cut_blocks(corpus: Corpus) -> np.ndarray:
    """Blocks that cover the periods. They end with a sentence, unless it is longer than any real one."""
    sentences, documents = np.asarray(corpus.store.sentence_offsets), corpus.store.document_offsets
    size = int(np.clip(corpus.period_sizes.sum() >> 20, *_BLOCK_TOKENS))
    marks = np.arange(0, sentences[-1], size)
    sentence_end = sentences[np.searchsorted(sentences, marks)]
    near = sentence_end - marks <= _BLOCK_TOKENS[1]
    period_ends = documents[1:][np.diff(corpus.document_period, append=LEFT_OUT - 1) != 0]
    cuts = np.unique(np.concatenate([sentence_end[near], marks[~near][:: _BLOCK_TOKENS[1] // size], period_ends]))
    start, stop = cuts[:-1], cuts[1:]
    first = np.searchsorted(sentences, start, "right") - 1
    period = corpus.document_period[np.searchsorted(documents, start, "right") - 1]
    blocks = np.stack([start, stop, first, np.searchsorted(sentences, stop) - first, period], axis=1)
    return blocks[period != LEFT_OUT]


class Plan:
    """Shuffled blocks, in steps. Without the shuffle, the falling learning rate would pose as change over time."""

    def __init__(self, corpus: Corpus, epochs: int, seed: int, periods_together: bool) -> None:
        blocks = cut_blocks(corpus)
        self.epochs, self.seed, self.total_tokens = epochs, seed, epochs * count_tokens(blocks)
        if periods_together:
            self._groups = [blocks]
        else:
            by_period = blocks[np.argsort(blocks[:, PERIOD], kind="stable")]
            self._groups = np.split(by_period, np.cumsum(np.bincount(blocks[:, PERIOD]))[:-1])
        self._tokens = [count_tokens(group) for group in self._groups]
        self._pieces = [min(-(-n // STEP_TOKENS), len(g)) for n, g in zip(self._tokens, self._groups, strict=True)]
        self._first_steps = np.cumsum([0, *self._pieces]) * epochs
        self._shuffled: tuple[int, int, np.ndarray] | None = None

    def __len__(self) -> int:
        return int(self._first_steps[-1])

    def _group(self, step: int) -> int:
        return int(np.searchsorted(self._first_steps, step, "right")) - 1

    def model_tokens(self, step: int) -> int:
        """Over all epochs, for the model that this step trains."""
        return self.epochs * self._tokens[self._group(step)]

    def stretch(self, step: int, most_steps: int = 1) -> Stretch:
        """Some steps from this one on. A stretch ends with its epoch."""
        group = self._group(step)
        blocks, pieces, done = self._groups[group], self._pieces[group], step - int(self._first_steps[group])
        epoch, piece = divmod(done, pieces)
        if self._shuffled is None or self._shuffled[:2] != (group, epoch):
            self._shuffled = group, epoch, np.random.default_rng([self.seed, group, epoch]).permutation(len(blocks))
        steps, total = min(most_steps, pieces - piece), pieces * self.epochs
        chosen = self._shuffled[2][len(blocks) * piece // pieces : len(blocks) * (piece + steps) // pieces]
        return Stretch(blocks.take(chosen, axis=0), (done / total, (done + steps) / total), steps)
