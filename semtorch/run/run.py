"""A trained run: querying it, saving it and loading it. docs/formats.md describes the files."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semtorch.errors import NotFoundError, SemtorchError
from semtorch.files import check_format, read_json, replacing, write_csv, write_json
from semtorch.run import folder as layout
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

FORMAT = "semtorch run"
FORMAT_VERSION = 1


class Run:
    """Word vectors by period, in one space, and the table of changes. `run["1990-1999"]` is one period's vectors."""

    def __init__(
        self,
        header: dict[str, Any],
        vectors: PeriodVectors,
        scores: "pd.DataFrame | Path | None",
        metrics: dict[str, Any],
        path: Path | None = None,
    ) -> None:
        self.header, self.vectors, self.metrics, self.path = header, vectors, metrics, path
        self._scores = scores
        self._by_period: dict[str, WordVectors] = {}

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
        name = str(period)
        if name not in self.periods:
            raise NotFoundError(f"There is no period {name}. Choose one of: {', '.join(self.periods)}.")
        if name not in self._by_period:
            self._by_period[name] = self.vectors.word_vectors(self.periods.index(name))
        return self._by_period[name]

    def changes(self) -> "pd.DataFrame":
        """The table of changes.csv."""
        import pandas as pd

        from semtorch.change.table import score_changes

        if self._scores is None:
            self._scores = score_changes(self.vectors, self.settings["change"]["min_count"])
        elif isinstance(self._scores, Path):
            try:
                self._scores = pd.read_parquet(self._scores)
            except (OSError, ValueError) as error:
                raise _damaged(self._scores.parent, error) from None
        return pd.DataFrame(self._scores, copy=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a run folder. It never replaces another run."""
        with layout.claim(Path(path).expanduser()) as folder:
            self.write(folder)

    def write(self, folder: Path) -> None:
        """Fill a claimed folder. The manifest comes last, so a folder that has one is whole."""
        import yaml

        changes = self.changes()
        self.vectors.save(folder / layout.VECTORS)
        with replacing(folder / layout.SCORES) as scratch:
            changes.to_parquet(scratch)
        write_csv(folder / layout.CHANGES, changes)
        write_json(folder / layout.METRICS, self.metrics)
        with replacing(folder / layout.CONFIG) as scratch:
            scratch.write_text(yaml.safe_dump(self.settings, allow_unicode=True, sort_keys=False), encoding="utf-8")
        parts = {"vectors": {"layout": "dense"}, "scores": {}}
        manifest = {**self.header, "format": FORMAT, "format_version": FORMAT_VERSION, "parts": parts}
        write_json(folder / layout.MANIFEST, manifest)
        (folder / layout.UNFINISHED).unlink(missing_ok=True)
        self.path = folder


def load(path: str | os.PathLike[str]) -> Run:
    """Open a run folder or a `.ckpt` file. Nothing in either is run as code."""
    path = Path(path).expanduser()
    if path.is_file():
        return _from_checkpoint(path)
    if not path.exists():
        raise SemtorchError(f"No such run folder or checkpoint: {path}. Check the path.")
    if not (path / layout.MANIFEST).exists():
        if (path / layout.UNFINISHED).exists():
            raise SemtorchError(
                f"{path} has not finished training. Run its training command again to resume, "
                f"or open {path / layout.CHECKPOINT} for the vectors so far."
            )
        raise SemtorchError(
            f"{path} is not a run folder: it has no {layout.MANIFEST}. Give the folder that out= named."
        )
    try:
        header = read_json(path / layout.MANIFEST)
        check_format(header, FORMAT, FORMAT_VERSION, path)
        vectors = PeriodVectors.load(path / layout.VECTORS, [period["name"] for period in header["periods"]])
        metrics = read_json(path / layout.METRICS) if (path / layout.METRICS).exists() else {}
    except SemtorchError:
        raise
    except (OSError, ValueError, KeyError, EOFError, TypeError) as error:
        raise _damaged(path, error) from None
    return Run(header, vectors, path.absolute() / layout.SCORES, metrics, path)


def _damaged(folder: Path, error: Exception) -> SemtorchError:
    return SemtorchError(f"The run in {folder} is damaged ({error}). Copy it again, or use its {layout.CHECKPOINT}.")


def _from_checkpoint(path: Path) -> Run:
    from semtorch.sgns.checkpoint import read_checkpoint, to_vectors

    saved = read_checkpoint(path)
    done, steps = saved["global_step"], saved["progress"]["steps"]
    if done < steps:
        log.warning("%s was saved at step %d of %d: its vectors are not fully trained.", path, done, steps)
    header, vectors = to_vectors(saved["semtorch"], saved["state_dict"]["inputs"])
    return Run(header, vectors, None, {"loss": saved["progress"]["loss"]})
