"""Texts become token ids. Arrow cuts them at spaces, so the tokenizer sees each distinct piece only once."""

from array import array
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from semtorch.corpus.tokenizer import SENTENCE_END, forms_and_stops

_END_ID = -1
_MOST_CACHED_PIECES = 2_000_000
_PUNCTUATED = regex.compile(r"\p{Sentence_Terminal}")


class Pieces(NamedTuple):
    distinct: list[str]
    order: np.ndarray  # for each piece in the texts, its index in `distinct`
    text_offsets: np.ndarray  # where each text starts in `order`, and the end


class Encoded(NamedTuple):
    tokens: np.ndarray
    sentence_ends: np.ndarray  # positions in `tokens`
    text_ends: np.ndarray


def cut_at_spaces(texts: list[str]) -> Pieces:
    """The part of encoding that has no state, and runs mostly without the interpreter lock."""
    # Lines of prose may be wrapped anywhere, so only a blank line ends a sentence. Without punctuation, any line does.
    marked = [text if _PUNCTUATED.search(text) else text.replace("\n", " ! ") for text in texts]
    paragraphs = pc.replace_substring_regex(pa.array(marked, pa.large_string()), r"\n\s*\n", " ! ")
    pieces = pc.ascii_split_whitespace(paragraphs)
    coded = pieces.values.dictionary_encode()
    return Pieces(coded.dictionary.to_pylist(), coded.indices.to_numpy(), pieces.offsets.to_numpy())


class Encoder:
    """Gives ids to forms (words in their own case) in order of first appearance."""

    def __init__(self) -> None:
        self._id_of = {SENTENCE_END: _END_ID}
        self._cache: dict[str, bytes] = {}

    @property
    def forms(self) -> list[str]:
        return list(self._id_of)[1:]

    def encode(self, pieces: Pieces) -> Encoded:
        if len(self._cache) > _MOST_CACHED_PIECES:
            self._cache.clear()
        cached = self._cache.get
        packed = [cached(piece) or self._encode_piece(piece) for piece in pieces.distinct]
        offsets = np.zeros(len(packed) + 1, np.int32)
        np.cumsum(np.fromiter(map(len, packed), np.int32, len(packed)) // 4, out=offsets[1:])
        ids_of_piece = pa.ListArray.from_arrays(offsets, np.frombuffer(b"".join(packed), np.int32))
        expanded = ids_of_piece.take(pieces.order)
        ids = expanded.values.to_numpy()

        is_end = ids == _END_ID
        ends = np.flatnonzero(is_end)
        text_ends = expanded.offsets.to_numpy()[pieces.text_offsets[1:]].astype(np.int64)
        text_ends -= np.searchsorted(ends, text_ends)
        sentence_ends = np.union1d(ends - np.arange(len(ends)), text_ends)
        return Encoded(ids[~is_end], sentence_ends[sentence_ends > 0], text_ends)

    def _encode_piece(self, piece: str) -> bytes:
        id_of = self._id_of
        packed = array("i", [id_of.setdefault(word, len(id_of) - 1) for word in forms_and_stops(piece)]).tobytes()
        if len(piece) < 50:
            self._cache[piece] = packed
        return packed
