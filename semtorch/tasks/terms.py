"""task=terms: recurring runs of words that may be one term, as a file for `data.dictionary`."""

from typing import Any

import pandas as pd

from semtorch.corpus.split_terms import find_split_terms
from semtorch.corpus.text.terms import as_dictionary
from semtorch.own_files import TERMS
from semtorch.tasks.comparing import open_corpus
from semtorch.tasks.results import Result


def terms(data: Any = None, **keywords: Any) -> Result:
    """`data` is a run, or anything that `semtorch.train` takes."""
    corpus = open_corpus(data, keywords)[0]
    found = find_split_terms(corpus)
    texts = {TERMS: as_dictionary(corpus.store.tokenizer.terms, found)}
    shown = ", ".join(found[:100]) or "No terms were found."
    advice = f"Look over {TERMS}, and give it as data.dictionary."
    return Result(
        "terms", {"terms": len(found)}, pd.DataFrame({"term": found}), texts=texts, conclusion=advice, shown=shown
    )
