"""The table of frequencies.csv: rates, keyness, and the words that are new or gone, which no vector can score."""

import numpy as np
import pandas as pd
from scipy import sparse

from semtorch.models.counts.association import g_squared

_MOST_CELLS = 20_000_000
_EXPECTED_USES = 5  # an absence says something only where this many uses were to be expected


def frequency_table(
    words: list[str], periods: list[str], counts: sparse.csr_array, sizes: np.ndarray, ordered: bool
) -> pd.DataFrame:
    """One row a word, by falling keyness: Dunning's G² against an even rate in all periods."""
    counts = counts[:, : _MOST_CELLS // len(periods)].toarray()
    totals = counts.sum(axis=0)
    used = counts > 0
    first = used.argmax(axis=0)
    last = len(periods) - 1 - used[::-1].argmax(axis=0)
    names = np.array(periods, object)
    ends = np.concatenate([[0], sizes.cumsum()])
    table = pd.DataFrame({"word": words[: len(totals)], "count": totals})
    table["keyness"] = g_squared(counts, sizes)
    table["peak_period"] = names[(counts / sizes[:, None]).argmax(axis=0)]
    if ordered:
        rate = totals / (ends[last + 1] - ends[first])
        new = rate * ends[first] >= _EXPECTED_USES
        gone = rate * (ends[-1] - ends[last + 1]) >= _EXPECTED_USES
        table["status"] = np.array([None, "new", "gone", "came and went"], object)[new + 2 * gone]
        table["first_seen"] = names[first]
        table["last_seen"] = names[last]
    rates = pd.DataFrame((1e6 * counts / sizes[:, None]).T, columns=[f"per_million_{name}" for name in periods])
    return pd.concat([table, rates], axis=1).sort_values("keyness", ascending=False, kind="stable", ignore_index=True)
