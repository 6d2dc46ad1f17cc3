"""Opening what was saved. docs/formats.md describes the files."""

import logging
import os
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from semtorch import own_files
from semtorch.errors import SemtorchError
from semtorch.files import check_format, read_json
from semtorch.run import folder as layout
from semtorch.run.migrations import migrate_header
from semtorch.run.run import PART_FILES, Run, damaged
from semtorch.vectors.period_vectors import PeriodVectors

if TYPE_CHECKING:
    from semtorch.concepts.base import Base

log = logging.getLogger(__name__)


def load(path: str | os.PathLike[str]) -> "Run | Base":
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
        if own_files.BASE in header["parts"]:
            from semtorch.run.saved_concepts import load_base

            return load_base(path, header)
        periods = [period["name"] for period in header["periods"]]
        vectors = PeriodVectors.load(path / own_files.VECTORS, periods, header["parts"]["vectors"])
        metrics = read_json(path / own_files.METRICS) if (path / own_files.METRICS).exists() else {}
    except SemtorchError:
        raise
    except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise damaged(path, error) from None
    parts = {name: path.absolute() / file for name, file in PART_FILES.items() if name in header["parts"]}
    return Run(migrate_header(header, header["format_version"]), vectors, metrics, parts, path)


def load_run(path: str | os.PathLike[str]) -> Run:
    """The same where only a run on texts will do."""
    if not isinstance(run := load(path), Run):
        raise SemtorchError(f"{path} is a base of concepts, and has no word vectors. Give a run on texts.")
    return run


def load_concepts(path: str | os.PathLike[str]) -> "Base":
    """The same where only a base of concepts will do."""
    if isinstance(base := load(path), Run):
        raise SemtorchError(f"{path} is not a base of concepts. Give a run of model=concepts.")
    return base


def _from_checkpoint(path: Path) -> Run:
    from semtorch.models.skipgram.checkpoint import read_checkpoint, to_vectors

    saved = read_checkpoint(path)
    done = saved["global_step"]
    steps = saved["progress"]["steps"]
    if done < steps:
        log.warning("%s was saved at step %d of %d: its vectors are not fully trained.", path, done, steps)
    header, vectors = to_vectors(saved["semtorch"], saved["state_dict"]["inputs"])
    return Run(
        migrate_header(header, saved["semtorch"]["format_version"]), vectors, {"loss": saved["progress"]["loss"]}, {}
    )
