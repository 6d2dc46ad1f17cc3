"""A trained run: querying it, saving it and loading it. docs/formats.md describes the files."""

import logging
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from semtorch import own_files
from semtorch.corpus.dates.periods import find_period
from semtorch.corpus.text.terms import as_dictionary
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.errors import SemtorchError
from semtorch.files import check_format, read_json, replacing, write_csv
from semtorch.report import privacy
from semtorch.run import folder as layout
from semtorch.run.header import finish_folder
from semtorch.run.migrations import migrate_header, migrate_table
from semtorch.run.queries import Queries
from semtorch.settings import ChangeSettings, ReportSettings, build_settings
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    import pandas as pd

    from semtorch.corpus.corpus import Corpus
    from semtorch.explore.study import Study
    from semtorch.vectors.usages import Usages

log = logging.getLogger(__name__)

_PART_FILES = {"scores": own_files.SCORES, "senses": own_files.SENSES, "usages": own_files.USAGES}


class Run(Queries):
    """Word vectors by period, in one space, and the table of changes. `run["1990-1999"]` is one period's vectors."""

    def __init__(
        self,
        header: dict[str, Any],
        vectors: PeriodVectors,
        metrics: dict[str, Any],
        parts: dict[str, Any],
        path: Path | None = None,
    ) -> None:
        """`parts` holds the scores, senses and usages that the run has; a Path stands for one that is not yet read."""
        self.header, self.vectors, self.metrics, self.path = header, vectors, metrics, path
        vectors.tokenizer = Tokenizer.from_spec(header["tokenizer"])
        self._parts = {name: part for name, part in parts.items() if part is not None}
        self._by_period: dict[int, WordVectors] = {}
        self._study: Study | None = None
        self._texts_at: dict[str, Any] = {}

    def __repr__(self) -> str:
        return f"Run({self.header['kind']}, {len(self.vectors.words):,} words, periods {self.periods})"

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
        import pandas as pd

        from semtorch.vectors.usages import Usages

        if isinstance(path := self._parts.get(name), Path):
            try:
                self._parts[name] = Usages.load(path) if name == "usages" else migrate_table(pd.read_parquet(path))
            except (OSError, ValueError, EOFError) as error:
                raise _damaged(path.parent, error) from None
        return self._parts.get(name)

    @property
    def usages(self) -> "Usages | None":
        """A contextual run's sampled uses and their vectors."""
        return self._part("usages")

    def use_texts(self, path: Any = None, store: str | None = None) -> "Run":
        """Say where the run's texts, or their store's home, are now."""
        self._texts_at = {key: value for key, value in (("path", path), ("store", store)) if value is not None}
        self._study = None
        return self

    @property
    def study(self) -> "Study":
        from semtorch.explore.study import Study

        if self._study is None:
            self._study = Study(self.vectors, self.header, self.changes(), self.usages, self._open_corpus)
        return self._study

    def _open_corpus(self) -> "Corpus":
        from semtorch.run.reopening import reopen_corpus, settings_of

        return reopen_corpus(self, settings_of(self, self._texts_at).data, self.vectors)

    def changes(self) -> "pd.DataFrame":
        """The table of changes.csv. A checkpoint holds none, so there it comes from the vectors alone, untested."""
        if "scores" not in self._parts:
            from semtorch.change.scores.from_vectors import score_vectors
            from semtorch.corpus.readers.word_lists import read_word_list

            settings = build_settings(ChangeSettings, self.settings["change"])
            changes = score_vectors(self.vectors, settings, read_word_list(settings.words))
            self._parts["scores"], self.header["change_method"] = changes.table, changes.method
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

    def tables(self) -> dict[str, "pd.DataFrame"]:
        """Every table that the run has, by the name of its CSV file."""
        tables = {"changes": self.changes()}
        if self.vectors.counts is not None:
            tables["frequencies"] = self.frequencies()
        return tables | ({"senses": self.senses()} if "senses" in self._parts else {})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a run folder. It never replaces another run."""
        folder = Path(path).expanduser()
        with layout.claim(folder, self.header["kind"]) as claim:
            self.write(claim)
        self.path = folder

    @property
    def _may_quote(self) -> bool:
        return self.settings.get("report", {}).get("quotes", True)

    def saved_metrics(self) -> dict[str, Any]:
        return self.metrics if self._may_quote else privacy.metrics_without_quotes(self.metrics)

    def write(self, claim: layout.Claim) -> None:
        """Fill a claimed folder. The manifest follows all but the report, so a folder that has one is whole."""
        folder, run = claim.results, self if self._may_quote else self._without_quotes()
        for name, table in run.tables().items():
            write_csv(folder / f"{name}.csv", table)
        parts = {"vectors": run.vectors.save(folder / own_files.VECTORS)}
        for name in list(run._parts):
            parts[name] = {}
            if name == "usages":
                run._part(name).save(folder / _PART_FILES[name])
            else:
                with replacing(folder / _PART_FILES[name]) as scratch:
                    run._part(name).to_parquet(scratch)
        if run.metrics.get("split_terms"):
            self.metrics["split_terms_file"] = claim.terms
            with replacing(folder / claim.terms) as scratch:
                scratch.write_text(as_dictionary(self.vectors.tokenizer.terms, self.metrics["split_terms"]), "utf-8")
        finish_folder(claim, self.header | {"parts": parts}, self.saved_metrics())
        self.report(folder / own_files.REPORT)  # last, so that nothing that goes wrong in it can cost the run

    def _without_quotes(self) -> "Run":
        parts = {
            "scores": privacy.changes_without_quotes(self.changes()),
            "senses": privacy.senses_without_quotes(self.senses()) if "senses" in self._parts else None,
            "usages": self.usages and self.usages.without_text(),
        }
        return Run(self.header, privacy.vectors_without_quotes(self.vectors), self.saved_metrics(), parts)

    def report(self, path: str | os.PathLike[str], **keywords: Any) -> None:
        """Write the HTML page. The keywords are `words`, `top` and `quotes`, in place of the run's own settings."""
        from semtorch.report.page import write_page

        settings = build_settings(ReportSettings, self.settings.get("report", {}) | keywords, "report.")
        settings.check()
        senses = self.senses() if "senses" in self._parts else None
        write_page(Path(path).expanduser(), self.study, self.metrics, senses, settings)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a run folder or a `.ckpt` file: a `Run`, or a `Base` for `model=concepts`. Nothing in it is run as code."""
    path = Path(path).expanduser()
    if path.is_file():
        return _from_checkpoint(path)
    if not path.exists():
        raise SemtorchError(f"No such run folder or checkpoint: {path}. Check the path.")
    layout.finish_replacing(path)
    if not (path / own_files.MANIFEST).exists():
        if (path / own_files.UNFINISHED).exists():
            raise SemtorchError(
                f"{path} has not finished training. Run its training command again to resume, "
                f"or open {path / own_files.CHECKPOINT} for the vectors so far."
            )
        raise SemtorchError(
            f"{path} is not a run folder: it has no {own_files.MANIFEST}. Give the folder that out= named."
        )
    try:
        header = read_json(path / own_files.MANIFEST)
        check_format(header, layout.FORMAT, layout.FORMAT_VERSION, path)
        if header["kind"] == "concepts":
            from semtorch.run.concepts import load_base

            return load_base(path, header)
        periods = [period["name"] for period in header["periods"]]
        vectors = PeriodVectors.load(path / own_files.VECTORS, periods, header["parts"]["vectors"])
        metrics = read_json(path / own_files.METRICS) if (path / own_files.METRICS).exists() else {}
    except SemtorchError:
        raise
    except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise _damaged(path, error) from None
    parts = {name: path.absolute() / file for name, file in _PART_FILES.items() if name in header["parts"]}
    return Run(migrate_header(header, header["format_version"]), vectors, metrics, parts, path)


def load_run(path: str | os.PathLike[str]) -> Run:
    """The same where only word vectors will do."""
    if not isinstance(run := load(path), Run):
        raise SemtorchError(f"{path} is a base of concepts, and has no word vectors. Give a run on texts.")
    return run


def _damaged(folder: Path, error: Exception) -> SemtorchError:
    return SemtorchError(
        f"The run in {folder} is damaged ({error}). Copy it again, or use its {own_files.CHECKPOINT} if any."
    )


def _from_checkpoint(path: Path) -> Run:
    from semtorch.models.skipgram.checkpoint import read_checkpoint, to_vectors

    saved = read_checkpoint(path)
    done, steps = saved["global_step"], saved["progress"]["steps"]
    if done < steps:
        log.warning("%s was saved at step %d of %d: its vectors are not fully trained.", path, done, steps)
    header, vectors = to_vectors(saved["semtorch"], saved["state_dict"]["inputs"])
    return Run(
        migrate_header(header, saved["semtorch"]["format_version"]), vectors, {"loss": saved["progress"]["loss"]}, {}
    )
