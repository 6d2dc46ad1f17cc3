"""PPMI and SVD beside SciPy with scikit-learn, and the test beside gensim's epoch, on the UN corpus.

python -m benchmarks.counting [--accelerator cpu]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from benchmarks.common import data_folder, hardware, quality, show, time_python
from benchmarks.ppmi_peer import scipy_ppmi
from benchmarks.training import write_sentences
from semtorch import WordVectors
from semtorch.corpus.corpus import Corpus
from semtorch.run.keywords import settings_from
from semtorch.run.pipeline import fit
from semtorch.settings import DataSettings


def peer_ppmi(corpus):
    return scipy_ppmi(
        corpus.word_of_type[corpus.store.tokens], np.diff(corpus.store.sentence_offsets), len(corpus.words)
    )


def peer_svd(corpus):
    left, values, _ = randomized_svd(peer_ppmi(corpus), 100, random_state=0)
    return left * np.sqrt(values)


def timed(function, *arguments):
    """The result, and the median seconds of three calls."""
    seconds = []
    for _ in range(3):
        started, result = time.perf_counter(), function(*arguments)
        seconds.append(time.perf_counter() - started)
    return result, np.median(seconds)


def count_models(accelerator):
    corpus, rows = Corpus.open(DataSettings(path=data_folder() / "ungdc", periods=[1946, 2025])), {}
    for model, peer in (("ppmi", peer_ppmi), ("svd", peer_svd)):
        settings = settings_from({"model": model, "accelerator": accelerator})
        (trained, seconds), (theirs, peer_seconds) = timed(fit, corpus, settings), timed(peer, corpus)
        ours = trained.vectors.table
        rows[model] = {"seconds": seconds, "peer seconds": peer_seconds, "x peer": peer_seconds / seconds}
        if model == "ppmi":
            rows[model]["largest difference"] = abs(ours - theirs).max()
        else:
            squares = [np.square(vectors).sum(axis=0) for vectors in (ours, theirs)]
            rows[model]["largest difference"] = np.abs(squares[0] / squares[1] - 1).max()  # of the singular values
            for name, vectors in (("quality", ours), ("peer quality", theirs)):
                rows[model][name] = quality(WordVectors(corpus.words, vectors))["quality"]
    return pd.DataFrame(rows).T


def the_test(accelerator, scratch):
    settings = f"data.store={scratch / 'store'}", f"trainer.accelerator={accelerator}"
    sentences, un = write_sentences(scratch)[0], f"data.path={data_folder() / 'ungdc'}"
    epoch = float(
        time_python("-m", "benchmarks.gensim_peer", sentences, scratch / "kv", 100, 5, 1, os.cpu_count(), 1).output
    )
    timings = {
        "train.py with the test": time_python("train.py", un, "data.period=10y", f"out={scratch / 'run'}", *settings),
        "task=changes": time_python(
            "evaluate.py", f"checkpoint={scratch / 'run'}", "task=changes", f"out={scratch / 'again'}", *settings
        ),
    }
    table = pd.DataFrame(timings.values(), index=list(timings)).drop(columns="output")
    return table.assign(**{"gensim epochs": table["seconds"] / epoch})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accelerator", default="cpu")
    accelerator = parser.parse_args().accelerator
    print(f"{hardware()}; accelerator {accelerator}")
    show("From token ids to vectors, one period", count_models(accelerator))
    with tempfile.TemporaryDirectory() as scratch:
        show("Whole commands, by decade", the_test(accelerator, Path(scratch)))


if __name__ == "__main__":
    main()
