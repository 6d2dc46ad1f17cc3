"""The algebra of Schwab, Lafourcade and Prince. Vectors are (..., concepts), with no negative component."""

import math

import torch
from torch import Tensor, nn

from semtorch.concepts.thesaurus import KINDS, Thesaurus
from semtorch.errors import SemtorchError


def normalize(x: Tensor) -> Tensor:
    return nn.functional.normalize(x, dim=-1, eps=torch.finfo(x.dtype).tiny)


def angular_distance(x: Tensor, y: Tensor) -> Tensor:
    """From 0 to π/2, by Kahan's formula, since acos is coarse near 0. The zero vector is at π/2 from all but itself.

    >>> round(angular_distance(torch.tensor([1.0, 0.0]), torch.tensor([1.0, 1e-6])).item(), 9)
    1e-06
    """
    x = normalize(x)
    y = normalize(y)
    return (2 * torch.atan2((x - y).norm(dim=-1), (x + y).norm(dim=-1))).clamp(max=math.pi / 2)


def vector_sum(*vectors: Tensor) -> Tensor:
    """X ⊕ Y: the sum, at length 1."""
    return normalize(torch.stack(torch.broadcast_tensors(*vectors)).sum(0))


def product(x: Tensor, y: Tensor) -> Tensor:
    """X ⊗ Y: √(x y), by component."""
    return (x * y).sqrt()


def in_context(x: Tensor, context: Tensor) -> Tensor:
    """X ⊕ (X ⊗ context)."""
    return vector_sum(x, product(x, context))


class Space(nn.Module):
    """A thesaurus's generator vectors and oppositions. A vector is a sum of generators, weighted by `activations`."""

    generators: Tensor  # (concepts, concepts): 2 to the power of minus twice the height of the common ancestor
    opposites: Tensor  # (all kinds and each kind, concepts, most), padded with -1; a fixed point has itself

    def __init__(self, thesaurus: Thesaurus) -> None:
        super().__init__()
        self.register_buffer("generators", normalize(4.0 ** -torch.from_numpy(thesaurus.heights()).float()))
        lists: list[list[set[int]]] = [[set() for _ in thesaurus.names] for _ in range(len(KINDS) + 1)]
        for concept, other, kind in thesaurus.oppositions[["concept", "other", "kind"]].itertuples(index=False):
            for table in (lists[0], lists[KINDS.index(kind) + 1]):
                table[concept].add(other)
                table[other].add(concept)
        most = max(1, *map(len, lists[0]))
        padded = [[(sorted(found or {own}) + [-1] * most)[:most] for own, found in enumerate(table)] for table in lists]
        self.register_buffer("opposites", torch.tensor(padded))

    def forward(self, activations: Tensor) -> Tensor:
        return normalize(activations @ self.generators)

    def _table(self, kind: str | None) -> Tensor:
        if kind not in (None, *KINDS):
            raise SemtorchError(f"There is no kind {kind}. Choose one of: {', '.join(KINDS)}.")
        return self.opposites[0 if kind is None else KINDS.index(kind) + 1]

    def opposed_activations(self, x: Tensor, context: Tensor | None = None, kind: str | None = None) -> Tensor:
        """Each concept's weight P = x^(1 + CV(x)) · max(x, context), moved to its opposite.

        Of several opposites, those strongest in the context take it.
        """
        table = self._table(kind)
        context = (x if context is None else context).expand_as(x)
        tiny = torch.finfo(x.dtype).tiny
        mean = x.mean(-1, keepdim=True)
        variation = (x - mean).norm(dim=-1, keepdim=True) / x.shape[-1] ** 0.5 / mean.clamp(min=tiny)
        scaled = x / x.amax(-1, keepdim=True).clamp(min=tiny)  # or the power underflows
        weights = scaled ** (1 + variation) * torch.maximum(x, context)
        weights = weights * (weights > 1e-12)  # the smallest floats are very slow to compute with
        strength = context[..., table].masked_fill(table < 0, -1)
        chosen = strength >= strength.amax(-1, keepdim=True)
        moved = (weights[..., None] * chosen / chosen.sum(-1, keepdim=True)).flatten(-2)
        return normalize(torch.zeros_like(x).index_add(-1, table.clamp(min=0).flatten(), moved))

    def anti(self, x: Tensor, context: Tensor | None = None, kind: str | None = None) -> Tensor:
        """AntiR, for one kind of antonymy or for all. A concept with no opposite is a fixed point."""
        return self(self.opposed_activations(x, context, kind))

    def manti(self, a: Tensor, b: Tensor, context: Tensor | None = None, kind: str | None = None) -> Tensor:
        """The published measure. It is near 0 for antonyms, but also for any two items that have no opposite."""
        both = vector_sum(a, b)
        context = both if context is None else context
        return angular_distance(both, vector_sum(self.anti(a, context, kind), self.anti(b, context, kind)))
