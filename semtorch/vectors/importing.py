"""Vectors that were trained elsewhere: word2vec text or binary, or GloVe, one file for each period."""

from itertools import chain
from pathlib import Path

import numpy as np

from semtorch.errors import SemtorchError
from semtorch.files import open_binary, open_text, without_compression
from semtorch.vectors.alignment import align_periods
from semtorch.vectors.period_vectors import PeriodVectors


def read_vectors(path: Path, encoding: str = "utf-8") -> tuple[list[str], np.ndarray]:
    """Words in the file's order, and their vectors. A name that ends in .bin means word2vec's binary format."""
    if without_compression(path).suffix.lower() == ".bin":
        rows = _read_binary(path, encoding)
    else:
        rows = _read_text(path, encoding)
    vectors = np.array(list(rows.values()), np.float32)
    if not vectors.size or not np.isfinite(vectors).all():
        raise SemtorchError(f"{path} has no vectors, or some that are not finite. Export it again.")
    known = vectors.any(axis=1)  # a row of zeros is how many files say that a period lacks the word
    if not known.any():
        raise SemtorchError(f"{path} has only zeros. Export it again, or leave this period out.")
    return np.array(list(rows), object)[known].tolist(), vectors[known]


def _read_text(path: Path, encoding: str) -> dict[str, np.ndarray]:
    rows: dict[str, np.ndarray] = {}
    with open_text(path, encoding, "Set data.encoding, or end the name of a binary file in .bin.") as stream:
        lines = ((n, line.replace("\t", " ").strip(" \n")) for n, line in enumerate(stream, 1) if not line.isspace())
        first = next(lines, (1, ""))
        head = first[1].split(" ")
        has_header = len(head) == 2 and all(part.isdecimal() for part in head)
        dim = int(head[1]) if has_header else len(head) - 1
        read = 0
        for number, line in lines if has_header else chain([first], lines):
            word, *numbers = line.rsplit(" ", dim)
            try:
                rows.setdefault(word, np.array(numbers, np.float32).reshape(max(dim, 1)))
            except ValueError:
                raise SemtorchError(
                    f"{path}, line {number} is not a word and {dim or 'its'} numbers. Give word2vec or GloVe vectors."
                ) from None
            read += 1
    if has_header and read != int(head[0]):
        raise SemtorchError(f"{path} promises {head[0]} words and has {read}. Copy it again, or mend its first line.")
    return rows


def _read_binary(path: Path, encoding: str) -> dict[str, np.ndarray]:
    with open_binary(path) as stream:
        head = stream.readline(100)
        content = stream.read()
    rows: dict[str, np.ndarray] = {}
    start = 0
    try:
        count, dim = map(int, head.split())
        for _ in range(count):
            space = content.index(b" ", start)
            rows.setdefault(
                content[start:space].lstrip(b"\n").decode(encoding), np.frombuffer(content, "<f4", dim, space + 1)
            )
            start = space + 1 + 4 * dim
    except ValueError:
        raise SemtorchError(
            f"{path} is cut off or not word2vec binary in {encoding}, at word {len(rows) + 1}. "
            "Copy it again, or set data.encoding."
        ) from None
    return rows


def join_periods(periods: list[str], parts: list[tuple[list[str], np.ndarray]]) -> PeriodVectors:
    """One aligned table from separately trained vectors, each in order of falling frequency."""
    if len({vectors.shape[1] for _, vectors in parts}) > 1:
        dims = ", ".join(f"{name} has {vectors.shape[1]}" for name, (_, vectors) in zip(periods, parts, strict=True))
        raise SemtorchError(f"The periods differ in dimensions ({dims}). Train them with the same size.")
    rank: dict[str, int] = {}
    for words, _ in parts:
        for place, word in enumerate(words):
            rank[word] = max(place, rank.get(word, 0))  # a word is as noisy as in the period where it is rarest
    index = {word: number for number, word in enumerate(sorted(rank, key=rank.__getitem__))}
    rows = [(np.array([index[word] for word in words]), vectors) for words, vectors in parts]
    joined = PeriodVectors.stack(list(index), periods, None, rows)
    align_periods(joined)
    return joined
