"""The tasks on feature vectors. Each takes a run of model=features, or texts to count there and then."""

from typing import Any

import pandas as pd

from semtorch.errors import SemtorchError
from semtorch.explore.frames import lined_up
from semtorch.models.counts.models import Features
from semtorch.run.run import Run
from semtorch.tasks.results import Result
from semtorch.tasks.showing import as_text
from semtorch.vectors.feature_vectors import MEASURES, FeatureVectors
from semtorch.vectors.frames import NOTATIONS

_SHOWN_CLASSES = 50
_SHOWN_WORDS = 12


def _vectors(data: Any, period: str | None, keywords: dict[str, Any]) -> tuple[Run, FeatureVectors]:
    if isinstance(data, Run):
        run = data.use_texts(keywords.pop("data.path", None), keywords.pop("data.store", None))
        if keywords:
            key = next(iter(keywords))
            raise SemtorchError(f"With a checkpoint, this task takes no {key}. Leave it out, or train again.")
    else:
        from semtorch.run.training import train

        run = train(keywords.pop("data.path", data), **{"test": False, **keywords, "model.name": Features.name})
    vectors = run[run.periods[-1] if period is None else period]
    if not isinstance(vectors, FeatureVectors):
        raise SemtorchError("This run has no frames. Train with model=features.")
    return run, vectors


def features(
    data: Any = None,
    word: str | None = None,
    other: str | None = None,
    period: str | None = None,
    measure: str = "cosine",
    topn: int = 10,
    **keywords: Any,
) -> Result:
    """A word's stalk and frames in one period (the last), its nearest words, and why it is like `other`."""
    if not word:
        raise SemtorchError("task=features needs task.word, and may take task.other.")
    run, vectors = _vectors(data, period, keywords)
    shown = []
    words = [word, *filter(None, [other])]
    table = pd.concat([vectors.features(each).assign(word=each) for each in words])[
        ["word", "frame", "count", "weight"]
    ]
    for each in words if run.study.why_no_texts is None else ():
        shown.append(f"Stalk of {each}\n{lined_up(run.concordance(each, vectors.period, limit=topn))}")
    shown += [
        "\n".join([notation, *(vectors.notation(each, notation, topn) for each in words)]) for notation in NOTATIONS
    ]
    details = {
        "nearest": pd.DataFrame(vectors.most_similar(word, topn=topn, measure=measure), columns=["word", measure])
    }
    shown.append(f"Nearest to {word} in {vectors.period}: {', '.join(details['nearest']['word']) or 'none'}")
    metrics: dict[str, Any] = {"period": vectors.period}
    if other:
        metrics |= {name: vectors.similarity(word, other, name) for name in MEASURES}
        details["shared"] = vectors.why_similar(word, other)
        shown.append(f"{word} and {other}: {', '.join(f'{name} {metrics[name]:.4g}' for name in MEASURES)}")
        shown += [as_text(details["shared"].head(topn))] if len(details["shared"]) else []
    return Result("features", metrics, table, details, shown="\n\n".join(shown))


def classes(
    data: Any = None, count: int | None = None, size: int = 2000, period: str | None = None, **keywords: Any
) -> Result:
    """The `size` most frequent words in `count` classes."""
    vectors = _vectors(data, period, keywords)[1]
    table = vectors.classes(count, size)
    lines = [
        f"{label} ({rows['frames'].iloc[0]}): {', '.join(rows['word'][:_SHOWN_WORDS])}"
        for label, rows in table.groupby("class")
    ]
    return Result(
        "classes", {"period": vectors.period, "classes": len(lines)}, table, shown="\n".join(lines[:_SHOWN_CLASSES])
    )
