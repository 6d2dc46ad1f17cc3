"""A base of conceptual vectors: what `model=concepts` learns, and the questions that it answers."""

from functools import cached_property
from typing import Any

import pandas as pd

from semtorch.concepts.opposites import Opposites
from semtorch.concepts.senses import disagreements, disambiguate
from semtorch.concepts.vectors import ConceptualVectors, Item
from semtorch.errors import check_count


class Base(ConceptualVectors):
    """Conceptual vectors, with the opposites and the senses that follow from them."""

    @cached_property
    def _opposites(self) -> Opposites:
        return Opposites(self)

    def antonymy(self, a: Any, b: Any, context: Item | None = None) -> pd.DataFrame:
        """For two words or two lists: a `score` (antonyms from .5), its `kind`, and the opposed `concepts`."""
        firsts = [a] if isinstance(a, str) else a
        seconds = [b] if isinstance(b, str) else b
        return self._opposites.of_pairs(firsts, seconds, context)

    def opposites(self, word: str, context: Item | None = None, topn: int = 10) -> pd.DataFrame:
        """The same for the best opposites in the whole vocabulary: `base.opposites("light", "weight")`."""
        return self._opposites.of_word(word, context, check_count(topn))

    def disambiguate(self, word: str, sentence: str, pos: str | None = None) -> pd.DataFrame:
        """The word's senses, the likeliest in this sentence first. `pos` is noun, verb, adj or adv."""
        return disambiguate(self, word, sentence, pos)

    def coherence(self, topn: int = 1000) -> pd.DataFrame:
        """The senses that disagree most with their stated relations."""
        return disagreements(self).head(check_count(topn))
