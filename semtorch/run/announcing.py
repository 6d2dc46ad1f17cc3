"""What a job prints while it runs."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from semtorch.corpus.corpus import Corpus

log = logging.getLogger(__name__)


@contextmanager
def announcing(verbose: bool) -> Iterator[None]:
    """Print the package's log while a long job runs."""
    logger = logging.getLogger("semtorch")
    handler = logging.StreamHandler(sys.stdout)
    before = logger.level, logger.propagate
    if not logger.handlers:  # a task announces around the runs that it trains
        logger.addHandler(handler)
    logger.setLevel(logging.INFO if verbose else logging.WARNING)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(before[0])
        logger.propagate = before[1]


def announce_corpus(corpus: Corpus) -> None:
    """The periods, and what became of the input. Whatever was left out is a warning."""
    if origins := _origins(corpus.store.manifest):
        log.info("%s", origins)
    table = pd.DataFrame(corpus.describe_periods()).rename(columns={"name": "period", "tokens": "words"})
    table = table.drop(columns="days").assign(vocabulary=np.diff(corpus.rows()[0]))
    log.info("%s", table.to_string(index=False, formatters=dict.fromkeys(table.columns[1:], " {:,}".format)))

    kept = f"Kept {len(corpus.documents()):,} of {len(corpus.document_period):,} documents."
    if corpus.left_out:
        examples = corpus.left_out_examples
        reasons = "".join(f"\n  {n:,} {why}: {'; '.join(examples[why][:2])}" for why, n in corpus.left_out.items())
        log.warning("%s Left out, with examples:%s", kept, reasons)
    else:
        log.info("%s", kept)
    if found := corpus.store.manifest.get("boilerplate"):
        removed = f"{found['words']:,} words of boilerplate from {found['documents']:,} documents"
        log.warning('Removed %s, such as "%s".', removed, found["examples"][0])
    if corpus.store.tokenizer.language == "zh":
        where = f"{corpus.store.documents['segmented'].sum():,} of {len(corpus.document_period):,} documents"
        log.info("Chinese was cut into words, in %s. For classical Chinese, set data.language=lzh.", where)
    if corpus.store.tokenizer.simplify:
        log.info("Traditional characters count as simplified ones.")


def _origins(manifest: dict[str, Any]) -> str:
    """Where the texts and the dates were found."""
    texts, dates = ([f"the column {name}" for name in manifest.get(f"{kind}_columns", ())] for kind in ("text", "date"))
    for key, origin in (("by_name", "the files' names"), ("by_url", "the URLs")):
        if any(source.get(key) for source in manifest["sources"]):
            dates.append(origin)
    found = {"text": texts, "date": dates}
    return " ".join(f"The {kind} is from {' or '.join(origins)}." for kind, origins in found.items() if origins)
