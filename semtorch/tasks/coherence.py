"""task=coherence: whether sources give a term the same projections."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semtorch.corpus.readers.sources import read_table
from semtorch.corpus.readers.word_lists import named_words
from semtorch.drawable import drawable
from semtorch.errors import SemtorchError, listed
from semtorch.projections.agreement import compare_sources, statement
from semtorch.projections.counts import as_table
from semtorch.run.announcing import announcing
from semtorch.tasks.gathering import Sources
from semtorch.tasks.results import Result

_SHOWN_TERMS = 8
_MOST_PAIRS = 5_000_000


def coherence(data: Any = None, terms: Any = None, universe: Any = None, pairs: Any = None, **keywords: Any) -> Result:
    """`pairs` is a table with a column `word`, and one for each source that has other words for them."""
    sources = Sources(data, **keywords)
    with announcing(sources.settings.trainer.progress):
        terms = sources.words(terms, "task.terms", "term")
        spellings = None
        if len(sources.names) < 2:
            raise SemtorchError(
                f"{sources.names[0]} is the only source, so there is nothing to compare. List several in data.path, "
                "or add data.period, data.group, task.services or task.counts."
            )
        if len(terms) * len(sources.names) ** 2 > 2 * _MOST_PAIRS:
            raise SemtorchError(f"That is over {_MOST_PAIRS:,} pairs of sources. Give fewer terms or sources.")
        if pairs is not None:
            spellings = _read_pairs(pairs, sources, [*terms, *named_words(universe, "task.universe")])
            universe = [word for word in spellings.index if word not in terms] if universe is None else universe
        universe = sources.words(universe, "task.universe", "word")
        counts = sources.count(terms, universe, spellings)
    if isinstance(counts, Result):
        return counts
    projections = as_table(counts, terms, universe)
    values = np.stack([c.projections for c in counts], axis=1)
    tables, notes = compare_sources(values, terms, sources.names, universe, sources.compute)
    if tables["pairs"].empty:
        raise SemtorchError(" ".join([*sources.notes[:3], *notes[:3]]))
    sources.notes += notes

    sections = {}
    for term in tables["pairs"]["term"].unique()[:_SHOWN_TERMS]:
        own = {name: table[table["term"] == term] for name, table in (tables | {"all": projections}).items()}
        drawn = {
            "projections": own["all"],
            "heatmaps": own["pairs"],
            "clusters": pd.concat([own["sources"], own["elbow"]]),
        }
        sections[term] = statement(own["pairs"], own["sources"]), [drawable(t, kind, term) for kind, t in drawn.items()]
    if len(terms) > _SHOWN_TERMS:
        sources.notes.append(f"Only the first {_SHOWN_TERMS} terms are described; coherence.csv has all.")
    statements = {term: text for term, (text, _) in sections.items()}

    def write_page(path: Path) -> None:
        from semtorch.report.coherence_page import coherence_page  # drawing takes longer than all the rest

        path.write_text(coherence_page(sections, sources.notes[-20:]), encoding="utf-8", newline="\n")

    return Result(
        "coherence",
        {"sources": sources.names, "statements": statements, "notes": sources.notes},
        tables["pairs"],
        {"projections": projections, "sources": tables["sources"], "elbow": tables["elbow"]},
        conclusion=sources.told(),
        shown="\n\n".join(f"{term}: {text}" for term, text in statements.items()),
        drawn={table.attrs["kind"]: table for table in next(iter(sections.values()))[1]},
        writers={"coherence.html": write_page},
    )


def _read_pairs(given: Any, sources: Sources, needed: list[str]) -> pd.DataFrame:
    table = read_table(given, sources.settings.data.encoding, "word").map(str.strip)
    if len(lines := table.index[(table == "").any(axis=1) | table["word"].duplicated()]):
        raise SemtorchError(
            f"task.pairs, line {lines[0]} has an empty cell or repeats a word. Give each word one full row."
        )
    known = {name.casefold(): name for name in sources.names}
    table = table.set_index("word").rename(columns=lambda name: known.get(name.casefold(), name))
    if strangers := [name for name in table if name not in sources.names]:
        raise SemtorchError(
            f"task.pairs has the column {strangers[0]}, which is no source. They are: {listed(sources.names)}."
        )
    if lacking := [word for word in needed if word not in table.index]:
        raise SemtorchError(
            f"task.pairs has no row for {listed(lacking)}. Add the terms and every word of the universe."
        )
    return table
