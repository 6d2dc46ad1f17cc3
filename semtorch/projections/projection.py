"""The projection itself, on tensors."""

from torch import Tensor, nn


class Projection(nn.Module):
    """P = passages with both / passages with the universe word; NaN where no passage has it.

    >>> import torch
    >>> Projection()(torch.tensor([[1.0], [0.0]]), torch.tensor([[1.0, 0.0], [1.0, 0.0]])).tolist()
    [[0.5, nan]]
    """

    @staticmethod
    def both(terms: Tensor, universe: Tensor) -> Tensor:
        """(terms, words), from incidence matrices (passages, terms) and (passages, words)."""
        return terms.mT @ universe

    def forward(self, terms: Tensor, universe: Tensor) -> Tensor:
        return self.both(terms, universe) / universe.sum(-2, keepdim=True)
