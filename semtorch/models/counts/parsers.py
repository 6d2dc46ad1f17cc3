"""Parses of a corpus's sentences: its own from CoNLL-U, spaCy's, or Link Grammar's."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from semtorch.corpus.corpus import Corpus
from semtorch.corpus.readers.conllu import ARCS
from semtorch.errors import SemtorchError

_INSTALL_SPACY = 'In the checkout: pip install ".[parse]", and python -m spacy download en_core_web_sm'
_LONGEST_SENTENCE = 5000  # characters


class Parse(NamedTuple):
    words: list[str]
    links: list[tuple[int, int, str]]  # head, dependent and label; Link Grammar's have no head
    directed: bool = True


def stored_parses(corpus: Corpus, documents: np.ndarray) -> Iterator[Parse | None]:
    """None for a sentence that has no tree."""
    for document, (_, columns) in zip(documents, corpus.store.records(documents), strict=True):
        if ARCS not in columns:
            raise SemtorchError(
                f"{corpus.store.place(document)} has no parse. Give CoNLL-U files alone, or set model.parser."
            )
        for sentence in columns[ARCS].split("\n"):
            words, heads, labels = zip(*(cell.rsplit(" ", 2) for cell in sentence.split("\t")), strict=True)
            if "_" in heads:
                yield None
            else:
                yield Parse(
                    list(words), [(int(head) - 1, at, labels[at]) for at, head in enumerate(heads) if head != "0"]
                )


def sentence_texts(corpus: Corpus, documents: np.ndarray) -> Iterator[str]:
    """As they were written, with a full stop. One that is far too long for a parser is empty."""
    store = corpus.store
    for document, (text, _) in zip(documents, store.records(documents), strict=True):
        starts, stops = store.sentences_of(np.array([document]))
        text, spans = store.locate(document, text, np.r_[starts, stops - 1])
        for start, stop in zip(spans[: len(starts), 0], spans[len(starts) :, 1], strict=True):
            ending = text[stop : stop + 1] if text[stop : stop + 1] in tuple("?!。？！") else "."
            yield " ".join(text[start:stop].split()) + ending if stop - start < _LONGEST_SENTENCE else ""


class Spacy:
    def __init__(self, name: str) -> None:
        try:
            import spacy

            self._pipeline = spacy.load(name, exclude=["ner", "lemmatizer"])
        except (ImportError, OSError) as error:
            cause = "spaCy is not installed" if isinstance(error, ImportError) else f"spaCy cannot load {name}"
            raise SemtorchError(
                f"These texts have no parses, and {cause}. {_INSTALL_SPACY}; or set model.parser."
            ) from None

    def __call__(self, sentences: Iterable[str]) -> Iterator[Parse | None]:
        for parsed in self._pipeline.pipe(sentences):
            links = [(token.head.i, token.i, token.dep_) for token in parsed if token.head != token]
            yield (
                Parse([token.text for token in parsed], links) if len(parsed) and parsed.has_annotation("DEP") else None
            )
