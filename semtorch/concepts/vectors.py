"""The learned vector of each sense and word, and the algebra on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from semtorch.concepts import algebra
from semtorch.concepts.algebra import Space
from semtorch.concepts.dictionary import Dictionary
from semtorch.concepts.graph import Graph, matrix
from semtorch.concepts.learning import in_blocks, word_activations
from semtorch.concepts.lexicon import Lexicon
from semtorch.concepts.thesaurus import Thesaurus
from semtorch.drawable import drawable
from semtorch.errors import NotFoundError, check_count
from semtorch.vectors.search import row_products

Item = str | Tensor


@dataclass
class ConceptualVectors:
    """An item is a word, a text, a concept's name in CAPITALS, or a vector."""

    thesaurus: Thesaurus
    dictionary: Dictionary
    lexicon: Lexicon
    graph: Graph
    senses: sparse.csr_array  # (senses, concepts): activations
    links: bool  # whether the dictionary's stated relations were read
    metrics: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None  # where it is saved

    def __repr__(self) -> str:
        senses, concepts = self.senses.shape
        return f"{type(self).__name__}({concepts:,} concepts, {senses:,} senses, {len(self.lexicon.words):,} words)"

    @cached_property
    def space(self) -> Space:
        return Space(self.thesaurus)

    @cached_property
    def words(self) -> sparse.csr_array:
        """(words, concepts): activations."""
        return word_activations(self.graph.senses, self.senses, self.graph.kernel)

    def spread(self, activations: sparse.csr_array) -> Tensor:
        """Vectors (rows, concepts) from activations."""
        return algebra.normalize(torch.from_numpy(activations.astype(np.float32) @ self.space.generators.numpy()))

    def read(self, texts: Sequence[str]) -> tuple[sparse.csr_array, sparse.csr_array]:
        """(texts, words): the weights of what each text says, and of what it negates."""
        found = [(row, *word) for row, text in enumerate(texts) for word in self.lexicon.read(text)]
        row, word, share, negated = np.array(found, np.float32).reshape(-1, 4).T
        weights = share * self.graph.rarity[word.astype(int)]
        shape = (len(texts), len(self.lexicon.words))
        said, denied = (matrix(row[side], word[side], weights[side], shape) for side in (negated == 0, negated == 1))
        return said, denied

    def mentions(self, texts: Sequence[str]) -> sparse.csr_array:
        """The same, whether negated or not."""
        said, denied = self.read(texts)
        return said + denied

    def vector(self, item: Item) -> Tensor:
        """(concepts,). A text is the weighted sum of its words, with AntiR of those that it negates."""
        if isinstance(item, Tensor):
            return item
        names = [name.upper() for name in self.thesaurus.names]
        if item.isupper() and item in names:
            return self.space.generators[names.index(item)]
        if (word := self.lexicon.find(item)) is not None:
            vector = self.spread(self.words[[word]])[0]
        else:
            said, denied = self.read([item])
            if not (said.nnz or denied.nnz):
                self.lexicon.get(item)
            turned = self.space.anti(self.spread(self.words[denied.indices]))
            vector = algebra.normalize(
                torch.from_numpy(said.data) @ self.spread(self.words[said.indices])
                + torch.from_numpy(denied.data) @ turned
            )
        if not vector.any():
            raise NotFoundError(
                f"{item!r} has no vector: no definition leads from it to the thesaurus. Define it further."
            )
        return vector

    def distance(self, a: Item, b: Item) -> float:
        """The angle, from 0 to π/2."""
        return algebra.angular_distance(self.vector(a), self.vector(b)).item()

    def in_context(self, item: Item, context: Item) -> Tensor:
        return algebra.in_context(self.vector(item), self.vector(context))

    def anti(self, item: Item, context: Item | None = None, kind: str | None = None) -> Tensor:
        """AntiR. `kind` is complementary, scalar or dual; None is all three."""
        return self.space.anti(self.vector(item), None if context is None else self.vector(context), kind)

    def manti(self, a: Item, b: Item, context: Item | None = None) -> float:
        """The published measure, for comparison. `antonymy` is the one to use."""
        return self.space.manti(
            self.vector(a), self.vector(b), None if context is None else self.vector(context)
        ).item()

    def concepts(self, item: Item, topn: int = 10) -> pd.DataFrame:
        """The strongest concepts, by name."""
        values, order = self.vector(item).topk(min(check_count(topn), len(self.thesaurus.names)))
        columns = {"concept": [self.thesaurus.names[n] for n in order], "strength": values.numpy()}
        return drawable(columns, "concepts", item[:60] if isinstance(item, str) else "")

    @cached_property
    def lengths(self) -> np.ndarray:
        """Of the words' vectors, before they are scaled to 1."""
        gram = (self.space.generators @ self.space.generators.T).numpy()
        parts = [row_products(self.words[block], self.words[block] @ gram) for block in in_blocks(self.words.shape[0])]
        return np.sqrt(np.concatenate(parts)).clip(min=1e-12)

    def nearest(self, item: Item, topn: int = 10, among: Sequence[str] | None = None) -> pd.DataFrame:
        """The proximity list: the words at the smallest angles."""
        cosines = self.words @ (self.space.generators @ algebra.normalize(self.vector(item))).numpy() / self.lengths
        if among is not None:
            cosines *= np.isin(np.arange(len(cosines)), [n for n in map(self.lexicon.find, among) if n is not None])
        own = self.lexicon.find(item) if isinstance(item, str) and not item.isupper() else None
        # Many rare words have one vector, so a word of more senses wins a tie.
        order = np.lexsort((-np.diff(self.graph.senses.indptr), -cosines.round(4)))[: check_count(topn) + 1]
        order = order[(order != own) & (cosines[order] > 0)][:topn]
        distances = algebra.angular_distance(self.spread(self.words[order]), self.vector(item))
        return pd.DataFrame({"word": [self.lexicon.words[n] for n in order], "distance": distances.numpy()})
