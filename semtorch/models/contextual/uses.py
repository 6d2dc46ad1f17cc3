"""Sampling the uses of target words, and finding each in its source text."""

import re

import numpy as np
import pandas as pd

from semtorch.corpus.corpus import Corpus
from semtorch.corpus.occurrences import scan
from semtorch.corpus.readers.gold_folders import TARGET_FORM, TARGET_START
from semtorch.errors import SemtorchError
from semtorch.settings import ChangeSettings

_FUNCTION_WORDS = 150  # the most frequent words, which are not chosen as targets unasked
_REFERENCE_WORDS = 48
_REFERENCE_RANKS = 1000
_REFERENCE_USES = 12  # of each word, over all periods
_REFERENCE_CONTEXT = 60  # characters: there are many of them, and short ones do as well
_POS_SUFFIX = re.compile(r"(?<=\w)_(nn|vb|adj|adv)\b")  # SemEval's, which no encoder has seen


def choose_targets(corpus: Corpus, change: ChangeSettings, count: int) -> np.ndarray:
    """The words to embed. Choosing them by how much they seem to change would spoil the test."""
    index = {word: number for number, word in enumerate(corpus.words)}
    if named := change.words or corpus.store.manifest["targets"]:
        targets = np.unique([index[form] for form in map(corpus.store.tokenizer.normalize, named) if form in index])
    else:
        enough = (corpus.counts >= change.min_count).sum(axis=0) >= min(2, len(corpus.periods))
        words = np.array([word for word in np.flatnonzero(enough) if not corpus.words[word].isdecimal()])
        skipped = min(_FUNCTION_WORDS, max(0, len(words) - count))
        targets = words[skipped : skipped + count]
    if not len(targets):
        raise SemtorchError("No target word is used often enough. Check change.words, or lower change.min_count.")
    return targets


def sample_reference(corpus: Corpus, repeated: np.ndarray, context: int, seed: int) -> pd.DataFrame:
    """Uses of ordinary words of all periods. They show what the encoder's vectors share, and each period's style."""
    per_period = -(-_REFERENCE_USES // len(corpus.periods))
    usual = np.flatnonzero((corpus.counts >= per_period).sum(axis=0) == len(corpus.periods))
    skipped = min(_FUNCTION_WORDS, max(0, len(usual) - _REFERENCE_WORDS))
    words = np.random.default_rng(seed).permutation(usual[skipped : skipped + _REFERENCE_RANKS])[:_REFERENCE_WORDS]
    words = words if len(words) else np.arange(1)
    uses = sample_uses(corpus, words, repeated, per_period, min(context, _REFERENCE_CONTEXT), seed)
    kept = uses.sample(frac=1, random_state=np.random.default_rng(seed)).groupby("word").head(_REFERENCE_USES)
    return kept.sort_index(ignore_index=True)


def sample_uses(
    corpus: Corpus, targets: np.ndarray, repeated: np.ndarray, most: int, context: int, seed: int
) -> pd.DataFrame:
    """Up to `most` uses of each word in each period, whatever the other targets; none that is `repeated` (tokens,).

    The columns are word, period, document, position, text, and the target's start and end in that.
    """
    store = corpus.store
    kept = pd.DataFrame()
    for found in scan(corpus, np.isin(corpus.word_of_type, targets)):
        found = found[~repeated[found["position"]]]
        lots = pd.util.hash_array(pd.util.hash_array(found["position"].to_numpy()) + np.uint64(seed))
        kept = pd.concat([kept, found.assign(lot=lots)]).sort_values("lot").groupby(["word", "period"]).head(most)

    uses = kept.sort_values(["document", "position"], ignore_index=True)
    windows = []
    documents, firsts = np.unique(uses["document"], return_index=True)
    for document, positions, (text, columns) in zip(
        documents, np.split(uses["position"].to_numpy(), firsts[1:]), store.records(documents), strict=True
    ):
        text, spans = store.locate(document, text, positions)
        for start, end in spans.tolist():
            target = (
                columns[TARGET_FORM]
                if columns.get(TARGET_START) == str(start)
                else _POS_SUFFIX.sub("", text[start:end])
            )
            left, right = (
                re.sub(r"\s+", " ", _POS_SUFFIX.sub("", part))
                for part in (text[max(0, start - context) : start], text[end : end + context])
            )
            windows.append((left + target + right, len(left), len(left) + len(target)))
    uses[["text", "start", "end"]] = pd.DataFrame(windows)
    return uses.drop(columns="lot")
