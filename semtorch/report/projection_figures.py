"""Figures of projections, of the coherence of their sources, and of a transfer. Each shows one term."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_MOST_WORDS = 40
_MOST_LABELS = 30


def _dots(figure: Figure, table: pd.DataFrame, series: str, value: str) -> Axes:
    axes = figure.subplots()
    words = pd.Index(table["word"].unique()[:_MOST_WORDS])
    groups = list(table[table["word"].isin(words)].groupby(series, sort=False))[:7]
    figure.set_size_inches(6.5, 1.6 + len(words) * min(0.45, 0.15 + 0.06 * len(groups)))
    for index, (name, rows) in enumerate(groups):
        at = words.get_indexer(rows["word"]) + 0.7 * ((index + 0.5) / len(groups) - 0.5)
        (line,) = axes.plot(rows[value], at, "kD" if name == "true" else "o", ms=4, label=f" {name}")
        if "low" in rows:
            axes.hlines(at, rows["low"], rows["high"], line.get_color(), lw=1)
    axes.set_yticks(range(len(words)), words)
    axes.set_ylim(len(words) - 0.5, -0.5)
    return axes


def _projections(figure: Figure, table: pd.DataFrame) -> None:
    _dots(figure, table, "source", "projection").set(xlabel="projection, with its 95% interval", xlim=(0, None))


def _transfer(figure: Figure, table: pd.DataFrame) -> None:
    _dots(figure, table, "estimator", "value").set_xlabel("projection")


def _heatmaps(figure: Figure, table: pd.DataFrame) -> None:
    sources = pd.Index(pd.unique(table[["source", "other"]].to_numpy().ravel("F")))
    a = sources.get_indexer(table["source"])
    b = sources.get_indexer(table["other"])
    figure.set_size_inches(9, 4.4)
    kinds = (
        ("r", "Pearson correlation", "RdBu", -1, 1),
        ("chi_squared", "chi-squared distance", "Oranges", 0, table["chi_squared"].max()),
    )
    for axes, (column, title, colours, least, most) in zip(figure.subplots(1, 2), kinds, strict=True):
        values = np.full((len(sources),) * 2, np.nan)
        values[a, b] = values[b, a] = table[column]
        figure.colorbar(axes.imshow(values, colours, vmin=least, vmax=most), ax=axes, shrink=0.7)
        ticks = np.arange(0, len(sources), -(-len(sources) // _MOST_LABELS))
        axes.set_xticks(ticks, sources[ticks], rotation=45, ha="right")
        axes.set_yticks(ticks, sources[ticks])
        axes.set_title(title)
        for y, x in np.argwhere(np.isfinite(values)) if len(sources) <= 8 else ():
            colour = "white" if abs(values[y, x]) > 0.6 * most else "black"
            axes.text(x, y, f"{values[y, x]:.2f}", ha="center", va="center", color=colour, fontsize=8)


def _clusters(figure: Figure, table: pd.DataFrame) -> None:
    left, right = figure.subplots(1, 2)
    sources = table.dropna(subset="source")
    curve = table.dropna(subset="k")
    figure.set_size_inches(9, 4)
    for _, rows in sources.groupby("cluster"):
        left.scatter(rows["pc1"], rows["pc2"])
    for row in sources.head(_MOST_LABELS).itertuples():
        left.annotate(row.source, (row.pc1, row.pc2), (0, 5), textcoords="offset points", ha="center")
    first, second = sources[["pc1_share", "pc2_share"]].iloc[0]
    left.set(
        title="PCA, coloured by cluster", xlabel=f"component 1 ({first:.0%})", ylabel=f"component 2 ({second:.0%})"
    )
    left.margins(0.2)
    left.set_aspect("equal", "datalim")
    right.plot(curve["k"], curve["inertia"], "o-")
    right.axvline(sources["cluster"].max(), color="#888888", ls="--", lw=1)
    right.set(
        title="k-means, and its elbow", xlabel="clusters", ylabel="sum of squares", xticks=curve["k"], ylim=(0, None)
    )


DRAWERS = {"projections": _projections, "transfer": _transfer, "heatmaps": _heatmaps, "clusters": _clusters}
