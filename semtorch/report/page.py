"""report.html: one file that holds its data, its style and its script, and asks the network for nothing."""

import base64
import hashlib
import json
import logging
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import pandas as pd

from semtorch.corpus.readers.word_lists import named_words
from semtorch.errors import NotFoundError
from semtorch.explore.frames import changed_frames
from semtorch.explore.neighbours import Neighbour, neighbours_of, path
from semtorch.explore.quotes import examples, typical_uses
from semtorch.explore.resampling import Resampler
from semtorch.explore.study import Study
from semtorch.explore.trajectories import word_trajectory
from semtorch.explore.uses import columns_by, sample_uses
from semtorch.files import replacing
from semtorch.report.methods import methods_paragraph
from semtorch.report.privacy import changes_without_quotes, senses_without_quotes
from semtorch.settings import ReportSettings

log = logging.getLogger(__name__)

_NEIGHBOURS = 8
_EXAMPLES = 3
_TABLE = ["word", "change", "q_value", "shape", "change_point", "change_point_earliest", "change_point_latest"]
_TABLE += ["peak_period", "flags", "count", "note"]


def write_page(
    target: Path, study: Study, metrics: dict[str, Any], senses: pd.DataFrame | None, settings: ReportSettings
) -> None:
    named = []
    unknown = []
    for word in named_words(settings.words, "report.words"):
        try:
            named.append(study.index(word))
        except NotFoundError as error:
            log.warning("report.words: %s", error)
            unknown.append(str(error))
    words = [word for word in dict.fromkeys([*study.top_words(settings.top), *named]) if study.shown(word).any()]
    table = (study.changes if settings.quotes else changes_without_quotes(study.changes)).reindex(columns=_TABLE)
    unscored = [study.vectors.words[word] for word in words if pd.isna(study.finding(word)["word"])]
    table = pd.concat([table, pd.DataFrame({"word": unscored})]) if unscored else table
    data = {
        "ordered": study.ordered,
        "contextual": study.usages is not None,
        "periods": [
            {key: period.get(key) for key in ("name", "documents", "tokens")} for period in study.header["periods"]
        ],
        "summary": {key: metrics.get(key) for key in ("significant_words", "test_note", "documents_left_out", "units")},
        "notes": [*filter(None, [metrics.get("test_design")]), *unknown],
        "methods": methods_paragraph(study.header, metrics, settings.quotes),
        "table": _columns(table.assign(key=[_key(study, word) for word in table["word"]])),
        "words": _sections(study, words, senses, settings.quotes) if words else {},
    }
    page = asset("page.html")
    style = asset("page.css")
    script = asset("charts.js") + asset("page.js")
    # Escaped so, no text can end the element that holds it. The policy lets only our own script run.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    with replacing(target) as scratch:
        html = Template(page).substitute(style=style, script=script, data=text, digest=digest)
        scratch.write_text(html, encoding="utf-8", newline="\n")


def asset(name: str) -> str:
    return (files("semtorch.report") / "assets" / name).read_text("utf-8")


def _key(study: Study, word: str) -> int:
    return -1 if (index := study.find(word)) is None else index


def _columns(table: Any, *without: str) -> dict[str, list[Any]]:
    """By column, with four digits and null for unknown."""

    def short(value: Any) -> Any:
        if value is pd.NA or value != value:
            return None
        return float(f"{value:.4g}") if isinstance(value, float) and not value.is_integer() else value

    kept = {name: column for name, column in table.items() if name not in without}
    return {name: list(map(short, c if isinstance(c, list) else c.tolist())) for name, c in kept.items()}


def _sections(study: Study, words: list[int], senses: pd.DataFrame | None, quotes: bool) -> dict[int, Any]:
    has_texts = study.why_no_texts is None
    sections = dict[int, dict[str, Any]]()
    typical = []
    resampler = Resampler(study) if has_texts else None
    all_uses = sample_uses(study, words) if has_texts else [None] * len(words)
    # In a contextual run only the targets have vectors, and the nearest of those say nothing.
    all_near = neighbours_of(study, words, _NEIGHBOURS) if study.usages is None else [None] * len(words)
    for word, uses, near in zip(words, all_uses, all_near, strict=True):
        name = study.vectors.words[word]
        sections[word] = {"trajectory": _columns(word_trajectory(study, word, uses, resampler), "word", "period")}
        if near is not None:
            sections[word] |= {"neighbours": _lists(near), "path": _columns(path(study, word, near))}
        if study.vectors.frames and quotes:  # a frame is a few words of the text
            sections[word]["frames"] = _columns(changed_frames(study, word, _NEIGHBOURS))
        if senses is not None:
            own = senses[senses["word"] == name]
            sections[word]["senses"] = _columns(own if quotes else senses_without_quotes(own), "word")
        if uses is not None and quotes:
            typical.append(typical_uses(study, uses, _EXAMPLES))
    if typical:
        names = [study.vectors.words[word] for word in words]
        for word, (rows, columns) in zip(words, columns_by(examples(study, typical), "word", names), strict=True):
            if len(rows):
                sections[word]["examples"] = _columns(columns, "word")
    return sections


def _lists(near: list[Neighbour]) -> list[list[Any]]:
    """For each period: its name, its neighbours, the places of those gained, and those lost."""
    lists: dict[str, list[Any]] = {}
    for _, period, _, other, _, status in near:
        kept, gained, lost = lists.setdefault(period, [period, [], [], []])[1:]
        gained += [len(kept)] if status == "gained" else []
        (lost if status == "lost" else kept).append(other)
    return list(lists.values())
