"""The tasks that ask a run about some words. In Python, the run's own methods give the same tables."""

from pathlib import Path
from typing import Any

import pandas as pd

from semtorch.corpus.readers.word_lists import named_words
from semtorch.errors import SemtorchError
from semtorch.explore.analogies import read_analogies, score_analogies
from semtorch.explore.frames import lined_up
from semtorch.run.run import Run
from semtorch.tasks.results import Result
from semtorch.tasks.showing import as_text, sentences, word_lists

_SHOWN_SENTENCES = 20


def _require(task: str, **values: Any) -> None:
    if missing := [f"task.{key}=" for key, value in values.items() if value in (None, "", [])]:
        raise SemtorchError(f"task={task} needs {' and '.join(missing)}. See docs/exploring.md.")


def word(run: Run, word: str) -> Result:
    """All about one word."""
    _require("word", word=word)
    study = run.study
    index = run.study.index(word)
    trajectory = run.trajectory(word)
    finding = pd.Series(study.finding(index), dtype=object).dropna()
    details = {}
    drawn = {"trajectory": trajectory}
    shown = [as_text(trajectory.drop(columns=["word", "change_point"]).dropna(axis=1, how="all"))]
    if "change" in finding:
        shown.insert(
            0, as_text(finding.filter(["word", "change", "q_value", "shape", "change_point", "flags"]).to_frame().T)
        )
    if run.usages is None:
        details["neighbours"] = run.neighbours(word)
        drawn["map"] = run.map(word)
        shown.append(f"Neighbours\n{word_lists(details['neighbours'], 'neighbour')}")
    if run.vectors.frames:
        details["frames"] = frames = run.frames(word)
        shown += [f"Frames {status}: {'; '.join(found)}" for status, found in frames.groupby("status")["frame"]]
    if study.why_no_texts is None:
        details["examples"] = run.examples(word)
        shown += [
            f"Typical {side}\n{sentences(rows)}" for side, rows in details["examples"].groupby("side", sort=False)
        ]
    if run.usages is not None and len(senses := run.senses().loc[lambda t: t["word"] == study.vectors.words[index]]):
        details["senses"] = senses
        names = "sense " + senses["sense"].astype(str)
        shares = senses.filter(like="share_").set_axis(run.periods, axis=1).assign(word=names)
        drawn["senses"] = study.table("senses", word, shares.melt("word", var_name="period", value_name="share"))
        shown.append(as_text(senses.filter(regex="^(sense|status|share_.*)$")))
        changed = senses.reindex(columns=["sense", "status", "earliest"]).dropna()
        shown += [f"Sense {number} was {status}. Earliest sampled: {use}" for number, status, use in changed.to_numpy()]
    metrics = finding.to_dict() | {"word": study.vectors.words[index]}
    return Result("word", metrics, trajectory, details, shown="\n\n".join(shown), drawn=drawn)


def pair(run: Run, word: str, others: Any) -> Result:
    _require("pair", word=word, others=others)
    table = run.similarity(word, named_words(others, "task.others"))
    return Result("pair", {"word": word}, table, drawn={"pair": table})


def axis(run: Run, words: Any, start: Any, end: Any) -> Result:
    lists = {"words": words, "start": start, "end": end}
    _require("axis", **lists)
    table = run.axis(*(named_words(given, f"task.{key}") for key, given in lists.items()))
    return Result("axis", {"axis": table.attrs["title"]}, table, drawn={"axis": table})


def neighbours(run: Run, words: Any, topn: int = 10) -> Result:
    _require("neighbours", words=words)
    table = run.neighbours(named_words(words, "task.words"), topn)
    drawn = {"neighbours": table} if table["word"].nunique() == 1 else {}
    shown = word_lists(table[table["word"].isin(table["word"].unique()[:10])], "neighbour")
    return Result("neighbours", {"words": table["word"].nunique()}, table, shown=shown, drawn=drawn)


def counterparts(
    run: Run, word: str = "", period: str = "", target: str | None = None, topn: int = 10, path: str | None = None
) -> Result:
    """With `path`, how often the counterparts are those of a file of temporal analogies."""
    if path:
        metrics, items = score_analogies(run.study, read_analogies(Path(path).expanduser()))
        return Result("counterparts", metrics, pd.DataFrame([metrics]), {"items": items})
    _require("counterparts", word=word, period=period)
    table = run.counterparts(word, period, target, topn)
    shown = word_lists(table, "counterpart")
    return Result("counterparts", {"of": table.attrs["title"]}, table, shown=shown, drawn={"counterparts": table})


def collocates(run: Run, word: str, topn: int = 10, window: int = 5) -> Result:
    _require("collocates", word=word)
    table = run.collocates(word, topn, window)
    return Result(
        "collocates", {"word": word}, table, shown=word_lists(table, "collocate"), drawn={"collocates": table}
    )


def concordance(
    run: Run,
    word: str,
    period: str | None = None,
    near: str | None = None,
    filter: str | None = None,
    limit: int | None = 1000,
) -> Result:
    """As `Run.concordance`, but a sample unless `limit` is None."""
    _require("concordance", word=word)
    table = run.concordance(word, period, near, filter, limit)
    found = table.attrs["matches"]
    step = -(-len(table) // _SHOWN_SENTENCES) or 1
    sample = f" The file has a random {len(table):,}; task.limit=null gives all." if found > len(table) else ""
    conclusion = f"{found:,} uses match.{sample}"
    return Result("concordance", {"matches": found}, table, shown=lined_up(table[::step]), conclusion=conclusion)
