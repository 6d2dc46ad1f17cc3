"""What the tasks on projections share: finding the sources, and getting each one's counts."""

import logging
import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from semtorch.corpus.assignment import Assignment, assign
from semtorch.corpus.readers.word_lists import named_words
from semtorch.corpus.store.build import open_store
from semtorch.errors import SemtorchError, listed
from semtorch.models.registry import QUICK_MODEL
from semtorch.projections.counting import SCOPES, Counter
from semtorch.projections.counts import Counts, from_typed, read_typed
from semtorch.run.keywords import settings_from
from semtorch.run.run import Run
from semtorch.run.saved_texts import reopen_store
from semtorch.settings import usable_cores
from semtorch.tasks.comparing import run_and_settings
from semtorch.tasks.results import Result

if TYPE_CHECKING:
    from semtorch.compute import Compute

log = logging.getLogger(__name__)

_MOST_CELLS = 50_000_000


class Sources:
    """A corpus or its periods, a table of counts, and services. With none of them, the bundled corpus."""

    def __init__(
        self,
        data: Any,
        unit: str = "document",
        window: int = 5,
        services: Any = None,
        counts: Any = None,
        max_age: float | None = None,
        dry_run: bool = False,
        **keywords: Any,
    ) -> None:
        if unit not in SCOPES or not (isinstance(window, int) and 1 <= window <= 1000):
            raise SemtorchError(
                f"task.unit is one of {', '.join(SCOPES)}, and task.window a whole number from 1 to 1,000."
            )
        if not isinstance(dry_run, bool) or not isinstance(max_age or 0, int | float):
            raise SemtorchError("task.dry_run is true or false, and task.max_age a number of days.")
        # Counts are of the documents as they are, as a search engine's would be. A run has its own store.
        self.run, self.settings = run_and_settings(data, keywords, clean=False, model=QUICK_MODEL)
        self.scope = unit
        self.window = window
        self.max_age = max_age
        self.dry_run = dry_run

        self.services = _services([services] if isinstance(services, str) else services or [])
        self.typed = None if counts is None else read_typed(counts, self.settings.data.encoding)
        has_texts = self.settings.data.path is not None or (
            self.run is not None and self.run.header["store"] is not None
        )
        self.uses_corpus = has_texts or not (self.services or self.typed is not None)
        self.notes: list[str] = []

    def words(self, given: Any, setting: str, column: str) -> list[str]:
        """A list or a file; or else all that the table of counts has."""
        if given is None and self.typed is not None:
            given = self.typed[column][~self.typed[column].str.casefold().duplicated()]
        if given is None:
            raise SemtorchError(f"Give {setting}=a,b,c, or a file with a word or phrase on each line.")
        return named_words(given, setting)

    @cached_property
    def compute(self) -> "Compute":
        from semtorch.compute import Compute

        return Compute.of(self.settings)

    @cached_property
    def _assignment(self) -> Assignment:
        data = self.settings.data
        store = reopen_store(self.run.header, data) if self.run else open_store(data)
        found = assign(store, data, by_entry=self.run is None)
        if left_out := found.selection.counts():
            self.notes.append(f"Documents left out: {', '.join(f'{n:,} {why}' for why, n in left_out.items())}.")
        return found

    @cached_property
    def names(self) -> list[str]:
        typed = [] if self.typed is None else self.typed["source"].unique().tolist()
        names = [*(self._assignment.names if self.uses_corpus else []), *typed, *(s.name for s in self.services)]
        if len(repeated := pd.Index(names)[pd.Index(names).duplicated()]):
            raise SemtorchError(f"Two sources are named {repeated[0]}. Rename the one in the table of counts.")
        return names

    def count(
        self, terms: list[str], universe: list[str], spellings: pd.DataFrame | None = None
    ) -> list[Counts] | Result:
        """In the order of `names`; a dry run gives its result instead. `spellings` has a column for some sources."""
        if (cells := len(self.names) * len(terms) * len(universe)) > _MOST_CELLS:
            raise SemtorchError(f"That is {cells:,} projections, and the limit is {_MOST_CELLS:,}. Split the terms.")

        def spelled(source: str) -> tuple[list[str], list[str]]:
            own = {} if spellings is None or source not in spellings else spellings[source]
            return [own.get(word, word) for word in terms], [own.get(word, word) for word in universe]

        clients = []
        if self.services:
            from semtorch.projections.client import Client

            clients = [Client(service, *spelled(service.name), self.max_age) for service in self.services]
        plans = {client.service.name: client.plan() for client in clients}
        if self.dry_run:
            requests = {name: number for name, (number, _) in plans.items()}
            shown = "\n".join(text for _, text in plans.values()) or "No service is asked."
            return Result(
                "requests",
                {"requests": requests},
                pd.DataFrame(requests.items(), columns=["service", "requests"]),
                shown=shown,
            )
        for _, text in plans.values():
            log.warning("%s", text)

        found = []
        threads = self.settings.threads or usable_cores()
        on_gpu = self.settings.trainer.accelerator in ("gpu", "cuda") and self.compute.device.type == "cuda"
        counters: dict[str, Counter] = {}
        for period, name in enumerate(self._assignment.names if self.uses_corpus else []):
            if (key := repr(words := spelled(name))) not in counters:
                counters[key] = Counter(
                    self._assignment.selection.store, *words, self.scope, self.window, threads, on_gpu
                )
            both, totals, term_totals = counters[key](np.flatnonzero(self._assignment.document_period == period))
            found.append(Counts.of(name, both, totals))
            if not term_totals.all():
                self.notes.append(f"{name} never has the term {listed(np.array(words[0])[term_totals == 0])}.")
        if self.uses_corpus:
            self._note_readings([*terms, *universe])
        if self.typed is not None:
            found += [from_typed(self.typed, name, *spelled(name)) for name in self.typed["source"].unique()]
        found += [client.counts() for client in clients]
        for counts in found:
            own_terms, names = map(np.array, spelled(counts.source))
            missing = np.isnan(counts.projections)
            if (absent := missing.all(axis=1)).any() and not absent.all():
                self.notes.append(f"{counts.source} has no counts for the term {listed(own_terms[absent])}.")
                missing = missing[~absent]
            if (unknown := missing.any(axis=0)).any():
                self.notes.append(
                    f"{counts.source} has no count for {listed(names[unknown])}, so that projection is unknown."
                )
            if (above := (counts.projections > 1).any(axis=0)).any():
                self.notes.append(
                    f"{counts.source} gives a ratio above 1 for {listed(names[above])}: "
                    "its counts are estimates, or of different dates."
                )
        return found

    def _note_readings(self, phrases: list[str]) -> None:
        tokenizer = self._assignment.selection.store.tokenizer
        changed = [phrase for phrase in phrases if re.search(r"[^\w\s'’.-]", phrase) and phrase.isascii()]
        if changed and not tokenizer.verbatim:
            self.notes.append(
                f"Signs are not counted: {listed([f'{p} is {chr(32).join(tokenizer.tokenize(p))}' for p in changed])}."
            )
        if tokenizer.language == "zh":
            self.notes.append(
                "Chinese is counted by whole words. To count strings inside longer words too, set data.language=lzh."
            )

    def trained_on_corpus(self) -> Run:
        """Quick vectors of all the texts together."""
        from semtorch.corpus.corpus import LEFT_OUT, Corpus
        from semtorch.run.pipeline import fit_and_score

        found = self._assignment
        settings = settings_from(
            {"model": QUICK_MODEL, "test": False, "unit": None, "within": None, "words": None}, self.settings
        )
        period = np.where(found.document_period == LEFT_OUT, LEFT_OUT, 0).astype(np.int32)
        corpus = Corpus.view(found.selection.store, ["all"], None, period, settings.data.min_count)
        return fit_and_score(corpus, settings)

    def told(self, most: int = 12) -> str:
        more = [f"There are {len(self.notes) - most:,} more notes in metrics.json."] if len(self.notes) > most else []
        return "\n".join([*self.notes[:most], *more])


def _services(names: list[str]) -> list[Any]:
    if not names:
        return []
    from semtorch.projections.services import SERVICES

    if unknown := sorted({name.lower() for name in names} - SERVICES.keys()):
        raise SemtorchError(
            f"There is no service {unknown[0]}. Choose among {', '.join(SERVICES)}. Google and Google Scholar allow no "
            "counting by program: type their counts into a table, and give it as task.counts."
        )
    return [SERVICES[name] for name in dict.fromkeys(name.lower() for name in names)]
