"""Words and sentence ends, for any script that is written with spaces."""

import unicodedata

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
_PIECE = regex.compile(rf"({_WORD}) | {_STOP}", regex.VERBOSE)


def normalize(word: str) -> str:
    """The form in which a word is stored, and so the form in which a query finds it.

    >>> normalize("İstanbul"), normalize("ﬁnal"), normalize("Cafe\\u0301") == "café"
    ('istanbul', 'final', True)
    """
    if word.isascii():
        return word.lower()
    plain = unicodedata.normalize("NFKC", _SILENT.sub("", word)).replace("İ", "i").lower()
    return "".join(plain.split())  # a few compatibility forms expand to spaces


def words_and_stops(text: str) -> list[str]:
    """The words of a text, with SENTENCE_END wherever a sentence ends.

    >>> words_and_stops("Mr. Li isn't well-read. So?")
    ['mr', 'li', 'isn', 't', 'well', 'read', '', 'so', '']
    """
    if text.isascii() and text.isalnum():
        return [text.lower()]
    return [normalize(word) for word in _PIECE.findall(_SILENT.sub("", text))]


def tokenize(text: str) -> list[str]:
    """The words of a text.

    >>> tokenize("An attack_nn in नई दिल्ली")
    ['an', 'attack_nn', 'in', 'नई', 'दिल्ली']
    """
    return [word for word in words_and_stops(text) if word]
