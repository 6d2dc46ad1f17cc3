"""Finding the passages that many otherwise different documents share: licences, menus, footers.

A refrain or a formula recurs too, and is content. So only what is plainly boilerplate goes, and the test counts
whatever else is repeated once.
"""

import numpy as np
import pandas as pd

from semtorch.corpus.repeats.documents import hash_spans
from semtorch.corpus.repeats.search import find_passages

_LEAST_DOCUMENTS = 5
_SHARE = 1 / 3
_SHARE_AT_AN_END = 0.1  # of the documents
_PLENTY_AT_AN_END = 50  # documents: in a large corpus, each of many sources has its own footer
_LEAST_TOKENS = 5
_LEAST_TOKENS_AT_AN_END = 3
_WRAPPED_LINE_TOKENS = 16
_OWN_TOKENS = 15
_OWN_SHARE = 0.25  # a document with less text of its own is a reprint, and proves nothing
_UNMISTAKABLE_TOKENS = 8
_MOST_IN_RUNNING_TEXT = 0.1  # of the uses of a shorter passage


def find_boilerplate(tokens: np.ndarray, word_of_type: np.ndarray, offsets: dict[str, np.ndarray]) -> pd.DataFrame:
    """The `start`, `stop` and `document` of each passage to remove. `offsets` has lines, sentences and documents.

    A passage goes wherever it stands, or nowhere. If it went only where it has its own line, its words would seem to
    vanish when the layout changes.
    """
    documents = np.count_nonzero(np.diff(offsets["documents"]))
    at_an_end = min(_SHARE_AT_AN_END * documents, max(_PLENTY_AT_AN_END, np.sqrt(documents) / 2))
    runs, lines = recurring_lines(tokens, word_of_type, offsets, at_an_end, _SHARE * documents)
    if runs.empty:
        return runs
    long_lines = lines[lines["stop"] - lines["start"] >= _UNMISTAKABLE_TOKENS]
    found = find_passages(pd.concat([runs, long_lines]), tokens, word_of_type, offsets["documents"])
    # Common lines may meet by chance, as salutations do.
    found = found[found.groupby("passage")["document"].transform("nunique") >= max(_LEAST_DOCUMENTS, at_an_end)]

    run = np.searchsorted(runs["start"], found["start"], "right") - 1
    in_running_text = (run < 0) | (found["stop"] > runs["stop"].to_numpy()[run])
    is_a_phrase = in_running_text.groupby(found["passage"]).transform("mean") > _MOST_IN_RUNNING_TEXT
    return united(found[(found["stop"] - found["start"] >= _UNMISTAKABLE_TOKENS) | ~is_a_phrase])


def united(*found: pd.DataFrame) -> pd.DataFrame:
    """In order, with spans that overlap or touch as one."""
    spans = pd.concat([part[["start", "stop", "document"]] for part in found], ignore_index=True).sort_values("start")
    return _joined(spans, spans["start"] <= spans["stop"].cummax().shift())


def recurring_lines(
    tokens: np.ndarray, word_of_type: np.ndarray, offsets: dict[str, np.ndarray], at_an_end: float, elsewhere: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The runs of recurring lines that do not lie inside a sentence, and their lines.

    The numbers say how many documents must have them, `at_an_end` of a prose text or `elsewhere`.
    """
    line_offsets, sentence_offsets, document_offsets = (offsets[name] for name in ("lines", "sentences", "documents"))
    sizes = np.diff(document_offsets)
    needed = max(_LEAST_DOCUMENTS, at_an_end)
    hashes = hash_spans(tokens, word_of_type, line_offsets)
    rising = np.sort(hashes)
    step = int(np.ceil(needed)) - 1
    common = np.flatnonzero(pd.Index(hashes).isin(np.unique(rising[step:][rising[step:] == rising[:-step]])))
    lines = pd.DataFrame({"hash": hashes[common], "start": line_offsets[common], "stop": line_offsets[common + 1]})
    lines["document"] = np.searchsorted(document_offsets, lines["start"], "right") - 1

    own = sizes - np.bincount(lines["document"], lines["stop"] - lines["start"], len(sizes))
    common_lines = np.bincount(lines["document"], minlength=len(sizes))
    witnesses = lines[((own >= _OWN_TOKENS) | (own >= _OWN_SHARE * sizes))[lines["document"]]]
    lines["witnesses"] = lines["hash"].map(witnesses.groupby("hash")["document"].nunique())
    own_lines = np.diff(np.searchsorted(line_offsets, document_offsets)) - common_lines
    is_prose = own > _WRAPPED_LINE_TOKENS * own_lines

    def runs_of(lines: pd.DataFrame, may_lie_inside: bool) -> pd.DataFrame:
        runs = _joined(lines, lines["start"] == lines["stop"].shift())
        start, stop, document = runs.to_numpy().T
        at_an_edge = (start == document_offsets[document]) | (stop == document_offsets[document + 1])
        opens, closes = (sentence_offsets[np.searchsorted(sentence_offsets, edge)] == edge for edge in (start, stop))
        long_enough = stop - start >= np.where(at_an_edge, _LEAST_TOKENS_AT_AN_END, _LEAST_TOKENS)
        # A menu needs no full stop. But where lines are wrapped, the first of them is only part of a sentence.
        return runs[long_enough & ((at_an_edge & is_prose[document]) | (opens & closes & may_lie_inside))]

    lines = lines[lines["witnesses"] >= needed]
    runs = pd.concat([runs_of(lines, False), runs_of(lines[lines["witnesses"] >= elsewhere], True)]).sort_values(
        "start"
    )
    runs = _joined(runs, runs["start"] < runs["stop"].cummax().shift())
    run = np.searchsorted(runs["start"], lines["start"], "right")
    return runs, lines[lines["stop"] <= np.append(0, runs["stop"])[run]]


def _joined(spans: pd.DataFrame, goes_on: pd.Series) -> pd.DataFrame:
    """A span that `goes_on` from the last one, in the same document, is joined to it."""
    starts_anew = ~(goes_on & (spans["document"] == spans["document"].shift())).to_numpy()
    joined = spans.groupby(starts_anew.cumsum()).agg({"start": "first", "stop": "max", "document": "first"})
    return joined.reset_index(drop=True)
