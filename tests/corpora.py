"""Small corpora whose answers are known."""

import numpy as np
import pandas as pd

from semtorch.corpus.corpus import Corpus
from semtorch.corpus.store.build import open_store
from semtorch.settings import DataSettings

QUICK = {"dim": 16, "epochs": 5, "sample": 0, "progress": False}
TOPICS = ("farm", "tech", "law", "sea", "art", "war")


def topic_frame(documents=600, seed=0, years=(1990, 2010)):
    """Each sentence keeps to one topic. `mouse` moves from the first topic to the second halfway through the years."""
    random = np.random.default_rng(seed)
    rows = []
    for year in np.sort(random.integers(*years, documents)):
        sentences = []
        for topic in random.choice(TOPICS, 8):
            words = [f"{topic}{number}" for number in random.integers(12, size=10)]
            if topic == TOPICS[int(year >= sum(years) / 2)] and random.random() < 0.7:
                words[random.integers(10)] = "mouse"
            sentences.append(" ".join(words) + ".")
        rows.append({"year": year, "author": f"author{len(rows) % 7}", "text": " ".join(sentences)})
    return pd.DataFrame(rows)


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def contents(path, **settings):
    store = open_store(DataSettings(path=path, **settings))
    return [store.words[0][word] for word in store.words[1][store.tokens]], store.documents[
        ["day", "token_end"]
    ].to_numpy().tolist()


def corpus_of(path, **settings):
    return Corpus.open(DataSettings(path=path, **{"min_count": 1, **settings}))


def words_of(path, **settings):
    """Each document's words."""
    store = open_store(DataSettings(path=path, **settings))
    words = np.array(store.words[0], object)[store.words[1][store.tokens]]
    return [" ".join(part) for part in np.split(words, store.document_offsets[1:-1])]


def prose(seed, words=60):
    """A text like no other."""
    return " ".join(f"w{number}" for number in np.random.default_rng(seed).integers(3000, size=words)) + "."
