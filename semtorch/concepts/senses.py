"""Senses: telling them apart in a sentence, and finding those that disagree with their stated relations."""

import re

import numpy as np
import pandas as pd
from scipy import sparse

from semtorch.concepts.algebra import angular_distance
from semtorch.concepts.graph import averaging, matrix
from semtorch.concepts.learning import in_blocks
from semtorch.concepts.lexicon import spelling
from semtorch.concepts.vectors import ConceptualVectors
from semtorch.errors import NotFoundError
from semtorch.vectors.search import normalize_rows, row_products

_SHARED_WORDS = 2.0
_COMMONNESS = 0.02  # beside the cosine of the concepts


def fit_in_context(base: ConceptualVectors, said: sparse.csr_array, candidates: pd.DataFrame) -> pd.DataFrame:
    """Scores candidates, which have a `sense`, its `rank`, and a `row` of `said` (texts, words)."""
    graph = base.graph
    rows = candidates["row"].to_numpy()
    senses = candidates["sense"].to_numpy()
    own = graph.defining + graph.denying + 0.5 * averaging(graph.senses.T.tocsr())
    glosses = own[senses] + 0.5 * averaging(graph.similar[senses]) @ own
    with_siblings = sparse.csr_array(base.space.generators.numpy() * (base.thesaurus.heights() <= 1))
    concepts = row_products(normalize_rows(said @ base.words)[rows], base.senses[senses] @ with_siblings)
    shared = row_products(normalize_rows(said)[rows], normalize_rows(glosses))
    score = concepts + _SHARED_WORDS * shared - _COMMONNESS * np.log(candidates["rank"])
    return candidates.assign(concepts=concepts, shared_words=shared, score=score)


def disambiguate(base: ConceptualVectors, word: str, sentence: str, pos: str | None) -> pd.DataFrame:
    """`banks` has its own senses and those of `bank`. After an article, a word is no verb."""
    lemmas = {base.lexicon.get(word), *base.lexicon.lemmas(spelling(word))}
    members = base.dictionary.members
    candidates = (
        members[members["word"].isin([base.lexicon.words[lemma] for lemma in lemmas])]
        .drop_duplicates("sense")
        .assign(row=0)
    )
    parts = base.dictionary.senses["pos"].to_numpy()[candidates["sense"]]
    if pos:
        candidates = candidates[parts == ("r" if pos.lower().startswith("adv") else pos[0].lower())]
    elif re.search(rf"\b(the|an?) {re.escape(word)}\b", sentence, re.IGNORECASE) and (parts != "v").any():
        candidates = candidates[parts != "v"]
    if candidates.empty:
        wanted = f"{word!r} as {pos}" if pos else repr(word)
        raise NotFoundError(f"The dictionary has no sense of {wanted}. Add its definitions.")
    said = base.mentions([sentence])
    said.data[np.isin(said.indices, list(lemmas))] = 0
    if not said.data.any():
        raise NotFoundError(
            f"The base knows no other word of this sentence, so nothing tells the senses of {word!r} apart."
        )
    table = fit_in_context(base, said, candidates)
    table = table.join(base.dictionary.senses[["pos", "definition"]], on="sense")
    strongest = base.senses[table["sense"].to_numpy()].toarray()
    table["concept"] = np.where(strongest.any(axis=1), np.array(base.thesaurus.names)[strongest.argmax(axis=1)], "")
    return table.sort_values("score", ascending=False, ignore_index=True)[
        ["score", "pos", "rank", "concept", "definition"]
    ]


def judge_on_examples(base: ConceptualVectors) -> pd.DataFrame:
    """Accuracy on the dictionary's example sentences, which learning never reads, beside three baselines.

    The choice is among a word's senses in the right part of speech. Even senses, which set the weights, are left out.
    """
    senses = base.dictionary.senses
    members = base.dictionary.members
    members = members.assign(pos=senses["pos"].to_numpy()[members["sense"]])
    members = members[members.duplicated(["word", "pos"], keep=False)]
    sentences = senses["examples"].str.split("\n").explode().loc[lambda s: (s != "") & (s.index % 2 == 1)]
    items = members.merge(sentences.rename("sentence"), left_on="sense", right_index=True)
    words = items["word"].map(base.lexicon.index).to_numpy(int)
    said = base.mentions(items["sentence"].tolist())
    own = said * matrix(np.arange(len(words)), words, 1, said.shape)
    used = np.flatnonzero(np.diff(own.indptr))
    items = items.iloc[used].reset_index(drop=True)
    said = (said - own)[used]
    if items.empty:
        raise NotFoundError("The dictionary has no example of a word with several senses. Add a column of examples.")
    candidates = (
        items[["word", "pos"]].assign(row=items.index, answer=items["sense"]).merge(members, on=["word", "pos"])
    )
    table = fit_in_context(base, said, candidates)
    definitions = (base.graph.defining + base.graph.denying)[table["sense"].to_numpy()] > 0
    table["lesk"] = row_products((said > 0)[table["row"].to_numpy()].astype(float), definitions)
    table["first"] = 0
    table = table.sort_values("rank", kind="stable", ignore_index=True)  # a tie goes to the commoner sense
    right = table["sense"] == table["answer"]
    methods = {"semtorch": "score", "its concepts alone": "concepts", "Lesk": "lesk", "first sense": "first"}
    accuracy = {name: right[table.groupby("row")[column].idxmax()].mean() for name, column in methods.items()}
    accuracy["random"] = right.groupby(table["row"]).mean().mean()
    return pd.DataFrame({"method": list(accuracy), "accuracy": list(accuracy.values()), "sentences": len(items)})


def disagreements(base: ConceptualVectors) -> pd.DataFrame:
    """For each sense: the mean angle to its relations' targets (from its AntiR for an antonym), and the worst."""
    links = base.dictionary.links
    links = links[links["kind"].isin(["antonym", "similar", "hypernym"])].drop_duplicates(
        ["sense", "kind", "target", "other"]
    )
    rows = np.where(
        links["target"] < 0, base.senses.shape[0] + links["other"].map(base.lexicon.index).fillna(0), links["target"]
    ).astype(int)
    everything = sparse.vstack([base.senses, base.words], "csr")
    angles = []
    for block in in_blocks(len(links)):
        own = base.spread(base.senses[links["sense"].to_numpy()[block]])
        opposed = (links["kind"] == "antonym").to_numpy()[block].copy()
        own[opposed] = base.space.anti(own[opposed])
        angles.append(angular_distance(own, base.spread(everything[rows[block]])).numpy())
    links = links.assign(angle=np.concatenate(angles))
    table = links.sort_values("angle", ascending=False).drop_duplicates("sense").set_index("sense")
    table = table.assign(disagreement=links.groupby("sense")["angle"].mean(), relations=links["sense"].value_counts())
    # One odd relation says less than several.
    usual = table["disagreement"].mean()
    table = table.iloc[
        np.argsort(-(table["disagreement"] - usual) * np.sqrt(table["relations"].clip(upper=5)), kind="stable")
    ]
    table = table.join(base.dictionary.senses["definition"]).rename(columns={"kind": "worst_relation", "other": "with"})
    return table[["word", "definition", "disagreement", "relations", "worst_relation", "with"]].reset_index(drop=True)
