"""Frames, such as `the * chased`: their counts, and the three ways to write a vector of them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from scipy import sparse

from semtorch.errors import SemtorchError

if TYPE_CHECKING:
    import pyarrow as pa

WILDCARD = "*"
NOTATIONS = ("bra-ket", "tensor", "link-grammar")


class Frames(NamedTuple):
    names: "pa.Array"  # words in their order, with spaces between them
    counts: sparse.csr_array  # (rows of all periods, frames)


def write_vector(word: str, frames: Iterable[tuple[str, float]], notation: str) -> str:
    """
    >>> for notation in NOTATIONS:
    ...     print(write_vector("dog", [("the * chased", 2), ("the * killed", 1)], notation))
    dog = 2|the * chased⟩ + |the * killed⟩
    dog = 2(←the ⊗ →chased) + (←the ⊗ →killed)
    dog: [the- & chased+]2 or [the- & killed+]1;
    """
    if notation not in NOTATIONS:
        raise SemtorchError(f"There is no notation {notation}. Choose one of: {', '.join(NOTATIONS)}.")
    terms = []
    for frame, weight in frames:
        parts = frame.split(" ")
        number = f"{weight:.0f}" if float(weight).is_integer() else f"{weight:.2f}"
        left = parts[: parts.index(WILDCARD)]
        right = parts[parts.index(WILDCARD) + 1 :]
        if notation == "link-grammar":
            terms.append(f"[{' & '.join([*(f'{w}-' for w in left), *(f'{w}+' for w in right)])}]{number}")
        else:
            tensor = f"({' ⊗ '.join([*(f'←{w}' for w in left), *(f'→{w}' for w in right)])})"
            terms.append(number * (weight != 1) + (f"|{frame}⟩" if notation == "bra-ket" else tensor))
    return (
        f"{word}: {' or '.join(terms) or '[]'};" if notation == "link-grammar" else f"{word} = {' + '.join(terms) or 0}"
    )
