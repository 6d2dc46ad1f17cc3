"""Conceptual vectors: python -m benchmarks.antonymy WORDNET FOLDER [fit]. The two bases are kept in FOLDER.

`fit` writes the scorer's weights anew. It sees a base without links, the training pairs of the lexical split, and
random pairs of their words. The validation pairs chose the clues; the test pairs and the GRE questions chose nothing.
"""

import json
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import semtorch
from benchmarks.common import data_folder, hardware, show, time_python
from semtorch.concepts.opposites import Opposites
from semtorch.concepts.scorer import WEIGHTS, Scorer
from semtorch.tasks.antonymy import antonymy
from semtorch.tasks.concepts import function, senses

PARTS = ("adjective", "verb", "noun")
RANDOM_CALLED = 0.03  # of random pairs in the worst part of speech


def split(part, name):
    return data_folder() / f"antonyms/antsynnet_lexical_split/{part}-pairs.{name}"


def fit(base):
    opposites, random, clues, labels, unrelated = Opposites(base), np.random.default_rng(0), [], [], []
    for part in PARTS:
        pairs = pd.read_table(split(part, "train"), header=None, keep_default_na=False)
        a, b, label = (
            pairs.assign(**{"0": pairs[0].map(base.lexicon.find), "1": pairs[1].map(base.lexicon.find)})[["0", "1", 2]]
            .dropna()
            .to_numpy(int)
            .T
        )
        clues.append(torch.from_numpy(opposites.clues.between(*opposites.profiles(a, b))).float())
        labels.append(torch.from_numpy(label).float())
        shuffled = opposites.profiles(random.choice(a, 3 * len(a)), random.choice(b, 3 * len(a)))
        unrelated.append(torch.from_numpy(opposites.clues.between(*shuffled)).float())
    torch.manual_seed(0)
    scorer, loss = Scorer(), torch.nn.functional.binary_cross_entropy_with_logits
    optimizer, x, y, noise = (
        torch.optim.AdamW(scorer.parameters(), 0.02, weight_decay=0.05),
        *map(torch.cat, (clues, labels, unrelated)),
    )
    for _ in range(700):
        optimizer.zero_grad()
        (loss(scorer(x), y) + 0.5 * loss(scorer(noise), torch.zeros(len(noise)))).backward()
        optimizer.step()
    with torch.no_grad():
        scorer.out.bias -= max(scorer(part).quantile(1 - RANDOM_CALLED) for part in unrelated)
    weights = {name: value.double().numpy().round(4).tolist() for name, value in scorer.state_dict().items()}
    Path(str(WEIGHTS)).write_text(json.dumps(weights) + "\n")


def scores(base, name):
    return pd.DataFrame({part: antonymy(base, split(part, name)).metrics for part in PARTS}).T.astype(float)


def main():
    wordnet, folder = sys.argv[1], Path(sys.argv[2])
    for links in ("false", "true"):
        if not (folder / links).exists():
            thesaurus = data_folder() / "roget1911/22.txt"
            settings = (
                f"data.path={wordnet}",
                f"model.thesaurus={thesaurus}",
                f"model.links={links}",
                f"out={folder / links}",
            )
            timing = time_python("train.py", "model=concepts", *settings)
            print(f"{hardware()}, links={links}: learned in {timing.seconds:.0f} s and {timing.peak_gb:.1f} GB")
    fair = semtorch.load(folder / "false")
    if sys.argv[3:] == ["fit"]:
        fit(fair)
        show("training pairs", scores(fair, "train"))
        show("validation pairs", scores(fair, "val"))
        return
    base = semtorch.load(folder / "true")
    show("test pairs, without links", scores(fair, "test"))
    print(antonymy(base, data_folder() / "antonyms/gre/devset.txt").metrics)
    show("senses", senses(base).table)
    show(
        "functions",
        pd.DataFrame({name: function(fair, name).metrics for name in ("synonymy", "hypernymy", "meronymy")}),
    )
    words = ["light", "hot", "buy", "existence", "car", "good", "ephemeral"]
    seconds = [timeit.repeat(lambda word=word: base.opposites(word), number=1, repeat=3)[1:] for word in words]
    pairs, started = (
        np.random.default_rng(0).choice(np.array(base.lexicon.words, object), (2, 1_000_000)),
        time.perf_counter(),
    )
    base.antonymy(*pairs)
    print(f"Opposites: up to {1000 * np.max(seconds):.0f} ms. A million pairs: {time.perf_counter() - started:.0f} s.")


if __name__ == "__main__":
    main()
