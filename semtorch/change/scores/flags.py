"""Warnings that a change may come from a name, one fixed phrase or a few documents, and not from a new meaning."""

import numpy as np

from semtorch.corpus.corpus import Corpus
from semtorch.jit import compiled

_FEW_DOCUMENTS = 3
_MOST = 0.5  # of the uses on one side
_GAP = 0.4  # between the shares on the two sides
_FUNCTION_WORD = 0.002  # of all tokens: "of the" is no phrase


def find_flags(corpus: Corpus, words: np.ndarray, sides: np.ndarray) -> list[str | None]:
    """For each word, what dominates its uses on one side only; `sides` (words, periods) is 1 or -1."""
    slot_of_word = np.full(len(corpus.words), -1, np.int32)
    slot_of_word[words] = np.arange(len(words))
    totals = corpus.counts.sum(axis=0)
    first_partner = int((totals > _FUNCTION_WORD * totals.sum())[: len(totals) // 50].sum())
    store = corpus.store
    uses, inner, capitals, top_documents, partners, together = _tally(
        np.asarray(store.tokens),
        corpus.word_of_type,
        store.capitalised,
        np.asarray(store.sentence_offsets),
        store.document_offsets,
        corpus.document_period,
        slot_of_word,
        np.ascontiguousarray(sides.T > 0).astype(np.int8),
        first_partner,
    )
    flags: list[list[str]] = [[] for _ in words]
    share = capitals / inner.clip(min=1)
    for slot, side in np.argwhere((share >= _MOST) & (share - share[:, ::-1] >= _GAP) & (inner >= 5).all(1)[:, None]):
        flags[slot].append(f"name ({capitals[slot, side]} of {inner[slot, side]} uses capitalised)")
    share = together / uses.clip(min=1)[:, None, None, :]  # (words, side of the partner, left or right, side counted)
    for side in (0, 1):
        here = share[:, side, :, side]
        there = share[:, side, :, 1 - side]
        for slot, right in np.argwhere((here >= _MOST) & (here - there >= _GAP)):
            pair = [corpus.words[partners[slot, side, right]], corpus.words[words[slot]]][:: -1 if right else 1]
            flags[slot].append(
                f'phrase "{" ".join(pair)}" ({together[slot, side, right, side]} of {uses[slot, side]} uses)'
            )
    most = top_documents.sum(2)
    documents = (top_documents > 0).sum(2)
    for slot in np.flatnonzero((most > _MOST * uses).any(1)):
        side = int((most[slot] / uses[slot].clip(min=1)).argmax())
        flags[slot].append(f"few documents ({most[slot, side]} of {uses[slot, side]} uses in {documents[slot, side]})")
    return ["; ".join(found) or None for found in flags]


@compiled
def _tally(
    tokens: np.ndarray,
    word_of_type: np.ndarray,
    capitalised: np.ndarray,
    sentence_offsets: np.ndarray,
    document_offsets: np.ndarray,
    document_period: np.ndarray,
    slot_of_word: np.ndarray,
    side_of: np.ndarray,
    first_partner: int,
) -> tuple[np.ndarray, ...]:
    """Counts by (word, side). The first pass votes for a majority neighbour (Boyer and Moore), the second counts it."""
    slots = side_of.shape[1]
    uses = np.zeros((slots, 2), np.int64)
    inner = np.zeros((slots, 2), np.int64)
    capitals = np.zeros((slots, 2), np.int64)
    top_documents = np.zeros((slots, 2, _FEW_DOCUMENTS), np.int64)
    partners = np.full((slots, 2, 2), -2, np.int32)
    votes = np.zeros((slots, 2, 2), np.int32)
    together = np.zeros((slots, 2, 2, 2), np.int64)
    in_document = np.zeros(slots, np.int64)
    for voting in (True, False):
        sentence = 0
        for document, period in enumerate(document_period):
            if period < 0:
                continue
            for position in range(document_offsets[document], document_offsets[document + 1]):
                word = word_of_type[tokens[position]]
                slot = slot_of_word[word] if word >= 0 else -1
                if slot < 0:
                    continue
                while sentence_offsets[sentence + 1] <= position:
                    sentence += 1
                side = side_of[period, slot]
                start = sentence_offsets[sentence]
                stop = sentence_offsets[sentence + 1]
                for right in range(2):
                    near = position - 1 + 2 * right
                    partner = word_of_type[tokens[near]] if start <= near < stop else -1
                    if partner < first_partner:
                        continue
                    if voting:
                        if votes[slot, side, right] == 0:
                            partners[slot, side, right] = partner
                        votes[slot, side, right] += 1 if partners[slot, side, right] == partner else -1
                    else:
                        for owner in range(2):
                            together[slot, owner, right, side] += partners[slot, owner, right] == partner
                if voting:
                    uses[slot, side] += 1
                    in_document[slot] += 1
                    inner[slot, side] += position > start
                    capitals[slot, side] += position > start and capitalised[tokens[position]]
            if voting:
                for position in range(document_offsets[document], document_offsets[document + 1]):
                    word = word_of_type[tokens[position]]
                    slot = slot_of_word[word] if word >= 0 else -1
                    if slot >= 0 and in_document[slot]:
                        side = side_of[period, slot]
                        count = in_document[slot]
                        in_document[slot] = 0
                        for rank in range(_FEW_DOCUMENTS):
                            held = top_documents[slot, side, rank]
                            top_documents[slot, side, rank] = max(held, count)
                            count = min(held, count)
    return uses, inner, capitals, top_documents, partners, together
