"""Vectors for the words and phrases of a transfer: from GloVe, a file, a run or a transformer."""

import hashlib
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from semtorch.compute import Compute
from semtorch.corpus.readers.archives import Archive, is_archive
from semtorch.downloads import Resource, download
from semtorch.errors import SemtorchError
from semtorch.files import cache_folder, replacing
from semtorch.vectors.importing import read_vectors
from semtorch.vectors.search import dense
from semtorch.vectors.word_vectors import WordVectors

_GLOVE_FILE = "glove.6B.50d.txt"
_GLOVE_SHA256 = "2d8f854bb078949c98db4af235d14e5834efa7e3c3058af5855016d2ba060c3c"  # of its vectors as float32


def _is_glove(path: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        _unpack(Archive(path), unpacked := Path(scratch, _GLOVE_FILE))
        return hashlib.sha256(read_vectors(unpacked)[1].astype("<f4").tobytes()).hexdigest() == _GLOVE_SHA256


GLOVE = Resource("GloVe", "https://nlp.stanford.edu/data/glove.6B.zip", "860 MB", "task.vectors", _is_glove)


def from_file(path: Path | None) -> WordVectors:
    """A file of vectors, or the makers' GloVe archive; None downloads that."""
    if path is not None and not is_archive(path):
        return WordVectors(*read_vectors(path))
    with tempfile.TemporaryDirectory() as scratch:
        unpacked = Path(scratch, _GLOVE_FILE) if path else cache_folder() / "downloads" / _GLOVE_FILE
        if not unpacked.exists():
            archive = path or download(GLOVE)
            try:
                _unpack(Archive(archive), unpacked)
            finally:
                if path is None:  # whether damaged or unpacked, it is of no more use
                    archive.unlink()
        return WordVectors(*read_vectors(unpacked))


def _unpack(archive: Archive, target: Path) -> None:
    if _GLOVE_FILE not in archive.names:
        raise SemtorchError(f"{archive.path} has no {_GLOVE_FILE}. Unpack it, and give the file of vectors.")
    with (
        closing(archive),
        archive.open(_GLOVE_FILE) as stream,
        replacing(target) as scratch,
        scratch.open("wb") as file,
    ):
        shutil.copyfileobj(stream, file)


def phrase_vectors(vectors: WordVectors, phrases: list[str]) -> np.ndarray:
    """A phrase's own vector, or else the mean of its words'. NaN if any of them has none."""
    rows = np.full((len(phrases), vectors.vector_size), np.nan)
    for index, phrase in enumerate(phrases):
        for words in ([phrase], phrase.split(), vectors.tokenizer.tokenize(phrase)):
            if words and all(word in vectors for word in words):
                rows[index] = dense(vectors[words]).astype(float).mean(axis=0)
                break
    return np.where(rows.any(axis=1, keepdims=True), rows, np.nan)


def encoder_vectors(name: str, phrases: list[str], compute: Compute) -> np.ndarray:
    """The mean of a phrase's subwords at the last layer, which is what sentence encoders are trained for."""
    from semtorch.models.contextual.encoder import Encoder

    encoder = Encoder(name, compute, marks="", last_layer=True)
    with compute.torch_threads():
        return encoder.embed(pd.DataFrame({"text": phrases, "start": 0, "end": list(map(len, phrases))})).astype(float)
