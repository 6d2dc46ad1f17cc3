"""A further rank on this node. It gets its job from the process that started it, and writes no file."""

import os
import pickle
import sys
import threading

from semtorch.errors import SemtorchError
from semtorch.models.skipgram.callbacks import Saver
from semtorch.models.skipgram.fit import run_trainer
from semtorch.models.skipgram.launching import READY
from semtorch.models.skipgram.module import SkipGramModule


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # it returns when the pipe closes
    os._exit(1)


def main() -> None:
    # Only one line is read from the pipe, so whatever libraries print goes to the terminal.
    answer = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    try:
        corpus, model, settings, place = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        module = SkipGramModule.of(model, settings.seed)
        module.allocate(corpus, model, settings, place)
        print(READY, file=answer, flush=True)
        run_trainer(module, settings, place, Saver(None, 0))  # the errors of training are those of all ranks
    except (SemtorchError, EOFError, pickle.UnpicklingError) as error:
        print(error, file=answer, flush=True)
        os._exit(1)


if __name__ == "__main__":
    main()
