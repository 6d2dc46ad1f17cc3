"""task=changes: score a saved run again, with other `change.*` settings or other periods, without training."""

from dataclasses import replace
from typing import Any

import numpy as np

from semtorch.change.scores.from_texts import TextScorer
from semtorch.change.scores.from_vectors import score_vectors
from semtorch.compute import Compute
from semtorch.corpus.corpus import LEFT_OUT, Corpus
from semtorch.corpus.readers.word_lists import read_word_list
from semtorch.errors import SemtorchError
from semtorch.run import models
from semtorch.run.announcing import announce_corpus, announcing
from semtorch.run.header import describe_run
from semtorch.run.reopening import reopen_corpus, settings_of
from semtorch.run.run import Run
from semtorch.run.training import scored_run, train_on
from semtorch.settings import TrainSettings
from semtorch.tasks.results import Result
from semtorch.vectors.period_vectors import PeriodVectors


def changes(run: Run, **keywords: Any) -> Result:
    """The keywords are those of `semtorch.train`, such as `within="source"` or `periods=[1990, 2000, 2010]`.

    A new period takes the mean vectors of the trained periods inside it. If it cuts through one, no trained vector
    fits, and the quick `model=svd` stands in.
    """
    settings = settings_of(run, keywords)
    before, wanted = settings_of(run, {}), read_word_list(settings.change.words)
    if (settings.model, settings.data.min_count) != (before.model, before.data.min_count):
        raise SemtorchError("task=changes does not train. To change model.* or data.min_count, run train.py.")
    same_view = replace(settings.data, path=None, store=None) == replace(before.data, path=None, store=None)
    if run.header["store"] is None or (same_view and not settings.change.test and run.usages is None):
        if not same_view or settings.change.unit or settings.change.within:
            raise SemtorchError("This run's vectors were trained elsewhere, so it has no texts to regroup or to test.")
        scored = score_vectors(run.vectors, settings.change, wanted)
        return Result("changes", {"change_method": scored.method}, scored.table)

    with announcing(settings.trainer.progress):
        corpus = reopen_corpus(run, settings.data)
        announce_corpus(corpus)
        scorer = TextScorer.plan(corpus, settings.change, wanted, Compute.of(settings))
        if same_view:
            trained, model = models.Trained(run.vectors, usages=run.usages), run.header["kind"]
        else:
            trained, model = _regroup(run, Corpus.open(before.data, corpus.store), corpus, settings)
        again = scored_run(describe_run(settings, corpus), trained, scorer)
    tables = again.tables()
    metrics = {
        **again.metrics,
        "periods": again.periods,
        "model": model,
        "change_method": again.header["change_method"],
    }
    conclusion = (
        "" if model == run.header["kind"] else "These periods cut through the trained ones, so model=svd stood in."
    )
    return Result("changes", metrics, tables.pop("changes"), tables, conclusion=conclusion)


def _regroup(run: Run, old: Corpus, new: Corpus, settings: TrainSettings) -> tuple[models.Trained, str]:
    index = {word: number for number, word in enumerate(new.words)}
    new_word = np.array([index.get(word, LEFT_OUT) for word in run.vectors.words])
    if run.usages is not None:
        uses = run.usages.uses
        uses = uses.assign(word=new_word[uses["word"]], period=new.document_period[uses["document"]])
        kept = ((uses["word"] != LEFT_OUT) & (uses["period"] != LEFT_OUT)).to_numpy()
        if not kept.any():
            raise SemtorchError("No embedded use lies in these periods. Train again with them.")
        usages = replace(run.usages, uses=uses[kept].reset_index(drop=True), vectors=run.usages.vectors[kept])
        return models.from_usages(usages, new), "contextual"

    touched = (old.document_period != LEFT_OUT) | (new.document_period != LEFT_OUT)
    moves = np.unique(np.stack([old.document_period, new.document_period])[:, touched], axis=1)
    if (moves[0] == LEFT_OUT).any() or len(set(moves[0])) < moves.shape[1]:
        return train_on(new, replace(settings, model=replace(settings.model, name="svd"))), "svd"
    vectors: PeriodVectors = run.vectors.regrouped(moves[1], new_word, new.words, new.periods, new.counts)
    return models.Trained(vectors), run.header["kind"]
