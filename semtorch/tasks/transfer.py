"""task=transfer: estimate a term's projections on new words from those on a universe."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from semtorch.corpus.readers.word_lists import named_words
from semtorch.drawable import drawable
from semtorch.errors import SemtorchError, listed
from semtorch.projections import embeddings
from semtorch.projections.counts import Counts, as_table
from semtorch.projections.estimators import Known
from semtorch.projections.transfer import ESTIMATORS, Transfer
from semtorch.run.announcing import announcing
from semtorch.run.loading import load_run
from semtorch.run.run import Run
from semtorch.tasks.gathering import Sources
from semtorch.tasks.results import Result
from semtorch.tasks.showing import as_text

_SHOWN_ROWS = 30
_MOST_UNIVERSE = 5000


def transfer(
    data: Any = None,
    terms: Any = None,
    universe: Any = None,
    targets: Any = None,
    vectors: Any = None,
    vector_period: str | None = None,
    encoder: str | None = None,
    metric: str = "euclidean",
    estimator: str = "auto",
    shared_k: bool = False,
    check: bool = True,
    **keywords: Any,
) -> Result:
    """`vectors` is "glove", "corpus", a file of vectors, or a run. The keywords are those of `project`."""
    sources = Sources(data, **keywords)
    model = Transfer(metric, shared_k is True, estimator)
    if (
        targets is None
        or (encoder and vectors is not None)
        or not isinstance(shared_k, bool)
        or not isinstance(check, bool)
    ):
        raise SemtorchError(
            "task=transfer needs task.targets=a,b,c, the words to estimate. It takes task.vectors or task.encoder, not "
            "both; task.shared_k and task.check are true or false."
        )
    terms = sources.words(terms, "task.terms", "term")
    targets = named_words(targets, "task.targets")
    given = universe
    universe = sources.words(universe, "task.universe", "word")
    universe = [word for word in universe if given is not None or word.casefold() not in map(str.casefold, targets)]
    if not 0 < len(universe) <= _MOST_UNIVERSE:
        raise SemtorchError(
            f"task.universe has {len(universe):,} words. Give 1 to {_MOST_UNIVERSE:,} beside the targets."
        )
    counted = list(dict.fromkeys(universe + targets * check))
    with announcing(sources.settings.trainer.progress):
        phrases = [*terms, *universe, *targets]
        # Vectors first: a mistake in them must not wait for a slow service.
        rows = (
            np.zeros((len(phrases), 1))
            if sources.dry_run
            else _embed(phrases, vectors, vector_period, encoder, sources)
        )
        counts = sources.count(terms, counted)
    if isinstance(counts, Result):
        return counts
    if (lacking := np.isnan(rows[:, 0])).any():
        sources.notes.append(
            f"No vector for {listed(pd.unique(np.array(phrases)[lacking]))}: a target without one has no estimate."
        )
    of_terms, of_universe, of_targets = np.split(rows, [len(terms), len(terms) + len(universe)])

    tables = []
    for source in counts:
        table = pd.DataFrame(_estimate(model, source, of_terms, of_universe, of_targets, sources.compute.device))
        table.insert(0, "word", targets * len(terms))
        table.insert(0, "term", np.repeat(terms, len(targets)))
        table.insert(0, "source", source.source)
        truth = pd.DataFrame(source.projections, columns=counted).reindex(columns=targets)
        tables.append(table.assign(true=truth.to_numpy().ravel()))
    table = pd.concat(tables, ignore_index=True)
    # A target that is in the universe needs no estimate, and would flatter the errors.
    is_known = table["word"].str.casefold().isin([word.casefold() for word in universe]) & table["true"].notna()
    table["estimate"] = table["estimate"].mask(is_known, table["true"])
    table["estimator"] = table["estimator"].mask(is_known, "counted")
    if table["estimate"].isna().all():
        raise SemtorchError(f"Nothing can be estimated. {' '.join(sources.notes[-4:])}")
    errors = _errors(table)
    table = table.drop(columns=[f"loo_{name}" for name in ESTIMATORS])
    first = table.dropna(subset="estimate").iloc[0]
    lines = table.query("source == @first.source and term == @first.term").melt(
        "word", [*ESTIMATORS, "true"], "estimator"
    )
    return Result(
        "transfer",
        {"errors": errors.to_dict("records"), "notes": sources.notes},
        table,
        {"errors": errors, "projections": as_table(counts, terms, counted)},
        conclusion=sources.told(),
        shown=f"{as_text(table.head(_SHOWN_ROWS))}\n\n{as_text(errors.head(_SHOWN_ROWS))}",
        drawn={"transfer": drawable(lines, "transfer", f"{first['term']} in {first['source']}")},
    )


def _embed(phrases: list[str], vectors: Any, period: str | None, encoder: str | None, sources: Sources) -> np.ndarray:
    if encoder:
        return embeddings.encoder_vectors(encoder, phrases, sources.compute)
    vectors = sources.run or "glove" if vectors is None else vectors
    if vectors == "corpus":
        vectors = sources.trained_on_corpus()
    elif not isinstance(vectors, Run):
        path = None if vectors == "glove" else Path(vectors).expanduser()
        if path is None or not (path.is_dir() or path.suffix == ".ckpt"):
            return embeddings.phrase_vectors(embeddings.from_file(path), phrases)
        vectors = load_run(path)
    return embeddings.phrase_vectors(vectors[period] if period else vectors.vectors.pooled(), phrases)


def _estimate(
    model: Transfer, counts: Counts, terms: np.ndarray, universe: np.ndarray, targets: np.ndarray, device: torch.device
) -> dict[str, np.ndarray]:
    """Columns by (term, target). Terms that know the same words of the universe are estimated together."""
    projections = counts.projections[:, : len(universe)]
    has_vector = np.isfinite(targets[:, 0])
    totals = np.broadcast_to(counts.totals, counts.projections.shape)[:, : len(universe)].astype(float)
    names = ["estimate", *ESTIMATORS, "lower", "upper", *(f"loo_{name}" for name in ESTIMATORS)]
    values = np.full((len(names), len(terms), len(targets)), np.nan)
    chosen = np.full((len(terms), len(targets)), None)
    patterns, pattern_of = np.unique(
        np.isfinite(projections) & np.isfinite(universe[:, 0]), axis=0, return_inverse=True
    )
    for index, words in enumerate(patterns):
        if not (words.any() and has_vector.any()):
            continue
        rows = np.flatnonzero(pattern_of == index)
        sizes = totals[rows][:, words].mean(axis=0)
        parts = (
            projections[rows][:, words],
            universe[words],
            np.nan_to_num(terms[rows]),
            *([sizes] if (sizes > 0).all() else []),
        )
        found = model(
            Known(*(torch.from_numpy(part).to(device) for part in parts)),
            torch.from_numpy(targets[has_vector]).to(device),
        )
        best = found.estimates[ESTIMATORS.index(found.chosen)].clamp(0, 1)
        errors = found.errors[:, :, None].expand_as(found.estimates)
        stacked = torch.stack([best, *found.estimates, found.lower, found.upper, *errors])
        values[np.ix_(np.arange(len(names)), rows, has_vector)] = stacked.cpu().numpy()
        chosen[np.ix_(rows, has_vector)] = found.chosen
    columns = dict(zip(names, values.reshape(len(names), -1), strict=True))
    return {"estimate": columns.pop("estimate"), "estimator": chosen.ravel(), **columns}


def _errors(table: pd.DataFrame) -> pd.DataFrame:
    """For each source and estimator: the leave-one-out RMSE on the universe, and the RMSE on the known targets."""
    rows = [
        {
            "source": source,
            "estimator": name,
            "chosen": bool((own["estimator"] == name).any()),
            "leave_one_out": (own[f"loo_{name}"] ** 2).mean() ** 0.5,
            "rmse": ((own[name] - own["true"])[own["estimator"] != "counted"] ** 2).mean() ** 0.5,
        }
        for source, own in table.groupby("source", sort=False)
        for name in ESTIMATORS
    ]
    return pd.DataFrame(rows)
