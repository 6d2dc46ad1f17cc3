"""The `task.*` settings of each task of evaluate.py."""

from dataclasses import dataclass
from typing import Any


@dataclass
class SimilarityTask:
    name: str = "similarity"
    path: str | None = None  # word pairs or analogies
    period: str | None = None  # None is every period


@dataclass
class ExportTask:
    name: str = "export"
    period: str | None = None


@dataclass
class ChangesTask:
    name: str = "changes"


@dataclass
class GoldTask:
    name: str = "gold"
    path: str | None = None  # a DWUG or SemEval folder
    predictions: str | None = None  # a file of scores, in place of a run
    compare: str | None = None  # another run, or another such file
    language: str | None = None  # names the answer files


@dataclass
class PlantedTask:
    name: str = "planted"
    models: Any = None  # None is every model that learns from the texts alone


@dataclass
class ShiftedTask:
    name: str = "shifted"
    models: Any = None


@dataclass
class MethodsTask:
    name: str = "methods"
    path: Any = None  # DWUG or SemEval folders
    models: Any = None
    seeds: int = 3


@dataclass
class TermsTask:
    name: str = "terms"


@dataclass
class WordTask:
    name: str = "word"
    word: str | None = None


@dataclass
class PairTask:
    name: str = "pair"
    word: str | None = None
    others: Any = None


@dataclass
class AxisTask:
    name: str = "axis"
    words: Any = None
    start: Any = None
    end: Any = None


@dataclass
class NeighboursTask:
    name: str = "neighbours"
    words: Any = None
    topn: int = 10


@dataclass
class CounterpartsTask:
    name: str = "counterparts"
    word: str | None = None
    period: str | None = None
    target: str | None = None  # None is every other period
    topn: int = 10
    path: str | None = None  # temporal analogies to score, in place of a word


@dataclass
class CollocatesTask:
    name: str = "collocates"
    word: str | None = None
    topn: int = 10
    window: int = 5


@dataclass
class ConcordanceTask:
    name: str = "concordance"
    word: str | None = None
    period: str | None = None
    near: str | None = None
    filter: str | None = None
    limit: int | None = 1000


@dataclass
class ReportTask:
    name: str = "report"
    words: Any = None
    top: int | None = None  # None is the run's own
    quotes: bool | None = None


@dataclass
class RecommendTask:
    name: str = "recommend"
    date: str | None = None  # None is the last
    item: str = "item"  # a column
    recent: int | None = None  # periods; None is the last third
    min_documents: int = 10
    topn: int = 20


@dataclass
class IndicatorsTask:
    name: str = "indicators"
    path: Any = None
    words: Any = None  # None is the top of the list
    lags: int = 3
    measure: str = "meaning"
    day_first: bool | None = None
    encoding: str | None = None


@dataclass
class TogetherTask:
    name: str = "together"
    words: Any = None
    by: str | None = None  # None is timing, or with under four periods direction


@dataclass
class LawsTask:
    name: str = "laws"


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


@dataclass
class ProjectTask(_Counts):
    name: str = "project"


@dataclass
class CoherenceTask(_Counts):
    name: str = "coherence"
    pairs: Any = None  # a table of the words in each source's language


@dataclass
class TransferTask(_Counts):
    name: str = "transfer"
    targets: Any = None
    vectors: Any = None  # glove, corpus, a file or a run; None is the checkpoint's, or else glove
    vector_period: str | None = None  # of that run; None pools all
    encoder: str | None = None
    metric: str = "euclidean"
    estimator: str = "auto"
    shared_k: bool = False
    check: bool = True  # count the true projections of the targets too


@dataclass
class AntonymyTask:
    name: str = "antonymy"
    path: str | None = None  # pairs or questions
    word: str | None = None
    other: str | None = None
    context: str | None = None
    topn: int = 10


@dataclass
class ConceptsTask:
    name: str = "concepts"
    word: str | None = None
    context: str | None = None
    topn: int = 10


@dataclass
class SensesTask:
    name: str = "senses"
    word: str | None = None
    sentence: str | None = None
    pos: str | None = None


@dataclass
class FunctionTask:
    name: str = "function"
    relation: str | None = None
    path: Any = None
    word: str | None = None
    topn: int = 10


@dataclass
class ThemesTask:
    name: str = "themes"
    theme: str | None = None
    topn: int = 5


@dataclass
class SlidesTask:
    name: str = "slides"


@dataclass
class FeaturesTask:
    name: str = "features"
    word: str | None = None
    other: str | None = None
    period: str | None = None  # None is the last
    measure: str = "cosine"
    topn: int = 10


@dataclass
class ClassesTask:
    name: str = "classes"
    count: int | None = None  # None is the square root of the words
    size: int = 2000  # words
    period: str | None = None


TASKS: dict[str, type] = {task.name: task for name, task in list(globals().items()) if name.endswith("Task")}
