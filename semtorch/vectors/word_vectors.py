"""The vectors of one period, with gensim's names for the queries."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.errors import NotFoundError, SemtorchError, suggest
from semtorch.files import replacing
from semtorch.vectors.search import dense, nearest, normalize_rows

Term = str | np.ndarray


class WordVectors:
    """Words and their vectors (words, dim), dense or sparse. Queries are normalised as the corpus was.

    >>> vectors = WordVectors(["cat", "dog", "tax"], np.array([[1, 0], [1, 0.1], [0, 1]], np.float32))
    >>> vectors.most_similar("Cat", topn=1)[0][0], vectors.similarity("cat", "tax")
    ('dog', 0.0)
    """

    def __init__(
        self,
        words: list[str],
        vectors: Any,
        period: str = "",
        uses: Mapping[str, int] | None = None,
        tokenizer: Tokenizer | None = None,
    ) -> None:
        self.index_to_key = words
        self.vectors = vectors
        self.period = period
        self.tokenizer = tokenizer or Tokenizer()
        self.key_to_index = {word: index for index, word in enumerate(words)}
        self.uses = uses or {}  # in this period, also of words that are too rare in it for a vector

    def __repr__(self) -> str:
        return f"WordVectors({self.period!r}, {len(self):,} words, dim {self.vector_size})"

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, word: str) -> bool:
        return self.find(word) is not None

    def __getitem__(self, words: str | Sequence[str]) -> np.ndarray:
        if isinstance(words, str):
            return self[[words]][0]
        return dense(self.vectors[[self.get_index(word) for word in words]])

    @property
    def vector_size(self) -> int:
        return self.vectors.shape[1]

    @cached_property
    def normalized(self) -> np.ndarray | sparse.csr_array:
        return normalize_rows(self.vectors)

    def find(self, word: str) -> int | None:
        return self.key_to_index.get(word if word in self.key_to_index else self.tokenizer.normalize(word))

    def get_index(self, word: str) -> int:
        index = self.find(word)
        if index is not None:
            return index
        form = self.tokenizer.normalize(word)
        if form in self.uses:
            hint = f"It is used {self.uses[form]} time(s) there: under data.min_count, or it was no contextual target."
        elif split := self.tokenizer.explain_split(word):
            hint = split
        else:
            hint = f"It is absent there, or rarer than data.min_count.{suggest(form, self.index_to_key)}"
        raise NotFoundError(f"{word!r} is not in the vocabulary{self.period and f' of {self.period}'}. {hint}")

    def similarity(self, first: str, second: str) -> float:
        """The cosine of two words."""
        a, b = normalize_rows(self[first, second])
        return float(a @ b)

    def most_similar(
        self, positive: Term | Sequence[Term] = (), negative: Term | Sequence[Term] = (), topn: int = 10
    ) -> list[tuple[str, float]]:
        """The nearest words to the sum of `positive` less `negative` (words or vectors), with their cosines."""
        query = np.zeros(self.vector_size, np.float32)
        named = []
        terms = 0
        for sign, side in ((1, positive), (-1, negative)):
            for term in [side] if isinstance(side, str | np.ndarray) else side:
                if isinstance(term, str):
                    named.append(self.get_index(term))
                query += sign * (normalize_rows(self[term]) if isinstance(term, str) else term)
                terms += 1
        if not terms or topn < 0:
            raise SemtorchError("most_similar needs at least one word or vector, and a topn of 0 or more.")
        (rows,), (cosines,) = nearest(query[None], self.normalized, topn, np.array([named], np.int64))
        return [(self.index_to_key[row], float(c)) for row, c in zip(rows, cosines, strict=True) if c > -np.inf]

    def most_similar_each(self, words: Sequence[str], topn: int = 10) -> list[list[tuple[str, float]]]:
        """`most_similar` for each of many words, at once."""
        own = np.array([self.get_index(word) for word in words], np.int64)
        rows, cosines = nearest(self.normalized[own], self.normalized, min(topn, len(self) - 1), own[:, None])
        pairs = list(
            zip(map(self.index_to_key.__getitem__, rows.ravel().tolist()), cosines.ravel().tolist(), strict=True)
        )
        return [pairs[n * rows.shape[1] : (n + 1) * rows.shape[1]] for n in range(len(own))]

    def save_word2vec_format(self, path: str | os.PathLike[str]) -> None:
        """Write word2vec's text format, with enough digits to read back the same floats."""
        import pyarrow as pa
        import pyarrow.compute as pc

        batch = max(1, (1 << 20) // self.vector_size)
        with replacing(Path(path)) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as stream:
            stream.write(f"{len(self)} {self.vector_size}\n")
            for start in range(0, len(self), batch):
                numbers = pa.array(dense(self.vectors[start : start + batch]).ravel()).cast(pa.string())
                offsets = np.arange(0, len(numbers) + 1, self.vector_size, dtype=np.int32)
                rows = pc.binary_join(pa.ListArray.from_arrays(offsets, numbers), " ").to_pylist()
                stream.writelines(map("{} {}\n".format, self.index_to_key[start : start + batch], rows))
