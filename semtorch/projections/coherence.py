"""Whether sources agree. Every function takes vectors (..., sources, words), batched over terms."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from semtorch.intervals import Z_95

MOST_CLUSTERS = 8
_RESTARTS = 16
_ROUNDS = 50


def normalised(projections: Tensor) -> Tensor:
    return projections / projections.norm(dim=-1, keepdim=True)


def pearson(vectors: Tensor) -> Tensor:
    """(..., sources, sources); NaN for a constant vector."""
    centred = vectors - vectors.mean(-1, keepdim=True)
    varies = centred.norm(dim=-1, keepdim=True) > 1e-9 * vectors.norm(dim=-1, keepdim=True)
    profiles = torch.where(varies, nn.functional.normalize(centred, dim=-1, eps=1e-300), torch.nan)
    return (profiles @ profiles.mT).clamp(-1, 1)


def fisher_interval(r: Tensor, words: int) -> tuple[Tensor, Tensor]:
    """95%, for the words as a sample of all that might have been asked; NaN with under four."""
    reach = Z_95 / (words - 3) ** 0.5 if words > 3 else torch.nan
    return (r.atanh() - reach).tanh(), (r.atanh() + reach).tanh()


def chi_squared(vectors: Tensor) -> Tensor:
    """(..., sources, sources): ½ Σ (a − b)² / (a + b).

    >>> chi_squared(torch.tensor([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])).tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """
    rows = [((a - vectors) ** 2 / (a + vectors).clamp(min=1e-30)).sum(-1) for a in vectors.split(1, -2)]
    return torch.stack(rows, -2) / 2


def pca(vectors: Tensor) -> tuple[Tensor, Tensor]:
    """Scores (..., sources, components), and each component's share of the variance."""
    left, values, _ = torch.linalg.svd(vectors - vectors.mean(-2, keepdim=True), full_matrices=False)
    signs = left.gather(-2, left.abs().argmax(-2, keepdim=True)).sign()
    variances = values**2 * (values > 1e-12)
    return left * signs * values[..., None, :], variances / variances.sum(-1, keepdim=True)


def k_means(points: Tensor, clusters: int, seed: int) -> tuple[Tensor, Tensor]:
    """Labels (..., sources) and their sum of squares: the best of several k-means++ starts, all at once."""
    generator = torch.Generator(points.device).manual_seed(seed)
    points = points.expand(_RESTARTS, *points.shape)
    centres = []
    squares = torch.ones_like(points[..., 0])
    for _ in range(clusters):
        chosen = (squares / torch.empty_like(squares).exponential_(generator=generator)).argmax(-1)
        centres.append(points.take_along_dim(chosen[..., None, None], -2))
        squares = torch.cdist(points, torch.cat(centres, -2)).amin(-1) ** 2
    means = torch.cat(centres, -2)
    labels = torch.full_like(squares, -1, dtype=torch.long)
    for _ in range(_ROUNDS):
        before = labels
        nearest, labels = torch.cdist(points, means, compute_mode="donot_use_mm_for_euclid_dist").min(-1)
        if torch.equal(before, labels):
            break
        members = nn.functional.one_hot(labels, clusters).to(points.dtype).mT
        sizes = members.sum(-1, keepdim=True)
        means = torch.where(sizes > 0, members @ points / sizes.clamp(min=1), means)
    inertia, best = (nearest**2).sum(-1).min(0)
    return labels.take_along_dim(best[None, ..., None], 0)[0], inertia


def elbow(inertias: Tensor) -> Tensor:
    """The k, from 1, at which the curve (..., k) lies farthest below the line between its ends.

    >>> elbow(torch.tensor([10.0, 2.0, 1.0, 0.0])).item()
    2
    """
    share = torch.linspace(0, 1, inertias.shape[-1], dtype=inertias.dtype, device=inertias.device)
    return (inertias[..., :1] * (1 - share) + inertias[..., -1:] * share - inertias - 1e-12 * share).argmax(-1) + 1


class Agreement(NamedTuple):
    profiles: Tensor  # (terms, sources, words)
    r: Tensor  # (terms, sources, sources), like the next three
    low: Tensor
    high: Tensor
    chi_squared: Tensor
    scores: Tensor  # (terms, sources, components)
    explained: Tensor  # (terms, components)
    inertias: Tensor  # (terms, k)
    clusters: Tensor  # (terms, sources), at the elbow


class Coherence(nn.Module):
    """The poster's whole analysis, from projections (terms, sources, words) that are known and not all 0."""

    def __init__(self, seed: int = 1) -> None:
        super().__init__()
        self.seed = seed

    def forward(self, projections: Tensor) -> Agreement:
        profiles = normalised(projections)
        r = pearson(profiles)
        scores, explained = pca(profiles)
        sizes = range(1, min(profiles.shape[1], MOST_CLUSTERS) + 1)
        labels, inertias = zip(*(k_means(scores.detach(), k, self.seed) for k in sizes), strict=True)
        curve = torch.stack(inertias, -1)
        clusters = torch.stack(labels, 1).take_along_dim(elbow(curve)[:, None, None] - 1, 1)[:, 0]
        return Agreement(
            profiles,
            r,
            *fisher_interval(r, profiles.shape[2]),
            chi_squared(profiles),
            scores,
            explained,
            curve,
            clusters,
        )
