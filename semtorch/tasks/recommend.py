"""task=recommend: hot words as of a date, and items for a customer of whom nothing is known."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from semtorch.corpus.corpus import Corpus
from semtorch.corpus.dates.periods import choose_spans, spans_from_edges
from semtorch.corpus.dates.spellings import Precision, is_date
from semtorch.corpus.store.build import open_store
from semtorch.errors import SemtorchError
from semtorch.run.announcing import announce_corpus, announcing
from semtorch.run.pipeline import fit_and_score
from semtorch.run.run import Run
from semtorch.run.saved_texts import reopen_store
from semtorch.settings import DataSettings
from semtorch.social.hot import hot_words, tied_items
from semtorch.tasks.comparing import run_and_settings
from semtorch.tasks.results import Result
from semtorch.tasks.showing import as_text

_WORDS_PER_PERIOD = 15_000  # far fewer than usual: a change point is of use only if it is recent


def recommend(
    data: Any = None,
    date: str | int | datetime.date | None = None,
    item: str = "item",
    recent: int | None = None,
    min_documents: int = 10,
    topn: int = 20,
    **keywords: Any,
) -> Result:
    """`data` is a run, or anything that `semtorch.train` takes. It is always trained afresh, on the past alone."""
    run, settings = run_and_settings(data, keywords)
    if settings.data.group or not all(
        isinstance(n, int) and n > 0 for n in (min_documents, topn, 1 if recent is None else recent)
    ):
        raise SemtorchError("task=recommend takes no data.group, and task.recent, min_documents and topn start at 1.")
    with announcing(settings.trainer.progress):
        corpus = _known_on(date, run, settings.data)
        # One missing value makes floats of a column of numbers.
        names = (
            pd.Series(corpus.store.column(item, "task.item")).str.replace(r"^(\d+)\.0$", r"\1", regex=True).to_numpy()
        )
        announce_corpus(corpus)
        if len(corpus.periods) < 2:
            raise SemtorchError(
                "Up to that date there is only one period. Choose a later task.date, or a shorter data.period."
            )
        study = fit_and_score(corpus, replace(settings, change=replace(settings.change, test=True, words=None))).study
    recent = min(recent or -(-len(corpus.periods) // 3), len(corpus.periods) - 1)
    hot, new_uses = hot_words(study, recent, min_documents)
    items, reasons = tied_items(study, hot, new_uses, names, topn)

    since = corpus.periods[-recent]
    shown = f"No word is hot: none has a significant change point since {since} and {min_documents} documents."
    if len(hot):
        lines = [f"{rank}. {row.item}: {row.reasons}" for rank, row in enumerate(items.itertuples(), 1)]
        shown = f"\nHot words\n{as_text(hot)}\n\nItems\n" + (
            "\n".join(lines) or "None is tied to them more than the rest."
        )
    metrics = {
        "date": date and str(date),
        "periods": corpus.periods,
        "recent_since": since,
        "hot_words": hot["word"].tolist(),
    }
    return Result(
        "recommend",
        metrics | {"items": items["item"].tolist()},
        items,
        {"hot_words": hot, "reasons": reasons},
        shown=shown,
    )


def _known_on(date: Any, run: Run | None, settings: DataSettings) -> Corpus:
    """The corpus as it stood at the end of a date. Later texts play no part even in what counts as boilerplate."""
    if date is not None and not is_date(str(date)):
        raise SemtorchError(f"task.date={date} is not a date. Write it like 2024, 2024-06 or 2024-06-30.")
    if run and date is not None and str(settings.path).startswith("<"):
        raise SemtorchError("This run's texts were given in Python. Give them again in place of the run.")
    settings = settings if date is None else replace(settings, until=str(date))
    store = reopen_store(run.header, settings) if run and date is None else open_store(settings)
    days = store.documents["day"].to_numpy()
    precisions = store.documents["precision"].to_numpy()
    sizes = np.diff(store.document_offsets)
    if not (known := (sizes > 0) & (precisions != Precision.UNDATED)).any():
        raise SemtorchError("task=recommend needs dated documents. Set data.date_column.")
    if settings.period is not None:
        return Corpus.open(settings, store)
    if settings.periods is None:
        spans = choose_spans(days[known], precisions[known], sizes[known], _WORDS_PER_PERIOD)
    else:
        spans = spans_from_edges(settings.periods)
        spans = [span for span in spans if span.start <= days[known].max()] or spans
    edges = np.array(spans).astype("datetime64[D]").astype(str).tolist()
    return Corpus.open(replace(settings, periods=edges), store)
