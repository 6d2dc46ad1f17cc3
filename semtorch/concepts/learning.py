"""Learning each sense's vector from its definition, again and again until the vectors stand still."""

import logging

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from semtorch.concepts.algebra import Space, normalize
from semtorch.concepts.graph import Graph, averaging
from semtorch.concepts.products import dense_product
from semtorch.vectors.search import normalize_rows, row_products

log = logging.getLogger(__name__)

KEPT = 24  # concepts that a sense activates; the generators spread them to all the others
STABLE = 0.02  # radians that the mean sense moves in a round
MOST_ROUNDS = 30
_ROWS_AT_ONCE = 2048
_SIMILAR = 0.5
_OPPOSED = 2.5  # beside a definition's weight of 1
_KEPT_SHARE = 0.5
_LISTED = 0.6  # beside the senses' 1
_UNSUPPORTED = 0.05
_HALF_TRUST = 0.1


def strongest(rows: Tensor) -> sparse.csr_array:
    """The largest components, less the next one so that the cut makes no jump, at length 1."""
    values, columns = nn.functional.pad(rows, (0, 1)).topk(min(KEPT, rows.shape[1]) + 1, dim=1)
    kept = normalize(values[:, :-1] - values[:, -1:]).cpu().numpy()
    columns = columns[:, :-1].clamp(max=rows.shape[1] - 1)
    offsets = np.arange(0, kept.size + 1, kept.shape[1], dtype=np.int32)
    result = sparse.csr_array((kept.ravel(), columns.int().cpu().numpy().ravel(), offsets), tuple(rows.shape))
    result.eliminate_zeros()
    return result


def in_blocks(rows: int) -> list[slice]:
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, max(rows, 1), _ROWS_AT_ONCE)]


def on_device(rows: sparse.csr_array, device: torch.device) -> Tensor:
    return torch.from_numpy(rows.toarray()).to(device)


def word_activations(
    membership: sparse.csr_array, senses: sparse.csr_array, kernel: sparse.csr_array
) -> sparse.csr_array:
    """A word is the sum of its senses, and of the concepts under which the thesaurus lists it."""
    return normalize_rows(normalize_rows(membership @ senses) + _LISTED * normalize_rows(kernel))


class Learner(nn.Module):
    """One round. Without `antonymy`, what a definition negates or opposes counts as if it were affirmed."""

    def __init__(self, space: Space, graph: Graph, antonymy: bool = True) -> None:
        super().__init__()
        self.space = space
        self.graph = graph
        self.antonymy = antonymy
        self._similar = _SIMILAR * averaging(graph.similar)
        self._opposed = _OPPOSED * averaging(graph.opposed)

    def _turned(
        self, uses: sparse.csr_array, activations: sparse.csr_array
    ) -> tuple[sparse.csr_array, sparse.csr_array]:
        """The columns of `uses` that are in use, and AntiR of their vectors."""
        used = np.unique(uses.indices)
        device = self.space.generators.device
        rows = activations[used]
        if self.antonymy and len(used):
            parts = [
                strongest(self.space.opposed_activations(self.space(on_device(rows[block], device))))
                for block in in_blocks(len(used))
            ]
            rows = sparse.vstack(parts, "csr")
        return uses[:, used], rows

    def forward(self, senses: sparse.csr_array) -> sparse.csr_array:
        graph = self.graph
        device = self.space.generators.device
        words = word_activations(graph.senses, senses, graph.kernel)
        denying, denied = self._turned(graph.denying, words)
        opposing, opposed = self._turned(self._opposed, senses)
        # What all definitions have in common says nothing of any one, and would grow until it filled every vector.
        background = torch.from_numpy(graph.defining.sum(axis=0) @ words / senses.shape[0]).to(device)
        background *= senses.shape[0] / (senses.shape[0] + 1000)  # a few definitions may well share a subject
        parts = []
        for block in in_blocks(senses.shape[0]):
            said = torch.from_numpy(dense_product((graph.defining[block], words), (denying[block], denied))).to(device)
            linked = torch.from_numpy(dense_product((self._similar[block], senses), (opposing[block], opposed)))
            meaning = normalize((said - background).relu()) + linked.to(device)
            # Of the concepts that list a sense's words, the definition picks those that belong to this sense.
            anchors = normalize(on_device(graph.sense_kernel[block], device)) * (normalize(meaning) + _UNSUPPORTED)
            anchors = anchors / (anchors.norm(dim=1, keepdim=True) + _HALF_TRUST)
            # Keeping a part of the old vector stops two linked senses from swapping places for ever.
            parts.append(strongest(normalize(meaning + anchors) + _KEPT_SHARE * on_device(senses[block], device)))
        return sparse.vstack(parts, "csr")


@torch.inference_mode()
def learn(
    learner: Learner, senses: sparse.csr_array, first_new: int = 0, rounds: int | None = None
) -> tuple[sparse.csr_array, list[float]]:
    """The senses' activations (senses, concepts), and how far the new ones moved in each round."""
    moves: list[float] = []
    while len(moves) < (rounds or MOST_ROUNDS) and not (moves and moves[-1] < STABLE and rounds is None):
        before = senses
        senses = learner(senses)
        chords = np.sqrt(row_products(senses - before, senses - before))
        moves.append(float(2 * np.arcsin(chords[first_new:] / 2).mean()))
        log.info("Round %d: the senses moved by %.3f radians.", len(moves), moves[-1])
    return senses, moves
