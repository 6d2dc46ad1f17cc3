"""Words and sentence ends, for any script that is written with spaces."""

import unicodedata
from itertools import islice

import regex

# Saved with stores and runs. Change the version whenever some text would be split differently.
TOKENIZER = {"name": "spaces", "version": 1, "lowercase": True}
SENTENCE_END = ""

# Marks that sit inside a word without changing it: soft hyphens, direction marks and the like (but not the
# joiners of Persian and Indic spelling, nor the zero-width space), Arabic stretching, Armenian intonation.
_SILENT = regex.compile(r"(?V1)[[\p{Default_Ignorable_Code_Point}\u0640\u055b\u055c\u055e]--[\u200b-\u200d]]")
_WORD = r"""
    [\p{L}\p{Nd}] [\p{L}\p{M}\p{Nd}\u05f3]*
    (?: (?: [_\u200c\u200d\u05f4]+ | (?<=[lL])·(?=[lL]) | (?<=\p{Hebrew})"(?=\p{Hebrew}) )
        [\p{L}\p{M}\p{Nd}\u05f3]+ )*
"""
_STOP = r"""
    (?<! (?<![\p{L}\p{M}\p{Nd}'’]) (?: [\p{Lu}\p{Ll}] | Mr | Mrs | Ms | Dr | Prof | St ) )  # no initial, no title
    \. (?! [\p{L}\p{Nd}] )
    | (?!\.) \p{Sentence_Terminal}
"""
_ONLY_WORDS = regex.compile(_WORD, regex.VERBOSE)
_PIECE = regex.compile(rf"({_WORD}) | {_STOP}", regex.VERBOSE)


def _plain(word: str) -> str:
    """One spelling for composed, full-width and ligature forms. A few of those expand to spaces."""
    return word if word.isascii() else "".join(unicodedata.normalize("NFKC", _SILENT.sub("", word)).split())


def normalize(word: str) -> str:
    """The spelling under which a word is counted, and so the one under which a query finds it.

    >>> normalize("İstanbul"), normalize("ﬁnal"), normalize("Cafe\\u0301") == "café"
    ('istanbul', 'final', True)
    """
    return _plain(word).replace("İ", "i").lower()


def forms_and_stops(text: str) -> list[str]:
    """The words of a text in their own case, with SENTENCE_END wherever a sentence ends.

    >>> forms_and_stops("Mr. Li isn't well-read. So?")
    ['Mr', 'Li', 'isn', 't', 'well', 'read', '', 'So', '']
    """
    if text.isascii() and text.isalnum():
        return [text]
    return [_plain(word) for word in _PIECE.findall(_SILENT.sub("", text))]


def locate_words(text: str, count: int) -> tuple[str, list[tuple[int, int]]]:
    """The text without its silent marks, and where its first `count` words stand in that."""
    text = _SILENT.sub("", text)
    return text, [found.span() for found in islice(_ONLY_WORDS.finditer(text), count)]


def tokenize(text: str) -> list[str]:
    """The words of a text.

    >>> tokenize("An attack_nn in नई दिल्ली")
    ['an', 'attack_nn', 'in', 'नई', 'दिल्ली']
    """
    return [normalize(form) for form in forms_and_stops(text) if form]
