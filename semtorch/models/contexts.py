"""The settings of a model whose contexts may be frames, such as n-grams or parses, in place of a window."""

from dataclasses import dataclass, replace
from typing import Any, Self

from semtorch.models.interface import Model
from semtorch.settings import check_choice, check_range

WINDOW = 5
_FRAMES = {
    "ngrams": "wildcard {ngram}-grams",
    "arcs": "dependency arcs",
    "frames": "dependency frames",
    "disjuncts": "Link Grammar disjuncts",
}
_PARSED = ("arcs", "frames", "disjuncts")


@dataclass
class ModelWithFrames(Model):
    contexts: str | None = None  # None is a window, or n-grams for a model that has no window
    ngram: int = 3
    labels: bool | None = None  # None names the relations of single arcs only
    parser: str | None = None  # a spaCy pipeline

    @property
    def frames(self) -> str | None:
        """Their kind; None for a window."""
        return None if self.contexts == "window" else self.contexts

    def check(self) -> None:
        check_choice("model.contexts", self.contexts, (None, "window", *_FRAMES))
        check_choice("model.labels", self.labels, (None, True, False))
        check_range("model.ngram", self.ngram, 2, 100)

    def used_settings(self) -> list[str]:
        unused = () if self.frames else ("ngram", "labels", "parser")
        return [name for name in super().used_settings() if name not in unused]

    def on_tokens_alone(self) -> Self:
        return replace(self, contexts=None) if self.contexts in _PARSED else self

    def describe_frames(self, metrics: dict[str, Any]) -> str:
        """A further sentence, or nothing."""
        if not (self.frames and metrics.get("frames")):
            return ""
        kind = _FRAMES[self.frames].format(ngram=self.ngram)
        return f" In place of a window, their contexts were {metrics['frames']:,} {kind}."
