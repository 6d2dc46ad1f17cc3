"""A trained run: its tables, its queries, and saving it. docs/formats.md describes the files."""

import html
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from semtorch import own_files
from semtorch.corpus.dates.periods import find_period
from semtorch.corpus.text.terms import as_dictionary
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.errors import SemtorchError, listed
from semtorch.files import replacing, write_csv
from semtorch.models.registry import saved_model
from semtorch.report import privacy
from semtorch.run import folder as layout
from semtorch.run.migrations import migrate_table
from semtorch.run.queries import Queries
from semtorch.settings import ChangeSettings, DataSettings, ReportSettings, with_values
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    import pandas as pd

    from semtorch.corpus.corpus import Corpus
    from semtorch.explore.study import Study
    from semtorch.vectors.usages import Usages


PART_FILES = {
    "scores": own_files.SCORES,
    "senses": own_files.SENSES,
    "usages": own_files.USAGES,
    "usage_space": own_files.USAGE_SPACE,
    "curve": own_files.CURVE,
}
_SHOWN_WORDS = 10
_SHOWN_COLUMNS = ["word", "change", "q_value", "shape", "change_point", "flags"]


class Run(Queries):
    """Word vectors by period, in one space, and the table of changes. `run["1990-1999"]` is one period's vectors."""

    def __init__(
        self,
        header: dict[str, Any],
        vectors: PeriodVectors,
        metrics: dict[str, Any],
        parts: dict[str, Any],
        path: Path | None = None,
        corpus: "Corpus | None" = None,
    ) -> None:
        """`parts` holds those of `PART_FILES` that the run has; a Path stands for one that is not yet read."""
        self.header = header
        self.vectors = vectors
        self.metrics = metrics
        self.path = path
        vectors.tokenizer = Tokenizer.from_spec(header["tokenizer"])
        self._parts = {name: part for name, part in parts.items() if part is not None}
        self._by_period: dict[int, WordVectors] = {}
        self._study: Study | None = None
        self._corpus = corpus
        self._texts_at: dict[str, Any] = {}

    def __repr__(self) -> str:
        return f"Run({self.header['kind']}, {len(self.vectors.words):,} words, periods {listed(self.periods)})"

    def _repr_html_(self) -> str:
        """In a notebook, with the top of the list."""
        top = self.changes().dropna(subset="change").head(_SHOWN_WORDS).filter(_SHOWN_COLUMNS)
        table = top.dropna(axis=1, how="all").to_html(index=False, na_rep="", float_format="{:.3f}".format)
        return f"<p>{html.escape(repr(self))}</p>{table}"

    @property
    def periods(self) -> list[str]:
        return list(self.vectors.periods)

    @property
    def settings(self) -> dict[str, Any]:
        return self.header["settings"]

    def __iter__(self) -> Iterator[str]:
        return iter(self.periods)

    def __getitem__(self, period: str | int) -> WordVectors:
        """By a period's name, or by a date inside it."""
        if (index := find_period(self.header["periods"], period)) not in self._by_period:
            self._by_period[index] = self.vectors.word_vectors(index)
        return self._by_period[index]

    def _part(self, name: str) -> Any:
        if isinstance(path := self._parts.get(name), Path):
            try:
                self._parts[name] = _read_part(name, path)
            except (OSError, ValueError, EOFError) as error:
                raise damaged(path.parent, error) from None
        return self._parts.get(name)

    @property
    def usages(self) -> "Usages | None":
        """A contextual run's sampled uses and their vectors."""
        return self._part("usages")

    def use_texts(self, path: Any = None, store: str | None = None) -> "Run":
        """Say where the run's texts, or their store's home, are now."""
        self._texts_at = {key: value for key, value in (("path", path), ("store", store)) if value is not None}
        if self._texts_at:
            self._study = None
            self._corpus = None
        return self

    @property
    def study(self) -> "Study":
        from semtorch.explore.study import Study

        if self._study is None:
            self._study = Study(
                self.vectors,
                self.header,
                self.changes(),
                self.usages,
                lambda: self._part("usage_space"),
                self._open_corpus,
            )
        return self._study

    def _open_corpus(self) -> "Corpus":
        from semtorch.run.saved_texts import reopen_corpus

        if self._corpus is None:
            settings = with_values(DataSettings(**self.settings["data"]), self._texts_at)
            self._corpus = reopen_corpus(self.header, settings, self.vectors)
        return self._corpus

    def changes(self) -> "pd.DataFrame":
        """The table of changes.csv. A checkpoint holds none, so there it comes from the vectors alone, untested."""
        if "scores" not in self._parts:
            from semtorch.change.scores.from_vectors import score_vectors
            from semtorch.corpus.readers.word_lists import named_words

            settings = ChangeSettings(**self.settings["change"])
            settings.words = named_words(settings.words, "change.words") or None
            changes = score_vectors(self.vectors, settings)
            self._parts["scores"] = changes.table
            self.header["change_method"] = changes.method
        return self._part("scores").copy()

    def frequencies(self) -> "pd.DataFrame":
        """The table of frequencies.csv."""
        from semtorch.change.frequencies import frequency_table

        if self.vectors.counts is None:
            raise SemtorchError("This run has no frequencies: its vectors were trained elsewhere.")
        sizes = np.array([period["tokens"] for period in self.header["periods"]])
        return frequency_table(self.vectors.words, self.periods, self.vectors.counts, sizes, self.header["ordered"])

    def senses(self) -> "pd.DataFrame":
        """The table of senses.csv."""
        if "senses" not in self._parts:
            raise SemtorchError("This run has no senses. Train with model=contextual.")
        return self._part("senses").copy()

    def training_curve(self) -> "pd.DataFrame":
        """The table of metrics.csv: the loss, the learning rate and the speed in each step."""
        if "curve" not in self._parts:
            raise SemtorchError("This run has no training curve. Skip-gram runs have one since version 0.3.")
        return self._part("curve").copy()

    def tables(self) -> dict[str, "pd.DataFrame"]:
        """Every table that the run has, by the name of its CSV file."""
        tables = {"changes": self.changes()}
        if self.vectors.counts is not None:
            tables["frequencies"] = self.frequencies()
        return tables | ({"senses": self.senses()} if "senses" in self._parts else {})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a run folder. It never replaces another run."""
        folder = Path(path).expanduser()
        with layout.claim(folder, saved_model(self.settings["model"]).files) as claim:
            self.write(claim)
        self.path = folder

    @property
    def _may_quote(self) -> bool:
        return self.settings.get("report", {}).get("quotes", True)

    def saved_metrics(self) -> dict[str, Any]:
        return self.metrics if self._may_quote else privacy.metrics_without_quotes(self.metrics)

    def write(self, claim: layout.Claim) -> None:
        """Fill a claimed folder. The manifest follows all but the report, so a folder that has one is whole."""
        folder = claim.results
        run = self if self._may_quote else self._without_quotes()
        for name, table in run.tables().items():
            write_csv(folder / f"{name}.csv", table)
        parts = {"vectors": run.vectors.save(folder / own_files.VECTORS)}
        for name in list(run._parts):
            parts[name] = {}
            _write_part(name, run._part(name), folder / PART_FILES[name])
        if run.metrics.get("split_terms"):
            self.metrics["split_terms_file"] = claim.terms
            with replacing(folder / claim.terms) as scratch:
                scratch.write_text(as_dictionary(self.vectors.tokenizer.terms, self.metrics["split_terms"]), "utf-8")
        layout.finish_results(claim, self.header | {"parts": parts}, self.saved_metrics())
        self.report(folder / own_files.REPORT)  # last, so that nothing that goes wrong in it can cost the run

    def _without_quotes(self) -> "Run":
        parts = self._parts | {
            "scores": privacy.changes_without_quotes(self.changes()),
            "senses": privacy.senses_without_quotes(self.senses()) if "senses" in self._parts else None,
            "usages": self.usages and self.usages.without_text(),
        }
        return Run(self.header, privacy.vectors_without_quotes(self.vectors), self.saved_metrics(), parts)

    def methods(self) -> str:
        """What was done, as a paragraph for a paper."""
        from semtorch.report.methods import methods_paragraph

        return methods_paragraph(self.header, self.metrics, self._may_quote)

    def report(self, path: str | os.PathLike[str], **keywords: Any) -> None:
        """Write the HTML page. The keywords are `words`, `top` and `quotes`, in place of the run's own settings."""
        from semtorch.report.page import write_page

        settings = with_values(ReportSettings(), self.settings.get("report", {}) | keywords, "report.")
        settings.check()
        senses = self.senses() if "senses" in self._parts else None
        write_page(Path(path).expanduser(), self.study, self.metrics, senses, settings)


def _read_part(name: str, path: Path) -> Any:
    import pandas as pd

    from semtorch.change.usage.space import UsageSpace
    from semtorch.vectors.usages import Usages

    if name == "usages":
        return Usages.load(path)
    if name == "usage_space":
        return UsageSpace.load(path)
    return pd.read_csv(path) if name == "curve" else migrate_table(pd.read_parquet(path))


def _write_part(name: str, part: Any, path: Path) -> None:
    if name in ("usages", "usage_space"):
        part.save(path)
    elif name == "curve":
        write_csv(path, part)
    else:
        with replacing(path) as scratch:
            part.to_parquet(scratch)


def damaged(folder: Path, error: Exception) -> SemtorchError:
    return SemtorchError(
        f"The run in {folder} is damaged ({error}). Copy it again, or use its {own_files.CHECKPOINT} if any."
    )
