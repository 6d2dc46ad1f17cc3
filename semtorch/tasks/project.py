"""task=project: the share of the documents with each word of a universe that also have a term."""

from typing import Any

from semtorch.drawable import drawable
from semtorch.projections.counts import as_table
from semtorch.run.announcing import announcing
from semtorch.tasks.gathering import Sources
from semtorch.tasks.results import Result
from semtorch.tasks.showing import as_text

_SHOWN_ROWS = 40


def project(data: Any = None, terms: Any = None, universe: Any = None, **keywords: Any) -> Result:
    """`data` is a run, or anything that `semtorch.train` takes. The keywords are the other `task.*` and `data.*`."""
    sources = Sources(data, **keywords)
    terms = sources.words(terms, "task.terms", "term")
    universe = sources.words(universe, "task.universe", "word")
    with announcing(sources.settings.trainer.progress):
        counts = sources.count(terms, universe)
    if isinstance(counts, Result):
        return counts
    table = as_table(counts, terms, universe)
    shown = as_text(table.head(_SHOWN_ROWS)) + (
        f"\n... {len(table):,} rows in all." if len(table) > _SHOWN_ROWS else ""
    )
    metrics = {
        "sources": sources.names,
        "terms": len(terms),
        "words": len(universe),
        "unit": sources.scope,
        "notes": sources.notes,
    }
    drawn = {"projections": drawable(table, "projections", terms[0])} if len(terms) == 1 else {}
    return Result("project", metrics, table, conclusion=sources.told(), shown=shown, drawn=drawn, name="projections")
