"""Words and sentence ends, for any script that is written with spaces. Stores depend on these staying as they are."""

import re
import unicodedata

import regex

SENTENCE_END = ""

# Marks that sit inside a word without changing it: soft hyphens, direction marks and the like (but not the
# joiners of Persian and Indic spelling, nor the zero-width space), Arabic stretching, Armenian intonation.
_SILENT = re.compile(
    "[\u00ad\u034f\u055b\u055c\u055e\u061c\u0640\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)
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
WORD = regex.compile(_WORD, regex.VERBOSE)
VERBATIM_WORD = regex.compile(r"(?<!\S)[^\s\p{L}\p{Nd}]*+[\p{L}\p{Nd}]\S*")
STOP = regex.compile(r"\p{Sentence_Terminal}")
_PIECE = regex.compile(rf"({_WORD}) | {_STOP}", regex.VERBOSE)


def without_silent_marks(text: str) -> str:
    return text if text.isascii() else _SILENT.sub("", text)


def plain(word: str) -> str:
    """One spelling for composed, full-width and ligature forms. A few of those expand to spaces."""
    return word if word.isascii() else "".join(unicodedata.normalize("NFKC", without_silent_marks(word)).split())


def forms_and_stops(text: str) -> list[str]:
    """The words of a text in their own case, with SENTENCE_END wherever a sentence ends.

    >>> forms_and_stops("Mr. Li isn't well-read. So?")
    ['Mr', 'Li', 'isn', 't', 'well', 'read', '', 'So', '']
    """
    if text.isalnum() and (text.isascii() or (text.isalpha() and text == plain(text))):
        return [text]
    if text[-1:] in ",;:" and text.isascii() and text[:-1].isalnum():
        return [text[:-1]]
    return [plain(word) for word in _PIECE.findall(without_silent_marks(text))]


def verbatim_forms_and_stops(text: str) -> list[str]:
    """The same for text that is already tokenized: whatever stands between spaces and is not only punctuation.

    >>> verbatim_forms_and_stops("is n't well-read , no .")
    ['is', "n't", 'well-read', 'no', '']
    """
    pieces = without_silent_marks(text).split()
    return [plain(p) if VERBATIM_WORD.match(p) else SENTENCE_END for p in pieces if WORD.search(p) or STOP.match(p)]
