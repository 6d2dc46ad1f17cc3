"""Running a program under Hydra, and reporting bad input in a line or two."""

import os
import sys
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from semtorch.cli.arguments import CONF, group_choices, to_overrides
from semtorch.errors import SemtorchError

# Hydra only composes and sweeps: the folders and the printing are ours.
_QUIET_HYDRA = ["hydra.output_subdir=null", "hydra.run.dir=.", "hydra/job_logging=none", "hydra/hydra_logging=none"]


def launch(name: str, usage: str, types: dict[str, Any], groups: tuple[str, ...], job: Callable[[Any], None]) -> None:
    """Compose `conf/<name>.yaml` with the arguments, and call `job` with the result as plain values."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    if {"-h", "--help"} & set(sys.argv[1:]):
        print(_help(usage, types, groups))
        return

    def run(config: DictConfig) -> None:
        with _short_errors():
            if "data" in config and OmegaConf.is_missing(config.data, "path"):
                raise SemtorchError("This experiment runs on your copy of its texts. Add data.path=FILE or FOLDER.")
            values: Any = OmegaConf.to_container(config)  # not resolved: a ${...} in a path or a word stays text
            if HydraConfig.get().mode == RunMode.MULTIRUN:
                print(f"\nJob {HydraConfig.get().job.num}: {' '.join(HydraConfig.get().overrides.task)}")
                if values.get("out"):
                    values["out"] = str(Path(values["out"], str(HydraConfig.get().job.num)))
            job(values)

    with _short_errors(), tempfile.TemporaryDirectory() as sweep_folder:
        overrides = to_overrides(sys.argv[1:], types, groups)
        sys.argv[1:] = [*overrides, *_QUIET_HYDRA, f"hydra.sweep.dir='{sweep_folder}'"]
        hydra.main(config_path=str(CONF), config_name=name, version_base="1.3")(run)()


@contextmanager
def _short_errors() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (SemtorchError, OmegaConfBaseException) as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error}. Check the path, its permissions and the free disk space.")
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "memory" not in str(error).lower():
            raise
        sys.exit("Error: the memory ran out. Lower model.dim, raise data.min_count, or use fewer periods.")


def _help(usage: str, types: dict[str, Any], groups: tuple[str, ...]) -> str:
    choices = [f"  {group}={'|'.join(group_choices(group))}" for group in groups]
    keys = ", ".join(key for key in types if not key.endswith(".name"))
    settings = textwrap.fill(keys, 100, initial_indent="  ", subsequent_indent="  ")
    program = Path(sys.argv[0]).name
    command = f"python {program}" if program.endswith(".py") else program
    return "\n".join(
        [usage.replace("PROGRAM", command), "Choices:", *choices, "", "Settings (docs/settings.md):", settings]
    )
