"""evaluate.py and semtorch-evaluate."""

import importlib
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semtorch.cli.launch import launch
from semtorch.errors import SemtorchError
from semtorch.settings import TASKS, TrainSettings, build_settings, setting_types

if TYPE_CHECKING:
    from semtorch.tasks.results import Result

USAGE = """Score, export or judge a run. checkpoint= takes a run folder or a .ckpt file.

Examples:
  PROGRAM checkpoint=runs/news task=similarity task.path=wordsim353.tsv
      word pairs, or analogies
  PROGRAM checkpoint=runs/news task=export out=vectors
      word2vec text, a file for each period
  PROGRAM checkpoint=runs/news task=changes change.within=source
      score the run again, with other change.* settings or other periods
  PROGRAM checkpoint=runs/semeval task=gold task.path=semeval2020_ulscd_eng/
      agreement with human judgments; task.predictions=FILE takes the place of a run
  PROGRAM task=planted data.path=news.csv data.period=10y
      which model suits this corpus, and how small a change can be found in it
  PROGRAM experiment=table1 data.path=news.csv
      words shifted past .1 to .5, on real and on dealt dates
"""
TASK_TYPES: dict[str, Any] = {
    key: kind for task in TASKS.values() for key, kind in setting_types(task, "task.").items()
}
_SHOWN_ROWS = 20
_SHOWN_CHANGE_COLUMNS = ["word", "change", "cosine_distance", "q_value", "shape", "change_point"]


def main() -> None:
    types = {"checkpoint": str, **TASK_TYPES, **setting_types(TrainSettings)}
    del types["overwrite"]
    launch("evaluate", USAGE, types, ("task", "experiment", "data", "model", "trainer"), evaluate)


def evaluate(values: dict[str, Any]) -> None:
    name = values.get("task", {}).get("name")
    if name not in TASKS:
        raise SemtorchError(f"Say what to do with task=NAME, one of: {', '.join(TASKS)}. See --help.")
    task = asdict(build_settings(TASKS[name], values.pop("task"), "task."))
    del task["name"]
    checkpoint, typed_out = values.pop("checkpoint", None), values.pop("out", None)
    from semtorch.tasks.results import free_folder

    out = Path(typed_out).expanduser() if typed_out else free_folder(Path("runs", name))
    result = _run_task(name, task, checkpoint, _keywords(values), out)
    shown = result.table[_SHOWN_CHANGE_COLUMNS].head(_SHOWN_ROWS) if name == "changes" else result.table
    if name == "terms":
        print(", ".join(shown["term"].head(5 * _SHOWN_ROWS)) or "No terms were found.")
    elif shown.empty:
        print("No word is scored: that takes two periods with change.min_count uses of it.")
    else:
        print(shown.fillna(float("nan")).to_string(index=False, float_format="{:.3f}".format, na_rep=""))
    for line in filter(None, [result.conclusion, f"Saved in {out}."]):
        print(line)


def _keywords(values: dict[str, Any]) -> dict[str, Any]:
    """The training settings that were given, converted, by dotted key."""
    keywords: dict[str, Any] = {}
    for name, value in asdict(build_settings(TrainSettings, values)).items():
        if name in values:
            keywords |= (
                {f"{name}.{key}": value[key] for key in values[name]} if isinstance(value, dict) else {name: value}
            )
    return keywords


def _run_task(name: str, task: dict[str, Any], checkpoint: str | None, keywords: dict[str, Any], out: Path) -> "Result":
    from semtorch.run.run import load
    from semtorch.tasks.results import check_out

    predictions = task.pop("predictions", None)
    if checkpoint and (predictions or name == "methods"):
        raise SemtorchError(
            f"{'task.predictions' if predictions else 'task=methods'} takes no checkpoint. Leave it out."
        )
    needs_run = name in ("similarity", "export", "changes", "gold")
    if needs_run and not (checkpoint or predictions):
        raise SemtorchError(f"task={name} needs a trained run. Add checkpoint=runs/NAME, or the path of a .ckpt file.")
    if unused := [
        key for key in keywords if needs_run and name != "changes" and key.startswith(("data.", "model.", "change."))
    ]:
        raise SemtorchError(f"task={name} takes no {unused[0]}. Leave it out.")
    check_out(out)

    run = load(checkpoint) if checkpoint else None
    function = getattr(importlib.import_module(f"semtorch.tasks.{name}"), name)
    if name == "export":
        return function(run, out, **task)
    if name in ("similarity", "gold"):
        result = function(run or predictions, **task)
    else:
        result = function(*[run] * bool(run), **task, **keywords)
    result.save(out)
    return result
