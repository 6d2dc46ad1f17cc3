"""Finer axes than a thesaurus has: each pair of known opposites is one, and definitions carry its two ends further."""

import numpy as np
from scipy import sparse

from semtorch.concepts.graph import Graph, averaging, matrix
from semtorch.concepts.lexicon import SWAPPED, Lexicon
from semtorch.vectors.search import normalize_rows, row_products

_ROUNDS = 3
_FAINT = 0.07
_LEAST_CONTRAST = 0.005


def opposite_forms(lexicon: Lexicon, graph: Graph) -> sparse.csr_array:
    """(words, words), symmetric: how far two words look opposed. A pattern counts as much as it is true in this base.

    It is true where the longer word's definition negates anything, as it does for most un- words and few a- words.
    """
    first, second, pattern = np.array(list(lexicon.negated_forms()), int).reshape(-1, 3).T
    negates = averaging(graph.senses) @ graph.denying.sum(axis=1)
    has_senses = np.diff(graph.senses.indptr)[second] > 0
    usual = (np.bincount(pattern, (negates[second] > 0) * has_senses) + 1) / (np.bincount(pattern, has_senses) + 2)
    weights = np.where(pattern == SWAPPED, 0.6, usual[pattern] * np.where(has_senses & (negates[second] == 0), 0.4, 1))
    weights = np.maximum(weights, (negates[second] > 0.3) * 0.9)
    forms = matrix(first, second, weights, (len(lexicon.words),) * 2)
    return forms.maximum(forms.T).minimum(1).tocsr()


def _axes(pairs: sparse.csr_array) -> sparse.csr_array:
    """(items, pairs): +1 at one end of each pair, and -1 at the other."""
    upper = sparse.triu(pairs.maximum(pairs.T), 1).tocoo()
    columns = np.tile(np.arange(upper.nnz), 2)
    return matrix(np.r_[upper.row, upper.col], columns, np.r_[upper.data, -upper.data], (pairs.shape[0], upper.nnz))


def _pruned(rows: sparse.csr_array) -> sparse.csr_array:
    """Rows that are longer than 1 shrink to that, and their faint components go."""
    rows = sparse.csr_array(sparse.diags_array(1 / np.sqrt(row_products(rows, rows)).clip(min=0.5)) @ rows)
    rows.data[np.abs(rows.data) < _FAINT] = 0
    rows.eliminate_zeros()
    return rows


def polarities(graph: Graph, forms: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The axes of senses, and those that words have by their form alone."""
    by_form = _axes(forms)
    by_link = _axes(graph.opposed)
    own = sparse.hstack([by_form, sparse.csr_array((by_form.shape[0], by_link.shape[1]), dtype=np.float32)], "csr")
    seeds = sparse.hstack([0.6 * graph.senses.T @ by_form, by_link], "csr")
    says = graph.defining - graph.denying
    links = averaging(graph.similar - graph.opposed)
    senses = _pruned(seeds)
    membership = averaging(graph.senses)
    for _ in range(_ROUNDS):
        senses = _pruned(seeds + says @ _pruned(membership @ senses + own) + 0.7 * links @ senses)
    return senses, own


def contrasts(kernel: sparse.csr_array, opposites: sparse.csr_array) -> sparse.csr_array:
    """(concepts, concepts): how many known opposites run between two concepts' words (after Mohammad et al. 2013)."""
    listed = normalize_rows(kernel)
    counts = (listed.T @ opposites @ listed).toarray()
    np.fill_diagonal(counts, 0)
    totals = np.sqrt(counts.sum(axis=1) + 1)
    shares = counts / totals / totals[:, None]
    return sparse.csr_array(np.sqrt(shares * (shares > _LEAST_CONTRAST)).astype(np.float32))
