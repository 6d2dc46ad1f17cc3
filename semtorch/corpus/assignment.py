"""Giving each document of a store its period or its group."""

import logging
from typing import NamedTuple

import numpy as np
import pandas as pd

from semtorch.corpus.dates.periods import (
    MOST_CUT,
    MOST_PERIODS,
    Span,
    choose_spans,
    label,
    spans_from_edges,
    spans_from_step,
)
from semtorch.corpus.dates.spellings import Precision
from semtorch.corpus.selection import Selection
from semtorch.corpus.store.store import Store
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

log = logging.getLogger(__name__)

LEFT_OUT = -1


class Assignment(NamedTuple):
    names: list[str]
    spans: list[Span] | None  # None where the periods are files or groups
    document_period: np.ndarray  # LEFT_OUT for a document in no period
    selection: Selection


def assign(store: Store, settings: DataSettings, by_entry: bool = False) -> Assignment:
    """With `by_entry`, and no periods or groups set, each entry of `data.path` is a period even if it has dates."""
    spans = None if settings.periods is None else spans_from_edges(settings.periods)
    selection = Selection(store)
    selection.filter(settings.filter)
    if settings.group is None:
        names, spans, period = _assign_periods(selection, spans, settings, by_entry)
    else:
        names, spans, period = _assign_groups(selection, spans, settings)
    if not settings.keep_repeats:
        selection.leave_out_repeats(period, across_periods=spans is not None)
    return Assignment(names, spans, np.where(selection.kept, period, LEFT_OUT).astype(np.int32), selection)


def _assign_periods(
    selection: Selection, spans: list[Span] | None, settings: DataSettings, by_entry: bool
) -> tuple[list[str], list[Span] | None, np.ndarray]:
    """Period names, their days, and each document's period."""
    store = selection.store
    sources = selection.store.manifest["sources"]
    names = selection.store.manifest["entries"]
    has_dates = (selection.kept & ((store.documents["precision"] != Precision.UNDATED) | selection.faulty)).any()
    listed = all(source["by_line"] or (source.get("by_url") and len(names) > 1) for source in sources)
    if spans is None and settings.period is None and (by_entry or listed or not has_dates):
        period = np.array([source["entry"] for source in sources])[store.documents["source"].to_numpy()]
        remedy = "Remove it from data.path."
        if len(names) == 1 and not by_entry:
            log.info("No dates were found, so there is one period. For more, set data.date_column or list files.")
    else:
        spans, period = _locate(selection, spans, settings)
        names = [label(span) for span in spans]
        days = store.documents["day"][store.documents["precision"] > 0]
        first, last = np.array([days.min(), days.max()], "datetime64[D]")
        remedy = (
            f"The dates run from {first} to {last}; change data.periods{' or data.filter' if settings.filter else ''}."
        )
    selection.check_losses(settings.max_unusable)
    if len(empty := np.setdiff1d(np.arange(len(names)), period[selection.kept])):
        raise SemtorchError(f"Period {names[empty[0]]} is empty. {remedy}")
    return names, spans, period


def _assign_groups(
    selection: Selection, spans: list[Span] | None, settings: DataSettings
) -> tuple[list[str], None, np.ndarray]:
    """The same for the values of a column. `spans` only choose which documents take part."""
    values = selection.store.column(str(settings.group), "data.group")
    if spans:
        _locate(selection, spans, settings)
    selection.check_losses(settings.max_unusable)
    selection.leave_out(f"no {settings.group}", values == "")
    codes, names = pd.factorize(values[selection.kept], sort=True)
    if not 1 <= len(names) <= MOST_PERIODS:
        raise SemtorchError(
            f"data.group={settings.group} has {len(names):,} values. Choose a column with 1 to {MOST_PERIODS:,}."
        )
    groups = np.full(len(values), LEFT_OUT)
    groups[selection.kept] = codes
    return names.tolist(), None, groups


def _locate(selection: Selection, spans: list[Span] | None, settings: DataSettings) -> tuple[list[Span], np.ndarray]:
    """The periods of time, and each document's among them. Those in none are left out."""
    selection.leave_out_undated()
    store = selection.store
    dated = selection.kept
    if not dated.any():
        selection.check_losses(settings.max_unusable)
    days = store.documents["day"].to_numpy()
    precisions = store.documents["precision"].to_numpy()
    lengths = store.documents["length"].to_numpy()
    if settings.period is not None:
        spans = spans_from_step(settings.period, days[dated])
    elif spans is None:
        spans = choose_spans(days[dated], precisions[dated], selection.sizes[dated], lengths=lengths[dated])
    edges = np.ravel(spans)
    slot = np.searchsorted(edges, days, "right")  # odd inside a period, even in a gap
    straddles = dated & (slot != np.searchsorted(edges, store.last_days, "right"))
    setting = "data.period" if settings.period else "data.periods"
    if (too_coarse := straddles & (lengths == 1)).any():
        precision = Precision(precisions[too_coarse.argmax()]).name.lower()
        raise SemtorchError(
            f"{setting} is finer than the dates: {store.place(too_coarse.argmax())} is dated only to the {precision}. "
            f"Use periods of whole {precision}s."
        )
    if straddles.sum() > MOST_CUT * dated.sum():
        raise SemtorchError(
            f"{setting} cuts through the dates of {straddles.sum() / dated.sum():.0%} of the documents: "
            f"{store.place(straddles.argmax())} is dated {store.date(straddles.argmax())}. "
            "Use periods that hold whole ranges."
        )
    selection.leave_out("dated across an edge", straddles)
    selection.leave_out("outside the periods", slot % 2 == 0)
    return spans, slot // 2
