"""The settings that all models share, and their defaults. A model's own stand in its class, under `models/`."""

import codecs
import math
import numbers
import os
import re
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, TypeVar

from semtorch.errors import SemtorchError, did_you_mean

Settings = TypeVar("Settings")

FORMATS = ("text", "csv", "excel", "parquet", "json", "jsonl", "xml", "sogou", "html", "conllu")
READING_VERSION = 3
ACCELERATORS = ("auto", "cpu", "gpu", "cuda", "mps")
KERNELS = ("auto", "numba", "triton", "reference")


def check_range(key: str, value: Any, low: float, high: float = math.inf, whole: bool = True) -> None:
    right_type = isinstance(value, numbers.Integral if whole else numbers.Real) and not isinstance(value, bool)
    if not (right_type and low <= value <= high and math.isfinite(value)):
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise SemtorchError(f"{key}={value!r} is not allowed. Give a {'whole ' if whole else ''}number {span}.")


def check_choice(key: str, value: Any, choices: tuple[Any, ...]) -> None:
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
    filter: Any = None  # such as "country=CHN,IND; year>=1980", or a dict
    until: str | None = None  # the last date that is read
    max_unusable: float = 0.5  # the share of documents that may be undated or unreadable
    clean: bool = True
    keep_repeats: bool = False
    language: str | None = None  # None segments Chinese where it finds it
    dictionary: Any = None  # a file with one term a line, or the terms
    simplify: bool | None = None  # None unifies the two Chinese scripts where they are mixed
    lowercase: bool = True
    tokenized: bool = False
    tokens: str = "form"  # of CoNLL-U
    store: str | None = None
    reading_version: int = READING_VERSION  # a run keeps the rules for cleaning and for words that it was read by

    def check(self) -> None:
        check_range("data.min_count", self.min_count, 1)
        check_range("data.max_unusable", self.max_unusable, 0, 1, whole=False)
        check_choice("data.reading_version", self.reading_version, (2, READING_VERSION))
        check_choice("data.format", self.format, (None, *FORMATS))
        check_choice("data.tokens", self.tokens, ("form", "lemma", "lemma_pos"))
        for name in ("day_first", "simplify"):
            check_choice(f"data.{name}", getattr(self, name), (None, True, False))
        for name in ("clean", "keep_repeats", "lowercase", "tokenized"):
            check_choice(f"data.{name}", getattr(self, name), (True, False))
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
class TrainerSettings:
    accelerator: str = "auto"
    devices: int = 1  # on each node
    num_nodes: int = 1
    kernel: str = "auto"
    checkpoint_seconds: float = 60.0
    progress: bool = True

    def check(self) -> None:
        check_choice("trainer.accelerator", self.accelerator, ACCELERATORS)
        check_choice("trainer.kernel", self.kernel, KERNELS)
        check_choice("trainer.progress", self.progress, (True, False))
        check_range("trainer.checkpoint_seconds", self.checkpoint_seconds, 0, whole=False)
        check_range("trainer.devices", self.devices, 1, 256)
        check_range("trainer.num_nodes", self.num_nodes, 1, 1024)


@dataclass
class ChangeSettings:
    min_count: int = 20
    words: Any = None  # a file with one word a line, or the words
    numbers: bool = False  # score tokens such as 1990 too
    test: bool = True
    unit: str | None = None  # a column, "document" or a length of time; None is the coarsest that is plentiful
    within: str | None = None  # a column of strata

    def check(self) -> None:
        check_range("change.min_count", self.min_count, 1)
        check_choice("change.numbers", self.numbers, (True, False))
        check_choice("change.test", self.test, (True, False))
        if not self.test and (self.unit or self.within):
            raise SemtorchError("change.unit and change.within need the test. Leave out change.test=false.")


@dataclass
class ReportSettings:
    top: int = 300  # words that get a section of their own
    words: Any = None  # more such words, or a file of them
    quotes: bool = True

    def check(self) -> None:
        check_range("report.top", self.top, 0, 10_000)
        check_choice("report.quotes", self.quotes, (True, False))


@dataclass
class JobSettings:
    """All but the model."""

    data: DataSettings = field(default_factory=DataSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    change: ChangeSettings = field(default_factory=ChangeSettings)
    report: ReportSettings = field(default_factory=ReportSettings)
    out: str | None = None
    overwrite: bool = False
    seed: int = 1
    threads: int | None = None  # None is every core that this process may use
    reproducible: bool = False
    logger: Any = None  # a Lightning logger, or a list of them
    callbacks: Any = None

    def check(self) -> None:
        for section in (self.data, self.trainer, self.change, self.report):
            section.check()
        check_range("seed", self.seed, 0, 2**63 - 1)
        check_choice("overwrite", self.overwrite, (True, False))
        check_choice("reproducible", self.reproducible, (True, False))
        if self.threads is not None:
            check_range("threads", self.threads, 1, 1024)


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


def with_values(settings: Settings, values: dict[str, Any], prefix: str = "") -> Settings:
    """A changed copy of one section. NumPy and pandas values become plain ones."""
    known = [entry.name for entry in fields(settings)]  # type: ignore[arg-type]
    plain = {}
    for name, value in values.items():
        if name not in known:
            hint = did_you_mean(prefix + name, [prefix + other for other in known])
            raise SemtorchError(f"There is no setting {prefix}{name}.{hint}")
        if name == "path" and hasattr(value, "to_frame") and value.index.dtype.kind == "M":
            value = value.to_frame("text")  # a Series of texts by date
        plain[name] = value.tolist() if hasattr(type(value), "tolist") else value
    return replace(settings, **plain)  # type: ignore[type-var]


def without_interpolation(value: Any) -> Any:
    r"""With `${` escaped in all its texts, so that Hydra reads them as they are.

    >>> print(*without_interpolation(["a${b}", 1]))
    a\${b} 1
    """
    if isinstance(value, dict):
        return {key: without_interpolation(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_interpolation, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value
