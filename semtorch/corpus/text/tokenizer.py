"""How one corpus's text becomes words. It is saved with stores and runs, so that queries are read the same way."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from semtorch.corpus.text import chinese, words
from semtorch.corpus.text.terms import TermJoiner

_BETWEEN_TEXTS = "\ufeff"


@dataclass(frozen=True)
class Tokenizer:
    """
    >>> Tokenizer().tokenize("An attack_nn in नई दिल्ली")
    ['an', 'attack_nn', 'in', 'नई', 'दिल्ली']
    >>> Tokenizer(language="zh", simplify=True, terms=("New York",)).tokenize("我們在New York學習")
    ['我们', '在', 'new_york', '学习']
    >>> Tokenizer(terms=("kırmızı biber",), dotless_i=True).tokenize("KIRMIZI BİBER")
    ['kırmızı_biber']
    """

    lowercase: bool = True
    language: str | None = None  # "zh" or "lzh" where unspaced Chinese is split
    simplify: bool = False  # traditional characters count as simplified ones
    verbatim: bool = False  # the text came tokenized
    terms: tuple[str, ...] = ()  # kept whole
    dotless_i: bool = False  # the capital of ı is I, as in Turkish

    @classmethod
    def from_spec(cls, spec: dict[str, Any] | None) -> "Tokenizer":
        given: dict[str, Any] = {field.name: spec[field.name] for field in fields(cls) if spec and field.name in spec}
        given["terms"] = tuple(given.get("terms", ()))
        return cls(**given)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_spec, (self.spec(),)  # without the segmenter, which cannot be pickled

    def spec(self) -> dict[str, Any]:
        """For a manifest. What is switched off is left out, so that a new option changes no older fingerprint."""
        options = {name: value for name, value in asdict(self).items() if value or name == "lowercase"}
        return {"name": "spaces", "version": 1, **options}

    @cached_property
    def _segmenter(self) -> chinese.Segmenter:
        return chinese.Segmenter(self.language == "lzh", self.terms)

    @cached_property
    def _joiner(self) -> TermJoiner | None:
        phrases = [parts for term in self.terms if len(parts := words.WORD.findall(term)) > 1]
        return TermJoiner(phrases, self.dotless_i) if phrases else None

    def forms_and_stops(self, piece: str) -> list[str]:
        return words.verbatim_forms_and_stops(piece) if self.verbatim else words.forms_and_stops(piece)

    def word_of(self, form: str) -> str:
        """The spelling under which a form is counted."""
        word = words.plain(form)
        word = chinese.simplified(word) if self.simplify and not word.isascii() else word
        if not self.lowercase:
            return word
        return word.replace("İ", "i").replace("I", "ı" if self.dotless_i else "i").lower()

    def normalize(self, query: str) -> str:
        """The spelling under which a query finds its word.

        >>> [Tokenizer(terms=("cold war",)).normalize(query) for query in ("İstanbul", "ﬁnal ", "Cold War")]
        ['istanbul', 'final', 'cold_war']
        """
        return self.word_of(self._respace(query.strip(), segment=False)[0])

    def tokenize(self, text: str) -> list[str]:
        (spaced,) = self.spaced([text], self.language is not None)
        return [self.word_of(form) for form in self.forms_and_stops(spaced) if form]

    def explain_split(self, query: str) -> str:
        """Why a query can be no word of this corpus, or nothing."""
        parts = self.tokenize(query)
        if len(parts) < 2:
            return ""
        return (
            f"The tokenizer splits it into: {', '.join(parts)}. "
            "Ask for one of those, or list it in data.dictionary and train again."
        )

    def spaced(self, texts: list[str], segment: bool) -> list[str]:
        """The texts with spaces between their words, and none inside a term."""
        if not (texts and (segment or self._joiner)):
            return texts
        # Many texts in one call leave the interpreter free for longer. A silent mark cannot be in any of them.
        return self._respace(_BETWEEN_TEXTS.join(map(words.without_silent_marks, texts)), segment)[0].split(
            _BETWEEN_TEXTS
        )

    def locate(self, text: str, segment: bool, places: np.ndarray) -> tuple[str, np.ndarray]:
        """The text without its silent marks, and where the words at these places start and end in that, as (n, 2)."""
        import pyarrow as pa
        import pyarrow.compute as pc

        text = words.without_silent_marks(text)
        spaced, origin = self._respace(text, segment)
        # No word has a space in it, and a piece of letters alone is one word. So most of the text is only counted.
        pieces = pc.split_pattern(pa.scalar(spaced.replace("\n", " "), pa.large_string()), " ").values
        counts = np.ones(len(pieces), np.int64)
        lengths = pc.utf8_length(pieces).to_numpy()
        mixed = np.flatnonzero(~pc.utf8_is_alpha(pieces).to_numpy(zero_copy_only=False))
        counts[mixed] = list(map(self._words_in, pieces.take(mixed).to_pylist()))
        words_after = counts.cumsum()
        ends = (lengths + 1).cumsum() - 1
        places = places.clip(max=words_after[-1] - 1)
        spans = np.empty((len(places), 2), np.int64)
        found_in = {}
        for index, piece in enumerate(np.searchsorted(words_after, places, "right").tolist()):
            if piece not in found_in:
                found_in[piece] = [
                    w.span() for w in self._word.finditer(spaced, ends[piece] - lengths[piece], ends[piece])
                ]
            spans[index] = found_in[piece][places[index] - words_after[piece]]
        return text, spans if origin is None else origin[spans - np.arange(2)] + np.arange(2)

    @property
    def _word(self) -> Any:
        return words.VERBATIM_WORD if self.verbatim else words.WORD

    @cached_property
    def _words_in(self) -> Callable[[str], int]:
        find = self._word.findall
        return lru_cache(maxsize=500_000)(lambda piece: len(find(piece)))

    def _respace(self, text: str, segment: bool) -> tuple[str, np.ndarray | None]:
        """Also gives, for each character of the result, its place in `text`."""
        origin = None
        for step in (self._segmenter if segment else None, self._joiner):
            if step and text:
                text, places = step(text)
                origin = places if origin is None else origin[places]
        return text, origin
