"""task=shifted: Table 1 of Xu, Cao and Li, beside the same counts on shuffled dates, where nothing has changed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from semtorch.change.planting import shuffle_dates
from semtorch.change.table import are_asked, scored_words
from semtorch.run.pipeline import fit
from semtorch.tasks.comparing import log, model_settings, open_periods, split_keywords, telling_steps
from semtorch.tasks.results import Result

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5)
_MODELS_OF_THE_PAPER = ("ppmi", "svd", "sgns")


def shifted(data: Any = None, models: str | Sequence[str] | None = None, **keywords: Any) -> Result:
    """How many words' cosine distance from their first to their last period passes each threshold."""
    keywords, of_models = split_keywords(keywords)
    corpus, settings = open_periods(data, keywords)
    corpora = {"real": corpus, "shuffled": shuffle_dates(corpus, np.random.default_rng(settings.seed))}
    rows = []
    with telling_steps(settings):
        for model, chosen in model_settings(settings, models or _MODELS_OF_THE_PAPER, of_models).items():
            for dates, texts in corpora.items():
                log.info("Training %s on %s dates.", model, dates)
                table = scored_words(fit(texts, chosen).vectors, settings.change.min_count)
                asked = are_asked(table["word"], settings.change.numbers, None, texts.store.tokenizer)
                distances = table["cosine_distance"][asked]
                counts = {f"above_{threshold}": int((distances > threshold).sum()) for threshold in THRESHOLDS}
                rows.append({"model": model, "dates": dates, "words": len(distances), **counts})
    conclusion = "On shuffled dates nothing has changed, so those rows show what noise alone gives."
    return Result("shifted", {"counts": rows}, pd.DataFrame(rows), conclusion=conclusion)
