"""Small corpora whose answers are known."""

import numpy as np
import pandas as pd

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
