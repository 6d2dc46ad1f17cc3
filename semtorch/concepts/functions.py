"""Lexical functions as linear maps in the space of concepts, learned from pairs of words."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from semtorch.concepts.algebra import normalize
from semtorch.concepts.base import Base
from semtorch.concepts.graph import matrix, scaled
from semtorch.errors import SemtorchError

STATED = {"synonymy": "similar", "hypernymy": "hypernym", "meronymy": "meronym"}
_RIDGES = (0.3, 3.0, 30.0, 300.0)
_LEAST_PAIRS = 10
_MOST_JUDGED = 2000
_RIVALS = 1000


class LexicalFunction(nn.Module):
    """x + x W, with W by ridge regression: where the pairs say nothing, a word stays where it is."""

    change: Tensor

    def __init__(self, moments: Tensor, ridge: float) -> None:
        """From XᵀX and XᵀY of the pairs' vectors."""
        super().__init__()
        gram, cross = moments
        self.register_buffer("change", torch.linalg.solve(gram + ridge * torch.eye(len(gram)), cross - gram))

    def forward(self, vectors: Tensor) -> Tensor:
        return normalize((vectors + vectors @ self.change).relu())


def stated_pairs(base: Base, name: str) -> pd.DataFrame:
    """Columns `word` and `other`. Synonyms are also the words of one sense."""
    links = base.dictionary.links
    members = base.dictionary.members
    pairs = links.loc[links["kind"] == STATED[name], ["word", "other"]]
    if name == "synonymy":
        together = members.merge(members.rename(columns={"word": "other"}), on="sense")[["word", "other"]]
        pairs = pd.concat([pairs, together])
    return pairs


def learn_function(base: Base, pairs: pd.DataFrame, seed: int = 1) -> tuple[LexicalFunction, dict[str, Any]]:
    """The function from all pairs, and its score on pairs whose first words were held out.

    The score ranks the true word among up to 1,000 others that are values of the function.
    """
    found = pairs.map({word: base.lexicon.find(word) for word in pd.unique(pairs.to_numpy().ravel())}.get)
    known = found.dropna().drop_duplicates().to_numpy(int)
    known = known[(known[:, 0] != known[:, 1]) & (np.diff(base.words.indptr)[known] > 0).all(axis=1)]
    if len(sources := np.unique(known[:, 0])) < _LEAST_PAIRS:
        raise SemtorchError(
            f"The pairs start from {len(sources)} words of the base, and {_LEAST_PAIRS} are needed. Add more."
        )
    random = np.random.default_rng(seed)
    fold = (random.permutation(len(sources)) % 5)[np.searchsorted(sources, known[:, 0])]
    sums = [_moments(base, known[chosen]) for chosen in (fold >= 2, fold == 1, fold == 0)]
    rivals = base.spread(base.words[chosen := random.permutation(np.unique(known[:, 1]))[:_RIVALS]])

    is_pair = matrix(known[:, 0], known[:, 1], 1, (len(base.lexicon.words),) * 2)

    def ranks(function: Any, judged: np.ndarray) -> np.ndarray:
        word, other = np.random.default_rng(seed).permutation(judged)[:_MOST_JUDGED].T
        guess = function(base.spread(base.words[word]))
        answer = base.spread(base.words[other])
        right = is_pair[word][:, chosen].toarray() > 0
        margins = (guess @ rivals.T - (guess * answer).sum(1, keepdim=True)).numpy()
        return 1 + ((margins > -1e-6) & ~right & (word[:, None] != chosen)).sum(axis=1)

    ridge = max(
        reversed(_RIDGES), key=lambda ridge: np.mean(1 / ranks(LexicalFunction(sums[0], ridge), known[fold == 1]))
    )
    held = {"": LexicalFunction(sums[0] + sums[1], ridge), "identity_": nn.Identity()}
    metrics: dict[str, Any] = {
        "pairs": len(known),
        "unknown_pairs": int(found.isna().any(axis=1).sum()),
        "rivals": len(chosen),
    }
    for name, function in held.items():
        places = ranks(function, known[fold == 0])
        metrics |= {f"{name}mrr": np.mean(1 / places), f"{name}top_10": np.mean(places <= 10)}
    return LexicalFunction(torch.stack(sums).sum(0), ridge), metrics


def _moments(base: Base, pairs: np.ndarray) -> Tensor:
    """XᵀX and XᵀY, through the sparse activations. The pairs of one word are summed first."""
    sources, row, counts = np.unique(pairs[:, 0], return_inverse=True, return_counts=True)
    lengths = base.lengths
    x = scaled(base.words[sources], 1 / lengths[sources])
    y = matrix(row, pairs[:, 1], 1 / lengths[pairs[:, 1]], (len(sources), len(lengths))) @ base.words
    products = torch.from_numpy(np.stack([(x.T @ scaled(x, counts)).toarray(), (x.T @ y).toarray()])).float()
    return base.space.generators.T @ products @ base.space.generators
