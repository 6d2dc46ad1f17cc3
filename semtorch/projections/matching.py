"""Finding words and phrases among a store's tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from semtorch.corpus.store.store import Store
from semtorch.errors import SemtorchError
from semtorch.jit import compiled


class Trie(NamedTuple):
    word_of_type: np.ndarray
    node_of_type: np.ndarray  # where a token leads from the root, or 0
    edges: np.ndarray  # node * 2³² + word, rising
    edge_nodes: np.ndarray
    has_edges: np.ndarray  # by node
    item_offsets: np.ndarray  # by node: its part of `items`, the phrases that end there
    items: np.ndarray


def build_trie(store: Store, phrases: Sequence[str]) -> Trie:
    """A phrase is found as the words that it is cut into, and also as one word where the corpus has it so."""
    words, word_of_type = store.words
    tokenizer = store.tokenizer
    spellings = [{tuple(tokenizer.tokenize(phrase)), (tokenizer.normalize(phrase),)} for phrase in phrases]
    for phrase, found in zip(phrases, spellings, strict=True):
        if "*" in phrase:
            raise SemtorchError(f"{phrase!r} has a wildcard, and only whole words are counted. List each form.")
        if () in found:
            raise SemtorchError(f"{phrase!r} has no letter or digit, so it cannot be counted. Leave it out.")
    needed = sorted({word for found in spellings for spelling in found for word in spelling})
    index = dict(zip(needed, pd.Index(words).get_indexer(needed).tolist(), strict=True))
    steps: dict[int, int] = {}
    ends = []
    for item, found in enumerate(spellings):
        for spelling in found:
            if all(index[word] >= 0 for word in spelling):
                node = 0
                for word in spelling:
                    node = steps.setdefault((node << 32) + index[word], len(steps) + 1)
                ends.append((node, item))
    edges, nodes = np.array(sorted(steps.items()), np.int64).reshape(-1, 2).T.copy()
    last_nodes, items = np.array(sorted(ends), np.int32).reshape(-1, 2).T.copy()
    from_root = np.zeros(len(words), np.int32)
    has_edges = np.zeros(len(steps) + 1, bool)
    from_root[edges[edges >> 32 == 0]] = nodes[edges >> 32 == 0]
    has_edges[edges >> 32] = True
    offsets = np.searchsorted(last_nodes, np.arange(len(steps) + 2))
    return Trie(word_of_type, from_root[word_of_type], edges, nodes, has_edges, offsets, items)


@compiled
def find_matches(
    tokens: np.ndarray, starts: np.ndarray, stops: np.ndarray, trie: Trie, once: bool, matches: np.ndarray
) -> np.ndarray:
    """Fills `matches` (n, 3) with each phrase, its first place in its span and its last; or only its first match there.

    Returns where each span's matches start, and the end. An end past the array's length means that it was too small.
    """
    offsets = np.zeros(len(starts) + 1, np.int64)
    count = 0
    seen_in = np.full(trie.items.max() + 1 if len(trie.items) else 0, -1, np.int32)
    node_of_type = trie.node_of_type
    item_offsets = trie.item_offsets
    items = trie.items
    has_edges = trie.has_edges
    for span in range(len(starts)):
        text = tokens[starts[span] : stops[span]]
        for first in range(len(text)):
            node = node_of_type[text[first]]
            last = first
            while node:
                for at in range(item_offsets[node], item_offsets[node + 1]):
                    if not (once and seen_in[items[at]] == span):
                        seen_in[items[at]] = span
                        if count < len(matches):
                            matches[count, 0] = items[at]
                            matches[count, 1] = first
                            matches[count, 2] = last
                        count += 1
                last += 1
                if last == len(text) or not has_edges[node]:
                    break
                key = (np.int64(node) << 32) + trie.word_of_type[text[last]]
                edge = np.searchsorted(trie.edges, key)
                node = trie.edge_nodes[edge] if edge < len(trie.edges) and trie.edges[edge] == key else 0
        offsets[span + 1] = count
    return offsets
