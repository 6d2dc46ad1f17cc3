"""The jobs of `benchmarks.overview`: each feature's settings and its peer, and the inputs that they need."""

import json
import shutil
from typing import NamedTuple

import numpy as np
import pandas as pd
from gensim.models import KeyedVectors

import semtorch
from benchmarks.common import data_folder
from semtorch.corpus.corpus import Corpus
from semtorch.settings import DataSettings, usable_cores

SIZES = {
    "small": {"years": 20, "epochs": 10, "uses": 10, "gold": "semeval_en_downsampled"},
    "large": {"years": 10, "epochs": 2, "uses": 50, "gold": "semeval_en_usages"},
}
ON_WORDNET = ("model=concepts", "task=concepts", "task=antonymy", "task=senses", "task=function")  # of one size
VECTORS_ONLY = {"change.test": False, "report.top": 0}  # as the peers do; both have rows of their own
WORDS, PEACE = ["power", "interest"], {"task.word": "peace"}


class Job(NamedTuple):
    settings: dict
    peer: str | None = None  # a function of benchmarks.peers that does the same job


def jobs(folder, case, wordnet):
    """By feature. Those with `data.path` start from the raw files, with no store."""
    texts = {"data.path": folder / "texts", "data.period": f"{case['years']}y"}
    run, base, plain = {"checkpoint": folder / "run"}, {"checkpoint": folder / "base"}, texts | VECTORS_ONLY
    lists = texts | {"task.terms": case["terms"], "task.universe": case["universe"]}
    glove, epochs = next(data_folder().glob("glove/glove.6B*")), {"model.epochs": case["epochs"]}
    few = {"task.terms": case["terms"][:5], "task.universe": case["universe"][:30]}
    models = {
        "joint": Job(plain | epochs, "word2vec"),
        "sgns": Job(plain | epochs, "word2vec"),
        "ppmi": Job(plain, "ppmi"),
        "svd": Job(plain, "svd"),
        "features": Job(plain, "wildcards"),
        "contextual": Job(texts | {"change.words": WORDS, "model.uses": case["uses"], "report.top": 0}, "encoder"),
        "vectors": Job({"data.path": list(map(str, sorted(folder.glob("vectors/*.txt"))))} | VECTORS_ONLY, "importing"),
        "concepts": Job({"data.path": wordnet, "model.thesaurus": data_folder() / "roget1911/22.txt"}),
    }
    tasks = {
        "changes": Job(run),
        "planted": Job(texts | epochs | {"task.models": ["joint"]}),
        "shifted": Job(texts | epochs | {"task.models": ["sgns"]}),
        "laws": Job(run),
        "recommend": Job(texts | epochs | {"task.item": "country"}),
        "terms": Job(texts, "bigrams"),
        "similarity": Job(run | {"task.path": case["analogies"]}, "analogies"),
        "export": Job(run, "export"),
        "gold": Job({"checkpoint": folder / "gold", "task.path": data_folder() / case["gold"]}),
        "report": Job(run),
        "together": Job(run),
        "indicators": Job({"checkpoint": folder / "short", "task.path": folder / "index.csv"}),
        "word": Job(run | PEACE),
        "pair": Job(run | PEACE | {"task.others": WORDS}),
        "axis": Job(run | {"task.words": ["peace"], "task.start": ["war"], "task.end": ["trade"]}),
        "neighbours": Job(run | {"task.words": ["peace"]}, "neighbours"),
        "counterparts": Job(run | PEACE | {"task.period": "1990"}),
        "collocates": Job(run | {"task.word": "slavery"}, "scan"),
        "concordance": Job(run | {"task.word": "slavery", "task.limit": 10**6}, "scan"),
        "project": Job(lists, "counts"),
        "coherence": Job(lists | few),
        "transfer": Job(lists | {"task.targets": WORDS, "task.vectors": glove}),
        "features": Job(texts | PEACE, "wildcards"),
        "classes": Job(texts),
        "themes": Job(base | texts),
        "concepts": Job(base | PEACE),
        "antonymy": Job(base | PEACE),
        "senses": Job(base | PEACE | {"task.sentence": "The war ended and peace came."}),
        "function": Job(base | {"task.relation": "hypernymy"}),
    }
    return {f"model={name}": job for name, job in models.items()} | {f"task={name}": job for name, job in tasks.items()}


def write_texts(folder, size):
    """The large corpus is the UN's. The small one is the bundled addresses, with each speaker as the `country`."""
    if size == "large":
        shutil.copytree(data_folder() / "ungdc", folder, ignore=shutil.ignore_patterns("*.txt"))
        return
    store = Corpus.open(DataSettings()).store
    folder.mkdir()
    with (folder / "texts.jsonl").open("w", encoding="utf-8") as file:
        for number, (text, columns) in enumerate(store.records(np.arange(len(store.documents)))):
            row = {"year": store.date(number)[:4], "country": columns["president"], "text": text}
            print(json.dumps(row), file=file)


def prepare(folder, size, wordnet, accelerator):
    """Fill the folder with texts, runs and the same vectors in gensim's files. Returns what `case.json` holds."""
    if (folder / "case.json").exists():
        return json.loads((folder / "case.json").read_text())
    (folder / "vectors").mkdir(parents=True)
    write_texts(folder / "texts", size)
    case = SIZES[size] | {"threads": usable_cores(), "words": WORDS}
    quiet = {"accelerator": accelerator, "progress": False, "epochs": case["epochs"], "store": str(folder / "stores")}
    run = semtorch.train(folder / "texts", period=f"{case['years']}y", out=folder / "run", **quiet)
    semtorch.train(folder / "texts", period=f"{case['years'] // 4}y", out=folder / "short", **quiet)
    semtorch.train(data_folder() / case["gold"], out=folder / "gold", **quiet)
    for period in run:
        vectors = KeyedVectors(run[period].vector_size)
        vectors.add_vectors(run[period].index_to_key, run[period].vectors)
        vectors.save(str(folder / f"vectors/{period}.kv"))
        run[period].save_word2vec_format(folder / f"vectors/{period}.txt")
    if not (base := folder.parent / "base").exists():
        thesaurus = data_folder() / "roget1911/22.txt"
        semtorch.train(wordnet, model="concepts", thesaurus=thesaurus, out=base, progress=False)
    (folder / "base").symlink_to(base)
    years = np.arange(1790, 2025)
    pd.DataFrame({"year": years, "index": np.sin(years / 7)}).to_csv(folder / "index.csv", index=False)
    words = [word for word in run.vectors.words[100:1000] if word.isalpha() and len(word) > 1 and word not in WORDS]
    case |= {"terms": words[:200:2], "universe": words[1:200:2]}
    case["analogies"] = str(data_folder() / "wordsim/questions-words.txt")
    (folder / "case.json").write_text(json.dumps(case))
    return case
