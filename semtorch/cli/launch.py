"""Running a program under Hydra, and reporting bad input in a line or two."""

import atexit
import gc
import math
import os
import re
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException, ValidationError

from semtorch.cli.arguments import is_sweep, quoted, to_overrides
from semtorch.cli.configs import CONF, group_choices, register_configs
from semtorch.cli.values import Request, explain_validation, read_values
from semtorch.errors import SemtorchError
from semtorch.models.interface import IMPORTED_SETTINGS, FromSavedRun, importable
from semtorch.models.registry import MODELS, settings_of_model
from semtorch.own_files import CONFIG, MANIFEST
from semtorch.run.keywords import setting_keys
from semtorch.settings import without_interpolation

if TYPE_CHECKING:
    from semtorch.cli.sweeps import Sweep

_NO_MEMORY = re.compile("out of memory|allocate memory|not enough memory", re.IGNORECASE)
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# A run has its own config.yaml and prints for itself, so Hydra makes no folder and no log unless it is asked to.
_QUIET_HYDRA = [
    "hydra.output_subdir=null",
    "hydra.run.dir=.",
    "hydra.sweep.subdir=.",
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
]
_USUAL_OBJECTIVES = ("spearman", "accuracy", "f1", "average_precision", "loss")


class Program(NamedTuple):
    name: str  # of its file in conf/
    usage: str
    groups: tuple[str, ...]
    job: Callable[[Request], dict[str, Any] | None]  # it returns its figures
    own_keys: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()  # the prefixes of settings that it does not take

    def settings(self) -> list[str]:
        return [*self.own_keys, *(key for key in setting_keys() if not key.startswith(self.lacks)), "objective"]


def launch(program: Program) -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    arguments = sys.argv[1:]
    if {"-h", "--help"} & set(arguments):
        print(_help(program))
        return
    # The libraries bring a million objects that are never garbage. Looking through them would take two seconds.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(_skip_last_collection)
    with _short_errors(), ExitStack() as stack:
        flags, overrides = to_overrides(arguments, program.settings(), program.groups)
        _check_saved_configs(flags, overrides)
        sys.argv[1:] = [*flags, *_QUIET_HYDRA, f"hydra.job.name={program.name}", *overrides]
        os.environ["HYDRA_FULL_ERROR"] = "1"  # errors come to us, unprinted
        register_configs()
        compose = hydra.main(config_path=str(CONF), config_name=program.name, version_base="1.3")
        if not is_sweep(arguments) or {"--cfg", "-c"} & set(flags):
            compose(lambda config: _run_alone(program, config))()
            return
        from semtorch.cli import sweeps

        sweep = stack.enter_context(sweeps.start_sweep(arguments))
        folder = sweep.folder
        records = quoted(without_interpolation(str(folder / sweeps.RECORDS)))
        sys.argv.append(f"hydra.sweep.dir={records}")
        try:
            compose(lambda config: _run_in_sweep(program, sweep, config))()
        finally:
            sweeps.compare_jobs(folder)
        sweeps.check_jobs(folder)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # its bindings would print a page of "leaked" objects
        gc.freeze()


def _check_saved_configs(flags: list[str], overrides: list[str]) -> None:
    """A run may come from a stranger, so its config.yaml must not decide what is imported."""
    for folder in (Path(flag.rpartition("=")[2]) for flag in flags):
        if not ((folder / MANIFEST).is_file() and (folder / CONFIG).is_file()):
            continue
        config: Any = OmegaConf.to_container(OmegaConf.load(folder / CONFIG))
        saved = {key.partition(".")[0] for key in setting_keys()} - {"logger", "callbacks"}
        if others := [key for key in config if key not in saved]:
            raise SemtorchError(f"{folder / CONFIG} has {others[0]}, which no run saves. Delete that part.")
        for key in IMPORTED_SETTINGS:
            name = config.get("model", {}).get(key)
            if name and not any(override.startswith(f"++model.{key}=") for override in overrides):
                importable(FromSavedRun(name), f"model.{key}")


def _typed() -> dict[str, str]:
    """This job's overrides, as a user would type them."""
    overrides = OverridesParser.create().parse_overrides(list(HydraConfig.get().overrides.task))
    return {
        override.key_or_group: str(value).replace("'", "") if isinstance(value, list) else str(value)
        for override in overrides
        if (value := override.value()) is not None
    }


def _request(config: DictConfig, sweep: "Sweep | None") -> Request:
    typed = [re.sub(r"^\+*|=.*", "", override, flags=re.DOTALL) for override in HydraConfig.get().overrides.task]
    values = read_values(config, typed)
    objective = values.pop("objective", None)
    if sweep is None:
        return Request(values, typed, objective)
    searched = {str(key).lstrip("+") for key in HydraConfig.get().sweeper.get("params") or {}}
    return Request(values, typed, objective, True, list(MODELS) if "model" in searched else sweep.models)


def _run_alone(program: Program, config: DictConfig) -> None:
    with _short_errors():
        request = _request(config, None)
        own = HydraConfig.get()
        if not request.values.get("out") and own.run.dir != ".":
            request.values["out"] = own.runtime.output_dir if own.job.chdir else own.run.dir
        program.job(request)


def _run_in_sweep(program: Program, sweep: "Sweep", config: DictConfig) -> float:
    """Returns the job's objective. A job that fails gives the worst there is, and the others go on."""
    from semtorch.cli import sweeps

    number = HydraConfig.get().job.num
    settings = _typed()
    print(f"\nJob {number}: {' '.join(f'{key}={value}' for key, value in settings.items())}")
    if str(OmegaConf.select(config, "report.quotes")).lower() == "false":
        settings = sweeps.without_filter_values(sweep.folder, settings)
    sweeps.record_failure(sweep.folder, number, settings, "It did not finish.")  # which stands if the job is killed
    with _short_errors():
        try:
            request = _request(config, sweep)
            subdir = str(HydraConfig.get().sweep.subdir)
            unresolved: Any = OmegaConf.to_container(config)
            request.values["out"] = sweeps.job_folder(
                request.values.get("out"), unresolved.get("out"), sweep, str(number) if subdir == "." else subdir
            )
            outcome = program.job(request)
            objective = _worst() if outcome is None else _objective(request.objective, outcome)
        except Exception as error:
            if (message := _explain(error)) is None:
                traceback.print_exc()
            print(f"Error: {message or repr(error)}", file=sys.stderr)
            sweeps.record_failure(sweep.folder, number, settings, message or repr(error))
            return _worst()
        finally:
            if "wandb" in sys.modules:  # Lightning would log the next job into the same run
                sys.modules["wandb"].finish()
    sweeps.record_success(sweep.folder, number, settings, outcome)
    return objective


def _objective(name: str | None, outcome: dict[str, Any]) -> float:
    figures = {key: float(value) for key, value in outcome.items() if isinstance(value, int | float)}
    if name is not None and name not in figures:
        raise SemtorchError(f"objective={name} is no figure of this job. Choose one of: {', '.join(figures)}.")
    value = next((figures[key] for key in (name, *_USUAL_OBJECTIVES) if key in figures), math.nan)
    return _worst() if math.isnan(value) else value


def _worst() -> float:
    """Optuna's sweeper stops at a NaN."""
    return -math.inf if "maximize" in str(HydraConfig.get().sweeper.get("direction")) else math.inf


def _explain(error: Exception) -> str | None:
    """None for a fault of ours, which keeps its traceback."""
    if isinstance(error, HydraException) and isinstance(error.__cause__, SemtorchError | ValidationError):
        error = error.__cause__
    if isinstance(error, ValidationError):
        return explain_validation(error)
    if isinstance(error, OmegaConfBaseException):
        return str(error).partition("\n")[0] + (f" (in {error.full_key})." if error.full_key else "")
    if isinstance(error, SemtorchError | HydraException):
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


def _help(program: Program) -> str:
    def lines(text: str) -> str:
        return textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="      ")

    script = Path(sys.argv[0]).name
    usage = program.usage.replace("PROGRAM", f"python {script}" if script.endswith(".py") else script)
    choices = [lines(f"{group}={' | '.join(group_choices(group))}") for group in program.groups]
    shared = lines(
        ", ".join(key for key in program.settings() if not key.startswith("model.") and key not in program.groups)
    )
    of_models = [lines(f"{name}: {', '.join(settings_of_model(name)) or 'none'}") for name in MODELS]
    parts = ["Choices:", *choices, "", "Settings (docs/settings.md):", shared, "", "model.* settings:", *of_models]
    return "\n".join([usage, *parts])
