"""evaluate.py and semtorch-evaluate."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semtorch.cli.launch import Program, launch
from semtorch.cli.values import Request
from semtorch.errors import SemtorchError
from semtorch.run.keywords import section
from semtorch.tasks.registry import BASE, RUN, TASKS, needs_of, task_function, task_schema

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
  PROGRAM task=collocates --cfg job
      every task.* setting of that task, with its default
  PROGRAM experiment=table1 data.path=news.csv
      words shifted past .1 to .5, on real and on shuffled dates
"""
_FIGURES = ("png", "svg", "pdf")


def main() -> None:
    groups = ("task", "experiment", "data", "model", "trainer")
    launch(
        Program(
            "evaluate",
            USAGE,
            groups,
            evaluate,
            ("checkpoint", "figures"),
            ("overwrite", "report.", "logger", "callbacks"),
        )
    )


def evaluate(request: Request) -> dict[str, Any]:
    values = request.without_defaults("model.").values
    given = section(values, "task")
    name = given.get("name")
    if name not in TASKS:
        raise SemtorchError(f"Say what to do with task=NAME, one of: {', '.join(TASKS)}. See --help.")
    task = vars(task_schema(name)(**given))
    del task["name"]
    keywords = {key: value for key, value in values.items() if not key.startswith("task.")}
    checkpoint = keywords.pop("checkpoint", None)
    typed_out = keywords.pop("out", None)
    figures = _figure_formats(keywords.pop("figures", "png"))
    from semtorch.own_files import named_files
    from semtorch.run.folder import reserving
    from semtorch.tasks.showing import as_text

    with nullcontext(Path(typed_out).expanduser()) if typed_out else reserving(Path("runs", name)) as out:
        inputs = named_files([*task.values(), *keywords.values()])
        result = _run_task(name, task, checkpoint, keywords, out)
        if not needs_of(name).folder:
            result.save(out, figures, inputs)
    shown = as_text(result.table) if result.shown is None else result.shown
    for line in filter(None, [shown, result.conclusion, f"Saved in {out}."]):
        print(line)
    return {"folder": str(out), **result.metrics}


def _figure_formats(given: str | list[str] | None) -> list[str]:
    figures = [kind.lower() for kind in ([given] if isinstance(given, str) else given or [])]
    if set(figures) - set(_FIGURES):
        raise SemtorchError(f"figures={','.join(figures)} is not allowed. Choose among {','.join(_FIGURES)}, or null.")
    return figures


def _run_task(name: str, task: dict[str, Any], checkpoint: str | None, keywords: dict[str, Any], out: Path) -> "Result":
    from semtorch.run.loading import load
    from semtorch.run.run import Run
    from semtorch.tasks.results import check_out

    takes = TASKS[name].checkpoint
    needs = needs_of(name)
    if checkpoint and takes is None:
        raise SemtorchError(f"task={name} takes no checkpoint. Leave it out.")
    wanted = "a run of train.py model=concepts" if takes == BASE else RUN
    if needs.checkpoint and not checkpoint:
        raise SemtorchError(f"task={name} needs {wanted}. Add checkpoint=runs/NAME.")
    check_out(out)
    loaded = [load(checkpoint)] if checkpoint else []
    if loaded and (found := RUN if isinstance(loaded[0], Run) else BASE) != takes:
        raise SemtorchError(f"task={name} needs checkpoint= {wanted}, not {found}.")
    if needs.folder:
        task = task | {"out": out}
    if needs.training_settings:
        return task_function(name)(*loaded, **task, **keywords)
    if loaded and isinstance(loaded[0], Run):
        loaded[0].use_texts(keywords.pop("data.path", None), keywords.pop("data.store", None))
    if unused := [key for key in keywords if key.startswith(("data.", "model.", "change."))]:
        raise SemtorchError(f"task={name} takes no {unused[0]}. Leave it out, or see task={name} --cfg job.")
    return task_function(name)(*loaded, **task)
