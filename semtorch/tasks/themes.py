"""task=themes: the concepts of each document and period of a corpus, and a search by theme."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from semtorch.concepts.base import Base
from semtorch.concepts.learning import in_blocks
from semtorch.concepts.products import dense_product
from semtorch.corpus.assignment import LEFT_OUT, assign
from semtorch.corpus.store.build import open_store
from semtorch.corpus.store.store import Store
from semtorch.drawable import drawable
from semtorch.errors import SemtorchError, check_count
from semtorch.run.announcing import announcing
from semtorch.run.keywords import settings_from
from semtorch.tasks.results import Result
from semtorch.tasks.showing import as_text
from semtorch.vectors.search import normalize_rows

_FOUND = 100
_ENOUGH_DOCUMENTS = 20
_KEPT_BLOCKS = 32


def themes(base: Base, data: Any = None, theme: str | None = None, topn: int = 5, **keywords: Any) -> Result:
    """`data` is anything that `semtorch.train` takes, and `theme` a word, a text or a CONCEPT."""
    settings = settings_from({"data.path": data, **keywords})
    topn = min(check_count(topn), len(base.thesaurus.names))
    wanted = base.vector(theme).numpy() if theme else None
    with announcing(settings.trainer.progress):
        store = open_store(settings.data)
        periods, _, period_of, selection = assign(store, settings.data)
    documents = np.flatnonzero(period_of != LEFT_OUT)
    names = np.array(base.thesaurus.names, object)
    of_type = (base.mentions(store.words[0]) @ base.words)[store.words[1]]
    if not of_type.nnz:
        raise SemtorchError("The base knows no word of these texts. Check that both are in one language.")

    @lru_cache(maxsize=_KEPT_BLOCKS)
    def activations(start: int, stop: int) -> np.ndarray:
        return _activations(store, documents[start:stop], of_type)

    sums = np.zeros((len(periods), len(names)))
    parts = []
    for block in reversed(in_blocks(len(documents))):  # so that the second pass starts with those that are kept
        in_period = sparse.eye_array(len(periods), format="csc")[:, period_of[documents[block]]]
        sums += in_period @ activations(block.start, block.stop)
    # Some concepts are strong in any text, so with enough documents a theme is what stands out from their mean.
    usual = sums.sum(axis=0) / len(documents) * (len(documents) >= _ENOUGH_DOCUMENTS)
    for block in in_blocks(len(documents)):
        chosen = documents[block]
        excess = (activations(block.start, block.stop) - usual).clip(min=0)
        best = np.argsort(-excess, kind="stable")[:, :topn]
        part = {"document": list(map(store.place, chosen)), "date": list(map(store.date, chosen))}
        part["concepts"] = ["; ".join(names[order[row[order] > 0]]) for order, row in zip(best, excess, strict=True)]
        parts.append(
            pd.DataFrame(
                part
                | (
                    {}
                    if wanted is None
                    else {"fit": np.where(excess.any(axis=1), normalize_rows(excess) @ wanted, np.nan)}
                )
            )
        )
    by_document = pd.concat(parts, ignore_index=True)
    by_document.insert(0, "period", np.array(periods, object)[period_of[documents]])

    means = sums / np.bincount(period_of[documents], minlength=len(periods)).clip(min=1)[:, None]
    excess = means - means.mean(axis=0) * (len(periods) > 1)
    rows = [
        (period, names[n], means[p, n], excess[p, n])
        for p, period in enumerate(periods)
        for n in np.argsort(-excess[p])[:topn]
        if excess[p, n] > 0
    ]
    table = pd.DataFrame(rows, columns=["period", "concept", "mean", "strength"])
    title = "concepts" + (" that stand out in each period" if len(periods) > 1 else "")
    drawn = drawable(table[table["period"].isin(periods[:: -(-len(periods) // 8)])], "concepts", title)
    shown = "\n".join(
        f"{period}: {'; '.join(found)}" for period, found in table.groupby("period", sort=False)["concept"]
    )
    details = {"documents": by_document}
    if wanted is not None:
        details["found"] = by_document.nlargest(_FOUND, "fit")
        shown += f"\n\nNearest to {theme}:\n{as_text(details['found'].head(10))}"
    return Result(
        "themes",
        {"documents": len(documents), "documents_left_out": selection.counts()},
        table,
        details,
        shown=shown,
        drawn={"themes": drawn},
    )


def _activations(store: Store, documents: np.ndarray, of_type: sparse.csr_array) -> np.ndarray:
    starts = store.document_offsets[documents]
    stops = store.document_offsets[documents + 1]
    types = np.concatenate([store.tokens[start:stop] for start, stop in zip(starts, stops, strict=True)])
    counts = sparse.csr_array(
        (np.ones(len(types), np.float32), types, np.append(0, np.cumsum(stops - starts))),
        (len(documents), of_type.shape[0]),
    )
    counts.sum_duplicates()
    return normalize_rows(dense_product((counts.sqrt(), of_type)))  # a word that is repeated counts for less each time
