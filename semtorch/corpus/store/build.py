"""Finding the store of some files, and writing it if there is none."""

import hashlib
import json
import logging
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock

from semtorch.corpus.dates.periods import last_days
from semtorch.corpus.dates.spellings import is_date, parse_date
from semtorch.corpus.readers.sources import Inputs, find_inputs, is_paths, path_entries
from semtorch.corpus.store import store
from semtorch.corpus.store.store import Store
from semtorch.corpus.text.terms import read_terms
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.errors import SemtorchError
from semtorch.files import cache_folder, flush_to_disk, write_json
from semtorch.settings import DataSettings

log = logging.getLogger(__name__)

_FINGERPRINT_PREFIX = [1, 1]
_DOTLESS_I = ("tr", "tur", "az", "aze", "crh", "gag")
_CHINESE = dict.fromkeys(("zh", "zho", "chi", "cmn", "yue", "cn"), "zh") | {"lzh": "lzh"}


def open_store(settings: DataSettings, expected: str | None = None) -> Store:
    """The store of `data.path`, reused while the files' contents and the reading settings are unchanged."""
    if is_paths(settings.path):
        entries = path_entries(settings.path)
        if len(entries) == 1 and (entries[0] / store.MANIFEST).is_file():
            if expected is None and (
                settings.until or settings.dictionary or settings.tokenized or not settings.lowercase
            ):
                raise SemtorchError(
                    f"{entries[0]} is a store, which is already read and cut into words. For a last date, a dictionary "
                    "or other words, give the original files."
                )
            return Store(entries[0])
    inputs = find_inputs(settings)
    if inputs.skipped:
        names = ", ".join(inputs.skipped[:3]) + (", ..." if len(inputs.skipped) > 3 else "")
        log.warning("Not read as corpus files (%d): %s", len(inputs.skipped), names)

    folder = store_home(settings) / fingerprint(inputs, settings)
    if expected not in (None, folder.name):
        raise SemtorchError("data.path holds other texts, or the files have other names.")
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{folder.name}.lock")):
            if not folder.exists():  # another process may have built it while we waited
                _build(folder, inputs, settings)
    return Store(folder)


def store_home(settings: DataSettings) -> Path:
    return Path(settings.store).expanduser() if settings.store else cache_folder()


def _tokenizer(inputs: Inputs, settings: DataSettings) -> Tokenizer:
    """As far as the settings decide it. The texts then show whether Chinese is there, and in which scripts."""
    annotated = [source.format == "conllu" for source in inputs.sources]
    if settings.tokens != "form" and (not all(annotated) or settings.dictionary):
        raise SemtorchError(f"data.tokens={settings.tokens} needs CoNLL-U files alone, and takes no data.dictionary.")
    verbatim = settings.tokenized or all(annotated)
    code = (settings.language or "zh").lower().replace("_", "-").partition("-")[0]
    language = _CHINESE.get(code)
    dotless_i = code in _DOTLESS_I and settings.reading_version > 2
    terms = (*read_terms(settings.dictionary), *(t for t in inputs.targets if language and not t.isascii()))
    language = None if verbatim else language
    return Tokenizer(settings.lowercase, language, bool(settings.simplify), verbatim, terms, dotless_i)


def _last_day(until: object) -> int:
    if not is_date(str(until)):
        raise SemtorchError(f"data.until={until} is not a date. Write it like 2024, 2024-06 or 2024-06-30.")
    return int(last_days(*np.array([parse_date(str(until))]).T)[0])


def fingerprint(inputs: Inputs, settings: DataSettings) -> str:
    """A setting that is switched off adds nothing, so a store stays valid when a release brings a new one."""
    reading: list[object] = [
        settings.text_column,
        settings.date_column,
        settings.day_first,
        settings.encoding or "utf-8",
    ]
    options = {
        "clean": settings.clean,
        "until": settings.until and _last_day(settings.until),
        "format": settings.format,
        "record": settings.record,
        "tokens": settings.tokens != "form" and settings.tokens,
        "own script": settings.simplify is False,
        "declared encodings": not settings.encoding
        and any(s.format in ("xml", "html", "sogou") for s in inputs.sources),
        "reading": settings.reading_version > 2 and settings.reading_version,
    }
    reading += [[name, value] for name, value in options.items() if value]
    files = []
    for sources in inputs.by_file():
        digest = sources[0].digest(settings)
        files += [(source.name, source.entry, source.by_line, digest) for source in sources]
    identity = [
        *_FINGERPRINT_PREFIX,
        _tokenizer(inputs, settings).spec(),
        reading,
        inputs.entries,
        inputs.targets,
        files,
    ]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:24]


def _build(folder: Path, inputs: Inputs, settings: DataSettings) -> None:
    from semtorch.corpus.store.writing import write_parts  # with Numba, which a reused store does not need

    log.info("Reading %s", inputs.sources[0].place if len(inputs.sources) == 1 else f"{len(inputs.sources):,} files")
    scratch = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(mode=0o700)  # it holds the user's texts
    try:
        # Human judgments are of a gold set as it was published.
        settings = replace(settings, clean=False) if inputs.targets else settings
        last_day = None if settings.until is None else _last_day(settings.until)
        findings = write_parts(scratch, inputs, settings, _tokenizer(inputs, settings), last_day)
        for part in scratch.iterdir():
            flush_to_disk(part)
        manifest = {
            "format": store.FORMAT,
            "format_version": store.FORMAT_VERSION,
            "fingerprint": folder.name,
            "reading_version": settings.reading_version,
            "entries": inputs.entries,
            "targets": inputs.targets,
            **findings,
            "file_sizes": {part.name: part.stat().st_size for part in sorted(scratch.iterdir())},
        }
        write_json(scratch / store.MANIFEST, manifest)
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
