"""Finding every place in the tokens where one of many passages stands."""

import numpy as np
import pandas as pd

from semtorch.corpus.repeats.documents import mix
from semtorch.jit import compiled

_SLOTS_PER_PREFIX = 16
_LEAST_SLOTS = 1 << 16
_IS_PREFIX = 1
_IS_WHOLE = 2


def find_passages(
    spans: pd.DataFrame, tokens: np.ndarray, word_of_type: np.ndarray, document_offsets: np.ndarray
) -> pd.DataFrame:
    """Every place with the same words as one of the `spans`: its `passage`, `start`, `stop` and `document`."""
    starts = spans["start"].to_numpy()
    stops = spans["stop"].to_numpy()
    hashes, first = np.unique(_note(tokens, word_of_type, starts, stops, np.zeros(1, np.uint8)), return_index=True)
    slots = max(_LEAST_SLOTS, _SLOTS_PER_PREFIX * int((stops - starts)[first].sum()))
    table = np.zeros(1 << slots.bit_length(), np.uint8)
    _note(tokens, word_of_type, starts[first], stops[first], table)
    found = _search(tokens, word_of_type, document_offsets, table, hashes)
    return pd.DataFrame(found.reshape(-1, 4), columns=["passage", "start", "stop", "document"])


@compiled
def _note(
    tokens: np.ndarray, word_of_type: np.ndarray, starts: np.ndarray, stops: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """Mark the hash of each passage's every beginning in the table. Returns the hashes of the whole passages."""
    hashes = np.empty(len(starts), np.uint64)
    mask = np.uint64(len(table) - 1)
    for index in range(len(starts)):
        value = np.uint64(0)
        for token in tokens[starts[index] : stops[index]]:
            value = mix(value, word_of_type[token])
            table[value & mask] |= _IS_PREFIX
        table[value & mask] |= _IS_WHOLE
        hashes[index] = value
    return hashes


@compiled
def _search(
    tokens: np.ndarray, word_of_type: np.ndarray, document_offsets: np.ndarray, table: np.ndarray, hashes: np.ndarray
) -> np.ndarray:
    """From each token, read on for as long as the words may begin a passage. None is shorter than two words."""
    found = [np.int64(0) for _ in range(0)]
    mask = np.uint64(len(table) - 1)
    for document in range(len(document_offsets) - 1):
        first = document_offsets[document]
        words = word_of_type[tokens[first : document_offsets[document + 1]]]
        for start in range(len(words) - 1):
            value = mix(mix(np.uint64(0), words[start]), words[start + 1])
            stop = start + 2
            while table[value & mask]:
                if table[value & mask] & _IS_WHOLE:
                    passage = np.searchsorted(hashes, value)
                    if passage < len(hashes) and hashes[passage] == value:
                        found.extend((np.int64(passage), first + start, first + stop, np.int64(document)))
                if stop == len(words):
                    break
                value = mix(value, words[stop])
                stop = stop + 1
    return np.array(found)
