"""A generated corpus of 470M words from raw files to changes.csv, beside a tenth of it: python -m benchmarks.scale.

It needs 10 GB in the temporary folder, or in the folder given as an argument, where the texts are then kept.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.common import hardware, show, time_python

TYPES, DOCUMENTS, PERIODS = 225_000, 1_000_000, 12
SENTENCES, SENTENCE_WORDS = 47, 10  # in a document
DRIFTING = 0.8


def write_corpus(folder, documents):
    """Zipf's law. Each word has a place on a circle of topics, and a sentence has words of one place. Most drift."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))[random.integers(26, size=(TYPES, 3))]
    words = pa.array(["".join(start) + np.base_repr(rank, 36).lower() for rank, start in enumerate(letters)])
    place, drift = random.random(TYPES), random.normal(0, 0.01, TYPES) * (random.random(TYPES) < DRIFTING)
    for period, share in enumerate(np.array_split(np.arange(documents), PERIODS)):
        with (folder / f"{period:02}.jsonl").open("w") as file:
            for part in np.array_split(share, max(1, len(share) // 1000)):
                ranks = np.exp(random.random(len(part) * SENTENCES * SENTENCE_WORDS) * np.log(TYPES / 2 + 1)) * 2 - 2
                ranks = ranks.astype(np.int64)
                topic = (place[ranks] + drift[ranks] * period + random.normal(0, 0.02, len(ranks))) % 1
                texts = words.take(random.permutation(ranks[np.argsort(topic)].reshape(-1, SENTENCE_WORDS)).ravel())
                for size, gap in ((SENTENCE_WORDS, " "), (SENTENCES, ". ")):
                    texts = pc.binary_join(pa.ListArray.from_arrays(np.arange(0, len(texts) + 1, size), texts), gap)
                for day, text in zip(random.integers(1, 29, len(part)), texts.to_pylist(), strict=True):
                    file.write(f'{{"date": "2012-{period + 1:02}-{day:02}", "text": "{text}."}}\n')


def main():
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, documents in (("a tenth", DOCUMENTS // 10), ("whole", DOCUMENTS)):
            texts, out = Path(sys.argv[1] if sys.argv[1:] else scratch, str(documents)), Path(scratch, name)
            if not texts.exists():
                write_corpus(texts, documents)
            settings = f"data.path={texts}", f"data.store={out}-store", "data.period=1m", "model.epochs=1", f"out={out}"
            timing = time_python("train.py", *settings)
            metrics = json.loads((out / "metrics.json").read_text())
            rows[name] = {
                "M words": metrics["tokens"] / 1e6,
                **{key: metrics[key] for key in ("vocabulary", "scored_words", "significant_words", "scoring_seconds")},
                "seconds": timing.seconds,
                "anonymous GB": timing.anonymous_gb,
            }
    show(hardware(), pd.DataFrame(rows))


if __name__ == "__main__":
    main()
