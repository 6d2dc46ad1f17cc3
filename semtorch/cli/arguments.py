"""Arguments as people type them become overrides that Hydra reads as they were meant."""

import argparse
import importlib.util
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString
from omegaconf import OmegaConf

from semtorch.cli.configs import group_choices
from semtorch.errors import SemtorchError, did_you_mean
from semtorch.settings import without_interpolation

_FLAGS_WITH_VALUES = {
    *("--config-dir", "-cd", "--config-name", "-cn", "--config-path", "-cp"),
    *("--cfg", "-c", "--package", "-p", "--info", "-i"),
}
_NULL_IS_TEXT = {
    *("data.text_column", "data.date_column"),
    *(f"task.{name}" for name in ("period", "word", "words", "other", "others", "start", "end", "near")),
    *(f"task.{name}" for name in ("context", "theme", "terms", "universe", "targets")),
}
_OPEN_SECTIONS = ("task.", "logger.", "callbacks.")  # their keys depend on what is chosen
_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir")
_RIVALS = {"data.period": "data.periods", "data.periods": "data.period"}
# An item of a list and its comma: in quotes, inside which a quote is doubled or escaped; or plain.
_ITEM = re.compile(r"""\s*(?:(["'])((?:\\\1|\1\1|(?!\1).)*)\1\s*|([^,]*)),""", re.DOTALL)
_SWEEP = re.compile(r"(range|choice|interval|glob|tag|sort|shuffle|int|float)\((.*)\)")
_SEARCHED = ("model.", "change.min_count", "data.min_count", "seed")
_PLAIN = re.compile(r"[\w.+-]+", re.ASCII)
_INTERPOLATION = re.compile(r"\$\{([\w.]+)(:|\})")


def is_sweep(arguments: list[str]) -> bool:
    return any(argument in ("-m", "--multirun") or argument.lower() == "hydra.mode=multirun" for argument in arguments)


def to_overrides(arguments: list[str], keys: Sequence[str], groups: Sequence[str]) -> tuple[list[str], list[str]]:
    """The flags and the overrides. Values are quoted, so `苹果`, `~/x` and `1900_1950` stay text until converted."""
    sweep = is_sweep(arguments)
    own_configs = any(argument.startswith(("--config-", "-cd", "-cp")) for argument in arguments)
    typed_keys = {argument.partition("=")[0].lstrip("+") for argument in arguments}
    flags = []
    overrides = []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        written, equals, value = argument.partition("=")
        key = written.lstrip("+~")
        if key.startswith("--") and key[2:] in (*keys, *groups):
            raise SemtorchError(f"Settings take no dashes. Write {key[2:]}={value or 'VALUE'}.")
        if argument.startswith("-") or (previous in _FLAGS_WITH_VALUES and not (equals and key in (*keys, *groups))):
            flags.append(argument)
        elif not (equals or written.startswith("~")):
            raise SemtorchError(f"{argument!r} is not of the form key=value. Put quotes around a value with spaces.")
        elif key in _FOLDERS:
            overrides.append(f"{key}={_text(value, keys)}")
        elif key.startswith(("hydra.", "hydra/")):
            _check_plugin(key, value, sweep)
            overrides.append(argument)
        elif key not in (*keys, *groups) and not key.startswith(_OPEN_SECTIONS):
            raise SemtorchError(f"There is no setting {key}.{_hint(key, keys, groups)} See --help.")
        elif written.startswith("~"):
            overrides.append(argument)
        elif key in groups:
            overrides.append(f"{_group_as_needed(written, arguments)}={_choice(key, value, sweep, own_configs)}")
        else:
            overrides.append(f"++{key}={_value(key, value, keys, sweep)}")
            if key in _RIVALS and _RIVALS[key] not in typed_keys:  # what is typed replaces an experiment's periods
                overrides.append(f"++{_RIVALS[key]}=null")
    return flags, overrides


def _group_as_needed(written: str, arguments: list[str]) -> str:
    """With Hydra's `+` where the config lacks the group, as a saved one does, and without where ours has it."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--config-dir", "-cd", "--config-path", "-cp", default=".")
    parser.add_argument("--config-name", "-cn")
    given = parser.parse_known_args([argument for argument in arguments if argument != "-c"])[0]
    if given.config_name is None:
        return written.lstrip("+")
    file = Path(given.config_dir, f"{given.config_name.removesuffix('.yaml')}.yaml")
    return f"+{written.lstrip('+')}" if file.is_file() and "defaults" not in OmegaConf.load(file) else written


def _hint(key: str, keys: Sequence[str], groups: Sequence[str]) -> str:
    same_name = [known for known in keys if known.endswith(f".{key.rpartition('.')[2]}")]
    return f" Did you mean {' or '.join(same_name)}?" if same_name else did_you_mean(key, [*keys, *groups])


def _check_plugin(key: str, name: str, sweep: bool) -> None:
    if key in ("hydra/launcher", "hydra/sweeper") and not sweep:
        raise SemtorchError(f"{key}={name} is for the jobs of a sweep. Add -m, also for a single job.")
    if key == "hydra/sweeper" and name == "optuna" and not importlib.util.find_spec("optuna"):
        raise SemtorchError('hydra/sweeper=optuna needs an extra. In the checkout: pip install ".[optuna]"')
    if key != "hydra/launcher":
        return
    if name.startswith(("slurm", "local", "submitit")) and not importlib.util.find_spec("submitit"):
        raise SemtorchError(f'hydra/launcher={name} needs submitit. In the checkout: pip install ".[slurm]"')
    if "slurm" in name and not shutil.which("sbatch"):
        raise SemtorchError("This machine has no sbatch. Start from a login node, or try hydra/launcher=local.")


def _choice(group: str, text: str, sweep: bool, own_configs: bool) -> str:
    if sweep and _SWEEP.fullmatch(text):
        return text
    several = group in ("logger", "callbacks") and (text.startswith("[") or ("," in text and not sweep))
    known = [*group_choices(group), "null"]
    for choice in items_of(text) if sweep or several else [text]:
        if choice not in known and not own_configs:
            raise SemtorchError(f"There is no {group}={choice}. Choose one of: {', '.join(known[:-1])}.")
    return f"[{','.join(items_of(text))}]" if several else text


def _value(key: str, text: str, keys: Sequence[str], sweep: bool) -> str:
    """A list stays one text here, since the setting's type may not be known yet. `values.py` splits it."""
    if text == "null" and key not in _NULL_IS_TEXT:
        return text
    if names_a_path(key, text):
        return quoted(without_interpolation(text))
    function = found[1] if (found := _SWEEP.fullmatch(text)) else None
    if not sweep and function in ("range", "choice", "interval") and not key.startswith("task."):
        raise SemtorchError(f"{key}={text} is a sweep. Add -m.")
    if not sweep:
        choices = [text]
    elif found and function == "choice":
        choices = _choices(found[2])
    elif function:
        return text
    else:
        choices = _choices(text)
    # Loggers and callbacks have no schema to convert by, and an optimiser shows its choices as they are written.
    bare = key.startswith(("logger.", "callbacks.")) or (sweep and function and key.startswith(_SEARCHED))
    return ",".join(choice if bare and _PLAIN.fullmatch(choice) else _text(choice, keys) for choice in choices)


def _choices(text: str) -> list[str]:
    """Of a sweep: `a,b`, or lists as in `[a,b],[c,d]`."""
    if text.startswith("["):
        return re.findall(r"\[(?:[^][]|\[[^][]*])*]", text) or [text]
    return items_of(text) or [""]


def names_a_path(key: str, text: str) -> bool:
    """A file that exists is no list and no interpolation, whatever its name."""
    takes_files = key.endswith(("path", ".counts", ".words", "checkpoint"))
    return takes_files and os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (they never raise)


def _text(text: str, keys: Sequence[str]) -> str:
    """`${...}` is an interpolation where it names a setting or a resolver, and else part of the text."""
    interpolates = any(
        OmegaConf.has_resolver(name) or name in ("now", "hydra")
        if end == ":"
        else name in keys or name.startswith((*_OPEN_SECTIONS, "hydra."))
        for name, end in _INTERPOLATION.findall(text)
    )
    return quoted(text if interpolates else without_interpolation(text))


def items_of(text: str) -> list[str]:
    """`[a,b]`, `a,b` or `["a,1",b,'c d']`. A quote counts only around a whole item."""
    inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    items = []
    for found in _ITEM.finditer(inner + "," if inner else ""):
        quote, quoted_text, plain = found.groups()
        items.append(re.sub(rf"[\\{quote}]{quote}", quote, quoted_text) if quote else plain)
    return [item.strip() for item in items]


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()
