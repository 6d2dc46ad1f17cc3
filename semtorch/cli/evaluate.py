"""evaluate.py and semtorch-evaluate."""

from pathlib import Path
from typing import Any

from semtorch.cli.launch import launch
from semtorch.errors import SemtorchError
from semtorch.settings import TASKS, build_settings, setting_types

USAGE = """Score or export a trained run. checkpoint= takes a run folder or a .ckpt file.

Examples:
  PROGRAM checkpoint=runs/news task=similarity task.path=wordsim353.tsv       word pairs
  PROGRAM checkpoint=runs/news task=similarity task.path=questions-words.txt  analogies
  PROGRAM checkpoint=runs/news task=export out=vectors                        word2vec text, a file per period
"""


def main() -> None:
    types: dict[str, Any] = {"checkpoint": str, "out": str}
    for schema in TASKS.values():
        types |= setting_types(schema, "task.")
    launch("evaluate", USAGE, types, ("task",), _evaluate)


def _evaluate(values: dict[str, Any]) -> None:
    name = values.get("task", {}).get("name")
    if name not in TASKS:
        raise SemtorchError(f"Say what to do with task=NAME, one of: {', '.join(TASKS)}. See --help.")
    task: Any = build_settings(TASKS[name], values["task"], "task.")
    if not values.get("checkpoint"):
        raise SemtorchError(f"task={name} needs a trained run. Add checkpoint=runs/NAME, or the path of a .ckpt file.")
    from semtorch.run.run import load
    from semtorch.tasks import export, similarity
    from semtorch.tasks.results import free_folder

    run = load(values["checkpoint"])
    out = Path(values["out"]).expanduser() if values.get("out") else free_folder(Path("runs", name))
    if name == "export":
        result = export(run, out, task.period)
    else:
        result = similarity(run, task.path, task.period)
        result.save(out)
    print(result.table.to_string(index=False, float_format="{:.3f}".format))
    print(f"Saved in {out}.")
