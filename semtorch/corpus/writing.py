"""Writing the parts of a store: one pass over the texts, then what only the whole corpus shows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import regex

from semtorch.corpus import store
from semtorch.corpus.batches import Reading
from semtorch.corpus.boilerplate import find_boilerplate
from semtorch.corpus.dates import Precision
from semtorch.corpus.encoder import Encoder
from semtorch.corpus.periods import last_days
from semtorch.corpus.repeats import find_repeats
from semtorch.corpus.scripts import mixes_scripts
from semtorch.corpus.sources import Inputs
from semtorch.corpus.tokenizer import Tokenizer
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{5}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20}")
_BESIDE_HAN = regex.compile(r" (?=\p{Han})|(?<=\p{Han}) ")
_CHECKED_TOKENS = 100_000
_EXAMPLES, _EXAMPLE_WORDS = 3, 12


def write_parts(
    folder: Path, inputs: Inputs, settings: DataSettings, tokenizer: Tokenizer, last_day: int | None
) -> dict[str, Any]:
    """Returns the manifest's entries on the tokenizer, the sources and the boilerplate."""
    reading, encoder = Reading(inputs, settings, tokenizer), Encoder(tokenizer)
    offsets, segmented = _encode(folder, reading, encoder)
    documents, forms = reading.documents().assign(segmented=segmented), encoder.forms
    if not forms:
        raise _no_words(inputs, documents)
    if last_day is not None:
        documents["later"] = _forget_later(folder, documents, offsets, last_day)
    tokens = np.asarray(np.memmap(folder / store.TOKENS, "<i4", "r"))
    if not tokenizer.verbatim:
        _refuse_unspaced(forms, tokens[:_CHECKED_TOKENS], tokenizer)
    if settings.simplify is None and tokenizer.language:
        tokenizer = replace(tokenizer, simplify=mixes_scripts(forms, tokens, offsets["documents"]))
    tokenizer = tokenizer if segmented.any() else replace(tokenizer, language=None)
    words = list(map(tokenizer.word_of, forms))
    findings: dict[str, Any] = {"tokenizer": tokenizer.spec(), "sources": reading.sources}

    if settings.clean:
        word_of_type = pd.factorize(np.array(words, object))[0].astype(np.int32)
        passages = find_boilerplate(tokens, word_of_type, *(offsets[k] for k in ("lines", "sentences", "documents")))
        del offsets["lines"]
        findings["boilerplate"] = None
        if len(passages):
            findings["boilerplate"] = _describe(passages, tokens, forms)
            del tokens  # Windows cannot shorten a file that is mapped
            gaps = _remove(folder, passages["start"].to_numpy(), passages["stop"].to_numpy(), offsets)
            pq.write_table(pa.table({"document": passages["document"], **gaps}), folder / store.GAPS)
            tokens = np.asarray(np.memmap(folder / store.TOKENS, "<i4", "r"))
        documents["family"] = find_repeats(tokens, word_of_type, offsets["documents"])
    documents["token_end"] = offsets["documents"][1:]
    offsets["sentences"].astype("<i8", copy=False).tofile(folder / store.SENTENCES)
    documents.to_parquet(folder / store.DOCUMENTS, index=False)
    pq.write_table(pa.table({"form": forms, "word": words}), folder / store.TYPES, compression="zstd")
    return findings


def _encode(folder: Path, reading: Reading, encoder: Encoder) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Writes the tokens and the texts. Returns where sentences, lines and documents start, and which were segmented."""
    ends = {name: [np.zeros(1, np.int64)] for name in ("sentences", "lines", "documents")}
    segmented, written = [np.zeros(0, bool)], 0
    options = {"compression": "zstd", "write_statistics": False, "use_dictionary": False}
    with (
        (folder / store.TOKENS).open("wb") as tokens,
        pq.ParquetWriter(folder / store.TEXTS, store.TEXT_SCHEMA, **options) as texts,
    ):
        for batch in reading.batches():
            texts.write_table(batch.texts)
            ids, *batch_ends = encoder.encode(batch.pieces)
            tokens.write(ids.astype("<i4", copy=False).data)
            for parts, part in zip(ends.values(), batch_ends, strict=True):
                parts.append(part + written)
            segmented.append(batch.segmented)
            written += len(ids)
    return {name: np.concatenate(ends.pop(name)) for name in list(ends)}, np.concatenate(segmented)


def _describe(passages: pd.DataFrame, tokens: np.ndarray, forms: list[str]) -> dict[str, Any]:
    sizes = passages["stop"] - passages["start"]
    usual = passages.groupby([sizes, tokens[passages["start"]]])["start"].agg(["size", "first"])
    examples = [
        _BESIDE_HAN.sub("", " ".join(forms[token] for token in tokens[start : start + min(size, _EXAMPLE_WORDS)]))
        for (size, _), start in usual.nlargest(_EXAMPLES, "size")["first"].items()
    ]
    return {"documents": passages["document"].nunique(), "words": int(sizes.sum()), "examples": examples}


def _forget_later(folder: Path, documents: pd.DataFrame, offsets: dict[str, np.ndarray], last_day: int) -> np.ndarray:
    """Takes out the tokens of the documents that may be from after a day, and says which they are."""
    days, precisions = documents["day"].to_numpy(), documents["precision"].to_numpy()
    later = (precisions != Precision.UNDATED) & (last_days(days, precisions) > last_day)
    if not np.diff(offsets["documents"])[~later].any():
        raise SemtorchError(f"No document is dated up to {np.datetime64(last_day, 'D')}. Choose a later date.")
    if later.any():
        edges = offsets["documents"][np.flatnonzero(np.diff(later, prepend=False, append=False))]
        _remove(folder, edges[::2], edges[1::2], offsets)
    return later


def _remove(
    folder: Path, starts: np.ndarray, stops: np.ndarray, offsets: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Close gaps in the tokens, and move the offsets. Returns where the gaps now lie, and how long they were."""
    gone = np.append(0, np.cumsum(stops - starts))
    with (folder / store.TOKENS).open("r+b") as file:
        for first, last, shift in zip(stops, np.append(starts[1:], offsets["documents"][-1]), gone[1:], strict=True):
            for start in range(first, last, 1 << 22):
                file.seek(4 * start)
                moved = file.read(4 * min(last - start, 1 << 22))
                file.seek(4 * (start - shift))
                file.write(moved)
        file.truncate(4 * (offsets["documents"][-1] - gone[-1]))
    for name in offsets:
        before = np.searchsorted(starts, offsets[name])  # passages that start before each offset
        offsets[name] = np.maximum(offsets[name], np.append(0, stops)[before]) - gone[before]
        if name != "documents":
            offsets[name] = offsets[name][np.diff(offsets[name], prepend=-1) > 0]
    return {"position": starts - gone[:-1], "tokens": stops - starts}


def _no_words(inputs: Inputs, documents: pd.DataFrame) -> SemtorchError:
    for _, row in documents.dropna(subset="fault").head(1).iterrows():
        place = f"{inputs.sources[row['source']].place}, line {row['line']}"
        return SemtorchError(f"{place}: {row['fault']}. No record could be read; check the file and data.format.")
    return SemtorchError(f"No words were found in {inputs.sources[0].place}. Check data.path and data.text_column.")


def _refuse_unspaced(forms: list[str], tokens: np.ndarray, tokenizer: Tokenizer) -> None:
    """Unsegmented text would make a word of each clause, and every result would be wrong."""
    clauses = [index for index in np.unique(tokens) if _UNSPACED.search(forms[index])]
    clauses = [index for index in clauses if forms[index] not in tokenizer.terms]
    if len(clauses) > 1 and np.isin(tokens, clauses).mean() > 0.2:
        raise SemtorchError(
            f"The text is written without spaces between words (as in {forms[clauses[0]][:20]}). Chinese is segmented "
            "unless data.language names another language. Segment any other first, and set data.tokenized=true."
        )
