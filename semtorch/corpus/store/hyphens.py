"""Words that a hyphen broke at the end of a line. The rest of the corpus shows which of them are real compounds."""

import numpy as np
import pandas as pd

from semtorch.corpus.store.token_file import TokenFile
from semtorch.corpus.text.tokenizer import Tokenizer

_COUNTED_TOKENS = 1 << 22


def find_broken_words(
    text: TokenFile, forms: list[str], words: list[str], tokenizer: Tokenizer
) -> tuple[np.ndarray, list[str]]:
    """Where the second halves stand, and the whole forms. `words` has each form's word.

    Two halves around a hyphen and white space are one word if that word is commoner than their compound. At a line's
    end they also are if the corpus has neither, and one of them is no word.
    """
    places = np.setdiff1d(text.marks["open_hyphens"], text.offsets["documents"])
    if not len(places):
        return places, []
    tokens = text.tokens()
    word_of_type, vocabulary = pd.factorize(np.array(words, object))
    counts = np.zeros(len(forms), np.int64)
    for start in range(0, len(tokens), _COUNTED_TOKENS):
        counts += np.bincount(tokens[start : start + _COUNTED_TOKENS], minlength=len(forms))
    np.subtract.at(counts, tokens[np.union1d(places - 1, places)], 1)
    uses = np.append(np.bincount(word_of_type, counts), 0)  # the last is for an unknown word

    def pairs_at(at: np.ndarray) -> np.ndarray:
        return word_of_type[tokens[at - 1]].astype(np.int64) * len(vocabulary) + word_of_type[tokens[at]]

    halves = np.array(forms, object)[tokens[places - 1]], np.array(forms, object)[tokens[places]]
    codes, distinct = pd.factorize(halves[0] + halves[1])
    as_one_word = uses[pd.Index(vocabulary).get_indexer([tokenizer.word_of(form) for form in distinct])][codes]
    compounds = pd.Series(pairs_at(text.marks["hyphens"].clip(max=len(tokens) - 1))).value_counts()
    as_compound = compounds.reindex(pairs_at(places), fill_value=0).to_numpy()
    both_are_words = (uses[word_of_type[tokens[places - 1]]] > 0) & (uses[word_of_type[tokens[places]]] > 0)
    ends_a_line = text.offsets["lines"][np.searchsorted(text.offsets["lines"], places)] == places
    goes_on = ends_a_line & np.array([half[0].islower() for half in halves[1]])
    broken = (as_one_word > as_compound) | (goes_on & (as_compound == 0) & ~both_are_words)
    broken[1:] &= ~(broken[:-1] & (np.diff(places) == 1))  # a half joins one word only
    return places[broken], distinct[codes[broken]].tolist()
