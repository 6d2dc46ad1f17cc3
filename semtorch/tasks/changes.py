"""task=changes: score a saved run again, with other `change.*` settings or other periods, without training."""

from dataclasses import replace
from typing import Any

import numpy as np

from semtorch.change.scores.from_vectors import score_vectors
from semtorch.corpus.corpus import LEFT_OUT, Corpus
from semtorch.errors import SemtorchError
from semtorch.models.contextual.model import from_usages
from semtorch.models.interface import Trained
from semtorch.models.registry import QUICK_MODEL
from semtorch.run.announcing import announce_corpus, announcing
from semtorch.run.keywords import saved_settings, settings_from, task_settings
from semtorch.run.pipeline import fit, plan_scoring, score, with_word_lists
from semtorch.run.run import Run
from semtorch.run.saved_texts import reopen_corpus
from semtorch.tasks.results import Result
from semtorch.tasks.showing import as_text

_SHOWN_ROWS = 20
_SHOWN_COLUMNS = ["word", "change", "cosine_distance", "q_value", "shape", "change_point"]
_NONE_SCORED = "No word is scored: that takes two periods with change.min_count uses of it."


def changes(run: Run, **keywords: Any) -> Result:
    """The keywords are those of `semtorch.train`, such as `within="source"` or `periods=[1990, 2000, 2010]`.

    A new period takes the mean vectors of the trained periods inside it. If it cuts through one, no trained vector
    fits, and the quick `model=svd` stands in.
    """
    settings = with_word_lists(task_settings(run.header, keywords))
    before = saved_settings(run.header)
    if (settings.model, settings.data.min_count) != (before.model, before.data.min_count):
        raise SemtorchError("task=changes does not train. To change model.* or data.min_count, run train.py.")
    same_view = replace(settings.data, path=None, store=None) == replace(before.data, path=None, store=None)
    if run.header["store"] is None or (same_view and not settings.change.test and run.usages is None):
        if not same_view or settings.change.unit or settings.change.within:
            raise SemtorchError("This run's vectors were trained elsewhere, so it has no texts to regroup or to test.")
        scored = score_vectors(run.vectors, settings.change)
        header = run.header | {"change_method": scored.method}
        return _result(Run(header, run.vectors, {}, {"scores": scored.table}))

    with announcing(settings.trainer.progress):
        corpus = reopen_corpus(run.header, settings.data)
        announce_corpus(corpus)
        scorer = plan_scoring(corpus, settings)
        if same_view:
            trained: Trained | None = Trained(run.vectors, usages=run.usages)
        else:
            trained = _regroup(run, Corpus.open(before.data, corpus.store), corpus)
        if trained:
            trained.vectors.tokenizer = corpus.store.tokenizer
            return _result(score(trained, settings, scorer))
        settings = settings_from({"model": QUICK_MODEL}, settings)
        again = score(fit(corpus, settings), settings, scorer)
        return _result(again, f"These periods cut through the trained ones, so model={QUICK_MODEL} stood in.")


def _result(run: Run, conclusion: str = "") -> Result:
    tables = run.tables()
    table = tables.pop("changes")
    about = {"periods": run.periods, "model": run.header["kind"], "change_method": run.header["change_method"]}
    shown = as_text(table[_SHOWN_COLUMNS].head(_SHOWN_ROWS)) if len(table) else _NONE_SCORED
    return Result("changes", run.metrics | about, table, tables, conclusion=conclusion, shown=shown)


def _regroup(run: Run, old: Corpus, new: Corpus) -> Trained | None:
    """None if a new period cuts through a trained one."""
    index = {word: number for number, word in enumerate(new.words)}
    new_word = np.array([index.get(word, LEFT_OUT) for word in run.vectors.words])
    if run.usages is not None:
        uses = run.usages.uses
        uses = uses.assign(word=new_word[uses["word"]], period=new.document_period[uses["document"]])
        kept = ((uses["word"] != LEFT_OUT) & (uses["period"] != LEFT_OUT)).to_numpy()
        if not kept.any():
            raise SemtorchError("No embedded use lies in these periods. Train again with them.")
        usages = replace(run.usages, uses=uses[kept].reset_index(drop=True), vectors=run.usages.vectors[kept])
        return from_usages(usages, new)

    touched = (old.document_period != LEFT_OUT) | (new.document_period != LEFT_OUT)
    moves = np.unique(np.stack([old.document_period, new.document_period])[:, touched], axis=1)
    if (moves[0] == LEFT_OUT).any() or len(set(moves[0])) < moves.shape[1]:
        return None
    return Trained(run.vectors.regrouped(moves[1], new_word, new.words, new.periods, new.counts))
