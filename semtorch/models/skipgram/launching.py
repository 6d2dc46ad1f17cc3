"""Starting a worker for each further device of this node. They never run the user's script, so a notebook works too."""

import mmap
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from semtorch.corpus.corpus import Corpus
from semtorch.errors import SemtorchError
from semtorch.models.skipgram.exchange import LOST_RANK
from semtorch.models.skipgram.ranks import Place
from semtorch.models.skipgram.settings import SkipGram
from semtorch.settings import JobSettings

READY = "ready"
_GRACE_SECONDS = 60


class _JobPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A worker maps the store's files itself."""
        if isinstance(value, np.memmap) and isinstance(value.base, mmap.mmap):
            return np.memmap, (value.filename, value.dtype, "r")
        return NotImplemented


@contextmanager
def workers(corpus: Corpus, model: SkipGram, settings: JobSettings, place: Place) -> Iterator[Place]:
    """Yields the place of this process, once all its workers are ready to meet it."""
    if not place.starts_workers:
        yield place
        return
    store: Any = SimpleNamespace(
        **{name: getattr(corpus.store, name) for name in ("tokens", "sentence_offsets", "document_offsets")}
    )
    with ExitStack() as stack:
        if place.nodes == 1:
            place = replace(place, meeting_file=f"{stack.enter_context(tempfile.TemporaryDirectory())}/meeting")
        processes = [stack.enter_context(_worker()) for _ in range(1, place.devices)]
        for device, process in enumerate(processes, 1):
            with suppress(BrokenPipeError):
                job = replace(corpus, store=store), model, settings, replace(place, device=device)
                _JobPickler(process.stdin).dump(job)
                process.stdin.flush()
        for process in processes:
            if (answer := process.stdout.readline().decode().strip()) != READY:
                raise SemtorchError(answer or LOST_RANK)
        yield place


@contextmanager
def _worker() -> Iterator[Any]:
    def watch() -> None:
        # NCCL, and the first meeting, would wait half an hour for a process that is gone.
        if process.wait() and not finished.wait(_GRACE_SECONDS):
            print(f"Error: {LOST_RANK}", file=sys.stderr, flush=True)
            os._exit(1)

    process: Any = subprocess.Popen(
        [sys.executable, "-P", "-m", "semtorch.models.skipgram.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1"},
        start_new_session=True,  # Ctrl-C is for this process, which passes it on after a step
    )
    finished = threading.Event()
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield process
    finally:
        finished.set()
        process.kill()  # it has nothing to save
        process.communicate()
