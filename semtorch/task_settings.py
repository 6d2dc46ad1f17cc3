"""The tasks of evaluate.py: what each takes, where its function is, and its `task.*` settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple


class Takes(NamedTuple):
    checkpoint: str | None  # "run" or "base"
    needs_checkpoint: bool
    training_settings: bool


RUN, RUN_AND_SETTINGS, RUN_OR_TEXTS = Takes("run", True, False), Takes("run", True, True), Takes("run", False, True)
BASE, BASE_AND_TEXTS, SETTINGS = Takes("base", True, False), Takes("base", True, True), Takes(None, False, True)


class Task(NamedTuple):
    settings: type
    takes: Takes
    module: str  # of semtorch.tasks, with a function of the task's name
    saves_itself: bool  # its function takes the folder


TASKS: dict[str, Task] = {}


def _task(name: str, takes: Takes, module: str | None = None, saves_itself: bool = False) -> Callable[[type], type]:
    def register(settings: type) -> type:
        TASKS[name] = Task(dataclass(settings), takes, module or name, saves_itself)
        return settings

    return register


@_task("similarity", RUN)
class SimilarityTask:
    path: str | None = None  # word pairs or analogies
    period: str | None = None  # None is every period


@_task("export", RUN, saves_itself=True)
class ExportTask:
    period: str | None = None


@_task("changes", RUN_AND_SETTINGS)
class ChangesTask:
    pass


@_task("gold", RUN)
class GoldTask:
    path: str | None = None  # a DWUG or SemEval folder
    predictions: str | None = None  # a file of scores, in place of a run
    compare: str | None = None  # another run, or another such file
    language: str | None = None  # names the answer files


@_task("planted", RUN_OR_TEXTS)
class PlantedTask:
    models: Any = None  # None is every model that learns from the texts alone


@_task("shifted", RUN_OR_TEXTS)
class ShiftedTask:
    models: Any = None


@_task("methods", SETTINGS)
class MethodsTask:
    path: Any = None  # DWUG or SemEval folders
    models: Any = None
    seeds: int = 3


@_task("terms", RUN_OR_TEXTS)
class TermsTask:
    pass


@_task("word", RUN, "queries")
class WordTask:
    word: str | None = None


@_task("pair", RUN, "queries")
class PairTask:
    word: str | None = None
    others: Any = None


@_task("axis", RUN, "queries")
class AxisTask:
    words: Any = None
    start: Any = None
    end: Any = None


@_task("neighbours", RUN, "queries")
class NeighboursTask:
    words: Any = None
    topn: int = 10


@_task("counterparts", RUN, "queries")
class CounterpartsTask:
    word: str | None = None
    period: str | None = None
    target: str | None = None  # None is every other period
    topn: int = 10
    path: str | None = None  # temporal analogies to score, in place of a word


@_task("collocates", RUN, "queries")
class CollocatesTask:
    word: str | None = None
    topn: int = 10
    window: int = 5


@_task("concordance", RUN, "queries")
class ConcordanceTask:
    word: str | None = None
    period: str | None = None
    near: str | None = None
    filter: str | None = None
    limit: int | None = 1000


@_task("report", RUN, saves_itself=True)
class ReportTask:
    words: Any = None
    top: int | None = None  # None is the run's own
    quotes: bool | None = None


@_task("recommend", RUN_OR_TEXTS)
class RecommendTask:
    date: str | None = None  # None is the last
    item: str = "item"  # a column
    recent: int | None = None  # periods; None is the last third
    min_documents: int = 10
    topn: int = 20


@_task("indicators", RUN)
class IndicatorsTask:
    path: Any = None
    words: Any = None  # None is the top of the list
    lags: int = 3
    measure: str = "meaning"
    day_first: bool | None = None
    encoding: str | None = None


@_task("together", RUN)
class TogetherTask:
    words: Any = None
    by: str | None = None  # None is timing, or with under four periods direction


@_task("laws", RUN_OR_TEXTS)
class LawsTask:
    pass


@dataclass
class _Counts:
    """What the tasks on projections share."""

    terms: Any = None
    universe: Any = None
    unit: str = "document"  # or sentence, or window
    window: int = 5
    services: Any = None  # among doaj, arxiv and openalex
    counts: Any = None  # a table of counts or projections
    max_age: float | None = None  # days for which a service's count is reused; None is for ever
    dry_run: bool = False  # only say how many requests the services need


@_task("project", RUN_OR_TEXTS)
class ProjectTask(_Counts):
    pass


@_task("coherence", RUN_OR_TEXTS)
class CoherenceTask(_Counts):
    pairs: Any = None  # a table of the words in each source's language


@_task("transfer", RUN_OR_TEXTS)
class TransferTask(_Counts):
    targets: Any = None
    vectors: Any = None  # glove, corpus, a file or a run; None is the checkpoint's, or else glove
    vector_period: str | None = None  # of that run; None pools all
    encoder: str | None = None
    metric: str = "euclidean"
    estimator: str = "auto"
    shared_k: bool = False
    check: bool = True  # count the true projections of the targets too


@_task("antonymy", BASE)
class AntonymyTask:
    path: str | None = None  # pairs or questions
    word: str | None = None
    other: str | None = None
    context: str | None = None
    topn: int = 10


@_task("concepts", BASE)
class ConceptsTask:
    word: str | None = None
    context: str | None = None
    topn: int = 10


@_task("senses", BASE, "concepts")
class SensesTask:
    word: str | None = None
    sentence: str | None = None
    pos: str | None = None


@_task("function", BASE, "concepts")
class FunctionTask:
    relation: str | None = None
    path: Any = None
    word: str | None = None
    topn: int = 10


@_task("themes", BASE_AND_TEXTS)
class ThemesTask:
    theme: str | None = None
    topn: int = 5


@_task("slides", BASE, "concepts")
class SlidesTask:
    pass


@_task("features", RUN_OR_TEXTS)
class FeaturesTask:
    word: str | None = None
    other: str | None = None
    period: str | None = None  # None is the last
    measure: str = "cosine"
    topn: int = 10


@_task("classes", RUN_OR_TEXTS, "features")
class ClassesTask:
    count: int | None = None  # None is the square root of the words
    size: int = 2000  # words
    period: str | None = None
