"""1,000 terms by 1,000 words on the UN corpus, beside scikit-learn: python -m benchmarks.projections."""

import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

from benchmarks.reading import texts_of


def with_scikit_learn(folder, lists):
    from sklearn.feature_extraction.text import CountVectorizer

    terms, universe = (Path(lists, name).read_text().split() for name in ("terms.txt", "universe.txt"))
    found = CountVectorizer(vocabulary=terms + universe, binary=True).transform(texts_of(folder))
    np.save(Path(lists, "both.npy"), (found[:, : len(terms)].T @ found[:, len(terms) :]).toarray())


def main():
    import pandas as pd

    from benchmarks.common import data_folder, hardware, show, time_python
    from semtorch.corpus.corpus import Corpus
    from semtorch.settings import DataSettings
    from semtorch.tasks.project import project

    texts = data_folder() / "ungdc"
    with tempfile.TemporaryDirectory() as scratch:
        words = [word for word in Corpus.open(DataSettings(path=texts, store=scratch)).words if len(word) > 1][:2000]
        lists = {"terms": words[::2], "universe": words[1::2]}
        for name, chosen in lists.items():
            Path(scratch, f"{name}.txt").write_text("\n".join(chosen))
        command = ["evaluate.py", "task=project", f"data.path={texts}", f"out={scratch}/out"]
        command += [f"task.{name}={scratch}/{name}.txt" for name in lists]
        rounds = [
            {
                "from raw files": time_python(*command, f"data.store={scratch}/store{number}").seconds,
                "store reused": time_python(*command, f"data.store={scratch}/store{number}").seconds,
                "scikit-learn": time_python("-m", "benchmarks.projections", texts, scratch).seconds,
            }
            for number in range(3)
        ]
        seconds, settings = pd.DataFrame(rounds).median(), {"store": f"{scratch}/store0", **lists}
        calls = timeit.repeat(lambda: project(texts / "*.gz", **settings), number=1, repeat=6)
        seconds["in a running process"] = np.median(calls[1:])
        show(hardware(), pd.DataFrame({"seconds": seconds, "x peer": seconds["scikit-learn"] / seconds}))
        both = pd.read_csv(f"{scratch}/out/projections.csv")["both"]
        print(f"Counts equal to the peer's: {(both == np.load(f'{scratch}/both.npy').ravel()).mean():.2%}")


if __name__ == "__main__":
    with_scikit_learn(*sys.argv[1:]) if sys.argv[1:] else main()
