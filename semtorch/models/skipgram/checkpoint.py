"""Lightning checkpoints that hold all that queries need. Reading one runs no code and needs no Lightning."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse

from semtorch.corpus.corpus import Corpus
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.errors import SemtorchError
from semtorch.files import check_format, replacing
from semtorch.models.skipgram.settings import SEPARATE, SkipGram
from semtorch.vectors.alignment import align_periods
from semtorch.vectors.period_vectors import PeriodVectors

FORMAT = "semtorch checkpoint"
FORMAT_VERSION = 3


def describe(corpus: Corpus, header: dict[str, Any]) -> dict[str, Any]:
    """The `semtorch` entry of a checkpoint: the run's header, and what its rows mean."""
    arrays = (*corpus.rows(), corpus.counts.data, corpus.counts.indices, corpus.counts.indptr)
    names = ("row_offsets", "row_words", "counts", "count_words", "count_offsets")
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "header": json.dumps(header),
        "words": json.dumps(corpus.words),
        **{name: torch.from_numpy(array) for name, array in zip(names, arrays, strict=True)},
    }


def resume_key(description: dict[str, Any]) -> dict[str, Any]:
    """All that must be the same for a checkpoint to be resumed. The device and the threads may differ."""
    header = json.loads(description["header"])
    settings = header["settings"]
    data = settings["data"]
    model = SkipGram(**settings["model"])
    resumed = [name for name in model.used_settings() if model.frames or name != "contexts"]
    return {
        "the texts": header["store"],
        "the periods": header["periods"],
        **({"data.filter": data["filter"]} if data["filter"] else {}),
        "data.min_count": data["min_count"],
        **{f"model.{name}": getattr(model, name) for name in resumed},
        "seed": settings["seed"],
        "reproducible": settings["reproducible"],
    }


def write_checkpoint(path: Path, checkpoint: dict[str, Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as stream:
        try:
            torch.save(checkpoint, stream)
        except RuntimeError as error:  # torch hides a full disk behind its failure to close the archive
            raise error.__context__ if isinstance(error.__context__, OSError) else error from None


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():  # torch writes checksums, but does not check them
                raise ValueError("a checksum is wrong")
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except (MemoryError, PermissionError):
        raise
    except Exception:  # a damaged archive or pickle can raise nearly anything
        raise SemtorchError(
            f"{path} is damaged, or is not a semtorch checkpoint. Use its finished run folder or another copy; "
            "or delete it, and training starts again."
        ) from None
    check_format(checkpoint.get("semtorch") if isinstance(checkpoint, dict) else None, FORMAT, FORMAT_VERSION, path)
    return checkpoint


def to_vectors(description: dict[str, Any], inputs: torch.Tensor) -> tuple[dict[str, Any], PeriodVectors]:
    """The run's header, and comparable vectors from the trained input rows."""
    header = json.loads(description["header"])
    words = json.loads(description["words"])
    periods = [period["name"] for period in header["periods"]]
    parts = tuple(description[name].numpy() for name in ("counts", "count_words", "count_offsets"))
    vectors = PeriodVectors(
        words,
        periods,
        sparse.csr_array(parts, shape=(len(periods), len(words))),
        description["row_offsets"].numpy(),
        description["row_words"].numpy(),
        np.array(inputs.cpu().numpy()[:, : header["settings"]["model"]["dim"]], order="C"),
        Tokenizer.from_spec(header["tokenizer"]),
    )
    if header["kind"] == SEPARATE:
        align_periods(vectors)
    return header, vectors
