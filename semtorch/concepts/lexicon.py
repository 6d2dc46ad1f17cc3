"""The words of a base, and reading a text as those words: their lemmas, phrases and negations."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from semtorch.corpus.text.tokenizer import Tokenizer
from semtorch.errors import NotFoundError, suggest

MARK = "#ant#"
_ENDINGS = re.findall(r"(\w+)>(\w*)", "ies>y ied>y s> es> men>man ed>e ed> ing>e ing> er>e est>e er> est>")
_SURE_ENDINGS = 9  # the others would make `corn` of `corner`
_NEGATIONS = frozenset(
    "not no non never without lack lacks lacking absence devoid opposite unable fail fails failure neither nor "  # noqa: SIM905
    "cannot deficient inability deprive deprived "
    "不 没有 没 无 非 未 缺乏 缺少 pas sans nicht ohne kein keine sin не без".split()
)
_GRAMMAR = frozenset(
    "a an the of to in on at by for from with as or and but if that which who whom whose when where what it its he she "  # noqa: SIM905
    "they we you i his her their our your my him them us me is are was were be been being has have had having do does "
    "did this these those some any such something someone somebody one s t especially usually often used e g etc into "
    "can will would may very characterized marked relating pertaining act state quality manner cause make "
    "become showing so than other 的 了 是 和 或 在".split()
)
_CLAUSE_ENDS = {"but", "that", "which", "who", "when", "because", "in", "on", "for", "by", "from", "with", "as"}
_SCOPE = 3  # words that a negation governs
_CLAUSES = re.compile(r"[;:().!?；。：（）！？]")
_PAUSES = re.compile(r"[,，]|\bnot (?:only|just)\b", re.IGNORECASE)
_CONTRACTED = re.compile(r"\b[a-z]+n['’]t\b", re.IGNORECASE)
_CHINESE_NEGATION = re.compile(r"(没有|[不没无非未])[太很大]?(.+)")
_PREFIXES = (
    "un",
    "in",
    "im",
    "il",
    "ir",
    "non",
    "non-",
    "dis",
    "mis",
    "anti",
    "anti-",
    "de",
    "a",
    "counter",
    "不",
    "非",
    "无",
)
_SWAPS = [
    swap.split("/")
    for swap in "in/ex im/ex in/out in/de en/de en/dis over/under up/down pre/post hyper/hypo pro/anti inter/intra "  # noqa: SIM905
    "micro/macro endo/exo sub/super homo/hetero mono/poly bene/male a/de con/di as/dis".split()
]
_LAST = "\U0010ffff"  # sorts after every letter
SWAPPED = len(_PREFIXES)  # the number of that pattern


class Lexicon:
    def __init__(self, words: list[str], inflections: dict[str, str]) -> None:
        self.words = words
        self.inflections = inflections
        self.index = {word: number for number, word in enumerate(words)}
        self._lemma = lru_cache(maxsize=500_000)(self._find_lemma)
        self.lemmas = lru_cache(maxsize=500_000)(self._find_lemmas)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        chinese = tuple(word for word in self.words if not word.isascii() and "\u3400" <= word[0] < "\ua000")
        return Tokenizer(language="zh" if chinese else None, terms=chinese)

    def find(self, word: str) -> int | None:
        return self._lemma(spelling(word)) if word is not None and word == word else None

    def get(self, word: str) -> int:
        if (found := self.find(word)) is None:
            raise NotFoundError(
                f"{word!r} is in neither the dictionary nor the thesaurus.{suggest(spelling(word), self.words)}"
            )
        return found

    def _find_lemma(self, form: str) -> int | None:
        stems = [form[: -len(ending)] + lemma for ending, lemma in _ENDINGS if form.endswith(ending) and len(form) > 3]
        for candidate in (form, self.inflections.get(form), form.replace("-", ""), form.replace("-", " "), *stems):
            if candidate in self.index:
                return self.index[candidate]
        return None

    def _find_lemmas(self, token: str) -> tuple[int, ...]:
        """A token that is a word itself may still be another's inflection, as `existing` is."""
        stems = [
            token[: -len(ending)] + lemma
            for ending, lemma in _ENDINGS[:_SURE_ENDINGS]
            if token.endswith(ending) and len(token) > 4
        ]
        other = next((self.index[stem] for stem in (self.inflections.get(token), *stems) if stem in self.index), None)
        return tuple(word for word in dict.fromkeys([self._lemma(token), other]) if word is not None)

    def read(self, text: str) -> Iterator[tuple[int, float, bool]]:
        """Each content word, its share of its token, and whether a negation or an antonym mark governs it."""
        for clause in _CLAUSES.split(_CONTRACTED.sub("not", text)):
            marked = enumerate(re.split(MARK, clause, flags=re.IGNORECASE))
            for number, part in ((number, part) for number, stretch in marked for part in _PAUSES.split(stretch)):
                tokens = self._tokens(part)
                governed = 0
                at = 0
                while at < len(tokens):
                    token = tokens[at]
                    phrase = self.index.get(" ".join(tokens[at : at + 2])) if at + 1 < len(tokens) else None
                    if token in _NEGATIONS or tokens[at : at + 2] in (["free", "from"], ["free", "of"]):
                        governed = _SCOPE
                    elif token in _CLAUSE_ENDS and governed < _SCOPE:
                        governed = 0
                    elif token not in _GRAMMAR:
                        is_phrase = phrase is not None and tokens[at + 1] not in _GRAMMAR
                        found = (phrase,) if phrase is not None and is_phrase else self.lemmas(token)
                        yield from ((word, 1 / len(found), bool(number or governed)) for word in found)
                        governed = max(governed - 1, 0)
                        at = at + is_phrase
                    at += 1

    def _tokens(self, text: str) -> list[str]:
        """The segmenter keeps 不热 whole. Unless the base has it so, it is a negation and a word."""
        tokens = self.tokenizer.tokenize(text)
        if self.tokenizer.language is None:
            return tokens
        splits = [
            token not in self.index and token not in _NEGATIONS and _CHINESE_NEGATION.fullmatch(token)
            for token in tokens
        ]
        return [
            part for token, split in zip(tokens, splits, strict=True) for part in (split.groups() if split else [token])
        ]

    def negated_forms(self) -> Iterable[tuple[int, int, int]]:
        """Pairs of words that look opposed, as happy and unhappy do, with the number of their pattern."""
        words = sorted(self.index)

        def rests(start: str) -> list[str]:
            return [word[len(start) :] for word in words[bisect_left(words, start) : bisect_left(words, start + _LAST)]]

        pairs = [
            (rest, prefix + rest, pattern)
            for pattern, prefix in enumerate(_PREFIXES)
            for rest in rests(prefix)
            if len(rest) > 2 or not rest.isascii()
        ]
        pairs += [(a + rest, b + rest, SWAPPED) for a, b in _SWAPS for rest in rests(a) if len(rest) > 2]
        for word in (word for word in words if word.endswith("less")):
            stem = word.removesuffix("less")
            pairs += [(other, word, SWAPPED + 1) for other in (stem, f"{stem}ful") if other.removesuffix("ful") == stem]
        index = self.index
        return [(index[a], index[b], pattern) for a, b, pattern in pairs if a in index and b in index]


def spelling(word: str) -> str:
    return " ".join(map(_PLAIN.word_of, str(word).replace("_", " ").split()))


_PLAIN = Tokenizer()
