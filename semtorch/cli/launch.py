"""Running a program under Hydra, and reporting bad input in a line or two."""

import atexit
import gc
import os
import re
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from semtorch.cli.arguments import CONF, group_choices, is_sweep, quoted, to_overrides, typed_values
from semtorch.errors import SemtorchError

_NO_MEMORY = re.compile("out of memory|allocate memory|not enough memory", re.IGNORECASE)
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# Hydra only composes and sweeps: the folders and the printing are ours.
_QUIET_HYDRA = ["hydra.output_subdir=null", "hydra.run.dir=.", "hydra/job_logging=none", "hydra/hydra_logging=none"]


Job = Callable[[dict[str, Any], bool], dict[str, Any] | None]  # from the values, and whether in a sweep, to figures


def launch(name: str, usage: str, types: dict[str, Any], groups: tuple[str, ...], job: Job) -> None:
    """Compose `conf/<name>.yaml` with the arguments, and call `job` with the result as plain values."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    if {"-h", "--help"} & set(sys.argv[1:]):
        print(_help(usage, types, groups))
        return
    # The libraries bring a million objects that are never garbage. Looking through them would take two seconds.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(_skip_last_collection)
    with _short_errors(), ExitStack() as stack:
        arguments = sys.argv[1:]
        sys.argv[1:] = [*to_overrides(arguments, types, groups), *_QUIET_HYDRA]
        os.environ["HYDRA_FULL_ERROR"] = "1"  # errors come to us, unprinted
        compose = hydra.main(config_path=str(CONF), config_name=name, version_base="1.3")
        if not is_sweep(arguments):
            compose(lambda config: _run(job, None, config))()
            return
        from semtorch.cli import sweeps
        from semtorch.run.folder import reserving

        typed = [argument.lstrip("+") for argument in arguments]
        outs = [Path(a[4:]) for a in typed if a.startswith("out=") and a != "out=null" and "," not in a]
        folder = outs[-1].expanduser() if outs else stack.enter_context(reserving(Path("runs", "sweep")))
        sweeps.open_sweep(folder)
        sys.argv += [f"hydra.sweep.dir={quoted(str(folder / sweeps.RECORDS))}", "hydra.sweep.subdir=."]
        try:
            compose(lambda config: _run(job, folder, config))()
        finally:
            sweeps.compare_jobs(folder)
        sweeps.check_jobs(folder)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # its bindings would print a page of "leaked" objects
        gc.freeze()


def _run(job: Job, sweep: Path | None, config: DictConfig) -> None:
    with _short_errors():
        if "data" in config and OmegaConf.is_missing(config.data, "path"):
            raise SemtorchError("This experiment runs on your copy of its texts. Add data.path=FILE or FOLDER.")
        values: Any = OmegaConf.to_container(config)  # not resolved: a ${...} in a path or a word stays text
        if HydraConfig.get().mode == RunMode.MULTIRUN and values.get("out"):
            from semtorch.cli.sweeps import check_no_run

            check_no_run(Path(values["out"]).expanduser())  # a run's own config.yaml names that run
            values["out"] = str(Path(values["out"], str(HydraConfig.get().job.num)))
        if sweep is None:
            job(values, False)
        else:
            _run_in_sweep(job, sweep, values)


def _run_in_sweep(job: Job, sweep: Path, values: dict[str, Any]) -> None:
    from semtorch.cli.sweeps import record_failure, record_success

    number, settings = HydraConfig.get().job.num, typed_values(list(HydraConfig.get().overrides.task))
    print(f"\nJob {number}: {' '.join(f'{key}={value}' for key, value in settings.items())}")
    record_failure(sweep, number, settings, "It did not finish.")  # which stands if the job is killed
    try:
        outcome = job(values, True)
    except Exception as error:  # the other jobs go on
        if (message := _explain(error)) is None:
            traceback.print_exc()
        print(f"Error: {message or repr(error)}", file=sys.stderr)
        record_failure(sweep, number, settings, message or repr(error))
    else:
        record_success(sweep, number, settings, outcome)


def _explain(error: Exception) -> str | None:
    """None for a fault of ours, which keeps its traceback."""
    if isinstance(error, SemtorchError | OmegaConfBaseException | HydraException):
        return str(error)
    if type(error).__module__.startswith("submitit"):
        cause = textwrap.shorten(str(error), 400)
        return f"a job was refused or lost ({cause}). Its log is in the sweep's .sweep/.submitit folder."
    if isinstance(error, OSError):
        return f"{error}. Check the path, its permissions and the free disk space."
    if isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and _NO_MEMORY.search(str(error))):
        return "the memory ran out. Lower model.dim, raise data.min_count, or use fewer periods."
    return None


@contextmanager
def _short_errors() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        if (message := _explain(error)) is None:
            raise
        sys.exit(f"Error: {message}")


def _help(usage: str, types: dict[str, Any], groups: tuple[str, ...]) -> str:
    choices = [f"  {group}={'|'.join(group_choices(group))}" for group in groups]
    keys = ", ".join(key for key in types if not key.endswith(".name"))
    settings = textwrap.fill(keys, 100, initial_indent="  ", subsequent_indent="  ")
    program = Path(sys.argv[0]).name
    command = f"python {program}" if program.endswith(".py") else program
    return "\n".join(
        [usage.replace("PROGRAM", command), "Choices:", *choices, "", "Settings (docs/settings.md):", settings]
    )
