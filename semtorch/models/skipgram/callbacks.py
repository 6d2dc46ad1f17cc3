"""What happens between steps: showing progress, scoring word pairs, saving, and stopping on a signal."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from torch.distributed import ReduceOp

from semtorch.vectors.word_pairs import mean_over_periods, metric_of, read_items, score_periods

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 10
_TRAINING_PER_SAVE = 20  # a large model trains at least this many times as long as it takes to save


class Meter(pl.Callback):
    """Words a second, loss and time left: a bar in a terminal or notebook, and a line now and then in a log."""

    def __init__(self, show: bool) -> None:
        console = Console()
        columns = BarColumn(bar_width=20), TaskProgressColumn(), TextColumn("{task.description}")
        self.bar = Progress(*columns, console=console, transient=True, auto_refresh=False)
        self.live = show and (console.is_terminal or console.is_jupyter)
        self.seconds = 0.0
        self.tokens = 0

    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        self.started = self.last_shown = time.perf_counter()
        self.first_tokens = module.tokens_done
        self.task = self.bar.add_task("", total=module.plan.total_tokens, completed=module.tokens_done)
        if self.live:
            self.bar.start()

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, *_: Any) -> None:
        now = time.perf_counter()
        if now - self.last_shown < (0.1 if self.live else _SECONDS_BETWEEN_LINES):
            return
        self.last_shown = now
        speed = (module.tokens_done - self.first_tokens) / (now - self.started)
        left = timedelta(seconds=round((module.plan.total_tokens - module.tokens_done) / speed))
        state = f"{speed / 1e6:.3g}M words/s, loss {module.loss:.3f}, {left} left"
        if self.live:
            self.bar.update(self.task, completed=module.tokens_done, description=state, refresh=True)
        else:
            log.info("%3.0f%% %s", 100 * module.tokens_done / module.plan.total_tokens, state)

    def on_train_end(self, trainer: pl.Trainer, module: Any) -> None:
        self.seconds = time.perf_counter() - self.started
        self.tokens = module.tokens_done - self.first_tokens
        self.on_exception()

    def on_exception(self, *_: Any) -> None:
        if self.live:
            self.bar.stop()


class WordPairs(pl.Callback):
    """After each epoch, logs the `spearman` of a file of rated word pairs, or the `accuracy` of one of analogies."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.items = read_items(Path(path).expanduser())

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, *_: Any) -> None:
        if trainer.global_step % module.plan.steps_per_epoch == 0:
            table = score_periods(module.vectors().values(), self.items)[0]
            module.record(**{metric_of(self.items): mean_over_periods(table, self.items)})


class Saver(pl.Callback):
    """Saves on a timer, after the last step, and after the step in which Ctrl-C or SIGTERM arrives."""

    def __init__(self, path: Path | None, seconds: float) -> None:
        self.path = path
        self.seconds = seconds
        self.due = time.monotonic() + seconds
        self.signal = self.stopped_by = 0  # the last that this process got, and the one that all ranks heeded

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
        handlers = {number: signal.signal(number, self._note_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _note_signal(self, number: int, _: Any) -> None:
        self.signal = number

    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        # Lightning's own handler would exit with status 0, and perhaps before we have saved.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, self._note_signal)
        if self.path and module.place.ranks > 1 and not self.path.exists():  # a rank may be lost at any time
            trainer.save_checkpoint(self.path, weights_only=False)

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, *_: Any) -> None:
        self.stopped_by = int(module.over_ranks([self.signal], ReduceOp.MAX)[0])
        if self.stopped_by:
            trainer.should_stop = True
        started = time.monotonic()
        if self.path and (trainer.should_stop or started >= self.due):
            trainer.save_checkpoint(self.path, weights_only=False)
            pause = max(self.seconds, _TRAINING_PER_SAVE * (time.monotonic() - started)) if self.seconds else 0
            self.due = time.monotonic() + pause
