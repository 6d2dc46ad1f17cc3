"""Finding what a page adds to its text: the numbers of lines, and the lines that carry the numbers of pages."""

import numpy as np
import pandas as pd

from semtorch.corpus.repeats.documents import hash_spans

_LEAST_NUMBERED_LINES = 5
_WRAPPED_LINE_TOKENS = 20
_FIRST_YEAR = 1000  # lines that count from here on are annals
_HEADER_TOKENS = 12
_PAGE_TOKENS = 100
_LEAST_PAGES = 5
_PAGED_SHARE = 0.5  # a document's last page is short


def find_page_furniture(
    tokens: np.ndarray, forms: list[str], word_of_type: np.ndarray, offsets: dict[str, np.ndarray]
) -> pd.DataFrame:
    """The `start`, `stop` and `document` of each span to remove. `offsets` has lines and documents."""
    number_of_type = np.array([int(form) if form.isdecimal() and len(form) < 8 else -1 for form in forms])
    starts = offsets["lines"][:-1]
    stops = offsets["lines"][1:]
    if not len(starts):
        return pd.DataFrame(columns=["start", "stop", "document"], dtype=int)
    first = number_of_type[tokens[starts]]
    last = number_of_type[tokens[stops - 1]]
    chosen = np.flatnonzero((first >= 0) | (last >= 0))
    lines = pd.DataFrame({"start": starts, "stop": stops, "first": first, "last": last}).iloc[chosen]
    lines["document"] = np.searchsorted(offsets["documents"], lines["start"], "right") - 1
    without_numbers = np.where(number_of_type >= 0, -1, word_of_type).astype(np.int32)
    spans = pd.concat([_line_numbers(lines), _running_heads(lines, tokens, without_numbers)])
    return spans[["start", "stop", "document"]]


def _line_numbers(lines: pd.DataFrame) -> pd.DataFrame:
    """Short lines that follow each other and open with n, n + 1, ..."""
    lines = lines[lines["first"] >= 0]
    before = lines.shift()
    goes_on = (lines["start"] == before["stop"]) & (lines["first"] == before["first"] + 1)
    runs = lines.assign(size=lines["stop"] - lines["start"]).groupby((~goes_on).cumsum())
    numbered = (
        (runs["first"].transform("size") >= _LEAST_NUMBERED_LINES)
        & (runs["first"].transform("min") < _FIRST_YEAR)
        & (runs["size"].transform("mean") <= _WRAPPED_LINE_TOKENS)
    )
    return lines[numbered].assign(stop=lines["start"][numbered] + 1)


def _running_heads(lines: pd.DataFrame, tokens: np.ndarray, word_of_type: np.ndarray) -> pd.DataFrame:
    """Short lines that recur a page or more apart, the same but for a number at one end that rises."""
    lines = lines[lines["stop"] - lines["start"] <= _HEADER_TOKENS]
    if lines.empty:
        return lines
    wording = hash_spans(tokens, word_of_type, lines[["start", "stop"]].to_numpy().ravel())[::2]
    lines = lines.assign(wording=wording)
    steps = lines.groupby(["wording", "document"])[["start", "first", "last"]].diff().dropna()
    rises = steps["first"].between(1, 2) | steps["last"].between(1, 2)  # even and odd pages may differ
    turns_a_page = (rises & (steps["start"] >= _PAGE_TOKENS)).groupby(lines["wording"]).agg(["sum", "mean"])
    heads = turns_a_page.index[(turns_a_page["sum"] >= _LEAST_PAGES) & (turns_a_page["mean"] >= _PAGED_SHARE)]
    return lines[lines["wording"].isin(heads)]
