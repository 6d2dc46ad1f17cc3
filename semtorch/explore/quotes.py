"""Sentences from the source texts: a concordance, and those typical of a word before and after its change."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from semtorch.corpus.corpus import Corpus
from semtorch.corpus.occurrences import scan, sentence_bounds, types_around
from semtorch.corpus.readers.conllu import ARCS
from semtorch.corpus.selection import Selection
from semtorch.errors import NotFoundError, SemtorchError, suggest
from semtorch.explore.resampling import cosines
from semtorch.explore.study import Study
from semtorch.explore.uses import Columns, Uses

_REACH = 25  # tokens on either side, where the sentence is longer
_LONGEST_SIDE = 400  # characters
_WHOLE_SENTENCE = 8  # tokens
_NAMING_COLUMNS = (
    "title",
    "标题",
    "book",
    "chapter",
    "author",
    "作者",
    "speaker",
    "president",
    "country",
    "source",
    "site",
)
_CLOSING = re.compile(r"""[.!?。！？…।؟]*["”’」』)）]*""")
_SPACE = re.compile(r"\s+")
_SPACE_IN_CHINESE = re.compile(r"(?<=[\u3001-\u9fff，；：！？])\s*\n\s*(?=[\u3001-\u9fff，；：！？])")


def concordance(
    study: Study,
    query: str,
    period: str | int | None = None,
    near: str | None = None,
    filter: str | Mapping[str, Any] | None = None,
    limit: int | None = None,
) -> pd.DataFrame:
    """Every use of a word or a phrase, by date; or a random `limit` of them. `near` must be in the same sentence."""
    corpus = study.corpus
    first, *rest = _types_of(study.corpus, str(query))
    selection = Selection(corpus.store)
    selection.filter(filter)
    uses = pd.concat(scan(corpus, first[:-1]))
    uses = uses[selection.kept[uses["document"]]]
    if period is not None:
        uses = uses[uses["period"] == study.period_index(period)]
    uses = uses[_followed_by(corpus, uses["position"].to_numpy(), rest)]
    if near is not None:
        head, *tail = _types_of(corpus, near)
        others = pd.concat(scan(corpus, head[:-1]))["position"].to_numpy()
        sentences = sentence_bounds(corpus, others[_followed_by(corpus, others, tail)])[0]
        uses = uses[np.isin(sentence_bounds(corpus, uses["position"].to_numpy())[0], sentences)]
    if limit is not None and limit < 1:
        raise SemtorchError(f"limit={limit} is not allowed. Give a whole number of at least 1.")
    matches = len(uses)
    uses = uses.sample(limit, random_state=0) if limit and limit < matches else uses
    uses = uses.assign(day=corpus.store.documents["day"].to_numpy()[uses["document"]])
    table = quote(corpus, uses.sort_values(["period", "day", "position"]), len(rest) + 1, with_columns=True)
    table.attrs["matches"] = matches
    return table


def _types_of(corpus: Corpus, query: str) -> list[np.ndarray]:
    """For each word of the query, which types spell it. The last entry stands for a place outside the sentence."""
    words, word_of_type = corpus.store.words
    tokenizer = corpus.store.tokenizer
    parts = [whole] if (whole := tokenizer.normalize(query)) in words else tokenizer.tokenize(query) or [whole]
    if unknown := sorted(set(parts) - set(words)):
        longer = [word for word in words if unknown[0] in word][:5] if tokenizer.language else []
        hint = f" It was kept inside longer ones: {', '.join(longer)}." if longer else suggest(unknown[0], corpus.words)
        raise NotFoundError(f"{unknown[0]!r} is not a word of the texts.{hint}")
    return [np.append(word_of_type == words.index(part), False) for part in parts]


def _followed_by(corpus: Corpus, positions: np.ndarray, words: list[np.ndarray]) -> np.ndarray:
    after = types_around(corpus, positions, np.arange(1, len(words) + 1)).T
    return np.all(
        [np.ones(len(positions), bool), *(spells[types] for spells, types in zip(words, after, strict=True))], axis=0
    )


def typical_uses(study: Study, uses: Uses, count: int) -> Columns:
    """For each `side`, uses from different documents that are like that side's mean and unlike the other's."""
    sides = study.sides(uses.word)
    chosen = []
    likeness = [np.nan_to_num(cosines(uses.vectors, uses.mean(periods))) for periods in sides]
    whole = np.ones(len(uses.vectors))
    if "text" not in uses.where:
        starts, stops = sentence_bounds(study.corpus, uses.where["position"])
        whole = (stops - starts >= _WHOLE_SENTENCE) & (stops - starts <= 3 * _REACH)
    for periods, own, other in zip(sides, likeness, likeness[::-1], strict=True):
        members = np.flatnonzero(uses.among(periods))
        picked = []
        merit = (1.5 * own - other + whole)[members]
        documents = uses.where["document"][members]
        for _ in range(min(count, len(members))):
            picked.append(members[best := merit.argmax()])
            # A formula that is repeated every year would otherwise fill the list.
            merit -= (documents == documents[best]) + (uses.vectors[members] @ uses.vectors[picked[-1]] > 0.75) / 2
            merit[best] = -np.inf
        chosen.append(sorted(picked, key=uses.where["period"].__getitem__))
    columns = {name: column[chosen[0] + chosen[1]] for name, column in uses.where.items()}
    return columns | {"side": np.repeat(["before", "after"], list(map(len, chosen)))}


def examples(study: Study, typical: Sequence[Columns]) -> pd.DataFrame:
    """The sentences of the typical uses of some words, read in one pass."""
    chosen = pd.DataFrame({name: np.concatenate([part[name] for part in typical]) for name in typical[0]})
    table = quote(study.corpus, chosen)
    table.insert(0, "side", chosen["side"])
    table.insert(0, "word", [study.vectors.words[word] for word in chosen["word"]])
    return table


def quote(corpus: Corpus, uses: pd.DataFrame, tokens: int = 1, with_columns: bool = False) -> pd.DataFrame:
    """For each use: its period, date and document, and its sentence as `left`, `match` and `right`."""
    store = corpus.store
    rows: list[dict[str, Any]] = [{}] * len(uses)
    by_document = uses.groupby("document").indices
    documents = np.array(sorted(by_document), int)
    period = uses["period"].to_numpy()
    if "text" not in uses:
        positions = uses["position"].to_numpy()
        starts, stops = sentence_bounds(corpus, positions)
        last = positions + tokens - 1
        edges = np.stack(
            [np.maximum(starts, positions - _REACH), positions, last, np.minimum(stops - 1, last + _REACH)], 1
        )
    for document, (text, columns) in zip(documents, store.records(documents), strict=True):
        members = by_document[document]
        if "text" not in uses:
            text, spans = store.locate(document, text, edges[members].ravel())
            cut = (edges[members][:, [0, 3]] != np.stack([starts[members], stops[members] - 1], axis=1)).tolist()
            sentences = [_sentence(text, *pair) for pair in zip(spans.reshape(-1, 4, 2).tolist(), cut, strict=True)]
        else:
            windows = uses[["text", "start", "end"]].iloc[members].itertuples(index=False)
            sentences = [("…" + t[:start], t[start:end], t[end:] + "…") for t, start, end in windows]
        named = [
            columns[key][:80] for name in _NAMING_COLUMNS for key in columns if key.lower() == name and columns[key]
        ]
        about = {"date": store.date(document), "document": ", ".join([*named[:2], store.place(document)])}
        for member, (left, match, right) in zip(members, sentences, strict=True):
            row = {"period": corpus.periods[period[member]], **about, "left": left, "match": match, "right": right}
            rows[member] = row | {
                key: value for key, value in columns.items() if with_columns and key not in (*row, ARCS)
            }
    return pd.DataFrame(rows, columns=None if rows else ["period", "date", "document", "left", "match", "right"])


def _sentence(text: str, spans: list[list[int]], cut: list[bool]) -> tuple[str, ...]:
    (first, _), (start, _), (_, end), (_, last) = spans
    closing = _CLOSING.match(text, last)
    left = text[first:start]
    right = text[end : closing.end() if closing else last]
    before = "… " if cut[0] else ""
    after = " …" if cut[1] else ""
    parts = before + left[-_LONGEST_SIDE:], text[start:end], right[:_LONGEST_SIDE] + after
    return tuple(_SPACE.sub(" ", _SPACE_IN_CHINESE.sub("", part)) for part in parts)
