"""Whether documents that share a value, such as an author or a year, are alike, and how much that would mislead a test.

Likeness is the cosine between two documents' word frequencies, each less the corpus's. It is measured on a sample of
pairs, so its cost does not grow with the corpus.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from semtorch.change.significance.units import Units, make_contrasts
from semtorch.corpus.corpus import Corpus
from semtorch.corpus.dates.spellings import Precision
from semtorch.vectors.search import normalize_rows, row_products

_PAIRS = 1500
_LEAST_PAIRS = 10
_PROFILE_TOKENS = 500
_PROFILE_DIM = 1024
_LEAST_Z = 4.0  # a table may have dozens of columns
_BEYOND_TIME = 0.5  # the share of a likeness that nearness in time must leave unexplained
_LAG_MARGIN = 0.1
_LEAP_DAYS = 2
_SEED = 0  # what is found belongs to the corpus, and must not come and go with a run's seed
_TRIES = 6
_PERMUTATIONS = 40
_DAYS_APART = 10**8  # puts each group on a stretch of its own of one axis


class Dependence:
    """Every array has an entry for each of `corpus.documents()`. A `values` array holds codes from 0."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.documents = corpus.documents()
        store = corpus.store
        self.period = corpus.document_period[self.documents].astype(np.int64)
        self.sizes = np.diff(store.document_offsets)[self.documents]
        self.dated = bool((store.documents["precision"].to_numpy()[self.documents] != Precision.UNDATED).all())
        self.day = store.documents["day"].to_numpy()[self.documents].astype(np.int64) * self.dated

    @cached_property
    def _order(self) -> np.ndarray:
        return np.argsort(self.corpus.content_hashes(self.documents, _SEED), kind="stable")

    def likeness_within_periods(self, values: np.ndarray, apart: np.ndarray | None = None) -> float:
        """How much more alike documents of one value are than others of their period; 0 if that may be chance.

        Pairs that share their code in `apart` are not compared.
        """
        random = np.random.default_rng(_SEED)
        first, second = self._pairs(values * (self.period.max() + 1) + self.period, apart, random)
        other = self._draw(self.period, self.period[first], self.period[first], random)
        differs = values[other] != values[first]
        if apart is not None:
            differs &= apart[other] != apart[first]
        return self._gap((first, second), (first[differs], other[differs]))

    def likeness_beyond_time(self, values: np.ndarray, apart: np.ndarray, may_be_sources: bool) -> float:
        """How much more alike documents of one value are than others just as far apart in time; 0 if not clearly.

        A column of decades gives 0, and one of presidents does not. Where no such others exist, as when each period
        has one value and a gap lies between them, the values count only if they `may_be_sources`.
        """
        random = np.random.default_rng(_SEED)
        first, second = self._pairs(values, apart, random)
        other = self._as_far_apart(first, second, values, apart, random)
        matched = other >= 0
        if matched.sum() >= _LEAST_PAIRS:
            gap = self._gap((first[matched], second[matched]), (first[matched], other[matched]))
            if gap and self.corpus.spans is not None:  # a shock in the year that a decade ends makes a small gap too
                return gap if gap >= _BEYOND_TIME * self._decay(first, second) else 0.0
            return gap
        if not may_be_sources or self.corpus.spans is None:
            return 0.0
        other = self._order[random.integers(len(values), size=len(first))]
        differs = values[other] != values[first]
        gap = self._gap((first, second), (first[differs], other[differs]))
        if not gap:
            return 0.0
        further = self._lag(first[differs], other[differs]).mean() - self._lag(first, second).mean()
        return gap if gap - self._loss_per_lag(first, second) * further >= _BEYOND_TIME * gap else 0.0

    def inflation(self, values: np.ndarray, likeness: float, units: Units, likeness_in_units: float) -> float:
        """How many times larger the real periods' difference is than a permutation's, if nothing changed."""
        units = units.permuted()
        unit = units.of_document[self.documents]
        by_value = sparse.csr_array((self.sizes.astype(float), (values, unit)))
        tokens = np.bincount(unit, self.sizes)
        # A long document counts as many profiles, which share no more than two documents of one value do.
        own = np.bincount(unit, self.sizes * np.minimum(self.sizes, _PROFILE_TOKENS).astype(float))
        own = own + likeness_in_units * tokens**2
        periods = np.vstack([units.period, units.permute(np.random.default_rng(_SEED), _PERMUTATIONS)])
        worst = 1.0
        for contrast in make_contrasts(len(self.corpus.periods), self.corpus.ordered):
            inside = contrast[periods]  # (permutations, units)
            share = inside @ tokens / tokens.sum()
            if 0 < share[0] < 1:
                weights = inside - share[:, None]
                variance = weights**2 @ own + likeness * np.square(by_value @ weights.T).sum(axis=0)
                variance /= share * (1 - share)
                worst = max(worst, variance[0] / variance[1:].mean())
        return worst

    def spanning_share(self, values: np.ndarray) -> float:
        """The share of the variance of the periods that lies within values: 0 if each value keeps to one period."""
        tokens = sparse.csr_array((self.sizes.astype(float), (values, self.period)))
        periods = np.arange(tokens.shape[1])
        codes = periods[:, None].astype(float) if self.corpus.ordered else np.eye(len(periods))
        squares = tokens.sum(axis=0) @ np.square(codes).sum(axis=1)
        sums = tokens @ codes
        totals = tokens.sum(axis=1)
        within = squares - (np.square(sums).sum(axis=1) / totals.clip(min=1)).sum()
        return within / (squares - np.square(sums.sum(axis=0)).sum() / totals.sum())

    def cuts_across(self, values: np.ndarray, units: np.ndarray) -> bool:
        """Whether periods have several values, and the documents of a value mostly lie in different units."""
        if len(np.unique(values * (self.period.max() + 1) + self.period)) < 2 * (self.period.max() + 1):
            return False
        tokens = sparse.csr_array((self.sizes.astype(float), (values, units)))
        return (tokens * tokens).sum() < np.square(tokens.sum(axis=1)).sum() / 2

    def _pairs(
        self, values: np.ndarray, apart: np.ndarray | None, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        shared = self._order[np.bincount(values)[values[self._order]] > 1]
        if not len(shared):
            return shared, shared
        first = random.choice(shared, _PAIRS, p=self.sizes[shared] / self.sizes[shared].sum())
        second = self._draw(values, values[first], values[first], random)
        distinct = first != second if apart is None else apart[first] != apart[second]
        return first[distinct], second[distinct]

    def _draw(self, keys: np.ndarray, low: np.ndarray, high: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """For each range of keys, a random document in it, or -1."""
        order = self._order[np.argsort(keys[self._order], kind="stable")]
        start = np.searchsorted(keys[order], low)
        stop = np.searchsorted(keys[order], high, "right")
        places = start + (random.random(np.shape(start)) * (stop - start)).astype(int)
        return np.where(stop > start, order.take(places, mode="clip"), -1)

    def _as_far_apart(
        self, first: np.ndarray, second: np.ndarray, values: np.ndarray, apart: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """A document of another value that is as far from `first` as `second` is, in the same group; or -1."""
        stretch = self.period * _DAYS_APART * (self.corpus.spans is None)
        lag = self.day[second] - self.day[first]
        direction = np.repeat([1, -1], _TRIES)[:, None]
        middle = stretch[second] + self.day[first] + direction * lag
        margin = _LAG_MARGIN * np.abs(lag) + _LEAP_DAYS
        drawn = self._draw(stretch + self.day, middle - margin, middle + margin, random)
        usable = (drawn >= 0) & (values[drawn] != values[first]) & (apart[drawn] != apart[first])
        return np.where(usable.any(axis=0), drawn[usable.argmax(axis=0), np.arange(len(first))], -1)

    def _lag(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Likeness falls about evenly with the root of the days between."""
        return np.sqrt(np.abs(self.day[first] - self.day[second]))

    def _loss_per_lag(self, first: np.ndarray, second: np.ndarray) -> float:
        lag = self._lag(first, second)
        return max(0.0, -np.polyfit(lag, self._cosines(first, second), 1)[0]) if np.ptp(lag) else 0.0

    def _decay(self, first: np.ndarray, second: np.ndarray) -> float:
        """The likeness that these pairs have lost to time, on average."""
        return self._loss_per_lag(first, second) * self._lag(first, second).mean()

    def _gap(self, alike: tuple[np.ndarray, np.ndarray], others: tuple[np.ndarray, np.ndarray]) -> float:
        means = []
        variance = 0.0
        for first, second in (alike, others):
            # A small corpus has few pairs, which are drawn again and again.
            times = np.unique(np.sort([first, second], axis=0), axis=1, return_counts=True)[1]
            if len(times) < _LEAST_PAIRS:
                return 0.0
            cosines = self._cosines(first, second)
            means.append(cosines.mean())
            variance += cosines.var() * np.square(times / times.sum()).sum()
        gap = float(means[0] - means[1])
        return gap if gap > _LEAST_Z * np.sqrt(variance) else 0.0

    def _cosines(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        chosen, place = np.unique([first, second], return_inverse=True)
        profiles = self._profiles(chosen)
        return row_products(*profiles[place.reshape(2, -1)])

    @cached_property
    def _expected(self) -> np.ndarray:
        totals = self.corpus.counts.sum(axis=0)
        return (np.bincount(np.arange(len(totals)) % _PROFILE_DIM, totals, _PROFILE_DIM) / totals.sum()).astype("f4")

    def _profiles(self, chosen: np.ndarray) -> np.ndarray:
        """Pearson residuals of words from all over each document, with the vocabulary folded into a short vector."""
        store = self.corpus.store
        sizes = self.sizes[chosen, None]
        steps = np.arange(_PROFILE_TOKENS)
        taken = np.minimum(sizes, _PROFILE_TOKENS)
        positions = store.document_offsets[self.documents[chosen], None] + steps * sizes // taken
        words = self.corpus.word_of_type[np.asarray(store.tokens).take(positions, mode="clip")]
        cells = (np.arange(len(chosen))[:, None] * _PROFILE_DIM + words % _PROFILE_DIM)[(steps < taken) & (words >= 0)]
        counts = np.bincount(cells, minlength=len(chosen) * _PROFILE_DIM).reshape(len(chosen), -1).astype("f4")
        return normalize_rows(
            (counts - counts.sum(axis=1, keepdims=True) * self._expected) / np.sqrt(self._expected + 1e-12)
        )
