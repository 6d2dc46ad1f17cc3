"""Queries, the report and the test of relations: python -m benchmarks.exploring RUN, with a run of the UN corpus."""

import sys
import tempfile
import time
import timeit
from pathlib import Path

import pandas as pd
from gensim.models import KeyedVectors

import semtorch
from benchmarks.common import hardware, show, time_python
from tests.test_social import UNRELATED, share_found, share_related

QUERIES = {
    "word": "task.word=climate",
    "pair": "task.word=climate task.others=atmosphere,warming",
    "axis": "task.words=environment task.start=political,economic task.end=pollution,nature",
    "neighbours": "task.words=climate",
    "counterparts": "task.word=internet task.period=2010 task.target=1960",
    "collocates": "task.word=climate",
    "concordance": "task.word=climate",
    "report": "",
}


def neighbours(vectors):
    peer = KeyedVectors(vectors.vector_size)
    peer.add_vectors(vectors.index_to_key, vectors.vectors)
    words = vectors.index_to_key[:1000]
    ours, theirs = (
        min(timeit.repeat(work, number=1, repeat=5))
        for work in (lambda: vectors.most_similar_each(words), lambda: [peer.most_similar(word) for word in words])
    )
    return {"vocabulary": len(vectors), "seconds": ours, "gensim": theirs, "x gensim": theirs / ours}


def compare_neighbours(run):
    tables = {f"{size:,} rows": run.vectors.table[:size] for size in (30_000, 100_000)}
    cases = {name: semtorch.WordVectors(list(map(str, range(len(rows)))), rows) for name, rows in tables.items()}
    rows = {name: neighbours(vectors) for name, vectors in ({"last period": run[run.periods[-1]]} | cases).items()}
    show(f"{hardware()}: neighbours of 1,000 words", pd.DataFrame(rows).T)


def main():
    run, seconds = semtorch.load(sys.argv[1]), {}
    if sys.argv[2:]:
        compare_neighbours(run)
        return
    print(time_python("-m", "benchmarks.exploring", run.path, "neighbours").output)  # with an unrestricted BLAS
    with tempfile.TemporaryDirectory() as out:
        for task, settings in QUERIES.items():
            command = "evaluate.py", f"checkpoint={run.path}", f"task={task}", *settings.split(), f"out={out}"
            seconds[task] = sorted(time_python(*command).seconds for _ in range(3))[1]
        seconds["report.html, MB"] = Path(out, "report.html").stat().st_size / 1e6
    show("whole commands, seconds", pd.Series(seconds).to_frame("median"))
    started = time.perf_counter()
    rates = {f"unrelated {kind}": share_related(kind, seed=1) for kind in UNRELATED}
    for memories in ((0, 0), (0.5, 0.5), (0.8, 0.8), (0.5, 0), (0.8, 0), (0.9, 0)):
        rates[f"related, autocorrelations {memories}"] = share_found(*memories, seed=1, pairs=1000)
    show(f"called related, of 1,000 pairs ({time.perf_counter() - started:.0f} s)", pd.Series(rates).to_frame("share"))


if __name__ == "__main__":
    main()
