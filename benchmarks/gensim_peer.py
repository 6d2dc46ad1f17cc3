"""gensim's skip-gram in corpus_file mode, its fastest. Prints the seconds of the training loop.

python -m benchmarks.gensim_peer SOURCE OUT DIM THREADS SEED
SOURCE is a file of tokenized sentences, or a folder of raw JSON lines, which gensim then tokenizes itself.
"""

import json
import re
import sys
import time
from pathlib import Path

from gensim.models import Word2Vec
from gensim.utils import simple_preprocess
from smart_open import open as open_any


def tokenize(folder: Path, target: Path) -> Path:
    with target.open("w", encoding="utf-8") as sentences:
        for path in sorted(folder.glob("*.jsonl*")):
            with open_any(path, encoding="utf-8") as lines:
                for line in lines:
                    for sentence in re.split(r"[.!?]\s", json.loads(line)["text"]):
                        sentences.write(" ".join(simple_preprocess(sentence, min_len=1)) + "\n")
    return target


def main() -> None:
    source, out = map(Path, sys.argv[1:3])
    dim, threads, seed = map(int, sys.argv[3:])
    corpus = str(tokenize(source, out.with_suffix(".txt")) if source.is_dir() else source)
    model = Word2Vec(sg=1, vector_size=dim, window=5, negative=5, sample=1e-3, min_count=5, workers=threads, seed=seed)
    model.build_vocab(corpus_file=corpus)
    started = time.perf_counter()
    model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=1)
    print(time.perf_counter() - started)
    model.wv.save(str(out))


if __name__ == "__main__":
    main()
