"""How opposite two words are, of which kind and why; and a word's opposites, in a context."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse, special

from semtorch.concepts.evidence import Clues, Profile
from semtorch.concepts.graph import matrix
from semtorch.concepts.polarity import contrasts, opposite_forms, polarities
from semtorch.concepts.scorer import log_odds
from semtorch.concepts.vectors import ConceptualVectors, Item
from semtorch.errors import SemtorchError
from semtorch.vectors.search import normalize_rows, row_products

_PAIRS_AT_ONCE = 20_000
_STATED = 4.0  # the least log odds of antonyms that the dictionary states, and what they gain
_FAMILIAR = 0.8  # in a list, a word gains this times the log of its senses
_FOCUS = 3  # a sense's weight in a context is its cosine with it, to this power
_LEAST_EXPLAINING = 0.01
_FEW_WORDS = 5000
_RELEVANT = 0.25


class Opposites:
    def __init__(self, base: ConceptualVectors) -> None:
        self.base = base
        graph = base.graph
        index = base.lexicon.index
        links = base.dictionary.links
        self._links = links = links[(links["kind"] == "antonym") & base.links].assign(
            word=lambda t: t["word"].map(index), other=lambda t: t["other"].map(index)
        )
        self._forms = opposite_forms(base.lexicon, graph)
        stated = matrix(links["word"], links["other"], 1, (len(index),) * 2)
        self._stated = stated.maximum(stated.T).minimum(1).tocsr()
        known = contrasts(graph.kernel, self._forms.maximum(self._stated))
        self.clues = Clues(base.thesaurus, graph, base.senses, polarities(graph, self._forms), self._forms, known)
        pairs = base.thesaurus.oppositions
        self._pairs = pd.concat(
            [pairs, pairs.rename(columns={"concept": "other", "other": "concept"})], ignore_index=True
        )
        names = np.array(base.thesaurus.names, object)
        self._pair_names = names[self._pairs["concept"]] + " / " + names[self._pairs["other"]]

    def profiles(self, a: np.ndarray, b: np.ndarray, context: Item | None = None) -> tuple[Profile, Profile]:
        first = self._weights(a, context)
        second = self._weights(b, context)
        if not self.base.links:  # a sense that both words have would state that they are synonyms
            first, second = (
                (own[0] - own[0] * (other[0] > 0), own[1]) for own, other in ((first, second), (second, first))
            )
        return self.clues.profile(a, *first), self.clues.profile(b, *second)

    def _weights(self, words: np.ndarray, context: Item | None) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Of the words' senses, and of the concepts that list them."""
        base = self.base
        senses = base.graph.senses[words]
        listed = base.graph.kernel[words]
        if context is not None:
            affinity = self._affinity(context)
            senses.data *= (base.senses[senses.indices] @ affinity) ** _FOCUS + 1e-12
            listed.data *= affinity[listed.indices] ** _FOCUS + 1e-12
        return senses, listed

    def _affinity(self, context: "Item") -> np.ndarray:
        """For each concept. A context such as weight names a scale, so both its ends belong to it."""
        affinity = (self.base.space.generators @ self.base.vector(context)).numpy()
        both = affinity.copy()
        np.maximum.at(both, self._pairs["other"], affinity[self._pairs["concept"]])
        return both

    def of_pairs(self, first: Sequence[str], second: Sequence[str], context: Item | None) -> pd.DataFrame:
        if len(first) != len(second):
            raise SemtorchError("Give two words, or two lists of words of one length.")
        table = pd.DataFrame({"word": list(first), "other": list(second)})
        found = {word: self.base.lexicon.find(word) for word in pd.unique(table.to_numpy().ravel())}
        a, b = (table[side].map(found).to_numpy(float) for side in ("word", "other"))
        known = np.flatnonzero(np.isfinite(a + b))
        parts = []
        for rows in np.array_split(known, 1 + len(known) // _PAIRS_AT_ONCE) if len(known) else ():
            words = a[rows].astype(int), b[rows].astype(int)
            profiles = self.profiles(*words, context)
            odds = log_odds(self.clues.between(*profiles))
            odds = np.where(self._stated[words] > 0, np.maximum(odds, 0) + _STATED * (context is None), odds)
            if self.base.links:
                alike = row_products(self.base.graph.senses[words[0]], self.base.graph.senses[words[1]]) > 0
                odds = np.where(alike & (self._stated[words] == 0), np.minimum(odds, -_STATED), odds)
            odds[words[0] == words[1]] = -np.inf
            parts.append(
                self._explained(odds, profiles[0].concepts, profiles[1].concepts, self._forms[words]).set_index(rows)
            )
        return table.join(
            pd.concat(parts) if parts else pd.DataFrame(columns=["score", "kind", "concepts"], dtype=float)
        )

    def of_word(self, word: str, context: Item | None, topn: int) -> pd.DataFrame:
        base = self.base
        index = np.array([self.base.lexicon.get(word)])
        senses, listed = self._weights(index, context)
        profile = self.clues.profile(index, senses, listed)
        odds = log_odds(self.clues.against_all(profile, one_sense=context is not None))
        # What the dictionary states of a sense counts as much as that sense does here.
        weight_of = dict(zip(senses.indices, senses.data / senses.data.max(initial=1e-30), strict=True))
        stated = np.zeros(len(odds), np.float32) if context is not None else self._stated[index].toarray()[0]
        for link in self._links[self._links["word"] == index[0]].itertuples():
            stated[link.other] = max(stated[link.other], weight_of.get(link.sense, 0))
        if base.links:
            odds[base.graph.senses @ base.graph.senses[index].toarray()[0] > 0] = -_STATED
        odds = np.where(stated > 0.5, np.maximum(odds, 0), odds) + _STATED * stated
        odds[index] = -np.inf
        # Among very many words, some score well by chance.
        candidates = np.flatnonzero(odds > max(0, np.log(len(odds) / _FEW_WORDS)))
        merit = odds[candidates] + _FAMILIAR * np.log1p(np.diff(base.graph.senses.indptr)[candidates])
        if context is not None and len(candidates):
            relevance = base.words[candidates] @ self._affinity(context)
            kept = relevance >= _RELEVANT * relevance.max()
            candidates = candidates[kept]
            merit = (merit + _FOCUS * np.log(relevance + 1e-9))[kept]
        focused = (
            profile.concepts if context is None else (profile.concepts * self._affinity(context) ** _FOCUS).tocsr()
        )
        focused = normalize_rows(focused)
        best = candidates[np.argsort(-merit, kind="stable")[:topn]]
        table = self._explained(
            odds[best], focused[[0] * len(best)], base.words[best], self._forms[index].toarray()[0][best]
        )
        table.insert(0, "opposite", [base.lexicon.words[n] for n in best])
        return table

    def _explained(self, odds: np.ndarray, a: sparse.csr_array, b: sparse.csr_array, forms: np.ndarray) -> pd.DataFrame:
        """The kind is that of the strongest opposed concepts; with none, a negating prefix makes it complementary."""
        kinds = np.where((odds >= 0) & (forms > 0), "complementary", None)  # type: ignore[call-overload]
        concepts = np.full(len(odds), None)
        if len(rows := np.flatnonzero(odds >= 0)) and len(self._pairs):
            strengths = (
                a[rows][:, self._pairs["concept"].to_numpy()] * b[rows][:, self._pairs["other"].to_numpy()]
            ).toarray()
            clear = strengths.max(axis=1) >= _LEAST_EXPLAINING
            best = strengths.argmax(axis=1)[clear]
            kinds[rows[clear]] = self._pairs["kind"].to_numpy()[best]
            concepts[rows[clear]] = self._pair_names[best]
        return pd.DataFrame({"score": special.expit(odds), "kind": kinds, "concepts": concepts})
