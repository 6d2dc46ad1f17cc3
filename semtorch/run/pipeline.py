"""From texts to a saved run: open, fit, score, save."""

import time
from dataclasses import replace
from typing import Any

from semtorch.change.scores.from_texts import TextScorer
from semtorch.change.scores.from_vectors import Changes, score_vectors
from semtorch.compute import Compute
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.readers.word_lists import named_words
from semtorch.corpus.split_terms import find_split_terms
from semtorch.models.header import describe_run
from semtorch.models.interface import ClaimCheckpoint, Job, Trained, TrainSettings
from semtorch.run.announcing import announce_corpus
from semtorch.run.destination import Destination
from semtorch.run.run import Run


def run_pipeline(settings: TrainSettings, destination: Destination | None = None) -> Run:
    started = time.perf_counter()
    settings = with_word_lists(settings)
    corpus = None
    if settings.model.reads_texts:
        corpus = Corpus.open(settings.data)
        announce_corpus(corpus)
    run = fit_and_score(corpus, settings, destination.claim_checkpoint if destination else None)
    run.metrics["total_seconds"] = time.perf_counter() - started
    if destination:
        destination.save(run)
    return run


def fit_and_score(corpus: Corpus | None, settings: TrainSettings, claim: ClaimCheckpoint | None = None) -> Run:
    scorer = plan_scoring(corpus, settings) if corpus else None  # first, since it may refuse the settings
    return score(fit(corpus, settings, claim), settings, scorer)


def fit(corpus: Corpus | None, settings: TrainSettings, claim: ClaimCheckpoint | None = None) -> Trained:
    trained = settings.model.fit(Job(settings, corpus, claim))
    if corpus:
        trained.vectors.tokenizer = corpus.store.tokenizer
    return trained


def plan_scoring(corpus: Corpus, settings: TrainSettings) -> TextScorer:
    return TextScorer.plan(corpus, settings.change, Compute.of(settings))


def score(trained: Trained, settings: TrainSettings, scorer: TextScorer | None) -> Run:
    """Without a scorer there are no texts, and so no test."""
    started = time.perf_counter()
    corpus = scorer.corpus if scorer else None
    changes = _find_changes(trained, settings, scorer)
    header = describe_run(settings, corpus, trained.chosen) | {"change_method": changes.method}
    if scorer:
        header["design"] = scorer.design.record()
    else:
        header["periods"] = [{"name": name} for name in trained.vectors.periods]
    metrics = {
        **trained.metrics,
        "vocabulary": len(trained.vectors.words),
        **(_about_the_texts(corpus) if corpus else {}),
        "scored_words": int(changes.table["change"].notna().sum()),
        **changes.summary,
        "scoring_seconds": time.perf_counter() - started,
    }
    parts = {
        "scores": changes.table,
        "senses": changes.senses,
        "usages": trained.usages,
        "usage_space": changes.space,
        "curve": trained.curve,
    }
    return Run(header, trained.vectors, metrics, parts, corpus=corpus)


def _find_changes(trained: Trained, settings: TrainSettings, scorer: TextScorer | None) -> Changes:
    if scorer and trained.usages is not None:
        from semtorch.change.scores.from_uses import score_contextual  # with torch

        return score_contextual(trained.usages, trained.vectors, scorer)
    if scorer and settings.change.test:
        return scorer.score(trained.vectors)
    return score_vectors(trained.vectors, settings.change)


def _about_the_texts(corpus: Corpus) -> dict[str, Any]:
    metrics = {"tokens": int(corpus.period_sizes.sum()), **corpus.account()}
    if corpus.store.tokenizer.language == "zh":
        metrics["split_terms"] = find_split_terms(corpus)
    return metrics


def with_word_lists(settings: TrainSettings) -> TrainSettings:
    """With the words in place of their files, on which the run must not depend."""
    change = replace(settings.change, words=named_words(settings.change.words, "change.words") or None)
    report = replace(settings.report, words=named_words(settings.report.words, "report.words") or None)
    return replace(settings, change=change, report=report)
