"""All that a question about a run's words may draw on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from semtorch.change.usage.space import UsageSpace
from semtorch.compute import Compute
from semtorch.corpus.dates.periods import find_period
from semtorch.drawable import drawable
from semtorch.errors import NotFoundError, SemtorchError, suggest
from semtorch.settings import ChangeSettings, usable_cores
from semtorch.vectors.period_vectors import PeriodVectors
from semtorch.vectors.usages import Usages

if TYPE_CHECKING:
    from semtorch.change.significance.design import Design
    from semtorch.corpus.corpus import Corpus


def _remember(method: Callable[[Any, int], Any]) -> Callable[[Any, int], Any]:
    """For what is asked many times of each word."""

    @wraps(method)
    def remembering(study: "Study", word: int) -> Any:
        if (key := (method.__name__, word)) not in study._remembered:
            study._remembered[key] = method(study, word)
        return study._remembered[key]

    return remembering


@dataclass(repr=False)
class Study:
    vectors: PeriodVectors
    header: dict[str, Any]
    changes: pd.DataFrame
    usages: Usages | None
    saved_space: Callable[[], UsageSpace | None]
    open_corpus: Callable[[], "Corpus"]
    _remembered: dict[tuple[str, int], Any] = field(default_factory=dict)

    @cached_property
    def _opened(self) -> "Corpus | SemtorchError":
        try:
            return self.open_corpus()
        except SemtorchError as error:
            return error

    @property
    def why_no_texts(self) -> str | None:
        return str(self._opened) if isinstance(self._opened, SemtorchError) else None

    @property
    def corpus(self) -> "Corpus":
        if isinstance(self._opened, SemtorchError):
            raise SemtorchError(str(self.why_no_texts))
        return self._opened

    @property
    def periods(self) -> list[str]:
        return self.vectors.periods

    @property
    def ordered(self) -> bool:
        return self.header["ordered"]

    @property
    def seed(self) -> int:
        return self.header["settings"]["seed"]

    @cached_property
    def design(self) -> "Design":
        """The units and the strata of the test."""
        from semtorch.change.significance.design import Design, plan_test

        if "design" in self.header:
            return Design.recorded(self.corpus, self.seed, self.header["design"])
        return plan_test(self.corpus, ChangeSettings(**self.header["settings"]["change"]), self.seed)

    @cached_property
    def space(self) -> UsageSpace:
        """That of the test. A run that has not saved one learns it now, which takes some seconds."""
        if (saved := self.saved_space()) is not None:
            return saved
        from semtorch.change.significance.vocabulary import learn_space  # with torch

        compute = Compute("cpu", usable_cores(), self.seed)
        return learn_space(self.design, self.header["settings"]["change"]["min_count"], compute)

    @cached_property
    def _index_of(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.vectors.words)}

    def find(self, word: str) -> int | None:
        return self._index_of.get(word if word in self._index_of else self.vectors.tokenizer.normalize(str(word)))

    def index(self, word: str) -> int:
        if (index := self.find(word := str(word))) is not None:
            return index
        tokenizer = self.vectors.tokenizer
        absent = f"It is absent, or rarer than data.min_count.{suggest(tokenizer.normalize(word), self.vectors.words)}"
        raise NotFoundError(f"{word!r} is not in the vocabulary. {tokenizer.explain_split(word) or absent}")

    def indices(self, words: str | Sequence[str]) -> list[int]:
        if found := [self.index(word) for word in ([words] if isinstance(words, str | int) else words)]:
            return found
        raise SemtorchError("The list of words is empty. Give at least one.")

    def period_index(self, period: str | int) -> int:
        return find_period(self.header["periods"], period)

    @cached_property
    def _counts_by_word(self) -> Any:
        return None if self.vectors.counts is None else self.vectors.counts.T.tocsr()

    def uses(self, word: int) -> np.ndarray:
        """By period; NaN for vectors that were trained elsewhere."""
        if self._counts_by_word is None:
            return np.full(len(self.periods), np.nan)
        matrix = self._counts_by_word
        counts = np.zeros(len(self.periods), np.int64)
        cells = slice(*matrix.indptr[word : word + 2])
        counts[matrix.indices[cells]] = matrix.data[cells]
        return counts

    def row(self, word: int, period: int) -> int:
        """The word's row of the table, or -1."""
        start, stop = self.vectors.row_offsets[period : period + 2]
        row = start + self.vectors.row_words[start:stop].searchsorted(np.int32(word))
        return int(row) if row < stop and self.vectors.row_words[row] == word else -1

    @_remember
    def rows(self, word: int) -> np.ndarray:
        return np.array([self.row(word, period) for period in range(len(self.periods))])

    @_remember
    def shown(self, word: int) -> np.ndarray:
        """The periods that use the word enough to be scored; for a rare word, those that have a vector."""
        has_vector = self.rows(word) >= 0
        enough = has_vector & (self.uses(word) >= self.header["settings"]["change"]["min_count"])
        if (point := self.finding(word)["change_point"]) in self.periods:
            for side in (slice(self.periods.index(point)), slice(self.periods.index(point), None)):
                if not enough[side].any():  # the test pools thin periods, so a change may lie among them
                    enough[side] = has_vector[side]
        return enough if enough.sum() >= 2 else has_vector

    @cached_property
    def _row_of_changes(self) -> dict[int, int]:
        words = enumerate(map(self.find, self.changes["word"].tolist()))
        return {word: row for row, word in words if word is not None}

    @cached_property
    def _change_rows(self) -> np.ndarray:
        return self.changes.to_numpy(object)

    @_remember
    def finding(self, word: int) -> dict[str, Any]:
        """The word's row of changes.csv; NaN in every column if it has none."""
        if word not in self._row_of_changes:
            return dict.fromkeys(self.changes, np.nan)
        return dict(zip(self.changes, self._change_rows[self._row_of_changes[word]], strict=True))

    def top_words(self, count: int) -> list[int]:
        scored = self.changes["change"].notna().to_numpy()
        return [word for word, row in self._row_of_changes.items() if scored[row]][:count]

    def split(self, word: int) -> np.ndarray | None:
        """For a significant word, which periods the test found to differ most from all the others."""
        ends = [self.finding(word).get(name) for name in ("split_first", "split_last")]
        if ends[0] not in self.periods:
            return None
        first, last = map(self.periods.index, map(str, ends))
        return np.isin(np.arange(len(self.periods)), range(first, last + 1))

    def sides(self, word: int) -> tuple[np.ndarray, np.ndarray]:
        """The periods that best show the word before its change, and after it."""
        shown = np.flatnonzero(self.shown(word))
        finding = self.finding(word)
        if finding["change_point"] in self.periods:
            shown = np.flatnonzero(self.uses(word) > 0)
            later = shown >= self.periods.index(finding["change_point"])
        elif finding["peak_period"] in self.periods:
            later = shown == self.periods.index(finding["peak_period"])
        else:
            later = np.zeros(len(shown), bool)
        if later.any() and not later.all():
            return shown[~later], shown[later]
        third = max(1, len(shown) // 3)
        return shown[:third], shown[third:][-third:]

    def table(self, kind: str, title: str, columns: Any) -> pd.DataFrame:
        return drawable(columns, kind, title, self.ordered)
