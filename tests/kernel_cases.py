"""Random inputs for the kernels. Run as a program, it checks the Triton kernel in Triton's interpreter."""

import torch

from semtorch.models.skipgram.kernels import reference
from semtorch.models.skipgram.kernels.contract import TILE, Weights, Windows, padded_width

# dim, window, negatives per tile, positions
SHAPES = [(100, 5, 15, 150), (300, 5, 15, 70), (7, 1, 2, 33), (128, 10, 28, 64), (48, 30, 80, 40), (16, 5, 15, 1)]


def random_case(dim, window, draws, positions, rows=60, device="cpu"):
    generator = torch.Generator().manual_seed(dim)

    def integers(low, high, *shape):
        return torch.randint(low, high, shape, generator=generator, dtype=torch.int32).to(device)

    tables = torch.zeros(2, rows, padded_width(dim))
    tables[..., :dim] = torch.randn(2, rows, dim, generator=generator) * 1.5 * dim**-0.25
    weights = Weights(*tables.to(device), *torch.rand(2, rows, generator=generator).to(device))
    sentences = (integers(0, 12, positions) == 0).cumsum(0).int()
    ids = integers(-1, rows, positions), integers(0, rows, positions)
    radii, negatives = integers(1, window + 1, positions).byte(), integers(0, rows, -(-positions // TILE), draws)
    return weights, Windows(*ids, sentences, radii, negatives, 0.4, window)


def assert_matches_reference(train_windows, weights, windows, tolerance, lanes=1, rates=(0.002, 0.001)):
    ours, theirs = (Weights(*(part.clone() for part in weights)) for _ in range(2))
    totals = train_windows(ours, windows, rates, lanes)
    expected = reference.train_windows(theirs, windows, rates, lanes)
    assert totals[1] == expected[1]
    torch.testing.assert_close(totals[0].float(), expected[0], rtol=tolerance, atol=1e-6)
    for start, got, wanted in zip(weights[:2], ours, theirs, strict=False):
        error, step = (got - wanted).norm(), (wanted - start).norm()
        assert error <= tolerance * step, (windows.window, error, step)


def check_triton(device):
    from semtorch.models.skipgram.kernels import gpu

    for shape in SHAPES:
        # Past 64 targets a tile is applied in rounds that see each other, which small steps make negligible.
        rates = (0.002, 0.001) if TILE + 2 * shape[1] + shape[2] <= 64 else (6e-5, 3e-5)
        assert_matches_reference(gpu.train_windows, *random_case(*shape, device=device), 5e-3, rates=rates)
    # Lanes that hardly share rows do not depend on their order.
    assert_matches_reference(gpu.train_windows, *random_case(100, 5, 15, 200, 100_000, device), 2e-2, lanes=6)


if __name__ == "__main__":
    check_triton("cpu")
