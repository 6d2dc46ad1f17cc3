"""task=methods: every model on every gold set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from semtorch.corpus.readers.gold_folders import read_gold
from semtorch.corpus.readers.sources import entry_names, path_entries
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.errors import SemtorchError
from semtorch.models.registry import STATIC_MODELS
from semtorch.run.keywords import settings_from
from semtorch.run.pipeline import run_pipeline
from semtorch.tasks.comparing import log, model_settings, split_keywords, telling_steps
from semtorch.tasks.results import Result

_SCORES = ("change", "cosine_distance", "prt", "sense_divergence")


def methods(path: Any, models: str | Sequence[str] | None = None, seeds: int = 3, **keywords: Any) -> Result:
    """The mean Spearman correlation over seeds of each model's scores, on each DWUG or SemEval folder in `path`."""
    if not path or not isinstance(seeds, int) or seeds < 1:
        raise SemtorchError("task=methods needs task.path=FOLDER,FOLDER (DWUG or SemEval) and task.seeds of 1 or more.")
    keywords, of_models = split_keywords(keywords)
    base = settings_from(keywords)
    compared = model_settings(base, models or STATIC_MODELS, of_models)
    folders = path_entries(path)
    rows = []
    normalize = Tokenizer().normalize
    golds = [read_gold(folder)["graded"].rename(normalize) for folder in folders]
    with telling_steps(base):
        for name, folder, graded in zip(entry_names(folders), folders, golds, strict=True):
            for model, settings in compared.items():
                log.info("Training %s on %s.", model, name)
                for seed in range(base.seed, base.seed + seeds):
                    table = run_pipeline(
                        replace(settings, seed=seed, data=replace(settings.data, path=folder))
                    ).changes()
                    scores = table.set_index(table["word"].map(normalize)).filter(_SCORES).reindex(graded.index)
                    rows += [
                        {
                            "model": model,
                            "score": score,
                            "set": name,
                            "seed": seed,
                            "spearman": values.corr(graded, "spearman"),
                            "coverage": values.notna().mean(),
                        }
                        for score, values in scores.items()
                    ]
    runs = pd.DataFrame(rows)
    table = runs.pivot_table("spearman", ["model", "score"], "set", sort=False).reset_index().rename_axis(columns=None)
    return Result("methods", {"spearman": table.to_dict("records")}, table, {"runs": runs})
