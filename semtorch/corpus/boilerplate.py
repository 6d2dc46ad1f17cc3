"""Finding the passages that many otherwise different documents share: licences, menus, footers."""

import numpy as np
import pandas as pd

from semtorch.corpus.repeats import hash_spans

_LEAST_DOCUMENTS = 5
_LEAST_TOKENS, _LEAST_TOKENS_AT_AN_END = 5, 3
_WRAPPED_LINE_TOKENS = 16
_OWN_TOKENS, _OWN_SHARE = 15, 0.25  # a document with less text of its own is a reprint, and proves nothing


def find_boilerplate(
    tokens: np.ndarray,
    word_of_type: np.ndarray,
    line_offsets: np.ndarray,
    sentence_offsets: np.ndarray,
    document_offsets: np.ndarray,
) -> pd.DataFrame:
    """The `start`, `stop` and `document` of each run of recurring lines that does not lie inside a sentence."""
    sizes = np.diff(document_offsets)
    needed = max(_LEAST_DOCUMENTS, np.sqrt(np.count_nonzero(sizes)) / 2)
    hashes = hash_spans(tokens, word_of_type, line_offsets)
    rising, step = np.sort(hashes), int(np.ceil(needed)) - 1
    common = np.flatnonzero(pd.Index(hashes).isin(np.unique(rising[step:][rising[step:] == rising[:-step]])))
    lines = pd.DataFrame({"hash": hashes[common], "start": line_offsets[common], "stop": line_offsets[common + 1]})
    lines["document"] = np.searchsorted(document_offsets, lines["start"], "right") - 1

    own = sizes - np.bincount(lines["document"], lines["stop"] - lines["start"], len(sizes))
    common_lines = np.bincount(lines["document"], minlength=len(sizes))
    witnesses = lines[((own >= _OWN_TOKENS) | (own >= _OWN_SHARE * sizes))[lines["document"]]]
    documents = witnesses.groupby("hash")["document"].nunique()
    lines = lines[lines["hash"].isin(documents.index[documents >= needed])]

    follows = (lines["start"] == lines["stop"].shift()) & (lines["document"] == lines["document"].shift())
    runs = lines.groupby((~follows).cumsum()).agg({"start": "first", "stop": "last", "document": "first"})
    start, stop, document = runs.to_numpy().T
    first, last = start == document_offsets[document], stop == document_offsets[document + 1]
    opens, closes = (sentence_offsets[np.searchsorted(sentence_offsets, edge)] == edge for edge in (start, stop))
    # A menu needs no full stop. But where lines are wrapped, the first of them is only part of a sentence.
    own_lines = np.diff(np.searchsorted(line_offsets, document_offsets)) - common_lines
    at_an_end = (first | last) & (own > _WRAPPED_LINE_TOKENS * own_lines)[document]
    long_enough = stop - start >= np.where(first | last, _LEAST_TOKENS_AT_AN_END, _LEAST_TOKENS)
    return runs[long_enough & (at_an_end | (opens & closes))].reset_index(drop=True)
