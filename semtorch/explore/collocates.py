"""The words that stand near a word in each period."""

import numpy as np
import pandas as pd

from semtorch.corpus.occurrences import scan, words_around
from semtorch.errors import SemtorchError, check_count
from semtorch.explore.study import Study
from semtorch.models.counts.association import log_dice

_LEAST_TOGETHER = 3


def collocates(study: Study, word: str, topn: int = 10, window: int = 5) -> pd.DataFrame:
    """By logDice, among the words that are there well above chance."""
    if not 1 <= window <= 50:
        raise SemtorchError(f"window={window} is not allowed. Give a whole number from 1 to 50.")
    corpus = study.corpus
    index = study.index(word)
    size = len(corpus.words)
    parts = []
    for uses in scan(corpus, corpus.word_of_type == index):
        around = words_around(corpus, uses["position"].to_numpy(), window)
        cells = uses["period"].to_numpy(np.int64)[:, None] * size + around
        parts.append(pd.Series(cells[(around >= 0) & (around != index)]).value_counts())
    together = pd.concat(parts).groupby(level=0).sum().loc[lambda counts: counts >= _LEAST_TOGETHER]
    period, other = np.divmod(together.index.to_numpy(), size)
    own = study.uses(index)[period]
    theirs = corpus.counts[period, other] if len(period) else np.zeros(0)
    table = pd.DataFrame({"period": period, "other": other, "count": together.to_numpy()})
    table["log_dice"] = log_dice(table["count"], own, theirs)
    expected = own * theirs * 2 * window / corpus.period_sizes[period]
    table = table[table["count"] > expected + 3 * np.sqrt(expected)]
    table = table.sort_values(["period", "log_dice"], ascending=[True, False]).groupby("period").head(check_count(topn))
    columns = {
        "word": corpus.words[index],
        "period": [corpus.periods[period] for period in table["period"]],
        "rank": table.groupby("period").cumcount().to_numpy() + 1,
        "collocate": [corpus.words[other] for other in table["other"]],
        **{name: table[name].to_numpy() for name in ("count", "log_dice")},
    }
    return study.table("collocates", corpus.words[index], columns)
