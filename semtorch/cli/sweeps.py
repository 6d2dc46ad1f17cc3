"""A sweep's folder and its comparison table. Jobs may run on other machines, so each leaves its row in a file."""

from itertools import chain, count
from pathlib import Path
from typing import Any

from filelock import FileLock

from semtorch.errors import SemtorchError
from semtorch.files import read_json, write_csv, write_json
from semtorch.run.folder import holds_training

TABLE = "sweep.csv"
RECORDS = ".sweep"  # the rows, and the launcher's files
_SHOWN_COLUMNS = 12
_NO_PART_IN_RESULTS = ("out", "overwrite", "threads", "trainer", "data.store")


def check_no_run(folder: Path) -> None:
    if holds_training(folder):
        raise SemtorchError(f"{folder} is a run, and a sweep needs a folder of its own. Give another out=.")


def open_sweep(folder: Path) -> None:
    """The rows of earlier runs stay, as their folders do."""
    check_no_run(folder)
    if (folder / TABLE).exists() and not (folder / RECORDS).is_dir():
        raise SemtorchError(f"{folder / TABLE} exists, and no sweep wrote it. Choose another out=.")
    (folder / RECORDS).mkdir(parents=True, exist_ok=True)
    for job in _jobs(folder):
        if not holds_training(folder / str(job["job"])):
            _record_path(folder, job["job"]).unlink()
        elif "error" in job["outcome"]:
            record_job(folder, job["job"], job["settings"], {})


def start_job(folder: Path, number: int, settings: dict[str, str], swept: list[str], replaces: bool) -> int:
    """The job's number in the folder: the one it had before, or else its own, or else the first that is free."""

    def identity(values: dict[str, str]) -> dict[str, str]:
        return {k: v for k, v in values.items() if k in swept or not k.startswith(_NO_PART_IN_RESULTS)}

    with FileLock(folder / RECORDS / ".lock"):
        taken = {} if replaces else {job["job"]: identity(job["settings"]) for job in _jobs(folder)}
        for earlier in (number, *taken):
            if taken.get(earlier) == identity(settings):
                return earlier
        number = next(free for free in chain([number], count()) if free not in taken)
        record_job(folder, number, settings, {"error": "It did not finish."})
    return number


def record_job(folder: Path, number: int, settings: dict[str, str], outcome: dict[str, Any]) -> None:
    scalars = {key: value for key, value in outcome.items() if isinstance(value, str | int | float)}
    write_json(_record_path(folder, number), {"job": number, "settings": settings, "outcome": scalars})


def _record_path(folder: Path, number: int) -> Path:
    return folder / RECORDS / f"job-{number}.json"


def _jobs(folder: Path) -> list[dict[str, Any]]:
    return sorted(map(read_json, (folder / RECORDS).glob("job-*.json")), key=lambda job: job["job"])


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


def check_jobs(folder: Path) -> None:
    jobs = _jobs(folder)
    if failed := [job for job in jobs if "error" in job["outcome"]]:
        first = f"Job {failed[0]['job']}: {failed[0]['outcome']['error']}"
        raise SemtorchError(f"{len(failed)} of {len(jobs)} jobs failed. {first}")


def _as_number(text: Any) -> Any:
    """As text, -1 would get the mark that keeps a spreadsheet from running it."""
    return float(text) if str(text).startswith("-") and str(text)[1:].replace(".", "", 1).isdecimal() else text
