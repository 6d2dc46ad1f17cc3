"""One period's vectors where each dimension is a frame that a linguist can read."""

from typing import TYPE_CHECKING, Any

import numpy as np

from semtorch.errors import SemtorchError, check_count
from semtorch.vectors.frames import Frames, write_vector
from semtorch.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    import pandas as pd

MEASURES = ("cosine", "dot", "jaccard")
_MOST_CLUSTERED = 10_000


class FeatureVectors(WordVectors):
    """Jaccard is the weighted kind, Σ min / Σ max. A word with no frame is NaN from all others."""

    def __init__(self, frames: Frames, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.frames = frames  # with this period's rows

    def features(self, word: str) -> "pd.DataFrame":
        """The word's frames, heaviest first."""
        import pandas as pd

        counts, weights = (rows[[self.get_index(word)]] for rows in (self.frames.counts, self.vectors))
        table = pd.DataFrame(
            {"frame": self.frames.names.take(counts.indices).to_pylist(), "count": counts.data.astype(int)}
        )
        table["weight"] = pd.Series(weights.data, weights.indices).reindex(counts.indices, fill_value=0).to_numpy()
        return table.sort_values(["weight", "count", "frame"], ascending=[False, False, True], ignore_index=True)

    def notation(self, word: str, notation: str = "bra-ket", topn: int = 10) -> str:
        """`notation` is bra-ket, tensor or link-grammar."""
        frames = self.features(word).query("weight > 0")
        text = write_vector(
            self.index_to_key[self.get_index(word)],
            frames[["frame", "weight"]].head(check_count(topn)).to_numpy(),
            notation,
        )
        return text + (f" and {len(frames) - topn:,} more" if len(frames) > topn else "")

    def _against(self, word: str, rows: Any, measure: str) -> np.ndarray:
        if measure not in MEASURES:
            raise SemtorchError(f"There is no measure {measure}. Choose one of: {', '.join(MEASURES)}.")
        own = self.vectors[[self.get_index(word)]].astype(float)
        shared = rows[:, own.indices].astype(float)
        if measure == "jaccard":
            shared.data = np.minimum(shared.data, own.data[shared.indices])
            sizes = rows.sum(axis=1, dtype=float)
            above = shared.sum(axis=1)
            below = sizes + own.sum() - above
        else:
            sizes = np.sqrt(rows.astype(float).power(2).sum(axis=1))
            above = shared @ own.data
            below = sizes * np.linalg.norm(own.data) if measure == "cosine" else np.ones(len(sizes))
        return above / np.where((sizes > 0) & (own.nnz > 0), below, np.nan)

    def similarity(self, first: str, second: str, measure: str = "cosine") -> float:
        return float(self._against(first, self.vectors[[self.get_index(second)]], measure)[0])

    def most_similar(
        self, positive: Any = (), negative: Any = (), topn: int = 10, measure: str = "cosine"
    ) -> list[tuple[str, float]]:
        """Only words that share a frame with the query. The other measures take one word."""
        if measure == "cosine":
            return [(word, value) for word, value in super().most_similar(positive, negative, topn) if value > 0]
        if negative or not isinstance(positive, str):
            raise SemtorchError(f"measure={measure} takes one word.")
        values = np.nan_to_num(self._against(positive, self.vectors, measure))
        values[self.get_index(positive)] = 0
        return [
            (self.index_to_key[row], float(values[row]))
            for row in np.argsort(-values, kind="stable")[:topn]
            if values[row] > 0
        ]

    def why_similar(self, first: str, second: str) -> "pd.DataFrame":
        """The shared frames, with each one's `part` of the cosine. The parts add up to it."""
        a = self.features(first)
        b = self.features(second)
        table = a.merge(b, on="frame", suffixes=("_first", "_second"))
        table["product"] = table["weight_first"].astype(float) * table["weight_second"]
        table = table[table["product"] > 0]
        table = table.assign(
            part=table["product"]
            / np.linalg.norm(a["weight"].astype(float))
            / np.linalg.norm(b["weight"].astype(float))
        )
        return table.sort_values("part", ascending=False, kind="stable", ignore_index=True)

    def classes(self, count: int | None = None, words: int = 2000) -> "pd.DataFrame":
        """The most frequent words in `count` classes, by Ward's method, with each class's typical frames."""
        import pandas as pd
        from scipy.cluster import hierarchy
        from scipy.spatial.distance import squareform

        rows = np.flatnonzero(np.diff(self.vectors.indptr))[: min(check_count(words), _MOST_CLUSTERED)]
        if len(rows) < 2:
            raise SemtorchError("Classes take two words that have frames. Lower data.min_count, or use more text.")
        normalized = self.normalized[rows]
        count = max(2, round(len(rows) ** 0.5)) if count is None else check_count(count)
        chords = np.sqrt(squareform((2 - 2 * (normalized @ normalized.T).toarray()).clip(min=0), checks=False))
        labels = pd.factorize(hierarchy.fcluster(hierarchy.ward(chords), count, "maxclust"))[0] + 1
        typical = {}
        for label in np.unique(labels):
            weights = normalized[labels == label].sum(axis=0)
            best = np.argpartition(-weights, min(3, len(weights) - 1))[:3]
            typical[label] = "; ".join(
                self.frames.names.take(best[np.argsort(-weights[best])][: np.count_nonzero(weights)]).to_pylist()
            )
        table = pd.DataFrame({"class": labels, "word": [self.index_to_key[row] for row in rows]})
        return table.assign(frames=table["class"].map(typical)).sort_values("class", kind="stable", ignore_index=True)
