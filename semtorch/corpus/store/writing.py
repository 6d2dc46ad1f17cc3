"""Writing the parts of a store: one pass over the texts, then what only the whole corpus shows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import regex

from semtorch.corpus.dates.periods import last_days
from semtorch.corpus.dates.ranges import DateRange
from semtorch.corpus.dates.spellings import Precision
from semtorch.corpus.readers.sources import Inputs
from semtorch.corpus.repeats.boilerplate import find_boilerplate, recurring_lines, united
from semtorch.corpus.repeats.documents import find_repeats
from semtorch.corpus.repeats.page_furniture import find_page_furniture
from semtorch.corpus.store import store
from semtorch.corpus.store.batches import Reading
from semtorch.corpus.store.hyphens import find_broken_words
from semtorch.corpus.store.token_file import TokenFile
from semtorch.corpus.text.indexer import Indexer
from semtorch.corpus.text.scripts import mixes_scripts
from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.errors import SemtorchError
from semtorch.settings import DataSettings

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{5}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20}")
_BESIDE_HAN = regex.compile(r" (?=\p{Han})|(?<=\p{Han}) ")
_CHECKED_TOKENS = 100_000
_EXAMPLES = 3
_EXAMPLE_WORDS = 12


def write_parts(
    folder: Path, inputs: Inputs, settings: DataSettings, tokenizer: Tokenizer, last_day: int | None
) -> dict[str, Any]:
    """Returns the manifest's entries on the tokenizer, the sources, their columns and the boilerplate."""
    mends = settings.clean and not tokenizer.verbatim and settings.reading_version > 2
    reading = Reading(inputs, settings, tokenizer)
    indexer = Indexer(tokenizer, find_hyphens=mends)
    text, segmented = _index(folder, reading, indexer)
    documents = reading.documents().assign(segmented=segmented)
    forms = indexer.forms
    if not forms:
        raise _no_words(inputs, documents)
    if last_day is not None:
        documents["later"] = _forget_later(text, documents, last_day)
    if not tokenizer.verbatim:
        _refuse_unspaced(forms, text.tokens()[:_CHECKED_TOKENS], tokenizer)
    if settings.simplify is None and tokenizer.language:
        tokenizer = replace(tokenizer, simplify=mixes_scripts(forms, text.tokens(), text.offsets["documents"]))
    tokenizer = tokenizer if segmented.any() else replace(tokenizer, language=None)
    forms, words = _join_broken_words(text, forms, list(map(tokenizer.word_of, forms)), tokenizer)
    findings: dict[str, Any] = {"tokenizer": tokenizer.spec(), "sources": reading.sources, **reading.columns_taken()}

    if settings.clean:
        word_of_type = pd.factorize(np.array(words, object))[0].astype(np.int32)
        findings["boilerplate"] = _remove_boilerplate(text, forms, word_of_type, settings.reading_version)
        by_date = np.argsort(documents["day"].to_numpy(), kind="stable")
        chain = settings.reading_version == 2
        order = np.arange(len(documents)) if chain else by_date
        documents["family"] = find_repeats(text.tokens(), word_of_type, text.offsets["documents"], order, chain)
    if len(text.marks["joins"]):
        pq.write_table(pa.table({"position": text.marks["joins"]}), folder / store.JOINS)
    documents["token_end"] = text.offsets["documents"][1:]
    text.offsets["sentences"].astype("<i8", copy=False).tofile(folder / store.SENTENCES)
    documents.to_parquet(folder / store.DOCUMENTS, index=False)
    pq.write_table(pa.table({"form": forms, "word": words}), folder / store.TYPES, compression="zstd")
    return findings


def _index(folder: Path, reading: Reading, indexer: Indexer) -> tuple[TokenFile, np.ndarray]:
    """Writes the tokens and the texts. Also returns which documents were segmented."""
    offsets = {name: [np.zeros(1, np.int64)] for name in ("sentences", "lines", "documents")}
    marks = {name: [np.zeros(0, np.int64)] for name in ("hyphens", "open_hyphens")}
    segmented = [np.zeros(0, bool)]
    written = 0
    options = {"compression": "zstd", "write_statistics": False, "use_dictionary": False}
    with (
        (folder / store.TOKENS).open("wb") as tokens,
        pq.ParquetWriter(folder / store.TEXTS, store.TEXT_SCHEMA, **options) as texts,
    ):
        for batch in reading.batches():
            texts.write_table(batch.texts)
            encoded = indexer.encode(batch.pieces)
            tokens.write(encoded.tokens.astype("<i4", copy=False).data)
            for name, parts in (offsets | marks).items():
                parts.append(getattr(encoded, name) + written)
            segmented.append(batch.segmented)
            written += len(encoded.tokens)
    whole = ({name: np.concatenate(parts.pop(name)) for name in list(parts)} for parts in (offsets, marks))
    return TokenFile(folder / store.TOKENS, *whole), np.concatenate(segmented)


def _join_broken_words(
    text: TokenFile, forms: list[str], words: list[str], tokenizer: Tokenizer
) -> tuple[list[str], list[str]]:
    """Returns the forms and their words, with those added that stand only in halves."""
    places, whole = find_broken_words(text, forms, words, tokenizer)
    text.marks = {"joins": places - 1}
    if not whole:
        return forms, words
    types, all_forms = pd.factorize(np.array(forms + whole, object))
    text.replace(places - 1, types[len(forms) :])
    text.remove(places, places + 1)
    return all_forms.tolist(), words + list(map(tokenizer.word_of, all_forms[len(forms) :]))


def _remove_boilerplate(
    text: TokenFile, forms: list[str], word_of_type: np.ndarray, reading_version: int
) -> dict[str, Any] | None:
    if reading_version == 2:
        needed = np.sqrt(np.count_nonzero(np.diff(text.offsets["documents"]))) / 2
        passages = recurring_lines(text.tokens(), word_of_type, text.offsets, needed, needed)[0]
    else:
        furniture = find_page_furniture(text.tokens(), forms, word_of_type, text.offsets)
        passages = united(find_boilerplate(text.tokens(), word_of_type, text.offsets), furniture)
    del text.offsets["lines"]
    if passages.empty:
        return None
    description = _describe(passages, text.tokens(), forms)
    starts = passages["start"].to_numpy()
    stops = passages["stop"].to_numpy()
    joins_inside = np.searchsorted(text.marks["joins"], stops) - np.searchsorted(text.marks["joins"], starts)
    gaps = {"document": passages["document"], "position": text.remove(starts, stops)}
    pq.write_table(pa.table(gaps | {"tokens": stops - starts + joins_inside}), text.path.with_name(store.GAPS))
    return description


def _describe(passages: pd.DataFrame, tokens: np.ndarray, forms: list[str]) -> dict[str, Any]:
    sizes = passages["stop"] - passages["start"]
    usual = passages.groupby([sizes, tokens[passages["start"]]])["start"].agg(["size", "first"])
    examples = [
        _BESIDE_HAN.sub("", " ".join(forms[token] for token in tokens[start : start + min(size, _EXAMPLE_WORDS)]))
        for (size, _), start in usual.nlargest(_EXAMPLES, "size")["first"].items()
    ]
    return {"documents": passages["document"].nunique(), "words": int(sizes.sum()), "examples": examples}


def _forget_later(text: TokenFile, documents: pd.DataFrame, last_day: int) -> np.ndarray:
    """Takes out the tokens of the documents that may be from after a day, and says which they are."""
    dates = [documents[name].to_numpy() for name in DateRange._fields]
    offsets = text.offsets["documents"]
    later = (documents["precision"].to_numpy() != Precision.UNDATED) & (last_days(*dates) > last_day)
    if not np.diff(offsets)[~later].any():
        raise SemtorchError(f"No document is dated up to {np.datetime64(last_day, 'D')}. Choose a later date.")
    if later.any():
        edges = offsets[np.flatnonzero(np.diff(later, prepend=False, append=False))]
        text.remove(edges[::2], edges[1::2])
    return later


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
