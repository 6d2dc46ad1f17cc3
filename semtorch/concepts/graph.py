"""A thesaurus and a dictionary as sparse matrices over words, senses and concepts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from semtorch.concepts.dictionary import Dictionary
from semtorch.concepts.lexicon import MARK, Lexicon, spelling
from semtorch.concepts.thesaurus import Thesaurus

_OTHER_PART_OF_SPEECH = 0.25
_FADING = 0.15  # a definition's first words say the most


def matrix(rows: object, columns: object, weights: object, shape: tuple[int, int]) -> sparse.csr_array:
    places = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return sparse.csr_array((np.broadcast_to(np.asarray(weights, np.float32), places[0].shape), places), shape)


def scaled(rows: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags_array(factors.astype(np.float32)) @ rows)


def averaging(rows: sparse.csr_array) -> sparse.csr_array:
    return scaled(rows, 1 / np.maximum(abs(rows).sum(axis=1), 1e-9))


def lexicon_of(thesaurus: Thesaurus, dictionary: Dictionary) -> Lexicon:
    """Also brings all their words to one spelling."""
    for table, column in (
        (thesaurus.entries, "word"),
        (dictionary.members, "word"),
        (dictionary.links, "word"),
        (dictionary.links, "other"),
    ):
        table[column] = table[column].map({word: spelling(word) for word in table[column].unique()})
    words = pd.concat([dictionary.members["word"], thesaurus.entries["word"], dictionary.links["other"]])
    return Lexicon([word for word in words.unique() if word], dictionary.inflections)


@dataclass
class Graph:
    kernel: sparse.csr_array  # (words, concepts): where the thesaurus lists each word
    sense_kernel: sparse.csr_array  # (senses, concepts): the same for a sense's words, in its part of speech
    senses: sparse.csr_array  # (words, senses): a word's first senses weigh most
    defining: sparse.csr_array  # (senses, words): what a definition says
    denying: sparse.csr_array  # (senses, words): what it negates, or marks as an antonym
    similar: sparse.csr_array  # (senses, senses)
    opposed: sparse.csr_array  # (senses, senses)
    rarity: np.ndarray  # (words,): the inverse frequency in definitions

    @classmethod
    def of(cls, thesaurus: Thesaurus, dictionary: Dictionary, lexicon: Lexicon, links: bool) -> "Graph":
        """Without `links`, none of the dictionary's stated relations is read."""
        words = len(lexicon.words)
        senses = len(dictionary.senses)
        concepts = len(thesaurus.concepts)
        entries, members = (
            table.assign(word=table["word"].map(lexicon.index)).dropna(subset="word")
            for table in (thesaurus.entries, dictionary.members)
        )
        entries["weight"] = 1 / (1 + 0.3 * entries["group"])  # a head's first paragraphs are its core
        listed = members.assign(own=dictionary.senses["pos"].to_numpy()[members["sense"]]).merge(entries, on="word")
        fits = (listed["own"] == listed["pos"]) | (listed["own"] == "") | (listed["pos"] == "")
        weights = listed["weight"] * np.where(fits, 1, _OTHER_PART_OF_SPEECH) / listed["rank"] ** 0.5

        stated = dictionary.links if links else dictionary.links.iloc[:0]
        definitions = dictionary.senses["definition"].tolist()
        for link in stated[(stated["target"] < 0) & (stated["kind"] != "meronym")].itertuples():
            definitions[link.sense] = f"{MARK * (link.kind == 'antonym')} {link.other}; {definitions[link.sense]}"
        read = [
            (sense, place, *found)
            for sense, text in enumerate(definitions)
            for place, found in enumerate(lexicon.read(text))
        ]
        sense, place, word, share, negated = np.array(read, np.float32).reshape(-1, 5).T
        rarity = np.log(1 + (senses + 10) / (1 + np.bincount(word.astype(int), minlength=words))).astype(np.float32)
        said = share * rarity[word.astype(int)] / (1 + _FADING * place)
        said /= np.bincount(sense.astype(int), said)[sense.astype(int)] if len(said) else 1

        defining, denying = (
            matrix(sense[on], word[on], said[on], (senses, words)) for on in (negated == 0, negated == 1)
        )

        def linked(*kinds: str) -> sparse.csr_array:
            chosen = stated[stated["kind"].isin(kinds) & (stated["target"] >= 0)].drop_duplicates(["sense", "target"])
            return matrix(chosen["sense"], chosen["target"], 1, (senses, senses))

        return cls(
            matrix(entries["word"], entries["concept"], entries["weight"], (words, concepts)),
            matrix(listed["sense"], listed["concept"], weights, (senses, concepts)),
            matrix(members["word"], members["sense"], members["rank"] ** -0.7, (words, senses)),
            defining,
            denying,
            linked("similar", "related"),
            linked("antonym"),
            rarity,
        )
