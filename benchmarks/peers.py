"""What a researcher would write with other libraries: python -m benchmarks.peers NAME FOLDER.

FOLDER has `texts/`, `vectors/` (gensim's own files, one for each period) and `case.json`. A peer is a generator: it
imports, yields, and then does the work, whose seconds are printed.
"""

import json
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from benchmarks.reading import rows_of


def by_period(folder, case):
    texts = defaultdict(list)
    for row in rows_of(folder / "texts"):
        texts[int(row["year"]) // case["years"]].append(row["text"])
    return [texts[period] for period in sorted(texts)]


def sentences_of(texts):
    from gensim.utils import simple_preprocess

    return (simple_preprocess(sentence, min_len=1) for text in texts for sentence in re.split(r"[.!?]\s", text))


def saved_vectors(folder):
    from gensim.models import KeyedVectors

    return [KeyedVectors.load(str(path), mmap="r") for path in sorted(folder.glob("vectors/*.kv"))]


def rotate(vectors, onto):
    from scipy.linalg import orthogonal_procrustes

    shared = [word for word in vectors.index_to_key if word in onto]
    vectors.vectors = vectors.vectors @ orthogonal_procrustes(vectors[shared], onto[shared])[0]


def word2vec(folder, case):
    """gensim's skip-gram for each period, and Procrustes"""
    from gensim.models import Word2Vec

    yield
    models = []
    with tempfile.TemporaryDirectory() as scratch:
        for texts in by_period(folder, case):
            Path(scratch, "text").write_text("\n".join(map(" ".join, sentences_of(texts))), encoding="utf-8")
            model = Word2Vec(corpus_file=f"{scratch}/text", sg=1, epochs=case["epochs"], workers=case["threads"]).wv
            if models:
                rotate(model, models[-1])
            models.append(model)
            model.save(f"{scratch}/{len(models)}")


def importing(folder, case):
    """gensim's `load_word2vec_format`, and Procrustes"""
    from gensim.models import KeyedVectors

    yield
    models = [KeyedVectors.load_word2vec_format(path) for path in sorted(folder.glob("vectors/*.txt"))]
    for earlier, later in pairwise(models):
        rotate(later, earlier)


def bigrams(folder, case):
    """gensim's `Phrases`"""
    from gensim.models import Phrases

    yield
    Phrases(sentences_of(row["text"] for row in rows_of(folder / "texts"))).export_phrases()


def ppmi(folder, case, factorise=None):
    """gensim's tokenizer and SciPy's sparse matrices"""
    import gensim  # noqa: F401
    import numpy as np

    from benchmarks.ppmi_peer import scipy_ppmi

    yield
    for texts in by_period(folder, case):
        index = defaultdict(lambda: len(index))  # noqa: B023
        sentences = [[index[word] for word in words] for words in sentences_of(texts)]
        words = np.fromiter((word for words in sentences for word in words), np.int32)
        frequent = np.bincount(words) >= 5
        words = np.where(frequent, np.cumsum(frequent) - 1, -1)[words]
        table = scipy_ppmi(words, list(map(len, sentences)), frequent.sum())
        if factorise:
            factorise(table, 100, random_state=0)


def svd(folder, case):
    """the same, and scikit-learn's randomized SVD"""
    from sklearn.utils.extmath import randomized_svd

    yield from ppmi(folder, case, randomized_svd)


def wildcards(folder, case):
    """gensim's tokenizer and `Counter`"""
    import gensim  # noqa: F401

    yield
    for texts in by_period(folder, case):
        count_wildcards(sentences_of(texts))


def count_wildcards(sentences, size=3):
    def observations(words):
        for at, word in enumerate(words if len(words) > 1 else ()):
            first = max(0, min(at - size // 2, len(words) - size))
            yield word, (*words[first:at], "*", *words[at + 1 : first + size])

    counts = Counter()
    for words in sentences:
        counts.update(observations(words))
    return counts


def encoder(folder, case):
    """transformers on as many uses, 32 at a time"""
    import torch
    from transformers import AutoModel, AutoTokenizer

    yield
    name, uses = "FacebookAI/roberta-base", []
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    for texts in by_period(folder, case):
        text = " ".join(texts)
        for word in case["words"]:
            found = [match.start() for match in re.finditer(rf"\b{word}\b", text)][: case["uses"]]
            uses += [text[max(at - 200, 0) : at + len(word) + 200] for at in found]
    with torch.inference_mode():
        for start in range(0, len(uses), 32):
            model(**tokenizer(uses[start : start + 32], padding=True, return_tensors="pt"), output_hidden_states=True)


def neighbours(folder, case):
    """gensim: one word's neighbours in each period"""
    import gensim  # noqa: F401

    yield
    for vectors in saved_vectors(folder):
        vectors.most_similar("peace")


def analogies(folder, case):
    """gensim's `evaluate_word_analogies`"""
    import gensim  # noqa: F401

    yield
    for vectors in saved_vectors(folder):
        vectors.evaluate_word_analogies(case["analogies"])


def export(folder, case):
    """gensim's `save_word2vec_format`"""
    import gensim  # noqa: F401

    yield
    with tempfile.TemporaryDirectory() as scratch:
        for vectors in saved_vectors(folder):
            vectors.save_word2vec_format(f"{scratch}/vectors.txt")


def scan(folder, case):
    """a regular expression over the raw files"""
    yield
    for texts in by_period(folder, case):
        text = " ".join(texts).lower()
        lines = [text[max(m.start() - 40, 0) : m.end() + 40] for m in re.finditer(r"\bslavery\b", text)]
        Counter(re.findall(r"\w+", " ".join(lines)))


def counts(folder, case):
    """scikit-learn's `CountVectorizer` and a sparse product"""
    from sklearn.feature_extraction.text import CountVectorizer

    yield
    for texts in by_period(folder, case):
        found = CountVectorizer(vocabulary=case["terms"] + case["universe"], binary=True).transform(texts)
        (found[:, : len(case["terms"])].T @ found[:, len(case["terms"]) :]).toarray()


if __name__ == "__main__":
    work = globals()[sys.argv[1]](Path(sys.argv[2]), json.loads(Path(sys.argv[2], "case.json").read_text()))
    next(work)
    started = time.perf_counter()
    next(work, None)
    print(time.perf_counter() - started)
