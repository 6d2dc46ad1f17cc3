"""Runs of words that are really one term: 一带/一路, or `human rights`."""

import numpy as np
import pandas as pd

from semtorch.corpus.corpus import Corpus
from semtorch.corpus.text.characters import is_han, to_codes

_MOST_TERMS = 300
_SAMPLED_TOKENS = 2_000_000
_LEAST_USES = 5
_LEAST_DOCUMENTS = 3  # in one period
_LEAST_BOUND = 0.3  # of the uses of its rarer end
_LEAST_LIFT = 20  # times as often as chance
_MOST_SAME_NEIGHBOUR = 0.8  # beyond that, it is a fragment of something longer
_MOST_CHARACTERS = 4  # longer Chinese runs are phrases, which the segmenter was right to split
_PARTICLES = "的了和与及是在等把对为也都就而并或将被这那个之其从向到以要我你他它们着不有中下较"
_GRAMMAR_SHARE = 0.0002  # of all tokens, times the squared length: function words are frequent and short


def find_split_terms(corpus: Corpus) -> list[str]:
    """Pairs and triples that hold much of a part's uses in some period, the most telling first."""
    documents = np.random.default_rng(0).permutation(corpus.documents())
    sizes = np.diff(corpus.store.document_offsets)[documents]
    documents = np.sort(documents[np.cumsum(sizes) - sizes < _SAMPLED_TOKENS])
    tokens = _tokens_of(corpus, documents)
    ranked = pd.concat([_runs(corpus, tokens, size) for size in (2, 3)]).sort_values("score", ascending=False)
    # Punctuation is not among the tokens, so only the text shows that nothing stands between the parts.
    records = zip(documents, corpus.store.records(documents), strict=True)
    texts = {document: " ".join(text.lower().split()) for document, (text, _) in records}
    candidates = ranked.drop_duplicates("term").head(2 * _MOST_TERMS)
    return [
        term
        for term, first in zip(candidates["term"], candidates["document"], strict=True)
        if any(term.lower() in text for text in (texts[first], *texts.values()))
    ][:_MOST_TERMS]


def _tokens_of(corpus: Corpus, documents: np.ndarray) -> pd.DataFrame:
    """A row for each token, and one with the word -1 before each sentence."""
    starts, stops = corpus.store.sentences_of(documents)
    rows = (stops - starts + 1)[np.cumsum(stops - starts) - (stops - starts) < 2 * _SAMPLED_TOKENS]
    place = np.arange(rows.sum()) - np.repeat(rows.cumsum() - rows, rows)
    positions = np.repeat(starts[: len(rows)], rows) + np.maximum(place - 1, 0)
    document = np.searchsorted(corpus.store.document_offsets, positions, "right") - 1
    word = np.where(place > 0, corpus.word_of_type[corpus.store.tokens[positions]], -1)
    tokens = pd.DataFrame({"word": word, "document": document, "period": corpus.document_period[document]})
    tokens["period_size"] = np.bincount(tokens["period"])[tokens["period"]]
    return tokens.assign(uses=tokens.groupby(["period", "word"])["word"].transform("size"))


def _runs(corpus: Corpus, tokens: pd.DataFrame, size: int) -> pd.DataFrame:
    words = pd.Series(corpus.words)
    totals = corpus.counts.sum(axis=0)
    word = tokens["word"].to_numpy()
    han = is_han(to_codes("".join(words.str[0])))
    length = words.str.len().to_numpy()
    grammar = np.where(han, words.isin(list(_PARTICLES)), totals > _GRAMMAR_SHARE * totals.sum() * length**2)
    grammar |= words.str.isdecimal().to_numpy(bool)
    parts = np.stack([np.roll(word, -step) for step in range(size)], axis=1)
    chinese = (han & ~grammar)[parts].all(axis=1) & (length[parts].sum(axis=1) <= _MOST_CHARACTERS)
    spaced = ~han[parts].any(axis=1) & ~grammar[parts[:, [0, -1]]].any(axis=1)
    at = np.flatnonzero((parts >= 0).all(axis=1) & (chinese | spaced))

    uses = tokens.iloc[at].assign(at=at, left=word[at - 1], right=word.take(at + size, mode="wrap"))
    uses["run"] = uses.groupby(["period", *parts[at].T]).ngroup()
    uses = uses[np.bincount(uses["run"], minlength=1)[uses["run"]] >= _LEAST_USES]
    runs = uses.groupby("run").agg(count=("at", "size"), documents=("document", "nunique"), at=("at", "first"))
    keep = runs["documents"] >= _LEAST_DOCUMENTS
    for side in ("left", "right"):
        beside = uses[(uses[side] >= 0) & ~grammar[uses[side]]].groupby(["run", side]).size().groupby("run").max()
        keep &= beside.reindex(runs.index, fill_value=0) <= _MOST_SAME_NEIGHBOUR * runs["count"]
    rarer, commoner = np.sort(tokens["uses"].to_numpy()[runs[["at"]].to_numpy() + np.array([0, size - 1])]).T
    lift = runs["count"] * tokens["period_size"].to_numpy()[runs["at"]] / rarer / commoner
    runs["score"] = runs["count"] / rarer * np.log(runs["count"]) * (runs["count"] / commoner) ** 0.25
    runs = runs[keep & (runs["count"] >= _LEAST_BOUND * rarer) & (lift >= _LEAST_LIFT)]
    terms = [("" if han[row[0]] else " ").join(corpus.words[part] for part in row) for row in parts[runs["at"]]]
    return runs.assign(term=terms, document=tokens["document"].to_numpy()[runs["at"]])
