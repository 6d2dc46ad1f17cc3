"""gensim's skip-gram in corpus_file mode, its fastest. Prints the seconds of the training loop.

python -m benchmarks.gensim_peer SENTENCES OUT DIM WINDOW EPOCHS THREADS SEED
"""

import sys
import time

from gensim.models import Word2Vec


def main() -> None:
    sentences, out = sys.argv[1:3]
    dim, window, epochs, threads, seed = map(int, sys.argv[3:])
    settings = {"sg": 1, "negative": 5, "sample": 1e-3, "min_count": 5}
    model = Word2Vec(vector_size=dim, window=window, workers=threads, seed=seed, **settings)
    model.build_vocab(corpus_file=sentences)
    started = time.perf_counter()
    model.train(corpus_file=sentences, total_words=model.corpus_total_words, epochs=epochs)
    print(time.perf_counter() - started)
    model.wv.save(out)


if __name__ == "__main__":
    main()
