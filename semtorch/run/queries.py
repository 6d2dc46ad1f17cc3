"""The questions that a run answers about its words. Each gives a DataFrame, which `semtorch.plot` can draw."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from semtorch.explore.study import Study

Words = str | Sequence[str]


class Queries:
    """The part of `Run` that needs pandas, and often the texts. A period is its name, or any date inside it."""

    @property
    def study(self) -> "Study":
        raise NotImplementedError

    def trajectory(self, words: Words) -> "pd.DataFrame":
        """By period: the `distance` from the word's first period, its interval, what `chance` gives, and its rate."""
        from semtorch.explore.trajectories import trajectory

        return trajectory(self.study, words)

    def similarity(self, word: str, others: Words) -> "pd.DataFrame":
        """By period: how alike the uses of `word` and of each other word are, with an interval."""
        from semtorch.explore.trajectories import similarity

        return similarity(self.study, word, others)

    def axis(self, words: Words, start: Words, end: Words) -> "pd.DataFrame":
        """By period: each word's `position` between two lists of words, with an interval. Positive is nearer `end`."""
        from semtorch.explore.trajectories import axis

        return axis(self.study, words, start, end)

    def neighbours(self, words: Words, topn: int = 10) -> "pd.DataFrame":
        """By period: the nearest words, and those gained and lost."""
        from semtorch.explore.neighbours import neighbours

        return neighbours(self.study, words, topn)

    def map(self, word: str) -> "pd.DataFrame":
        """Points in a plane: the word's path, and its neighbours along the way."""
        from semtorch.explore.neighbours import word_map

        return word_map(self.study, word)

    def counterparts(
        self, word: str, period: str | int, target: str | int | None = None, topn: int = 10
    ) -> "pd.DataFrame":
        """What in `target` was like `word` in `period`: `run.counterparts("internet", 2010, 1960)`."""
        from semtorch.explore.neighbours import counterparts

        return counterparts(self.study, word, period, target, topn)

    def collocates(self, word: str, topn: int = 10, window: int = 5) -> "pd.DataFrame":
        """By period: the words that most typically stand within `window` places."""
        from semtorch.explore.collocates import collocates

        return collocates(self.study, word, topn, window)

    def examples(self, word: str, topn: int = 3) -> "pd.DataFrame":
        """Sentences typical of the word before its change, and after it."""
        from semtorch.errors import check_count
        from semtorch.explore.quotes import examples, typical_uses
        from semtorch.explore.uses import sample_uses

        (uses,) = sample_uses(self.study, [self.study.index(word)])
        return examples(self.study, [typical_uses(self.study, uses, check_count(topn))])

    def frames(self, word: str, topn: int = 10) -> "pd.DataFrame":
        """For model=features: the frames that the word gained and lost across its change."""
        from semtorch.explore.frames import changed_frames

        return changed_frames(self.study, self.study.index(word), topn)

    def stalk(self, query: str, **options: Any) -> str:
        """Every observation of a word, lined up on it. The options are those of `concordance`."""
        from semtorch.explore.frames import lined_up

        return lined_up(self.concordance(query, **options))

    def concordance(
        self,
        query: str,
        period: str | int | None = None,
        near: str | None = None,
        filter: str | Mapping[str, Any] | None = None,
        limit: int | None = None,
    ) -> "pd.DataFrame":
        """The uses of a word or phrase in their sentences. `near` is a word of the sentence; `filter` is on columns."""
        from semtorch.explore.quotes import concordance

        return concordance(self.study, query, period, near, filter, limit)
