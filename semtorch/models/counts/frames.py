"""The frames in which each word stands, period by period: from n-grams or from parses."""

import logging
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from semtorch.compute import require_memory
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.readers.conllu import ARCS
from semtorch.corpus.text.words import WORD
from semtorch.errors import SemtorchError
from semtorch.models.contexts import ModelWithFrames
from semtorch.models.counts.ngrams import count_ngrams
from semtorch.models.counts.observations import tally
from semtorch.models.counts.parsers import Parse, Spacy, sentence_texts, stored_parses
from semtorch.models.interface import importable
from semtorch.vectors.frames import WILDCARD, Frames

log = logging.getLogger(__name__)

_BYTES_PER_TOKEN = 30
_SPACY_MODELS = {"en": "en_core_web_sm", "zh": "zh_core_web_sm"}


def count_frames(
    corpus: Corpus, model: ModelWithFrames, language: str | None, threads: int
) -> tuple[Frames, dict[str, Any]]:
    """The frames that are seen `data.min_count` times, and the metrics of parsing."""
    metrics: dict[str, Any] = {}
    require_memory(_BYTES_PER_TOKEN * int(corpus.period_sizes.sum()), "Use less text, or model=ppmi.")
    if model.frames == "ngrams":
        frames = count_ngrams(corpus, model.ngram, corpus.min_count, threads)
    else:
        labels = model.contexts == "arcs" if model.labels is None else model.labels
        frames, metrics = _count_parses(
            corpus, _parser(corpus, model, language, threads), model.contexts == "arcs", labels, threads
        )
    if not frames.counts.nnz:
        raise SemtorchError(
            f"No frame is seen {corpus.min_count} times. Lower data.min_count or model.ngram, or use more text."
        )
    return frames, metrics | {"frames": len(frames.names)}


def _parser(
    corpus: Corpus, model: ModelWithFrames, language: str | None, threads: int
) -> Callable[[np.ndarray], Iterable[Parse | None]]:
    language = (language or corpus.store.tokenizer.language or "en").partition("-")[0]
    parse: Callable[[Iterable[str]], Iterable[Parse | None]]
    if model.contexts == "disjuncts":
        from semtorch.models.counts.link_grammar import LinkGrammar

        parse = LinkGrammar(language, threads)
    elif model.parser is None and ARCS in next(corpus.store.records(corpus.documents()[:1]))[1]:
        return lambda documents: stored_parses(corpus, documents)
    else:
        usual = _SPACY_MODELS.get(language, f"{language}_core_news_sm")
        parse = Spacy(importable(model.parser or usual, "model.parser"))
    log.info("Parsing %s words.", f"{corpus.period_sizes.sum():,}")
    return lambda documents: parse(sentence_texts(corpus, documents))


def frames_of(parse: Parse, words: list[str], arcs: bool, labels: bool) -> Iterator[tuple[int, str]]:
    """Each word's whole frame, or each of its arcs. Punctuation, which is "" in `words`, takes no part.

    >>> parse = Parse(["the", "dog", "ran"], [(1, 0, "det"), (2, 1, "nsubj")])
    >>> dict(frames_of(parse, parse.words, False, True))[1], list(frames_of(parse, parse.words, True, False))[:2]
    ('the/det * ran/nsubj⁻¹', [(0, '* dog'), (1, 'the *')])
    """
    partners: list[list[tuple[int, str]]] = [[] for _ in words]
    inverse = "⁻¹" if parse.directed else ""
    for head, dependent, label in parse.links:
        if words[head] and words[dependent]:
            partners[head].append((dependent, words[dependent] + (f"/{label}" if labels else "")))
            partners[dependent].append((head, words[head] + (f"/{label}{inverse}" if labels else "")))
    for at, found in enumerate(partners):
        for group in [[partner] for partner in found] if arcs else filter(None, [found]):
            yield at, " ".join(name for _, name in sorted([*group, (at, WILDCARD)]))


def _count_parses(
    corpus: Corpus, parses: Callable[[np.ndarray], Iterable[Parse | None]], arcs: bool, labels: bool, threads: int
) -> tuple[Frames, dict[str, Any]]:
    offsets, row_words = corpus.rows()
    tokenizer = corpus.store.tokenizer
    spell = lru_cache(maxsize=None)(lambda form: "_".join(tokenizer.word_of(form).split()) if WORD.search(form) else "")
    codes = array("q")
    rows = array("i")
    code_of = dict[str, int]()
    sentences = 0
    failed = 0
    for period in range(len(corpus.periods)):
        row_of = {corpus.words[row_words[row]]: row for row in range(*offsets[period : period + 2])}
        for parse in parses(corpus.documents(period)):
            sentences = sentences + 1
            failed = failed + (parse is None)
            words = list(map(spell, parse.words)) if parse else []
            for at, frame in frames_of(parse, words, arcs, labels) if parse else ():
                if words[at] in row_of:
                    rows.append(row_of[words[at]])
                    codes.append(code_of.setdefault(frame, len(code_of)))
    if failed == sentences:
        raise SemtorchError(
            f"None of the {sentences:,} sentences has a parse. Check the texts, data.language and model.parser."
        )
    if failed:
        log.warning("%s of %s sentences have no parse, and give no frames.", f"{failed:,}", f"{sentences:,}")
    counts, kept = tally(np.array(codes), np.array(rows), len(row_words), corpus.min_count, threads)
    names = pa.array(list(code_of), pa.string()).take(kept)
    return Frames(names, sparse.csr_array(counts)), {"sentences": sentences, "sentences_not_parsed": failed}
