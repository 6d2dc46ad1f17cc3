"""The example of docs/evaluation.md: a researcher's own model."""

from gensim.models import Word2Vec


def cbow(sentences, settings):
    model = Word2Vec(sentences, vector_size=settings.model.dim, sample=settings.model.sample, seed=settings.seed)
    return model.wv.index_to_key, model.wv.vectors
