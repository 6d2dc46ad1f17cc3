"""Which documents take part, and an account of all that do not."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from semtorch.corpus.dates.spellings import Precision
from semtorch.corpus.filters import matches, read_conditions
from semtorch.corpus.store.store import Store
from semtorch.errors import SemtorchError

log = logging.getLogger(__name__)

_EXAMPLES = 3
_EDITION = 0.8  # of a period's words
UNREADABLE = "unreadable"
NO_DATE = "no date"


class Selection:
    """A document is left out for the first reason that holds."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.sizes = np.diff(store.document_offsets)
        self.kept = np.ones(len(self.sizes), bool)
        self.reasons: dict[str, np.ndarray] = {}
        self._originals = np.full(len(self.sizes), -1)
        self.faulty = store.documents["fault"].notna().to_numpy()
        self.leave_out("later", store.documents["later"].to_numpy())
        self.leave_out(UNREADABLE, self.faulty & (self.sizes == 0))  # a bad date matters only once dates are needed
        self.leave_out("empty", self.sizes == 0)

    def leave_out(self, reason: str, documents: np.ndarray) -> None:
        if (documents := documents & self.kept).any():
            self.reasons[reason] = documents | self.reasons.get(reason, False)
            self.kept &= ~documents

    def filter(self, conditions: str | Mapping[str, Any] | None) -> None:
        for column, test, values in read_conditions(conditions):
            self.leave_out("filtered", ~matches(self.store.column(column, "data.filter"), column, test, values))
        if conditions and not self.kept.any():
            raise SemtorchError(f"data.filter={conditions} leaves no document. Loosen it.")

    def leave_out_undated(self) -> None:
        self.leave_out(UNREADABLE, self.faulty)
        self.leave_out(NO_DATE, self.store.documents["precision"].to_numpy() == Precision.UNDATED)

    def check_losses(self, most: float) -> None:
        """Stop if too many of the documents that should take part are undated or unreadable."""
        family = self.store.documents["family"].to_numpy()
        usable = np.unique(family[self.kept])
        lost = {
            reason: len(np.setdiff1d(family[self.reasons[reason]], usable))
            for reason in (NO_DATE, UNREADABLE)
            if reason in self.reasons
        }
        total = len(usable) + sum(lost.values())
        worst = max(lost, key=lost.__getitem__, default="")
        if lost and (sum(lost.values()) > most * total or not len(usable)):
            remedy = {
                NO_DATE: "Name the date column with data.date_column, or put one year (1000 to 2099) in every file's "
                "name. To compare undated files, list them and set no periods.",
                UNREADABLE: "Mend those records, write dates like 2012-07-06, or set data.date_column.",
            }
            raise SemtorchError(
                f"{sum(lost.values()):,} of {total:,} documents have no date or are unreadable, the first at "
                f"{self.examples()[worst][0]}. {remedy[worst]} To go on without them, raise data.max_unusable={most}."
            )

    def leave_out_repeats(self, period: np.ndarray, across_periods: bool) -> None:
        """The earliest of each family of copies stays. Periods that mostly repeat others are editions, and stay."""
        documents = self.store.documents
        family = documents["family"].to_numpy()
        members = np.flatnonzero(self.kept & (np.bincount(family)[family] > 1))
        members = members[np.argsort(documents["day"].to_numpy()[members], kind="stable")]

        def first_of(*keys: np.ndarray) -> np.ndarray:
            return pd.Series(members).groupby([key[members] for key in keys]).transform("first").to_numpy()

        originals = first_of(family)
        borrowed = members[period[originals] != period[members]]
        words = np.bincount(period[self.kept], self.sizes[self.kept])
        if (
            not across_periods
            or (np.bincount(period[borrowed], self.sizes[borrowed], len(words)) > _EDITION * words).any()
        ):
            if across_periods:
                log.warning("A period mostly repeats earlier ones, so repeats are removed only within each period.")
            originals = first_of(family, period)
        copies = originals != members
        # Two copies of an original that does not take part need not be copies of each other.
        doubtful = copies & (originals != family[members]) & (self.store.reading_version > 2)
        if doubtful.any():
            from semtorch.corpus.repeats.documents import are_copies  # with Numba

            text = np.asarray(self.store.tokens), self.store.words[1], self.store.document_offsets
            copies[doubtful] = are_copies(*text, members[doubtful], originals[doubtful])
        self._originals[members[copies]] = originals[copies]
        self.leave_out("repeated", self._originals >= 0)

    def counts(self) -> dict[str, int]:
        return {reason: int(documents.sum()) for reason, documents in self.reasons.items()}

    def examples(self) -> dict[str, list[str]]:
        def describe(document: int, reason: str) -> str:
            place = self.store.place(document)
            if reason == UNREADABLE:
                return f"{place} ({self.store.documents['fault'][document]})"
            return f"{place} (of {self.store.place(self._originals[document])})" if reason == "repeated" else place

        return {
            reason: [describe(document, reason) for document in np.flatnonzero(documents)[:_EXAMPLES]]
            for reason, documents in self.reasons.items()
        }
