"""What speaks for and against two words being opposites. Each clue is a bilinear form of their sparse vectors."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from semtorch.concepts.graph import Graph, averaging, matrix
from semtorch.concepts.learning import word_activations
from semtorch.concepts.thesaurus import Thesaurus
from semtorch.vectors.search import normalize_rows, row_products


class Profile(NamedTuple):
    """A row for each of some words."""

    concepts: sparse.csr_array  # activations
    listed: sparse.csr_array  # where the thesaurus has the word
    poles: sparse.csr_array  # the positive ends of the axes, and then the negative ones
    itself: sparse.csr_array  # one-hot
    denies: sparse.csr_array  # the words that its definitions negate
    says: sparse.csr_array

    def breadth(self) -> np.ndarray:
        """(2, words). A word of many senses has a little of everything, so each clue means less."""
        return np.log1p([np.diff(self.listed.indptr), np.diff(self.says.indptr) / 5], dtype=np.float32) / 4


class Clues:
    def __init__(
        self,
        thesaurus: Thesaurus,
        graph: Graph,
        senses: sparse.csr_array,
        axes: tuple[sparse.csr_array, sparse.csr_array],
        forms: sparse.csr_array,
        contrasts: sparse.csr_array,
    ) -> None:
        self._graph = graph
        self._senses = senses
        self._axes = axes
        pairs = thesaurus.oppositions
        heights = thesaurus.heights()
        opposed = matrix(pairs["concept"], pairs["other"], 1, heights.shape)
        opposed = opposed.maximum(opposed.T).minimum(1).tocsr()
        siblings = sparse.csr_array(((heights == 1) & (opposed.toarray() == 0)).astype(np.float32))
        # One word's part of a profile, a matrix or None between them, and the other's part.
        self._forms = [
            *((part, between, part) for part in ("concepts", "listed") for between in (None, opposed, contrasts)),
            ("listed", siblings, "listed"),
            ("poles", None, "poles"),
            (
                "poles",
                sparse.csr_array(sparse.kron([[0, 1], [1, 0]], sparse.eye_array(axes[0].shape[1])), dtype=np.float32),
                "poles",
            ),
            ("itself", forms, "itself"),
            ("denies", None, "itself"),
            ("says", None, "itself"),
            ("denies", None, "says"),
            ("says", None, "says"),
        ]

    def profile(
        self, words: np.ndarray, membership: sparse.csr_array | None = None, listed: sparse.csr_array | None = None
    ) -> Profile:
        """`membership` (words, senses) and `listed` (words, concepts) stand in for the words' usual weights."""
        graph = self._graph
        of_senses, of_forms = self._axes
        membership = graph.senses[words] if membership is None else membership
        listed = normalize_rows(graph.kernel[words] if listed is None else listed)
        shares = averaging(membership)
        axes = normalize_rows(shares @ of_senses + 0.5 * of_forms[words])
        return Profile(
            word_activations(membership, self._senses, listed),
            listed,
            sparse.hstack([axes.maximum(0), (-axes).maximum(0)], "csr"),
            matrix(np.arange(len(words)), words, 1, (len(words), graph.senses.shape[0])),
            shares @ graph.denying,
            shares @ graph.defining,
        )

    def between(self, a: Profile, b: Profile) -> np.ndarray:
        """(pairs, clues), row by row."""

        def clue(first: Profile, second: Profile, left: str, middle: sparse.csr_array | None, right: str) -> np.ndarray:
            rows = getattr(first, left)
            return row_products(rows if middle is None else rows @ middle, getattr(second, right))

        found = [clue(a, b, *form) + (clue(b, a, *form) if form[0] != form[2] else 0) for form in self._forms]
        return np.stack([*found, *_sizes(a.breadth(), b.breadth())], axis=1)

    @cached_property
    def _everyone(self) -> tuple[Profile, np.ndarray]:
        """Transposed, so that a query reads only the columns that it touches."""
        profile = self.profile(np.arange(self._graph.senses.shape[0]))
        return Profile(*(part.T.tocsr() for part in profile)), profile.breadth()

    def against_all(self, one: Profile, one_sense: bool = False) -> np.ndarray:
        """(words, clues), for one word. With `one_sense`, clues that cannot tell its senses apart are left out."""
        columns, breadths = self._everyone

        def clue(left: str, middle: sparse.csr_array | None, right: str) -> np.ndarray:
            if one_sense and left == "itself":
                return np.zeros(breadths.shape[1], np.float32)
            row = getattr(one, left) if middle is None else getattr(one, left) @ middle
            return row.data @ getattr(columns, right)[row.indices]

        found = [clue(*form) + (clue(*form[::-1]) if form[0] != form[2] else 0) for form in self._forms]
        return np.stack([*found, *_sizes(one.breadth(), breadths)]).T


def _sizes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.vstack([np.minimum(a, b), np.maximum(a, b)])
