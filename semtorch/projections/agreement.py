"""The coherence of sources as tables, and in plain words."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import torch

from semtorch.compute import Compute
from semtorch.errors import listed
from semtorch.projections.coherence import Agreement, Coherence

PAIR_COLUMNS = ["term", "source", "other", "r", "low", "high", "words", "chi_squared", "verdict"]
SOURCE_COLUMNS = ["term", "source", "cluster", "pc1", "pc2", "pc1_share", "pc2_share"]
_NAMED_PAIRS = 8
_LEAST_PROJECTED = 4  # words above 0; with fewer, one or two counts make the whole correlation
_NUMBERS_AT_ONCE = 1 << 18


def compare_sources(
    projections: np.ndarray, terms: list[str], sources: list[str], universe: list[str], compute: Compute
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """The tables `pairs`, `sources` and `elbow`, and notes on what had to be left out. NaN is unknown."""
    usable = np.nansum(projections, axis=2) > 0  # (terms, sources)
    shared = (np.isfinite(projections) | ~usable[:, :, None]).all(axis=1)  # (terms, words)
    usable &= np.nansum(projections * shared[:, None], axis=2) > 0
    rows: dict[str, list[tuple]] = {"pairs": [], "sources": [], "elbow": []}
    notes = []
    patterns, pattern_of = np.unique(np.hstack([usable, shared]), axis=0, return_inverse=True)
    for index, pattern in enumerate(patterns):
        kept, words = np.split(pattern, [len(sources)])
        members = np.flatnonzero(pattern_of == index)
        names = np.array(sources, object)
        about = f"For {listed([terms[term] for term in members])}"
        if not kept.all():
            notes.append(
                f"{about}, the projections of {listed(names[~kept])} are all 0 or unknown, and have no direction."
            )
        if not words.all():
            notes.append(f"{about}, some source lacks {listed(np.array(universe)[~words])}; left out for all.")
        if kept.sum() < 2 or words.sum() < 2:
            notes.append(f"{about}, nothing can be compared: that takes two sources and two words.")
            continue
        values = torch.from_numpy(projections[members][:, kept][:, :, words]).to(compute.device)
        batch = max(1, _NUMBERS_AT_ONCE // values[0].numel())
        for first in range(0, len(members), batch):
            found = [part.cpu().numpy() for part in Coherence(compute.seed)(values[first : first + batch])]
            for term, parts in zip(members[first:], zip(*found, strict=True), strict=False):
                _add_rows(rows, terms[term], names[kept].tolist(), Agreement(*parts))
                if (constant := np.isnan(np.diag(parts[1]))).any():
                    notes.append(
                        f"For {terms[term]}, {listed(names[kept][constant])} is constant, so it has no correlation."
                    )
    columns = {"pairs": PAIR_COLUMNS, "sources": SOURCE_COLUMNS, "elbow": ["term", "k", "inertia"]}
    order = {term: place for place, term in enumerate(terms)}
    return {
        name: pd.DataFrame(sorted(rows[name], key=lambda row: order[row[0]]), columns=columns[name]) for name in rows
    }, notes


def _add_rows(rows: dict[str, list[tuple]], term: str, sources: list[str], found: Agreement) -> None:
    for a, b in combinations(range(len(sources)), 2):
        r = found.r[a, b]
        low = found.low[a, b]
        high = found.high[a, b]
        if (np.asarray(found.profiles[[a, b]]) > 0).sum(axis=1).min() < _LEAST_PROJECTED:
            low = high = np.nan  # type: ignore[assignment]
        verdict = "agree" if low > 0 else "disagree" if high < 0 else "unclear"
        rows["pairs"].append(
            (term, sources[a], sources[b], r, low, high, found.profiles.shape[1], found.chi_squared[a, b], verdict)
        )
    clusters = pd.factorize(np.asarray(found.clusters))[0] + 1
    for source, cluster, scores in zip(sources, clusters, found.scores, strict=True):
        rows["sources"].append((term, source, cluster, *scores[:2], *found.explained[:2]))
    rows["elbow"] += [(term, k, inertia) for k, inertia in enumerate(found.inertias, 1)]


def statement(pairs: pd.DataFrame, sources: pd.DataFrame) -> str:
    """For one term."""
    sentences = []
    for verdict, opening in (
        ("agree", "These agree"),
        ("disagree", "These disagree"),
        ("unclear", "It is unclear whether these agree"),
    ):
        chosen = pairs[pairs["verdict"] == verdict].sort_values("r", ascending=verdict == "disagree")
        named = [
            f"{row.source} and {row.other}" + (f" (r = {row.r:.2f}{_interval(row)})" if np.isfinite(row.r) else "")
            for row in chosen.head(_NAMED_PAIRS).itertuples()
        ]
        if named:
            more = f"; and {len(chosen) - len(named):,} more pairs" if len(chosen) > len(named) else ""
            sentences.append(f"{opening}: {'; '.join(named)}{more}.")
    words = pairs["words"].iloc[0]
    if words < 20:
        sentences.append(
            f"A correlation over {words} words is weak evidence; a larger universe would narrow the intervals."
        )
    if len(pairs) >= 10:
        sentences.append(f"Of {len(pairs):,} pairs, one in twenty may get a verdict by chance.")
    groups = sources.groupby("cluster")["source"].agg(lambda names: listed(names.tolist()))
    if len(groups) > 1:
        sentences.append(f"At the elbow, k-means parts {' | '.join(groups)}; it would part any sources somehow.")
    return " ".join(sentences)


def _interval(row: Any) -> str:
    return f", 95% interval {row.low:.2f} to {row.high:.2f}" if np.isfinite(row.low) else ""
