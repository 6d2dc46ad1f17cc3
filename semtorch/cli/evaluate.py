"""evaluate.py and semtorch-evaluate."""

import importlib
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from semtorch.cli.launch import launch
from semtorch.errors import SemtorchError
from semtorch.settings import TrainSettings, build_settings, setting_types
from semtorch.task_settings import TASKS

if TYPE_CHECKING:
    from semtorch.tasks.results import Result

USAGE = """Question, score, export or judge a run. checkpoint= takes a run folder or a .ckpt file.

Examples:
  PROGRAM checkpoint=runs/news task=word task.word=climate figures=png,pdf
      its trajectory, neighbours and sentences; see also task=pair, axis, collocates and concordance
  PROGRAM checkpoint=runs/news task=counterparts task.word=internet task.period=2010 task.target=1960
      what in 1960 was like it
  PROGRAM checkpoint=runs/news task=indicators task.path=gdp.csv
      words that move with a table of indicators or events; see also task=together and laws
  PROGRAM task=recommend data.path=reviews.csv task.item=product task.date=2024-06
      hot words as of a date, and the items tied to them
  PROGRAM checkpoint=runs/news task=similarity task.path=wordsim353.tsv
      word pairs, or analogies
  PROGRAM checkpoint=runs/news task=export out=vectors
      word2vec text, a file for each period
  PROGRAM checkpoint=runs/news task=changes change.within=source
      score the run again, with other change.* settings or other periods
  PROGRAM checkpoint=runs/semeval task=gold task.path=semeval2020_ulscd_eng/
      agreement with human judgments; task.predictions=FILE takes the place of a run
  PROGRAM task=project data.path=news.csv data.period=10y task.terms=water task.universe=crop,soil,river
      semantic projections; task=coherence compares sources, and task=transfer estimates other words
  PROGRAM checkpoint=runs/wordnet task=antonymy task.word=light task.context=weight
      opposites, in a base of model=concepts; see also task=concepts, senses, themes and function
  PROGRAM task=features data.path=treebank.conllu model.contexts=frames task.word=dog task.other=cat
      the frames in which words stand, and why two are alike; see also task=classes
  PROGRAM task=planted data.path=news.csv data.period=10y
      which model suits this corpus, and how small a change can be found in it
  PROGRAM experiment=table1 data.path=news.csv
      words shifted past .1 to .5, on real and on shuffled dates
"""
TASK_TYPES: dict[str, Any] = {
    key: kind for task in TASKS.values() for key, kind in setting_types(task.settings, "task.").items()
}
_SHOWN_ROWS = 20
_SHOWN_CHANGE_COLUMNS = ["word", "change", "cosine_distance", "q_value", "shape", "change_point"]
_FIGURES = ("png", "svg", "pdf")
_LISTS = {"word": "words", "other": "others"}


def main() -> None:
    types = {"checkpoint": str, "figures": Any, **TASK_TYPES, **setting_types(TrainSettings)}
    types = {key: kind for key, kind in types.items() if key != "overwrite" and not key.startswith("report.")}
    launch("evaluate", USAGE, types, ("task", "experiment", "data", "model", "trainer"), evaluate)


def evaluate(values: dict[str, Any], in_sweep: bool) -> dict[str, Any]:
    name = values.get("task", {}).get("name")
    if name not in TASKS:
        raise SemtorchError(f"Say what to do with task=NAME, one of: {', '.join(TASKS)}. See --help.")
    task = _task_settings(TASKS[name].settings, {k: v for k, v in values.pop("task").items() if k != "name"})
    checkpoint, typed_out, figures = (
        values.pop("checkpoint", None),
        values.pop("out", None),
        values.pop("figures", "png"),
    )
    figures = [kind.lower() for kind in ([figures] if isinstance(figures, str) else figures or [])]
    if set(figures) - set(_FIGURES):
        raise SemtorchError(f"figures={','.join(figures)} is not allowed. Choose among {','.join(_FIGURES)}, or null.")
    from semtorch.own_files import named_files
    from semtorch.run.folder import reserving
    from semtorch.tasks.showing import as_text

    with nullcontext(Path(typed_out).expanduser()) if typed_out else reserving(Path("runs", name)) as out:
        keywords = _keywords(values)
        inputs = named_files([*task.values(), *keywords.values()])
        result = _run_task(name, task, checkpoint, keywords, out)
        if not TASKS[name].saves_itself:
            result.save(out, figures, inputs)
    table = result.table[_SHOWN_CHANGE_COLUMNS].head(_SHOWN_ROWS) if name == "changes" else result.table
    unscored = "No word is scored: that takes two periods with change.min_count uses of it."
    shown = result.shown if result.shown is not None else unscored if table.empty else as_text(table)
    for line in filter(None, [shown, result.conclusion, f"Saved in {out}."]):
        print(line)
    return {"folder": str(out), **result.metrics}


def _keywords(values: dict[str, Any]) -> dict[str, Any]:
    """The training settings that were given, converted, by dotted key."""
    keywords: dict[str, Any] = {}
    for name, value in asdict(build_settings(TrainSettings, values)).items():
        if name in values:
            keywords |= (
                {f"{name}.{key}": value[key] for key in values[name]} if isinstance(value, dict) else {name: value}
            )
    return keywords


def _task_settings(schema: type, given: dict[str, Any]) -> dict[str, Any]:
    types = setting_types(schema)
    for one, many in _LISTS.items():
        if one in given and many in types and many not in given:  # one word is a list too
            given[many] = [given.pop(one)]
    task = asdict(build_settings(schema, given, "task."))
    for key, kind in types.items():
        if kind is not Any and not isinstance(task[key], int | float | None if kind == float | None else kind):
            wanted = {bool: "true or false", str: "a single value"}.get((get_args(kind) or [kind])[0], "a number")
            raise SemtorchError(f"task.{key}={task[key]} is not allowed. Give {wanted}.")
    return task


def task_function(name: str) -> Callable[..., "Result"]:
    return getattr(importlib.import_module(f"semtorch.tasks.{TASKS[name].module}"), name)


def _run_task(name: str, task: dict[str, Any], checkpoint: str | None, keywords: dict[str, Any], out: Path) -> "Result":
    from semtorch.run.run import Run, load
    from semtorch.tasks.results import check_out

    predictions, takes = task.pop("predictions", None), TASKS[name].takes
    if checkpoint and (predictions or takes.checkpoint is None):
        raise SemtorchError(
            f"{'task.predictions' if predictions else f'task={name}'} takes no checkpoint. Leave it out."
        )
    wanted = "a run of train.py model=concepts" if takes.checkpoint == "base" else "a run on texts"
    if takes.needs_checkpoint and not (checkpoint or predictions):
        raise SemtorchError(f"task={name} needs {wanted}. Add checkpoint=runs/NAME.")
    check_out(out)
    run = load(checkpoint) if checkpoint else None
    if run is not None and isinstance(run, Run) != (takes.checkpoint == "run"):
        found = "a run on texts" if isinstance(run, Run) else "a base of concepts"
        raise SemtorchError(f"task={name} needs checkpoint= {wanted}, not {found}.")
    if takes.training_settings:
        return task_function(name)(*[run] * (run is not None), **task, **keywords)
    if isinstance(run, Run):
        run.use_texts(keywords.pop("data.path", None), keywords.pop("data.store", None))
    if unused := [key for key in keywords if key.startswith(("data.", "model.", "change."))]:
        raise SemtorchError(f"task={name} takes no {unused[0]}. Leave it out, or see its task.* settings in --help.")
    return task_function(name)(predictions or run, *[out] * TASKS[name].saves_itself, **task)
