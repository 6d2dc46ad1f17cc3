"""The estimators of a transfer: python -m benchmarks.transfer.

A word's hash puts it in half 0, on which kriging was designed, or in half 1, for this test.
"""

import zlib

import numpy as np
import pandas as pd
import torch

from benchmarks.common import data_folder, show
from semtorch.corpus.store.build import open_store
from semtorch.projections.counting import Counter
from semtorch.projections.estimators import Known
from semtorch.projections.transfer import ESTIMATORS, Transfer
from semtorch.settings import DataSettings
from semtorch.vectors.importing import read_vectors
from semtorch.vectors.search import normalize_rows

CORPORA = {
    "rural": "genres/abc_rural.txt.gz",
    "science": "genres/abc_science.txt.gz",
    "masc": "genres/masc.txt.gz",
    "UN": "ungdc/*.gz",
}
LEAST_DOCUMENTS, SIZES, TARGETS = 10, (5, 8, 15, 40), 8


def cases(corpus, half, count, seed):
    """Yields (kind, known, target vectors, true projections). Half of the universes are words near the term."""
    words, vectors = read_vectors(data_folder() / "glove/glove.6B.50d.top5000_plus_seed.txt")
    rows = [
        n
        for n, word in enumerate(words[:5000])
        if n >= 150 and word.isalpha() and zlib.crc32(word.encode()) % 2 == half
    ]
    words, vectors = [words[n] for n in rows], vectors[rows].astype(float)
    store = open_store(DataSettings(path=data_folder() / CORPORA[corpus], clean=False))
    counter = Counter(store, words, words, "document", 0, 2)
    both, totals, _ = counter(np.arange(len(store.documents)))
    usable, units, random = (
        np.flatnonzero(totals >= LEAST_DOCUMENTS),
        normalize_rows(vectors),
        np.random.default_rng(seed),
    )
    for number in range(count):
        term, size, kind = random.choice(usable), SIZES[number // 2 % len(SIZES)], ("random", "topical")[number % 2]
        others = usable[usable != term]
        if kind == "topical":
            others = others[np.argsort(-units[others] @ units[term])[: 3 * (size + TARGETS)]]
        universe, targets = np.split(random.choice(others, size + TARGETS, replace=False), [size])
        parts = both[[term]][:, universe] / totals[universe], vectors[universe], vectors[[term]], totals[universe] * 1.0
        truth = both[[term]][:, targets] / totals[targets]
        yield kind, Known(*map(torch.from_numpy, parts)), torch.from_numpy(vectors[targets]), torch.from_numpy(truth)


def relative_errors(corpus, count, only=None):
    """Each estimator's RMSE on the test half, and that which sampling noise alone would give, over the mean's."""
    rows = []
    for kind, known, targets, truth in cases(corpus, 1, count, seed=1):
        found = Transfer()(known, targets)
        row = dict(zip(ESTIMATORS, ((found.estimates - truth) ** 2).mean((1, 2)).tolist(), strict=True))
        noise = (known.projections * (1 - known.projections) / (known.totals - 1)).mean().item()
        rows += [{"auto": row[found.chosen], **row, "sampling noise": noise}] * (only in (None, kind))
    errors = pd.DataFrame(rows).mean() ** 0.5
    return errors / errors["mean"]


if __name__ == "__main__":
    for only in (None, "random", "topical"):
        show(f"universes: {only or 'all'}", pd.DataFrame({name: relative_errors(name, 400, only) for name in CORPORA}))
