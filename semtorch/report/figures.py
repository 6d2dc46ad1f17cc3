"""Matplotlib figures of the tables that a run's queries give."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from semtorch.errors import SemtorchError
from semtorch.report import projection_figures
from semtorch.report.fonts import families_for

_COLOURS = ("#0b5cad", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")  # safe for colour blindness
_MOST_TICKS = 12
_MOST_COLUMNS = 8
_STYLE: Any = {
    "text.parse_math": False,  # a $ in a word is text
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.prop_cycle": cycler(color=_COLOURS),
    "legend.frameon": False,
}


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Notebooks show it without pyplot."""
        self.savefig(stream := io.BytesIO(), format="png")
        return stream.getvalue()


def plot(table: pd.DataFrame) -> Figure:
    """The figure of a table such as `run.trajectory("climate")`. Save it with `.savefig("climate.pdf")`."""
    if table.attrs.get("kind") not in _DRAWERS:
        raise SemtorchError(f"semtorch.plot draws the tables of a run's queries: {', '.join(_DRAWERS)}.")
    text = table.attrs["title"] + "".join(map(str, table.select_dtypes(exclude="number").to_numpy().ravel()))
    with matplotlib.rc_context(_STYLE | {"font.family": families_for(text)}):
        figure = _Figure(figsize=(6.5, 4), dpi=150, layout="constrained")
        _DRAWERS[table.attrs["kind"]](figure, table)
        figure.suptitle(table.attrs["title"], fontsize=12, x=0.01, ha="left")
        handles, labels = figure.axes[0].get_legend_handles_labels()
        if handles:
            figure.legend(handles, labels, loc="outside lower center", ncols=3 if sum(map(len, labels[:3])) < 80 else 2)
    return figure


def _period_axis(axes: Axes, table: pd.DataFrame) -> pd.Index:
    periods = pd.Index(table["period"].unique())
    ticks = np.arange(0, len(periods), -(-len(periods) // _MOST_TICKS))
    slanted = len(ticks) * periods.str.len().max() > 60
    axes.set_xticks(ticks, periods[ticks], rotation=35 * slanted, ha="right" if slanted else "center")
    axes.set_xlim(-0.4, len(periods) - 0.6)
    return periods


def _lines(axes: Axes, table: pd.DataFrame, periods: pd.Index, column: str, label: str | None = None) -> None:
    """A line for each word, with its interval. Groups have no order, so their points are not joined."""
    for index, (word, rows) in enumerate(table.groupby("word", sort=False)):
        at = periods.get_indexer(rows["period"])
        colour = _COLOURS[index % len(_COLOURS)]
        joined = table.attrs["ordered"]
        axes.plot(
            at, rows[column], "o-" if joined else "o", color=colour, ms=4 if len(at) < 30 else 2, label=label or word
        )
        if "low" in rows and column not in ("model", "per_million"):
            axes.vlines(at, rows["low"], rows["high"], colour, lw=1)


def _trajectory(figure: Figure, table: pd.DataFrame) -> None:
    upper, lower = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    periods = _period_axis(lower, table)
    alone = table["word"].nunique() == 1
    measured = table["distance"].notna().any()
    label = "distance, with its 95% interval" if measured else "distance of the trained vectors"
    _lines(upper, table, periods, "distance" if measured else "model", label if alone else None)
    for index, (_, rows) in enumerate(table.groupby("word", sort=False)):
        at = periods.get_indexer(rows["period"])
        colour = "#888888" if alone else _COLOURS[index % len(_COLOURS)]
        if measured:
            band = {"color": colour, "alpha": 0.25 if alone else 0.1, "label": None if index else "expected by chance"}
            upper.bar(at, rows["chance"], width=1 if table.attrs["ordered"] else 0.6, lw=0, **band)
        if alone and rows["pooled"].notna().any() and not (rows["distance"] > rows["chance"]).any():
            _pooled_levels(upper, rows, at)
        for point in at[rows["change_point"].to_numpy()]:
            upper.axvline(
                point - 0.5,
                color=_COLOURS[1] if alone else colour,
                ls="--",
                lw=1,
                label=("change point" if alone else ""),
            )
    _lines(lower, table, periods, "per_million")
    first = (
        f"from {table['period'][table['model'].notna()].iloc[0]}"
        if alone and table["model"].notna().any()
        else "from the first period"
    )
    upper.set(ylabel=f"cosine distance\n{first}", ylim=(0, None))
    lower.set(ylabel="per million", ylim=(0, None))


def _pooled_levels(axes: Any, rows: pd.DataFrame, at: np.ndarray) -> None:
    """For a significant word of which no period differs by itself."""
    inside = rows["pooled"].notna().to_numpy()
    span = at[inside].min() - 0.5, at[inside].max() + 0.5
    distance, chance = rows.loc[inside, ["pooled", "pooled_chance"]].iloc[0]
    axes.hlines(distance, *span, _COLOURS[2], lw=3, label="these periods together, from all others")
    axes.hlines(chance, *span, _COLOURS[2], ":", lw=1, label="that, by chance")


def _series(column: str, label: str) -> Callable[[Figure, pd.DataFrame], None]:
    def draw(figure: Figure, table: pd.DataFrame) -> None:
        axes = figure.subplots()
        measured = table[column].notna().any()
        _lines(axes, table, _period_axis(axes, table), column if measured else "model")
        if column != "similarity":
            axes.axhline(0, color="#888888", lw=0.7)
        axes.set_ylabel(label + (", with 95% intervals" if measured and "low" in table else ""))

    return draw


def _path(figure: Figure, table: pd.DataFrame) -> None:
    axes = figure.subplots()
    own = table[table["on_path"]]
    others = table[~table["on_path"]]
    figure.set_size_inches(6.5, 5)
    shades = matplotlib.colors.LinearSegmentedColormap.from_list("", _COLOURS[:2])(np.linspace(0, 1, len(own)))
    shade = dict(zip(own["period"], shades, strict=True))
    points = own[["x", "y"]].to_numpy()
    for start, end in zip(points, points[1:] if table.attrs["ordered"] else (), strict=False):
        axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": "#777777", "shrinkA": 4, "shrinkB": 4})
    for rows, size in ((others, 8), (own, 40)):
        axes.scatter(rows["x"], rows["y"], size, [shade[period] for period in rows["period"]] or None)
    axes.margins(0.15)
    axes.set_axis_off()
    # Each label takes the nearest free place above or below its point.
    span = np.ptp(table[["x", "y"]].to_numpy(), axis=0).clip(min=1e-9) / (350, 250)
    taken: list[tuple[float, float, float]] = []
    for row in table.itertuples():
        text = row.period if row.on_path else row.word
        x, y = np.array([row.x, row.y]) / span
        half = sum(2.8 if c < "\u2e80" else 4.8 for c in text)
        free = (
            dy
            for dy in (8, -9, 18, -19, 28, -29, 38, -39)
            if all(abs(x - a) > half + h or abs(y + dy - b) > 9.5 for a, b, h in taken)
        )
        taken.append((x, y + (shift := next(free, 8)), half))
        line = {"arrowstyle": "-", "color": "#cccccc", "lw": 0.5} if abs(shift) > 10 else None
        box = {"boxstyle": "round,pad=0.1", "fc": "white", "ec": shade[row.period], "lw": 0.6} if row.on_path else None
        placing: Any = {"textcoords": "offset points", "ha": "center", "va": "center", "arrowprops": line, "bbox": box}
        axes.annotate(text, (row.x, row.y), (0, shift), color=shade[row.period], **placing)


def _lists(column: str) -> Callable[[Figure, pd.DataFrame], None]:
    def draw(figure: Figure, table: pd.DataFrame) -> None:
        if table["word"].nunique() > 1:
            raise SemtorchError("Lists are drawn for one word at a time.")
        axes = figure.subplots()
        table = table.dropna(subset="rank")
        periods = table["period"].unique()
        periods = periods[
            np.unique(np.linspace(0, len(periods) - 1, min(len(periods), _MOST_COLUMNS)).round().astype(int))
        ]
        rows = max(table["rank"], default=0)
        figure.set_size_inches(max(3, 1.25 * len(periods)), 0.7 + 0.22 * rows)
        for x, period in enumerate(periods):
            axes.text(x, 0, period, color="#666666")
            for _, row in table[table["period"] == period].iterrows():
                axes.text(
                    x, row["rank"] + 0.2, row[column], color=_COLOURS[1] if row.get("status") == "gained" else "black"
                )
        axes.set(xlim=(0, max(len(periods), 1)), ylim=(rows + 0.5, -1))
        axes.set_axis_off()

    return draw


def _laws(figure: Figure, table: pd.DataFrame) -> None:
    axes = figure.subplots()
    laws = pd.Index(table["law"].unique())
    for index, (dates, rows) in enumerate(table.groupby("dates", sort=False)):
        at = laws.get_indexer(rows["law"]) + 0.15 * (index - 1)
        axes.plot(at, rows["coefficient"], "o", color=_COLOURS[index], label=f"{dates} dates")
        axes.vlines(at, rows["low"], rows["high"], _COLOURS[index])
    axes.axhline(0, color="#888888", lw=0.7)
    axes.set_xticks(range(len(laws)), laws)
    axes.set(xlim=(-0.5, len(laws) - 0.5), ylabel="effect on the log rate of change, with 95% intervals")


def _concepts(figure: Figure, table: pd.DataFrame) -> None:
    axes = figure.subplots()
    groups = table.get("period", pd.Series("", table.index))
    figure.set_size_inches(6.5, 1.2 + 0.2 * len(table))
    for index, name in enumerate(groups.unique()):
        rows = np.flatnonzero(groups == name)
        axes.barh(rows, table["strength"].iloc[rows], color=_COLOURS[index % len(_COLOURS)], label=name)
    axes.set_yticks(range(len(table)), table["concept"])
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel="strength")


_DRAWERS = {
    "concepts": _concepts,
    **projection_figures.DRAWERS,
    "trajectory": _trajectory,
    "similarity": _series("similarity", "cosine of the usages"),
    "position": _series("position", "position on the axis"),
    "curves": _series("value", "standard deviations from the mean"),
    "senses": _series("share", "share of the uses"),
    "path": _path,
    "neighbours": _lists("neighbour"),
    "collocates": _lists("collocate"),
    "counterparts": _lists("counterpart"),
    "laws": _laws,
}
