"""task=laws: conformity and innovation, and the artefacts that shuffled dates give (Dubossarsky et al. 2017)."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from semtorch.change.planting import shuffle_dates
from semtorch.compute import Compute
from semtorch.drawable import drawable
from semtorch.errors import SemtorchError
from semtorch.models.contexts import WINDOW
from semtorch.models.interface import TrainSettings
from semtorch.run.keywords import saved_settings
from semtorch.run.pipeline import fit
from semtorch.run.run import Run
from semtorch.social.laws import estimate_laws, rates_of_change
from semtorch.tasks.comparing import log, open_periods, quietly, telling_steps
from semtorch.tasks.results import Result


def laws(data: Any = None, **keywords: Any) -> Result:
    """`data` is a run, or anything that `semtorch.train` takes."""
    corpus, settings = open_periods(data, keywords)
    if not corpus.ordered or not settings.model.covers_vocabulary:
        raise SemtorchError(
            "task=laws needs periods of time, and vectors for all words. Leave out data.group, or set model=svd."
        )
    trained = isinstance(data, Run) and _how_trained(settings) == _how_trained(saved_settings(data.header))
    window = getattr(settings.model, "window", WINDOW)
    rates = {}
    with telling_steps(settings):
        for dates, texts in {
            "real": corpus,
            "shuffled": shuffle_dates(corpus, np.random.default_rng(settings.seed)),
        }.items():
            log.info("Measuring %s on %s dates.", settings.model.name, dates)
            vectors = data.vectors if trained and dates == "real" else fit(texts, quietly(settings)).vectors
            rates[dates] = rates_of_change(texts, vectors, settings.change.min_count, window, Compute.of(settings))
    table = estimate_laws(rates["real"], rates["shuffled"], settings.seed)
    table = drawable(table, "laws", "laws of change, beside shuffled dates")

    verdicts = {}
    by_law = table.set_index(["law", "dates"])
    for law, sign in (("conformity", -1), ("innovation", 1)):
        holds = (sign * by_law.loc[law, ["low", "high"]] > 0).all(axis=1)
        verdicts[law] = (
            "is not found"
            if not holds["real"]
            else "holds beyond its control"
            if holds["real less shuffled"]
            else "is no stronger than on shuffled dates, where nothing has changed"
        )
    conclusion = " ".join(f"The law of {law} {verdict}." for law, verdict in verdicts.items())
    details = {"rates": pd.concat([part.assign(dates=dates) for dates, part in rates.items()])}
    return Result(
        "laws",
        {"laws": table.to_dict("records"), **verdicts},
        table,
        details,
        conclusion=conclusion,
        drawn={"laws": table},
    )


def _how_trained(settings: TrainSettings) -> tuple[Any, ...]:
    return replace(settings.data, path=None, store=None), settings.model, settings.seed
