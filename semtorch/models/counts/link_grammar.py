"""Link Grammar, through its C library: its command-line program would run a sentence that starts with `!`."""

import ctypes
import ctypes.util
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from itertools import islice
from typing import Any

from semtorch.errors import SemtorchError
from semtorch.models.counts.parsers import Parse

_MOST_SECONDS = 5
_MOST_WORDS = 60  # for one sentence
_QUIET = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)(lambda *_: None)
_SIGNATURES: dict[str, list[Any]] = {
    "lg_error_set_handler": [c_void_p, type(_QUIET), c_void_p],
    "dictionary_create_lang": [c_void_p, c_char_p],
    "parse_options_create": [c_void_p],
    "parse_options_delete": [c_int, c_void_p],
    **{f"parse_options_set_{name}": [None, c_void_p, c_int] for name in ("max_parse_time", "spell_guess", "verbosity")},
    "sentence_create": [c_void_p, c_char_p, c_void_p],
    "sentence_parse": [c_int, c_void_p, c_void_p],
    "sentence_delete": [None, c_void_p],
    "linkage_create": [c_void_p, c_size_t, c_void_p, c_void_p],
    "linkage_delete": [None, c_void_p],
    **{f"linkage_get_num_{name}": [c_size_t, c_void_p] for name in ("words", "links")},
    **{
        f"linkage_get_{name}": [c_size_t, c_void_p, c_size_t]
        for name in ("link_lword", "link_rword", "word_byte_start", "word_byte_end")
    },
    "linkage_get_link_label": [c_char_p, c_void_p, c_size_t],
}


@cache
def _load(language: str) -> tuple[Any, int]:
    if not (name := ctypes.util.find_library("link-grammar")):
        raise SemtorchError(
            "model.contexts=disjuncts needs Link Grammar. On Debian or Ubuntu: sudo apt-get install link-grammar"
        )
    library = ctypes.CDLL(name)
    for function, (result, *arguments) in _SIGNATURES.items():
        getattr(library, function).restype = result
        getattr(library, function).argtypes = arguments
    library.lg_error_set_handler(_QUIET, None)
    if not (dictionary := library.dictionary_create_lang(language.encode())):
        raise SemtorchError(
            f"Link Grammar has no dictionary for {language}. Check data.language; on Debian, install "
            "link-grammar-dictionaries-all."
        )
    return library, dictionary


class LinkGrammar:
    def __init__(self, language: str, threads: int) -> None:
        self._library, self._dictionary = _load(language)
        self._threads = threads

    def __call__(self, sentences: Iterable[str]) -> Iterator[Parse | None]:
        """None for a sentence that has no linkage of all its words."""
        sentences = iter(sentences)
        with ThreadPoolExecutor(self._threads) as pool:
            while batch := list(islice(sentences, 64)):
                yield from pool.map(self._parse, batch)

    def _parse(self, text: str) -> Parse | None:
        if not 0 < len(text.split()) <= _MOST_WORDS:
            return None
        library = self._library
        data = text.replace("\0", " ").encode()
        library.lg_error_set_handler(_QUIET, None)  # each thread has its own
        options = library.parse_options_create()
        sentence = library.sentence_create(data, self._dictionary)
        for name, value in (("max_parse_time", _MOST_SECONDS), ("spell_guess", 0), ("verbosity", 0)):
            getattr(library, f"parse_options_set_{name}")(options, value)
        linkage = library.sentence_parse(sentence, options) > 0 and library.linkage_create(0, sentence, options)
        parse = None
        if linkage:
            edges = library.linkage_get_word_byte_start, library.linkage_get_word_byte_end
            words = [
                data[edges[0](linkage, at) : edges[1](linkage, at)].decode(errors="ignore")
                for at in range(library.linkage_get_num_words(linkage))
            ]
            links = [
                (
                    library.linkage_get_link_lword(linkage, at),
                    library.linkage_get_link_rword(linkage, at),
                    _kind(library.linkage_get_link_label(linkage, at)),
                )
                for at in range(library.linkage_get_num_links(linkage))
            ]
            parse = Parse(words, links, directed=False)
            library.linkage_delete(linkage)
        library.sentence_delete(sentence)
        library.parse_options_delete(options)
        return parse


def _kind(label: bytes) -> str:
    """`Ss*s` is a link of the kind S."""
    return "".join(filter(str.isupper, label.decode())) or "ID"
