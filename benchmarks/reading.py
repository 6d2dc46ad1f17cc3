"""From raw files to token ids, beside gensim for English and jieba for Chinese: python -m benchmarks.reading.

Each is timed in a fresh process, with its imports and dictionaries. Ours also cleans the text, finds boilerplate and
repeats, and writes the store.
"""

import gzip
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROUNDS = 3


def rows_of(folder):
    for path in sorted(Path(folder).glob("*.jsonl*")):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
            yield from map(json.loads, lines)


def texts_of(folder):
    return (row.get("text") or row["content"] for row in rows_of(folder))


def with_gensim(folder):
    from gensim.models import Word2Vec
    from gensim.utils import simple_preprocess

    Word2Vec().scan_vocab(map(simple_preprocess, texts_of(folder)))


def with_jieba(folder):
    import jieba

    jieba.setLogLevel("ERROR")
    counts = Counter()
    for text in texts_of(folder):
        counts.update(jieba.cut(text))


def with_semtorch(folder):
    from semtorch.corpus.store.build import open_store
    from semtorch.settings import DataSettings

    with tempfile.TemporaryDirectory() as stores:
        open_store(DataSettings(path=f"{folder}/*.jsonl*", store=stores))


def write_news(source, folder, documents=20_000):
    """Articles of 30 sentences drawn from the work reports, since no large modern corpus is free to share."""
    import random

    sentences, draw = "".join(texts_of(source)).replace("\n", "").split("。"), random.Random(0)
    with (folder / "news.jsonl").open("w", encoding="utf-8") as file:
        for _ in range(documents):
            print(json.dumps({"text": "。".join(draw.choices(sentences, k=30))}, ensure_ascii=False), file=file)


def main():
    import pandas as pd

    from benchmarks.common import data_folder, hardware, show, time_python

    data, rows = data_folder(), {}
    with tempfile.TemporaryDirectory() as news:
        write_news(data / "zh_gov_reports", Path(news))
        cases = {
            "English: UN": (data / "ungdc", "gensim"),
            "Chinese: generated news": (news, "jieba"),
            "Chinese: histories, as modern text": (data / "zh_histories", "jieba"),
            "Chinese: work reports": (data / "zh_gov_reports", "jieba"),
        }
        for tool in ("semtorch", "jieba"):  # Numba compiles once, and jieba caches its dictionary
            time_python("-m", "benchmarks.reading", tool, data / "zh_gov_reports")
        for name, (folder, peer) in cases.items():
            rounds = [
                [time_python("-m", "benchmarks.reading", tool, folder).seconds for tool in ("semtorch", peer)]
                for _ in range(ROUNDS)
            ]
            ours, theirs = pd.DataFrame(rounds).median()
            characters = sum(map(len, texts_of(folder))) / 1e6
            rows[name] = {"M characters": characters, "seconds": ours, "peer": theirs, "x peer": theirs / ours}
    show(hardware(), pd.DataFrame(rows).T)


if __name__ == "__main__":
    globals()[f"with_{sys.argv[1]}"](sys.argv[2]) if sys.argv[1:] else main()
