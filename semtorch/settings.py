"""Every setting of a run, and its default. The command line and `semtorch.train` both fill these dataclasses."""

import codecs
import math
import numbers
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, TypeVar, get_args

from semtorch.errors import SemtorchError, did_you_mean

Settings = TypeVar("Settings")

MODELS = ("joint", "sgns", "ppmi", "svd", "contextual", "vectors", "custom", "features", "concepts")
SKIP_GRAM = ("joint", "sgns")
FORMATS = ("text", "csv", "excel", "parquet", "json", "jsonl", "xml", "sogou", "html", "conllu")
_FRAMES = ("ngrams", "arcs", "frames", "disjuncts")
CONTEXTS = {"features": _FRAMES} | dict.fromkeys(("joint", "sgns", "svd"), ("window", *_FRAMES))
READING_VERSION = 3
ACCELERATORS = ("auto", "cpu", "gpu", "cuda", "mps")
KERNELS = ("auto", "numba", "triton", "reference")


def _check_range(key: str, value: Any, low: float, high: float = math.inf, whole: bool = True) -> None:
    right_type = isinstance(value, numbers.Integral if whole else numbers.Real) and not isinstance(value, bool)
    if not (right_type and low <= value <= high and math.isfinite(value)):
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise SemtorchError(f"{key}={value!r} is not allowed. Give a {'whole ' * whole}number {span}.")


def _check_choice(key: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        raise SemtorchError(f"{key}={value!r} is not allowed. Choose one of: {', '.join(map(str, choices))}.")


@dataclass
class DataSettings:
    path: Any = None  # files, folders or patterns; None is the bundled State of the Union corpus
    periods: Any = None  # edges, or [start, stop] pairs
    period: str | None = None  # a calendar step such as 10y
    group: str | None = None  # a column whose values take the place of periods
    min_count: int = 5
    text_column: str | None = None
    date_column: str | None = None
    day_first: bool | None = None
    encoding: str | None = None  # None is UTF-8, or what the format says
    format: str | None = None  # None goes by each file's name
    record: str | None = None  # the XML element, or the JSON key, that holds the documents
    filter: str | dict[str, Any] | None = None  # such as "country=CHN,IND; year>=1980"
    until: str | None = None  # the last date that is read
    max_unusable: float = 0.5  # the share of documents that may be undated or unreadable
    clean: bool = True
    keep_repeats: bool = False
    language: str | None = None  # None segments Chinese where it finds it
    dictionary: str | list[str] | None = None  # a file with one term a line, or the terms
    simplify: bool | None = None  # None unifies the two Chinese scripts where they are mixed
    lowercase: bool = True
    tokenized: bool = False
    tokens: str = "form"  # of CoNLL-U
    store: str | None = None
    reading_version: int = READING_VERSION  # a run keeps the rules for cleaning and for words that it was read by

    def check(self) -> None:
        _check_range("data.min_count", self.min_count, 1)
        _check_range("data.max_unusable", self.max_unusable, 0, 1, whole=False)
        _check_choice("data.reading_version", self.reading_version, (2, READING_VERSION))
        _check_choice("data.format", self.format, (None, *FORMATS))
        _check_choice("data.tokens", self.tokens, ("form", "lemma", "lemma_pos"))
        for name in ("day_first", "simplify"):
            _check_choice(f"data.{name}", getattr(self, name), (None, True, False))
        for name in ("clean", "keep_repeats", "lowercase", "tokenized"):
            _check_choice(f"data.{name}", getattr(self, name), (True, False))
        if not re.fullmatch(r"[a-zA-Z]{2,3}([-_]\w+)*", self.language or "und"):
            raise SemtorchError(f"data.language={self.language} is not a language code. Give zh, lzh, en or the like.")
        if self.periods is not None and self.period is not None:
            raise SemtorchError("data.periods and data.period are both set. Give one of them.")
        if self.group is not None and self.period is not None:
            raise SemtorchError("data.group and data.period are both set. Give one of them.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise SemtorchError(f"data.encoding={self.encoding} is unknown. Try utf-8, gb18030 or cp1252.") from None


@dataclass
class ModelSettings:
    name: str = "joint"
    dim: int = 100
    window: int = 5
    negatives: int = 5
    sample: float = 1e-3
    epochs: int | None = None  # None suits the size of the corpus
    learning_rate: float = 0.025
    weighting: str = "ppmi"
    smoothing: float = 0.75
    shift: float = 1.0
    power: float = 0.5
    encoder: str | None = None  # None suits the language
    layer: int | None = None  # None suits the encoder
    marks: str | None = None  # such as "<t> </t>", for an encoder that wants the target marked
    context: int = 200  # characters on either side of the target
    uses: int = 100  # sampled for each word and period
    targets: int = 100  # words to embed when no list is given
    function: str | None = None  # module.name, for model=custom
    contexts: str | None = None  # None is a window, or for model=features n-grams
    ngram: int = 3
    labels: bool | None = None  # None names the relations of single arcs only
    parser: str | None = None  # a spaCy pipeline
    thesaurus: str | None = None  # None downloads Roget's
    base: str | None = None  # a saved base that the definitions are added to
    links: bool = True  # read the dictionary's stated relations
    antonymy: bool = True  # pass negations through AntiR

    def check(self) -> None:
        _check_choice("model", self.name, MODELS)
        _check_range("model.dim", self.dim, 1, 2048)
        _check_range("model.window", self.window, 1, 50)
        _check_range("model.negatives", self.negatives, 1, 50)
        _check_range("model.sample", self.sample, 0, 1, whole=False)
        _check_range("model.learning_rate", self.learning_rate, 1e-6, 1, whole=False)
        _check_choice("model.weighting", self.weighting, ("ppmi", "count", "logdice"))
        _check_choice("model.contexts", self.contexts, (None, *CONTEXTS.get(self.name, ())))
        _check_choice("model.labels", self.labels, (None, True, False))
        _check_range("model.ngram", self.ngram, 2, 100)
        _check_range("model.smoothing", self.smoothing, 0.01, 1, whole=False)
        _check_range("model.shift", self.shift, 0.01, whole=False)
        _check_range("model.power", self.power, -1, 2, whole=False)
        _check_choice("model.links", self.links, (True, False))
        _check_choice("model.antonymy", self.antonymy, (True, False))
        _check_range("model.context", self.context, 1)
        _check_range("model.uses", self.uses, 2)
        _check_range("model.targets", self.targets, 1)
        if self.layer is not None:
            _check_range("model.layer", self.layer, 0)
        if self.marks is not None and len(self.marks.split()) not in (0, 2):
            raise SemtorchError(f'model.marks={self.marks} needs two marks, as in model.marks="<t> </t>".')
        if self.name == "custom" and "." not in (self.function or ""):
            raise SemtorchError("model=custom needs model.function=module.name. See docs/evaluation.md.")
        if self.epochs is not None:
            _check_range("model.epochs", self.epochs, 1)


@dataclass
class TrainerSettings:
    accelerator: str = "auto"
    devices: int = 1  # on each node
    num_nodes: int = 1
    kernel: str = "auto"
    checkpoint_seconds: float = 60.0
    progress: bool = True

    def check(self) -> None:
        _check_choice("trainer.accelerator", self.accelerator, ACCELERATORS)
        _check_choice("trainer.kernel", self.kernel, KERNELS)
        _check_choice("trainer.progress", self.progress, (True, False))
        _check_range("trainer.checkpoint_seconds", self.checkpoint_seconds, 0, whole=False)
        _check_range("trainer.devices", self.devices, 1, 256)
        _check_range("trainer.num_nodes", self.num_nodes, 1, 1024)


@dataclass
class ChangeSettings:
    min_count: int = 20
    words: Any = None  # a file with one word a line, or the words
    numbers: bool = False  # score tokens such as 1990 too
    test: bool = True
    unit: str | None = None  # a column, "document" or a length of time; None is the coarsest that is plentiful
    within: str | None = None  # a column of strata

    def check(self) -> None:
        _check_range("change.min_count", self.min_count, 1)
        _check_choice("change.numbers", self.numbers, (True, False))
        _check_choice("change.test", self.test, (True, False))
        if not self.test and (self.unit or self.within):
            raise SemtorchError("change.unit and change.within need the test. Leave out change.test=false.")


@dataclass
class ReportSettings:
    top: int = 300  # words that get a section of their own
    words: Any = None  # more such words, or a file of them
    quotes: bool = True

    def check(self) -> None:
        _check_range("report.top", self.top, 0, 10_000)
        _check_choice("report.quotes", self.quotes, (True, False))


@dataclass
class TrainSettings:
    data: DataSettings = field(default_factory=DataSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    change: ChangeSettings = field(default_factory=ChangeSettings)
    report: ReportSettings = field(default_factory=ReportSettings)
    out: str | None = None
    overwrite: bool = False
    seed: int = 1
    threads: int | None = None  # None is every core that this process may use
    reproducible: bool = False

    def check(self) -> None:
        for section in (self.data, self.model, self.trainer, self.change, self.report):
            section.check()
        _check_range("seed", self.seed, 0, 2**63 - 1)
        _check_choice("overwrite", self.overwrite, (True, False))
        _check_choice("reproducible", self.reproducible, (True, False))
        if self.trainer.devices * self.trainer.num_nodes > 1 and self.model.name not in SKIP_GRAM:
            raise SemtorchError(
                f"model={self.model.name} uses one device. Leave out trainer.devices and num_nodes; threads=N sets "
                "the number of CPU cores."
            )
        if self.threads is not None:
            _check_range("threads", self.threads, 1, 1024)

    def with_keywords(self, keywords: dict[str, Any]) -> "TrainSettings":
        """A changed copy. `dim=`, `model_dim=` and `"model.dim"` are alike; a bare name is the first section's.

        >>> settings = TrainSettings().with_keywords({"model": "sgns", "min_count": 2, "change_min_count": 9})
        >>> settings.model.name, settings.data.min_count, settings.change.min_count
        ('sgns', 2, 9)
        """
        spellings = {"model": "model.name"}
        for key in setting_types(TrainSettings):
            for spelling in (key, key.replace(".", "_"), key.rpartition(".")[2]):
                spellings.setdefault(spelling, key)
        settings = self
        for keyword, value in keywords.items():
            if keyword not in spellings:
                plain = [spelling for spelling in spellings if "." not in spelling]
                raise SemtorchError(f"There is no setting {keyword}.{did_you_mean(keyword, plain)}")
            if hasattr(value, "to_frame") and value.index.dtype.kind == "M" and spellings[keyword] == "data.path":
                value = value.to_frame("text")  # a Series of texts by date
            value = value.tolist() if hasattr(type(value), "tolist") else value  # NumPy and pandas values
            section, _, name = spellings[keyword].rpartition(".")
            change = {section: replace(getattr(settings, section), **{name: value})} if section else {name: value}
            settings = replace(settings, **change)
        settings.check()
        return settings


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def setting_types(schema: Any, prefix: str = "") -> dict[str, Any]:
    """The type of each setting under a dataclass, by dotted key."""
    types: dict[str, Any] = {}
    for entry in fields(schema):
        if is_dataclass(entry.type):
            types |= setting_types(entry.type, f"{prefix}{entry.name}.")
        else:
            types[prefix + entry.name] = entry.type
    return types


def build_settings(schema: type[Settings], values: dict[str, Any], prefix: str = "") -> Settings:
    """Fill a dataclass from nested values. Text becomes a number or a truth value where the setting is one."""
    types = {entry.name: entry.type for entry in fields(schema)}  # type: ignore[arg-type]
    converted: dict[str, Any] = {}
    for name, value in values.items():
        if name not in types:
            known = [prefix + other for other in types]
            raise SemtorchError(f"There is no setting {prefix}{name} here.{did_you_mean(prefix + name, known)}")
        kind: Any = (get_args(types[name]) or [types[name]])[0]
        section = kind if is_dataclass(types[name]) else None
        converted[name] = build_settings(section, value, f"{name}.") if section else _convert(value, kind)
    return schema(**converted)


def _convert(value: Any, kind: type) -> Any:
    """What cannot be converted is left for `check` to name."""
    if isinstance(value, str) and kind is bool:
        return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}.get(value.lower(), value)
    if isinstance(value, str) and kind in (int, float):
        with suppress(ValueError):
            return kind(value)
    return str(value) if kind is str and isinstance(value, numbers.Number) else value
