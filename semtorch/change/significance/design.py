"""What the test may take as independent. Unless the settings say, the run finds that out from the texts."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from semtorch.change.significance.dependence import Dependence
from semtorch.change.significance.units import Units, make_clusters, make_units
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.dates.periods import blocks_of_time, steps_for
from semtorch.corpus.dates.spellings import Precision
from semtorch.corpus.readers.conllu import ARCS
from semtorch.corpus.store.store import WITHOUT_NUMBERS
from semtorch.errors import SemtorchError
from semtorch.settings import ChangeSettings

_PLENTY = 40  # finer units than these would add little power
_RUNS = 48
_PERMUTATIONS_PER_WORD = 20  # a lone word needs p <= .05 / words
_ENOUGH_PERMUTATIONS = 20_000
_LEAST_SPANNING = 0.2
_MOST_INFLATION = 1.4
_MOST_TIES = 4
_ID_SHARE = 0.02  # an id has at least this many values for each document


class Grouping(NamedTuple):
    """A way to put documents into units."""

    kind: str  # documents, runs, time or column
    name: str = ""  # the length of time, or the column

    def __str__(self) -> str:
        plain = {"documents": "documents", "runs": "runs of adjacent documents"}
        return plain.get(self.kind) or f"{'blocks' if self.kind == 'time' else 'values'} of {self.name}"


DOCUMENTS = Grouping("documents")
RUNS = Grouping("runs")


@dataclass
class Design:
    """The test permutes the units of the first of the `groupings`, and allows for what those of the others share."""

    corpus: Corpus
    seed: int
    groupings: list[Grouping]
    within: list[str] = field(default_factory=list)  # the columns whose values are strata
    found: list[str] = field(default_factory=list)  # the columns, or lengths of time, seen to tie documents together

    @classmethod
    def recorded(cls, corpus: Corpus, seed: int, record: dict[str, Any]) -> "Design":
        return cls(corpus, seed, [Grouping(*pair) for pair in record["groupings"]], record["within"], record["found"])

    def record(self) -> dict[str, Any]:
        """For a manifest. It names columns, and none of their values."""
        return {"groupings": list(map(list, self.groupings)), "within": self.within, "found": self.found}

    @cached_property
    def strata(self) -> np.ndarray | None:
        """Of each document of the store."""
        if not self.within:
            return None
        columns = pd.DataFrame({name: self.corpus.store.column(name, "change.within") for name in self.within})
        return columns.groupby(self.within).ngroup().to_numpy()

    @cached_property
    def all_units(self) -> list[Units]:
        """Of each grouping; where there are several, then of documents, beside which their share is measured."""
        groupings = self.groupings if len(self.groupings) == 1 else [*self.groupings, DOCUMENTS]
        return [self.units_by(grouping) for grouping in groupings]

    @property
    def units(self) -> Units:
        return self.all_units[0]

    def units_by(self, grouping: Grouping) -> Units:
        corpus = self.corpus
        keys = keys_of(self.corpus, grouping)
        description = str(grouping)
        documents = corpus.documents()
        if grouping.kind == "column" and Dependence(corpus).spanning_share(keys) < _LEAST_SPANNING:
            return make_clusters(corpus.document_period, keys, self.strata, description, self.seed)
        order = corpus.content_hashes(documents, self.seed) if grouping == DOCUMENTS else None
        return make_units(corpus.document_period, keys, self.strata, description, self.seed, order)

    def explain(self) -> str | None:
        """What the run found for itself, in a sentence."""
        if not self.found:
            return None
        first, *others = self.groupings
        steps = [f"permutes whole {first}"] if first.name in self.found else []
        steps += [f"allows for what {grouping} share" for grouping in others]
        steps += [f"compares uses within each {name}" for name in self.within if name in self.found]
        shared = " or ".join(
            dict.fromkeys("date" if Grouping("time", name) in self.groupings else name for name in self.found)
        )
        return f"Documents with the same {shared} are alike in usage, so the test {' and '.join(steps)}."


def keys_of(corpus: Corpus, grouping: Grouping) -> np.ndarray:
    """A code from 0 for each of `corpus.documents()`."""
    store = corpus.store
    documents = corpus.documents()
    if grouping == DOCUMENTS:
        return np.arange(len(documents))
    if grouping == RUNS:
        sizes = np.diff(store.document_offsets)[documents]
        periods = corpus.document_period[documents]
        totals = np.bincount(periods, sizes)
        before = pd.Series(sizes).groupby(periods).cumsum().to_numpy() - sizes
        runs = np.ceil(totals / totals.sum() * _RUNS).clip(min=4)
        return ((runs.cumsum() - runs)[periods] + (before + sizes / 2) * runs[periods] // totals[periods]).astype(int)
    if grouping.kind == "time":
        values = blocks_of_time(grouping.name, store.documents["day"].to_numpy()[documents], "change.unit")
        return pd.factorize(values, sort=True)[0]
    values = store.column(grouping.name, "change.unit")[documents]
    codes = pd.factorize(values, sort=True)[0]
    # Documents with no value do not share one.
    return pd.factorize(np.where(values == "", -1 - np.arange(len(values)), codes), sort=True)[0]


def plan_test(corpus: Corpus, settings: ChangeSettings, seed: int) -> Design:
    """It depends on the corpus alone, and not on which words are asked about."""
    dependence = Dependence(corpus)
    within = [] if settings.within is None else [settings.within]
    design = Design(corpus, seed, [DOCUMENTS], within)
    if design.strata is not None and len(corpus.periods) > 1:
        _check_strata(corpus, design.strata, within[0])
    if settings.unit is not None:
        return replace(design, groupings=[_named_grouping(corpus, str(settings.unit), dependence.dated)])
    words = max(1, int(corpus.comparable(settings.min_count).sum()))
    design = replace(design, groupings=[_by_time(design, words) if dependence.dated else RUNS])
    if len(corpus.periods) < 2 or corpus.store.manifest["targets"]:  # the uses of a gold set were sampled one by one
        return design
    return _with_other_ties(_with_ties(design, dependence), dependence)


def _check_strata(corpus: Corpus, strata: np.ndarray, column: str) -> None:
    used = corpus.documents()
    spanned = pd.Series(corpus.document_period[used]).groupby(strata[used]).transform("nunique").to_numpy() > 1
    share = np.average(spanned, weights=np.diff(corpus.store.document_offsets)[used])
    if share < _LEAST_SPANNING:
        raise SemtorchError(
            f"change.within={column} leaves too little to compare: {share:.0%} of the text has a value that "
            f"occurs in two periods. To treat each value as independent, set change.unit={column} instead."
        )


def _named_grouping(corpus: Corpus, unit: str, dated: bool) -> Grouping:
    if unit == "document":
        return DOCUMENTS
    if unit[:1].isdigit() and dated:
        return Grouping("time", unit)
    if empty := (corpus.store.column(unit, "change.unit")[corpus.documents()] == "").sum():
        raise SemtorchError(f"change.unit={unit} is empty in {empty:,} documents. Fill it in.")
    return Grouping("column", unit)


def _blocks_of_time(corpus: Corpus) -> list[Grouping]:
    """All that the dates allow, shortest first."""
    precision = Precision(corpus.store.documents["precision"].to_numpy()[corpus.documents()].min())
    return [Grouping("time", step) for step in steps_for(precision)]


def _by_time(design: Design, words: int) -> Grouping:
    """The coarsest blocks of time that are plentiful; documents, if all are too few."""
    corpus = design.corpus
    chosen = DOCUMENTS
    for grouping in reversed(_blocks_of_time(corpus)):
        blocks = design.units_by(grouping)
        # A group that is one unit looks the same under every permutation.
        if blocks.smallest_p() * min(_PERMUTATIONS_PER_WORD * words, _ENOUGH_PERMUTATIONS) <= 1 and (
            corpus.ordered or len(blocks) >= 4 * len(corpus.periods)
        ):
            chosen = grouping
            if len(blocks) >= _PLENTY:
                break
    return chosen


def _inflation_by(tie: Grouping, grouping: Grouping, design: Design, dependence: Dependence) -> float:
    """How far a test by `grouping` is misled by what the documents of each unit of `tie` share."""
    corpus = design.corpus
    values = keys_of(corpus, tie)
    keys = keys_of(corpus, grouping)
    if tie.kind == "column":
        likeness = dependence.likeness_beyond_time(values, keys, _may_name_sources(corpus, tie.name))
    else:
        likeness = dependence.likeness_within_periods(values, keys)
    if not likeness:
        return 1.0
    units = replace(design, within=[]).units_by(grouping)
    return dependence.inflation(values, likeness, units, dependence.likeness_within_periods(keys))


def _may_name_sources(corpus: Corpus, column: str) -> bool:
    """People file their texts by period, and label periods with years."""
    if column.removesuffix(WITHOUT_NUMBERS) not in corpus.store.column_names:
        return False
    values = pd.Series(pd.unique(corpus.store.column(column, "")[corpus.documents()]))
    return not values.str.contains(r"(?<!\d)(?:1\d|20)\d\d(?!\d)").all()


def _with_ties(design: Design, dependence: Dependence) -> Design:
    """Allow for each column that would mislead the test, the worst first.

    If its values span the periods, words are compared within them. If not, they become the units.
    """
    corpus = design.corpus
    columns = dict.fromkeys([*corpus.store.column_names, *corpus.store.path_columns])
    candidates = {name: keys_of(corpus, Grouping("column", name)) for name in columns if name != ARCS}
    for name in corpus.store.column_names:  # an id may name its source, as THA_2002_18 does
        if name in candidates and candidates[name].max() >= _ID_SHARE * len(candidates[name]):
            candidates[name + WITHOUT_NUMBERS] = keys_of(corpus, Grouping("column", name + WITHOUT_NUMBERS))
    for _ in range(_MOST_TIES):
        strata = None if design.strata is None else design.strata[corpus.documents()]
        inflations = {
            name: _inflation_by(Grouping("column", name), design.groupings[0], design, dependence)
            for name, values in candidates.items()
            if 0 < values.max() < len(values) - 1 and (strata is None or not _lies_within(strata, values))
        }
        worst = max(inflations, key=inflations.__getitem__, default="")
        if not worst or inflations[worst] <= _MOST_INFLATION:
            break
        values = candidates.pop(worst)
        stratified = replace(design, within=[*design.within, worst], found=[*design.found, worst])
        assert stratified.strata is not None
        if dependence.spanning_share(stratified.strata[corpus.documents()]) >= _LEAST_SPANNING:
            first = design.groupings[0]
            design = stratified
            # Blocks of time guard against shared news. Without any, documents do better: each lies in one stratum.
            if first.kind in ("time", "runs") and not dependence.likeness_within_periods(keys_of(corpus, first)):
                design = replace(design, groupings=[DOCUMENTS, first])
        elif dependence.spanning_share(values) < _LEAST_SPANNING:
            design = replace(design, groupings=[Grouping("column", worst), *design.groupings], found=stratified.found)
    return design


def _with_other_ties(design: Design, dependence: Dependence) -> Design:
    """Beside the first grouping, keep those whose ties it would miss.

    Blocks of time always count, even if they are few: news moves a few words far, and hardly shows in the average.
    """
    corpus = design.corpus
    first, *others = design.groupings
    found = design.found
    if dependence.dated and not any(grouping.kind == "time" for grouping in design.groupings):
        others.append(_blocks_of_time(corpus)[0])
    strong = [other for other in others if _inflation_by(other, first, design, dependence) > _MOST_INFLATION]
    if strong and first == DOCUMENTS:
        return replace(design, groupings=strong, found=[*found, *filter(None, [strong[0].name])])
    units = keys_of(corpus, first)
    news = [other for other in others if other.kind == "time" and dependence.cuts_across(keys_of(corpus, other), units)]
    groupings = list(dict.fromkeys([first, *strong, *news]))
    used = [*design.within, *(grouping.name for grouping in groupings)]
    return replace(design, groupings=groupings, found=[name for name in found if name in used])


def _lies_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    return len(np.unique(inner * (outer.max() + 1) + outer)) == len(np.unique(inner))
