"""Texts become token ids. They are cut at spaces and hashed, so the tokenizer sees each distinct piece only once."""

import re
from array import array
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from semtorch.corpus.text.survey import bytes_of
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.corpus.text.words import SENTENCE_END
from semtorch.jit import compiled

_END_ID = -1
_LINE_ID = -2
_HYPHEN_ID = -3
_OPEN_HYPHEN_ID = -4
_HYPHEN = re.compile(r"(?<=[^\W\d_])-(?=[^\W\d_]|$)")
_WRAP = 0  # the hash of a line break inside a sentence
_BREAK = 1  # and of one that ends it
_MOST_KNOWN_PIECES = 4_000_000


class Pieces(NamedTuple):
    data: np.ndarray  # UTF-8
    hashes: np.ndarray  # of the distinct pieces, in order of first appearance
    spans: np.ndarray  # (distinct, 2): where each stands in `data`
    order: np.ndarray  # for each piece in the texts, its index in `hashes`
    text_ends: np.ndarray  # positions in `order`


class Encoded(NamedTuple):
    tokens: np.ndarray
    # The rest are positions in `tokens`: of what follows each sentence, line, document or hyphen.
    sentences: np.ndarray
    lines: np.ndarray
    documents: np.ndarray
    hyphens: np.ndarray  # between two letters
    open_hyphens: np.ndarray  # between a letter and white space


def cut_at_spaces(texts: pa.LargeStringArray, wrapped: np.ndarray) -> Pieces:
    """The part of encoding that has no state. In a `wrapped` text only a blank line ends a sentence, else any line."""
    data, offsets = bytes_of(texts)
    hashes, starts, text_ends = _hash_pieces(data, offsets, wrapped)
    order, distinct = pd.factorize(hashes, size_hint=1 << 16)
    return Pieces(data, distinct, _first_spans(data, offsets, order, starts, len(distinct)), order, text_ends)


class Indexer:
    """Gives ids to forms (words in their own case) in order of first appearance."""

    def __init__(self, tokenizer: Tokenizer, find_hyphens: bool) -> None:
        self._split = tokenizer.forms_and_stops
        self._id_of = {SENTENCE_END: _END_ID}
        self._find_hyphens = find_hyphens
        self._forget_pieces()

    def _forget_pieces(self) -> None:
        self._hashes = np.array([_WRAP, _BREAK], np.uint64)
        self._piece_of_hash = np.arange(2)
        self._ids = array("i", [_LINE_ID, _LINE_ID, _END_ID])
        self._id_offsets = array("q", [0, 1, 3])

    @property
    def forms(self) -> list[str]:
        return list(self._id_of)[1:]

    def encode(self, pieces: Pieces) -> Encoded:
        if len(self._hashes) > _MOST_KNOWN_PIECES:
            self._forget_pieces()
        rising = np.argsort(pieces.hashes)
        piece = np.empty(len(pieces.hashes), np.int64)
        hashes = pieces.hashes[rising]
        slots = np.searchsorted(self._hashes, hashes)
        unknown = self._hashes.take(slots, mode="clip") != hashes
        piece[rising] = self._piece_of_hash.take(slots, mode="clip")
        new = np.sort(rising[unknown])
        piece[new] = len(self._hashes) + np.arange(len(new))
        self._hashes = np.insert(self._hashes, slots[unknown], hashes[unknown])
        self._piece_of_hash = np.insert(self._piece_of_hash, slots[unknown], piece[rising[unknown]])

        data = pieces.data.data
        id_of = self._id_of
        for start, stop in pieces.spans[new].tolist():
            text = str(data[start:stop], "utf-8")
            for number, part in enumerate(_HYPHEN.split(text) if "-" in text and self._find_hyphens else (text,)):
                if number:
                    self._ids.append(_HYPHEN_ID if part else _OPEN_HYPHEN_ID)
                for form in self._split(part):
                    self._ids.append(id_of.setdefault(form, len(id_of) - 1))
            self._id_offsets.append(len(self._ids))
        ids = np.frombuffer(self._ids, np.int32)
        offsets = np.frombuffer(self._id_offsets, np.int64)
        return Encoded(*_expand(pieces.order, pieces.text_ends, offsets[piece], offsets[piece + 1], ids))


@compiled
def _is_space(byte: int) -> bool:
    return byte <= 32 and (byte == 32 or 9 <= byte <= 13)


@compiled
def _hash_pieces(data: np.ndarray, offsets: np.ndarray, wrapped: np.ndarray) -> tuple[np.ndarray, ...]:
    """64 bits for each piece: among ten million distinct ones, two are alike once in 400,000 corpora."""
    most = len(wrapped)
    for place in range(len(data)):
        most += (data[place] <= 32) + (data[place] == 10)
    hashes = np.empty(most, np.uint64)
    starts = np.empty(most, np.int64)
    text_ends = offsets[1:].copy()
    count = 0
    for index in range(len(wrapped)):
        text = data[offsets[index] : offsets[index + 1]]
        place = 0
        at_line_start = False
        while place < len(text):
            if not _is_space(text[place]):
                starts[count] = offsets[index] + place
                value = np.uint64(0xCBF29CE484222325)
                while place < len(text) and not _is_space(text[place]):
                    value = (value ^ np.uint64(text[place])) * np.uint64(0x9E3779B97F4A7C15)
                    value ^= value >> np.uint64(32)
                    place += 1
                hashes[count] = value
                at_line_start = False
                count += 1
            if place < len(text) and text[place] == 10:
                hashes[count] = _WRAP if wrapped[index] and not at_line_start else _BREAK
                starts[count] = offsets[index] + place
                at_line_start = True
                count += 1
            place += 1
        text_ends[index] = count
    return hashes[:count], starts[:count], text_ends


@compiled
def _first_spans(
    data: np.ndarray, offsets: np.ndarray, order: np.ndarray, starts: np.ndarray, distinct: int
) -> np.ndarray:
    spans = np.empty((distinct, 2), np.int64)
    seen = 0
    text = 0
    for index in range(len(order)):
        if order[index] == seen:
            stop = starts[index]
            while offsets[text] <= stop:
                text += 1
            while stop < offsets[text] and not _is_space(data[stop]):
                stop += 1
            spans[seen, 0] = starts[index]
            spans[seen, 1] = stop
            seen += 1
    return spans


@compiled
def _expand(
    order: np.ndarray, piece_ends: np.ndarray, firsts: np.ndarray, stops: np.ndarray, ids: np.ndarray
) -> tuple[np.ndarray, ...]:
    most = len(piece_ends) + 1
    for piece in order:
        most += stops[piece] - firsts[piece]
    tokens = np.empty(most, np.int32)
    text_ends = piece_ends.copy()
    sentence_ends = np.empty(most, np.int64)
    line_ends = np.empty(most, np.int64)
    hyphens = np.empty(most, np.int64)
    open_hyphens = np.empty(most, np.int64)
    closed = opened = 0
    count = sentences = lines = sentence_start = line_start = index = 0
    for text, piece_end in enumerate(piece_ends):
        while index <= piece_end:
            # The end of a text acts as the line break that ends a sentence.
            first, stop = (1, 3) if index == piece_end else (firsts[order[index]], stops[order[index]])
            for place in range(first, stop):
                if ids[place] >= 0:
                    tokens[count] = ids[place]
                    count += 1
                elif ids[place] == _END_ID and count > sentence_start:
                    sentence_ends[sentences] = sentence_start = count
                    sentences += 1
                elif ids[place] == _LINE_ID and count > line_start:
                    line_ends[lines] = line_start = count
                    lines += 1
                elif ids[place] == _HYPHEN_ID:
                    hyphens[closed] = count
                    closed += 1
                elif ids[place] == _OPEN_HYPHEN_ID:
                    open_hyphens[opened] = count
                    opened += 1
            index += 1
        text_ends[text] = count
        index = piece_end
    return (
        tokens[:count],
        sentence_ends[:sentences],
        line_ends[:lines],
        text_ends,
        hyphens[:closed],
        open_hyphens[:opened],
    )
