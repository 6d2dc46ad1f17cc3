"""Wildcard 3-grams of the UN corpus, beside `collections.Counter`: python -m benchmarks.features.

Both start from text that is cut into words.
"""

import tempfile
import time
import timeit

import numpy as np

from benchmarks.common import data_folder, hardware, time_python
from benchmarks.peers import count_wildcards
from semtorch.corpus.corpus import Corpus
from semtorch.models.counts.ngrams import count_ngrams
from semtorch.settings import DataSettings, usable_cores


def main():
    texts = data_folder() / "ungdc"
    with tempfile.TemporaryDirectory() as out:
        settings = f"data.path={texts}", "data.periods=1900,2100", "data.min_count=1", f"out={out}"
        timing = time_python("train.py", "model=features", *settings)
        print(f"train.py model=features, on every word: {timing.seconds:.0f} s, {timing.peak_gb:.1f} GB")
    corpus = Corpus.open(DataSettings(path=texts, periods=[1900, 2100], min_count=1))
    ours = np.median(timeit.repeat(lambda: count_ngrams(corpus, 3, 1, usable_cores()), number=1, repeat=3))
    words = np.array(corpus.words, object)[corpus.word_of_type]
    sentences = [
        words[corpus.store.tokens[a:b]].tolist()
        for a, b in zip(*corpus.store.sentences_of(corpus.documents()), strict=True)
    ]
    started = time.perf_counter()
    expected = count_wildcards(sentences)
    theirs = time.perf_counter() - started
    names, counts = count_ngrams(corpus, 3, 1, usable_cores())
    names, cells = names.to_pylist(), counts.tocoo()
    found = zip(cells.row.tolist(), cells.col.tolist(), cells.data.tolist(), strict=True)
    same = cells.nnz == len(expected) and all(
        expected[corpus.words[r], tuple(names[c].split(" "))] == n for r, c, n in found
    )
    print(
        f"{hardware()}: {ours:.2f} s against {theirs:.1f} s, {theirs / ours:.1f}x; {cells.nnz:,} counts, equal: {same}"
    )


if __name__ == "__main__":
    main()
