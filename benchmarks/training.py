"""Training speed and quality beside gensim, on the UN corpus. docs/benchmarks.md gives the method.

python -m benchmarks.training [--dims 100 300] [--threads 2] [--accelerator cpu] [--seeds 3]
"""

import argparse
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.models import KeyedVectors

import semtorch
from benchmarks.common import Timing, data_folder, hardware, quality, show, time_python
from semtorch.corpus.build import open_store
from semtorch.settings import DataSettings

ONE_PERIOD = "data.periods=[1946,2025]"


def write_sentences(scratch: Path) -> tuple[Path, int]:
    """Our tokens as a text file, so that both train on the same words."""
    store = open_store(DataSettings(path=data_folder() / "ungdc", store=str(scratch / "store")))
    words = np.array(store.words[0], object)[store.words[1][store.tokens]].tolist()
    with (scratch / "sentences.txt").open("w", encoding="utf-8") as stream:
        stream.writelines(" ".join(words[a:b]) + "\n" for a, b in pairwise(store.sentence_offsets.tolist()))
    return scratch / "sentences.txt", len(words)


def run_ours(options: argparse.Namespace, scratch: Path, *settings: str) -> tuple[Timing, semtorch.Run]:
    timing = time_python(
        "train.py",
        f"data.path={data_folder() / 'ungdc'}",
        f"data.store={scratch / 'store'}",
        f"out={scratch / 'run'}",
        "overwrite=true",
        "change.test=false",
        f"threads={options.threads}",
        f"trainer.accelerator={options.accelerator}",
        *("model.window=5", "model.negatives=5", "model.sample=1e-3", "data.min_count=5", "model.epochs=1"),
        *settings,
    )
    return timing, semtorch.load(scratch / "run")


def training_loops(options: argparse.Namespace, scratch: Path, dim: int) -> pd.DataFrame:
    sentences, words = write_sentences(scratch)
    rows = []
    for seed in range(1, options.seeds + 1):
        timing = time_python("-m", "benchmarks.gensim_peer", sentences, scratch / "kv", dim, options.threads, seed)
        theirs = KeyedVectors.load(str(scratch / "kv"))
        scores = quality(semtorch.WordVectors(theirs.index_to_key, theirs.vectors))
        rows.append({"trainer": "gensim", "speed": words / float(timing.output), **scores})
        for name, periods in {"semtorch": ONE_PERIOD, "semtorch, nine periods": "data.period=10y"}.items():
            run = run_ours(options, scratch, periods, f"model.dim={dim}", f"seed={seed}")[1]
            scores = quality(run[run.periods[0]]) if periods == ONE_PERIOD else {}
            rows.append({"trainer": name, "speed": run.metrics["words_per_second"], **scores})
    by_trainer = pd.DataFrame(rows).groupby("trainer")
    table, speed = by_trainer.mean().drop(columns="speed"), by_trainer["speed"].median()
    table.insert(0, "M words/s", speed / 1e6)
    table.insert(1, "x gensim", speed / speed["gensim"])
    table.insert(2, "x one period", speed / speed["semtorch"])
    return table


def whole_commands(options: argparse.Namespace, scratch: Path) -> pd.DataFrame:
    dim, raw = options.dims[0], data_folder() / "ungdc"
    timings = {
        "gensim": time_python("-m", "benchmarks.gensim_peer", raw, scratch / "kv", dim, options.threads, 1),
        "semtorch": run_ours(options, scratch / "fresh", ONE_PERIOD, f"model.dim={dim}")[0],
        "semtorch, store reused": run_ours(options, scratch / "fresh", ONE_PERIOD, f"model.dim={dim}")[0],
    }
    table = pd.DataFrame(timings.values(), index=list(timings)).drop(columns="output")
    return table.assign(**{"x gensim": table["seconds"]["gensim"] / table["seconds"]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dims", type=int, nargs="+", default=[100, 300])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--accelerator", default="cpu")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print(f"{hardware()}; {options.threads} threads; accelerator {options.accelerator}")
    with tempfile.TemporaryDirectory() as scratch:
        for dim in options.dims:
            show(f"Training loop, dim {dim}", training_loops(options, Path(scratch), dim))
        show(f"Raw files to saved vectors, dim {options.dims[0]}", whole_commands(options, Path(scratch)))


if __name__ == "__main__":
    main()
