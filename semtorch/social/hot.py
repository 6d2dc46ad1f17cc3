"""Hot words, which many documents have lately used in a new way, and the items that are tied to them."""

import numpy as np
import pandas as pd

from semtorch.change.table import SIGNIFICANT
from semtorch.explore.quotes import quote
from semtorch.explore.study import Study
from semtorch.explore.uses import sample_uses
from semtorch.intervals import wilson

_CANDIDATES = 200
_HOT_WORDS = 20
_REASONS = 3
_LEAST_CHANGE = 1
_LEAST_OF_TOP = 0.3  # the words around a hot one change with it, but far less
HOT_COLUMNS = ["word", "heat", "change", "q_value", "change_point", "documents"]


def hot_words(study: Study, recent: int, min_documents: int) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The words with a significant step in the last `recent` periods, and each one's uses in its new way since then."""
    changes = study.changes
    rows = []
    new_uses = {}
    changes = changes[(changes["q_value"] <= SIGNIFICANT) & changes["change_point"].isin(study.periods[-recent:])]
    least = max(0 if study.usages is not None else _LEAST_CHANGE, _LEAST_OF_TOP * changes["change"].max())
    changes = changes[changes["change"] > least].head(_CANDIDATES)
    found = sample_uses(study, study.indices(changes["word"].tolist()), every_use=True) if len(changes) else ()
    for row, uses in zip(changes.itertuples(), found, strict=True):
        point = study.periods.index(row.change_point)
        every = np.arange(len(study.periods))
        before = uses.mean(every[:point])
        after = uses.mean(every[point:])
        # An item that still uses the word in its old way has no part in what is new.
        novelty = (uses.vectors - (before + after) / 2) @ (after - before)
        new = pd.DataFrame(uses.where).assign(novelty=novelty)[(uses.where["period"] >= point) & (novelty > 0)]
        new = new.sort_values("novelty", ascending=False, kind="stable").drop_duplicates("document")
        if len(new) >= min_documents:
            rows.append(
                (row.word, row.change * np.log1p(len(new)), row.change, row.q_value, row.change_point, len(new))
            )
            new_uses[row.word] = new
    table = pd.DataFrame(rows, columns=HOT_COLUMNS).sort_values("heat", ascending=False, kind="stable")
    return table.head(_HOT_WORDS).reset_index(drop=True), new_uses


def tied_items(
    study: Study, hot: pd.DataFrame, new_uses: dict[str, pd.DataFrame], items: np.ndarray, topn: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The best items, and all their reasons.

    A tie is the share of an item's recent documents that use a hot word in its new way, beyond the share of all the
    others. So being popular counts for nothing.
    """
    corpus = study.corpus
    ties = []
    for word in hot.itertuples():
        recent = corpus.document_period >= study.periods.index(word.change_point)
        uses = new_uses[word.word].assign(item=lambda table: items[table["document"]])
        tie = uses.drop_duplicates("item").set_index("item").assign(documents=uses["item"].value_counts())
        tie["of"] = pd.Series(items[recent]).value_counts()
        tie["elsewhere"] = (len(uses) - tie["documents"]) / (recent.sum() - tie["of"]).clip(lower=1)
        tie["score"] = word.heat * (wilson(tie["documents"], tie["of"])[0] - tie["elsewhere"])
        ties.append(tie.assign(word=word.word, since=word.change_point).reset_index())
    reasons = pd.concat(ties).query("score > 0 and documents > 1 and item != ''") if ties else pd.DataFrame()
    columns = ["item", "word", "since", "documents", "of", "elsewhere", "score"]
    if reasons.empty:
        return pd.DataFrame(columns=["item", "score", "reasons", "example"]), pd.DataFrame(columns=columns)
    scores = reasons.groupby("item")["score"].sum().sort_values(ascending=False, kind="stable").head(topn)
    reasons = reasons[reasons["item"].isin(scores.index)].sort_values("score", ascending=False, ignore_index=True)
    reasons["example"] = [f"{row.left}[{row.match}]{row.right}" for row in quote(corpus, reasons).itertuples()]
    reasons["reasons"] = [
        f"{r.word} (new use since {r.since}) in {r.documents} of its {r.of} documents, "
        f"against {r.elsewhere:.0%} of others"
        for r in reasons.itertuples()
    ]
    told = reasons.groupby("item").head(_REASONS).groupby("item").agg({"reasons": "; ".join, "example": "first"})
    return scores.to_frame().join(told).reset_index(), reasons[[*columns, "example"]]
