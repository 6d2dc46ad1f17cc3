"""Calendar periods: given as edges, given as a step, or chosen from the data."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from semtorch.corpus.dates.spellings import NUMPY_UNITS, Precision, is_date, parse_date
from semtorch.errors import NotFoundError, SemtorchError

MOST_PERIODS = 2000
MOST_CUT = 0.1  # the share of documents that may be left out because an edge cuts their range of dates
_PLENTY = 400_000  # words in a period
_MOST_CHOSEN_PERIODS = 10
_STEPS = {
    Precision.DAY: ("1d", "1w"),
    Precision.MONTH: ("1m", "1q"),
    Precision.YEAR: tuple(f"{years}y" for years in (1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 10000)),
}
# NumPy's unit, units in a step, and the units from a natural start (year 0, a Monday) to 1970-01-01.
_UNITS = {"y": ("Y", 1, 1970), "q": ("M", 3, 1970 * 12), "m": ("M", 1, 1970 * 12), "w": ("D", 7, 3), "d": ("D", 1, 0)}


class Span(NamedTuple):
    start: int  # days since 1970-01-01
    stop: int  # the first day after it


def _in_units(days: Any, unit: str) -> np.ndarray:
    return np.asarray(days, np.int64).astype("datetime64[D]").astype(f"datetime64[{unit}]").astype(np.int64)


def _in_days(units: Any, unit: str) -> np.ndarray:
    return np.asarray(units, np.int64).astype(f"datetime64[{unit}]").astype("datetime64[D]").astype(np.int64)


def last_days(days: np.ndarray, precisions: np.ndarray, lengths: np.ndarray | int = 1) -> np.ndarray:
    """The last day that each date can mean: 31 December for a bare year. `lengths` are those of ranges."""
    last = days.astype(np.int64)
    lengths = np.broadcast_to(lengths, np.shape(days))
    for precision, unit in NUMPY_UNITS.items():
        chosen = precisions == precision
        last[chosen] = _in_days(_in_units(days[chosen], unit) + lengths[chosen], unit) - 1
    return last


def label(span: Span) -> str:
    """A period's name, which is also a valid file name.

    >>> [label(span) for span in spans_from_edges([1940, 1950, 1951, "1951-04", "1951-05"])]
    ['1940-1949', '1950', '1951-Q1', '1951-04']
    """
    unit = next(unit for unit in "YMD" if (_in_days(_in_units(span, unit), unit) == span).all())
    first, stop = (int(edge) for edge in _in_units(span, unit))
    if unit == "Y":
        names = [str(year) if year >= 0 else f"{-year}BCE" for year in (first + 1970, stop + 1969)]
        return "-".join(dict.fromkeys(names))
    if unit == "M" and stop - first == 3 and first % 3 == 0:
        return f"{first // 12 + 1970}-Q{first % 12 // 3 + 1}"
    return "_".join(dict.fromkeys(str(edge) for edge in np.array([first, stop - 1], f"datetime64[{unit}]")))


def spans_from_edges(edges: Any) -> list[Span]:
    """`[a, b, c]` gives a to b and b to c; `[[a, b], [c, d]]` leaves a gap. A period stops before its second edge."""
    usage = "Give rising edges, as in data.periods=[1946,1990,2025], or pairs, as in [[1990,2000],[2010,2020]]."

    def is_list(value: Any) -> bool:
        return isinstance(value, Iterable) and not isinstance(value, str)

    def day(edge: Any) -> int:
        try:
            date = parse_date(str(edge))
        except ValueError:
            date = None
        if date is None or date.precision == Precision.UNDATED:
            raise SemtorchError(f"{edge} in data.periods is not a year or a date. {usage}")
        return date.day

    items = list(edges) if is_list(edges) else [edges]
    pairs = [list(item) for item in items] if all(map(is_list, items)) else [list(pair) for pair in pairwise(items)]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise SemtorchError(f"data.periods={edges} does not give each period a start and an end. {usage}")
    _check_number(len(pairs), "data.periods")
    spans = [Span(day(start), day(stop)) for start, stop in pairs]
    if any(span.start >= span.stop for span in spans) or any(a.stop > b.start for a, b in pairwise(spans)):
        raise SemtorchError(f"data.periods={edges} is out of order or overlaps. {usage}")
    return spans


def spans_from_step(step: str, days: np.ndarray) -> list[Span]:
    """The calendar periods of one length (`10y`, `1q`, `1m`, `1w`, `1d`) that hold any of the days."""
    spans = _occupied(step, days)
    _check_number(len(spans), f"data.period={step}")
    return spans


def _read_step(step: str, setting: str) -> tuple[str, int, int]:
    found = re.fullmatch(r"([1-9]\d{0,4}) ?([yqmwd])", str(step).strip().lower())
    if not found:
        raise SemtorchError(f"{setting}={step} is not a length of time. Write it like 10y, 1q, 1m, 1w or 1d.")
    unit, size, origin = _UNITS[found[2]]
    return unit, size * int(found[1]), origin


def blocks_of_time(step: str, days: np.ndarray, setting: str) -> np.ndarray:
    """For each day, the number of the calendar block of this length that holds it."""
    unit, size, origin = _read_step(step, setting)
    return (_in_units(days, unit) + origin) // size


def steps_for(precision: Precision) -> list[str]:
    """The usual lengths of time that dates of this precision allow, shortest first."""
    return [step for needed, steps in _STEPS.items() if needed <= precision for step in steps]


def _occupied(step: str, days: np.ndarray) -> list[Span]:
    unit, size, origin = _read_step(step, "data.period")
    firsts = np.unique(blocks_of_time(step, np.unique(days), "data.period")) * size - origin
    return list(map(Span, _in_days(firsts, unit).tolist(), _in_days(firsts + size, unit).tolist()))


def _check_number(periods: int, setting: str) -> None:
    if periods > MOST_PERIODS:
        raise SemtorchError(f"{setting} makes {periods:,} periods, and the limit is {MOST_PERIODS:,}. Use longer ones.")


def choose_spans(
    days: np.ndarray, precisions: np.ndarray, words: np.ndarray, plenty: int = _PLENTY, lengths: np.ndarray | int = 1
) -> list[Span]:
    """The shortest calendar periods that are few enough to hold plenty of words; thin ones join a neighbour."""
    last = last_days(days, precisions, lengths)
    if np.all(lengths > 1):  # a few ranges that lie apart are the periods that their maker had in mind
        ranges = np.unique(np.stack([days, last + 1], axis=1), axis=0)
        if len(ranges) <= _MOST_CHOSEN_PERIODS and (np.diff(ranges.ravel()) >= 0).all():
            return [Span(*edges) for edges in ranges.tolist()]
    most = int(np.clip(words.sum() // plenty, 2, _MOST_CHOSEN_PERIODS))
    spans: list[Span] = []
    for step in steps_for(Precision(precisions.min())):
        if np.any(lengths > 1) and (blocks_of_time(step, days, "") != blocks_of_time(step, last, "")).mean() > MOST_CUT:
            continue
        coarser = _occupied(step, days)
        lopsided = len(coarser) == 2 and not 0.25 <= words[days < coarser[0].stop].sum() / words.sum() <= 0.75
        if spans and (len(coarser) < 2 or lopsided):
            break
        spans = coarser
        if len(spans) <= most:
            break
    sizes = np.bincount(np.searchsorted([span.start for span in spans], days, "right") - 1, words).tolist()
    while len(spans) > 2 and (len(spans) > most or min(sizes) < np.mean(sizes) / 4):
        thin = int(np.argmin(sizes))
        left = thin - 1 if thin == len(spans) - 1 or (thin > 0 and sizes[thin - 1] < sizes[thin + 1]) else thin
        spans[left : left + 2] = [Span(spans[left].start, spans[left + 1].stop)]
        sizes[left : left + 2] = [sizes[left] + sizes[left + 1]]
    # A name must not promise years that the corpus lacks.
    covered = _occupied("1y", np.array([days.min(), last.max()]))
    return [Span(max(span.start, covered[0].start), min(span.stop, covered[-1].stop)) for span in spans]


def find_period(periods: list[dict[str, Any]], period: str | int) -> int:
    """Among a run's periods, the one of that name, or with that date inside it."""
    names = [entry["name"] for entry in periods]
    if str(period) in names:
        return names.index(str(period))
    if is_date(str(period)):
        day = parse_date(str(period)).day
        for index, entry in enumerate(periods):
            if entry.get("days") and entry["days"][0] <= day < entry["days"][1]:
                return index
    raise NotFoundError(f"There is no period {period}. Choose one of: {', '.join(names)}.")
