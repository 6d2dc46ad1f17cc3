"""task=export: each period's vectors as word2vec text."""

import os
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from semtorch.run.run import Run
from semtorch.tasks.results import Result
from semtorch.vectors.word_vectors import WordVectors


def export(run: Run, out: str | os.PathLike[str], period: str | None = None) -> Result:
    """Write `PERIOD.txt` (`.npz` if sparse) for one period or for all. The files share one space."""
    chosen = {name: run[name] for name in ([run[period].period] if period else run.periods)}
    files = [f"{_file_name(name)}{'.npz' if run.vectors.is_sparse else '.txt'}" for name in chosen]
    if len({file.lower() for file in files}) < len(files):
        files = [f"{number}-{file}" for number, file in enumerate(files, 1)]
    table = pd.DataFrame({"period": list(chosen), "words": [len(v) for v in chosen.values()], "file": files})
    contexts = frames.names.to_pylist() if (frames := run.vectors.frames) else run.vectors.words
    result = Result("export", {"dim": run.vectors.table.shape[1], "periods": list(chosen)}, table)
    for file, vectors in zip(files, chosen.values(), strict=True):
        sparse = partial(_save_sparse, vectors, contexts)
        result.writers[file] = sparse if run.vectors.is_sparse else vectors.save_word2vec_format
    result.save(out)
    return result


def _file_name(period: str) -> str:
    """A group's name comes from the user's data, and must not steer a file out of its folder."""
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", period)[:80]


def _save_sparse(vectors: WordVectors, contexts: list[str], path: Path) -> None:
    """What `scipy.sparse.load_npz` reads, with the names of the rows and columns beside it."""
    arrays = {name: getattr(vectors.vectors, name) for name in ("data", "indices", "indptr", "shape", "format")}
    np.savez_compressed(path, **arrays, words=vectors.index_to_key, contexts=contexts)
