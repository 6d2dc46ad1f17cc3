"""A sweep's folder and its comparison table. Jobs may run on other machines, so each leaves its row in a file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.utils import setup_globals
from omegaconf import OmegaConf
from omegaconf.errors import InterpolationResolutionError

from semtorch.errors import SemtorchError
from semtorch.files import read_json, write_csv, write_json
from semtorch.models.registry import MODELS
from semtorch.own_files import SWEEP_RECORDS, SWEEP_TABLE
from semtorch.run.folder import holds_training, is_run, reserving

TABLE = SWEEP_TABLE
RECORDS = SWEEP_RECORDS  # the rows, and the launcher's files
_BEST = "optimization_results.yaml"  # which an optimising sweeper writes
_SHOWN_COLUMNS = 12


class Sweep(NamedTuple):
    folder: Path
    is_named: bool  # by the user
    models: list[str]  # where it goes over several


def check_no_run(folder: Path) -> None:
    if holds_training(folder):
        raise SemtorchError(f"{folder} is a run, and a sweep needs a folder of its own. Give another out=.")


@contextmanager
def start_sweep(arguments: list[str]) -> Iterator[Sweep]:
    """Its folder is `out`, else `hydra.sweep.dir`, else a new one. An `out` that differs by job is that job's."""
    typed = {key.lstrip("+"): value for key, _, value in (argument.partition("=") for argument in arguments)}
    out = typed.get("out", "null")
    named = typed.get("hydra.sweep.dir")
    if out != "null" and not re.search(r",|\$\{", out):
        named = out
    elif named:
        named = _resolved(named)
    with nullcontext(Path(named).expanduser()) if named else reserving(Path("runs", "sweep")) as folder:
        _open_sweep(folder)
        yield Sweep(folder, named is not None, _swept_models(typed))


def _resolved(folder: str) -> str:
    """It may have `${now:...}`."""
    setup_globals()
    try:
        return str(OmegaConf.create({"folder": folder}).folder)
    except InterpolationResolutionError:
        raise SemtorchError(
            f"hydra.sweep.dir={folder} is the folder of all jobs, so it cannot name a job's setting. "
            "Put that part in hydra.sweep.subdir."
        ) from None


def _swept_models(typed: dict[str, str]) -> list[str]:
    for key in ("model", "model.name", "model.contexts"):
        if re.search("[,(]", typed.get(key, "")):
            named = re.findall(r"\w+", typed[key].removeprefix("choice("))
            return named if named and set(named) <= set(MODELS) else list(MODELS)
    return []


def job_folder(out: str | None, as_written: str | None, sweep: Sweep, subdir: str) -> str | None:
    """None leaves the choice to the job."""
    if out is None:
        return str(sweep.folder / subdir) if sweep.is_named or not subdir.isdecimal() else None
    if re.search(r"(?<!\\)\$\{", as_written or ""):
        return out
    check_no_run(Path(out).expanduser())  # a run's own config.yaml names that run
    return str(Path(out, subdir))


def without_filter_values(folder: Path, settings: dict[str, str]) -> dict[str, str]:
    """For `report.quotes=false`. Hydra's own record of the sweep has them too."""
    from semtorch.corpus.filters import concealed_filter

    (folder / RECORDS / "multirun.yaml").unlink(missing_ok=True)
    return {key: concealed_filter(value) if key == "data.filter" else value for key, value in settings.items()}


def _open_sweep(folder: Path) -> None:
    """The rows of finished runs stay, as their folders do."""
    check_no_run(folder)
    if (folder / TABLE).exists() and not (folder / RECORDS).is_dir():
        raise SemtorchError(f"{folder / TABLE} exists, and no sweep wrote it. Choose another out=.")
    (folder / RECORDS).mkdir(parents=True, exist_ok=True)
    (folder / RECORDS / _BEST).unlink(missing_ok=True)
    for path in (folder / RECORDS).glob("job-*.json"):
        job = read_json(path)
        if "error" in job["outcome"] or not _still_stands(folder, job):
            path.unlink()


def _still_stands(folder: Path, job: dict[str, Any]) -> bool:
    """The sweep may have been moved, and a run outside its folder is no longer its own."""
    saved_in = Path(job["outcome"].get("folder", ""))
    return is_run(folder / str(job["job"])) or (saved_in.is_relative_to(folder) and is_run(saved_in))


def record_failure(folder: Path, number: int, settings: dict[str, str], message: str) -> None:
    """Beside the row of an earlier run of that number, which still stands."""
    row = {"job": number, "settings": settings, "outcome": {"error": message}}
    write_json(folder / RECORDS / f"job-{number}-failed.json", row)


def record_success(folder: Path, number: int, settings: dict[str, str], outcome: dict[str, Any] | None) -> None:
    """Only a job's first rank has an outcome."""
    if outcome is not None:
        scalars = {key: value for key, value in outcome.items() if isinstance(value, str | int | float)}
        write_json(folder / RECORDS / f"job-{number}.json", {"job": number, "settings": settings, "outcome": scalars})
    (folder / RECORDS / f"job-{number}-failed.json").unlink(missing_ok=True)


def _jobs(folder: Path) -> list[dict[str, Any]]:
    jobs = map(read_json, (folder / RECORDS).glob("job-*.json"))
    return sorted(jobs, key=lambda job: (job["job"], "error" in job["outcome"]))


def compare_jobs(folder: Path) -> None:
    """A row for each job: the settings that vary, and its figures or its error."""
    import pandas as pd

    from semtorch.tasks.showing import as_text

    if not (jobs := _jobs(folder)):
        return
    numbers = pd.DataFrame({"job": [job["job"] for job in jobs]})
    settings, outcomes = (pd.DataFrame([job[part] for job in jobs]) for part in ("settings", "outcome"))
    settings = settings.loc[:, settings.nunique(dropna=False) > 1]
    outcomes = outcomes.drop(columns=settings.columns, errors="ignore")
    write_csv(folder / TABLE, pd.concat([numbers, settings.map(_as_number), outcomes], axis=1))
    shown = pd.concat([numbers, settings, outcomes.drop(columns="error", errors="ignore")], axis=1)
    print(f"\n{as_text(shown.iloc[:, :_SHOWN_COLUMNS])}\nThe whole table is {folder / TABLE}.")
    if (folder / RECORDS / _BEST).exists():
        best = OmegaConf.load(folder / RECORDS / _BEST)
        print(f"The sweeper's result:\n{OmegaConf.to_yaml(best).replace('++', '')}")


def check_jobs(folder: Path) -> None:
    jobs = _jobs(folder)
    if failed := [job for job in jobs if "error" in job["outcome"]]:
        first = f"Job {failed[0]['job']}: {failed[0]['outcome']['error']}"
        raise SemtorchError(f"{len(failed)} of {len({job['job'] for job in jobs})} jobs failed. {first}")


def _as_number(text: Any) -> Any:
    """As text, -1 would get the mark that keeps a spreadsheet from running it."""
    return float(text) if str(text).startswith("-") and str(text)[1:].replace(".", "", 1).isdecimal() else text
