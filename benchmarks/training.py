"""Training speed and quality beside gensim. docs/benchmarks.md gives the method.

python -m benchmarks.training [--corpus ungdc] [--dims 100 300] [--windows 5] [--threads 2] [--accelerator cpu]
"""

import argparse
import tempfile
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.models import KeyedVectors

import semtorch
from benchmarks.common import data_folder, hardware, quality, show, time_python
from semtorch.corpus.store.build import open_store
from semtorch.settings import DataSettings

LANGUAGES = {"ungdc": "en", "zh_histories": "lzh"}
ONE_PERIOD = "data.periods=[-100,2025]"
# Stems, branches, numerals, seasons, directions, colours, elements, ranks, livestock and kin.
CHARACTER_CLASSES = (
    "甲乙丙丁戊己庚辛壬癸 子丑寅卯辰巳午未申酉戌亥 二三四五六七八九 春夏秋冬 东西南北 "
    "青赤黄白黑 金木水火土 公侯伯男 马牛羊鸡犬豕 父母兄弟姊妹"
)


def classes_kept(vectors: semtorch.WordVectors) -> dict[str, float]:
    """The share of a character's class among as many of its nearest neighbours."""
    shares = [
        np.mean([other in members for other, _ in vectors.most_similar(character, topn=len(members) - 1)])
        for members in CHARACTER_CLASSES.split()
        for character in members
    ]
    return {"quality": float(np.mean(shares))}


def write_sentences(scratch: Path, corpus: str = "ungdc") -> tuple[Path, int]:
    """Our tokens as a text file, so that both train on the same words."""
    store = open_store(DataSettings(data_folder() / corpus, language=LANGUAGES[corpus], store=str(scratch / "store")))
    words = np.array(store.words[0], object)[store.words[1][store.tokens]].tolist()
    with (scratch / "sentences.txt").open("w", encoding="utf-8") as stream:
        stream.writelines(" ".join(words[a:b]) + "\n" for a, b in pairwise(store.sentence_offsets.tolist()))
    return scratch / "sentences.txt", len(words)


def run_ours(options: argparse.Namespace, scratch: Path, *settings: str) -> semtorch.Run:
    time_python(
        "train.py",
        f"data.path={data_folder() / options.corpus}",
        f"data.language={LANGUAGES[options.corpus]}",
        f"data.store={scratch / 'store'}",
        f"out={scratch / 'run'}",
        f"threads={options.threads}",
        f"trainer.accelerator={options.accelerator}",
        *("overwrite=true", "change.test=false", "report.top=0"),
        *("model.negatives=5", "model.sample=1e-3", "data.min_count=5", f"model.epochs={options.epochs}"),
        *settings,
    )
    return semtorch.load(scratch / "run")


def training_loops(options: argparse.Namespace, scratch: Path, dim: int, window: int) -> pd.DataFrame:
    sentences, words = write_sentences(scratch, options.corpus)
    score, rows = quality if options.corpus == "ungdc" else classes_kept, []
    ours = {"semtorch": ONE_PERIOD} | ({"semtorch, nine periods": "data.period=10y"} if options.periods else {})
    for seed in range(1, options.seeds + 1):
        peer = time_python(
            "-m",
            "benchmarks.gensim_peer",
            sentences,
            scratch / "kv",
            dim,
            window,
            options.epochs,
            options.threads,
            seed,
        )
        theirs = KeyedVectors.load(str(scratch / "kv"))
        scores = score(semtorch.WordVectors(theirs.index_to_key, theirs.vectors))
        rows.append({"trainer": "gensim", "speed": options.epochs * words / float(peer.output), **scores})
        for name, periods in ours.items():
            run = run_ours(options, scratch, periods, f"model.dim={dim}", f"model.window={window}", f"seed={seed}")
            scores = score(run[run.periods[0]]) if periods == ONE_PERIOD else {}
            rows.append({"trainer": name, "speed": run.metrics["words_per_second"], **scores})
    by_trainer = pd.DataFrame(rows).groupby("trainer")
    table, speed = by_trainer.mean().drop(columns="speed"), by_trainer["speed"].median()
    table.insert(0, "M words/s", speed / 1e6)
    table.insert(1, "x gensim", speed / speed["gensim"])
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=list(LANGUAGES), default="ungdc")
    parser.add_argument("--dims", type=int, nargs="+", default=[100, 300])
    parser.add_argument("--windows", type=int, nargs="+", default=[5])
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--periods", action="store_true", help="also train the UN corpus by decade")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--accelerator", default="cpu")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print(f"{hardware()}; {options.threads} threads; accelerator {options.accelerator}")
    with tempfile.TemporaryDirectory() as scratch:
        for dim, window in product(options.dims, options.windows):
            show(f"{options.corpus}, dim {dim}, window {window}", training_loops(options, Path(scratch), dim, window))


if __name__ == "__main__":
    main()
