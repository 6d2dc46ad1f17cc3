"""Arguments as people type them become overrides that Hydra reads as they were meant."""

import importlib.util
import os
import re
import shutil
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from semtorch.errors import SemtorchError, did_you_mean

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"  # a wheel, or a checkout
_FLAGS_WITH_VALUES = {"--config-dir", "-cd", "--config-name", "-cn", "--config-path", "-cp", "--cfg", "-c"}
_NULL_IS_TEXT = (
    "data.text_column",
    "data.date_column",
    "task.period",
    "task.word",
    "task.words",
    "task.others",
    "task.start",
    "task.end",
    "task.near",
    "task.other",
    "task.context",
    "task.theme",
    "task.terms",
    "task.universe",
    "task.targets",
)
_PATHS = ("data.path", "task.path", "task.counts", "change.words")  # one that exists is no list, whatever its name
_ITEM = re.compile(r"""\s*(?:(["'])((?:\\\1|\1\1|(?!\1).)*)\1\s*|([^,]*)),""", re.DOTALL)
_RIVALS = {"data.period": "data.periods", "data.periods": "data.period"}


def group_choices(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def is_sweep(arguments: list[str]) -> bool:
    return any(argument in ("-m", "--multirun") or argument.lower() == "hydra.mode=multirun" for argument in arguments)


def typed_values(overrides: list[str]) -> dict[str, str]:
    """One job's overrides, as a user would type them."""
    from hydra.core.override_parser.overrides_parser import OverridesParser

    values = {
        override.key_or_group: override.value() for override in OverridesParser.create().parse_overrides(overrides)
    }
    return {
        key: str(value).replace("'", "").replace(", ", ",") if isinstance(value, list) else str(value)
        for key, value in values.items()
        if value is not None
    }


def to_overrides(arguments: list[str], types: dict[str, Any], groups: tuple[str, ...]) -> list[str]:
    """Flags, then overrides. Values are quoted, so `苹果`, `~/x` and `1900_1950` stay text until converted."""
    sweep = is_sweep(arguments)
    own_configs = any(argument.startswith(("--config-", "-cd", "-cp")) for argument in arguments)
    typed_keys = {argument.partition("=")[0].lstrip("+") for argument in arguments}
    flags, overrides = [], []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        key, equals, value = argument.lstrip("+").partition("=")
        if key.startswith("--") and key[2:] in (*types, *groups):
            raise SemtorchError(f"Settings take no dashes. Write {key[2:]}={value or 'VALUE'}.")
        if argument.startswith("-") or previous in _FLAGS_WITH_VALUES:
            flags.append(argument)
        elif not equals:
            raise SemtorchError(f"{argument!r} is not of the form key=value. Put quotes around a value with spaces.")
        elif key.startswith(("hydra.", "hydra/")):
            if key == "hydra/launcher":
                _check_launcher(value, sweep)
            overrides.append(argument)
        elif key in groups:
            for choice in value.split(",") if sweep else [value]:
                if choice not in group_choices(key) and not own_configs:
                    raise SemtorchError(f"There is no {key}={choice}. Choose one of: {', '.join(group_choices(key))}.")
            overrides.append(f"{key}={value}")
        elif key in types:
            overrides.append(f"++{key}={_value(key, value, types[key], sweep)}")
            if key in _RIVALS and _RIVALS[key] not in typed_keys:  # what is typed replaces an experiment's periods
                overrides.append(f"++{_RIVALS[key]}=null")
        else:
            same_name = [known for known in types if known.endswith(f".{key.rpartition('.')[2]}")]
            hint = f" Did you mean {' or '.join(same_name)}?" if same_name else did_you_mean(key, [*types, *groups])
            raise SemtorchError(f"There is no setting {key}.{hint} See --help.")
    return flags + overrides


def _check_launcher(name: str, sweep: bool) -> None:
    if not sweep:
        raise SemtorchError(f"hydra/launcher={name} starts the jobs of a sweep. Add -m, also for a single job.")
    if name.startswith(("slurm", "local", "submitit")) and not importlib.util.find_spec("submitit"):
        raise SemtorchError(f'hydra/launcher={name} needs submitit. In the checkout: pip install ".[slurm]"')
    if "slurm" in name and not shutil.which("sbatch"):
        raise SemtorchError("This machine has no sbatch. Start from a login node, or try hydra/launcher=local.")


def _value(key: str, text: str, kind: Any, sweep: bool) -> str:
    if text == "null" and key not in _NULL_IS_TEXT:
        return text
    if key in _PATHS and os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
        return quoted(text)
    if sweep and not text.startswith("["):
        return ",".join(map(quoted, _items(text)))
    if sweep and kind is Any and not text.startswith("[[") and "],[" in text:
        return ",".join(_value(key, part, kind, False) for part in re.findall(r"\[[^]]*]", text))
    if key == "data.periods":
        pairs = re.findall(r"\[([^][]*)]", text[1:]) or [item for item in _items(text) if ":" in item]
        if pairs and (text[1:].count("[") or len(pairs) == len(_items(text))):
            return quoted([_items(pair.replace(":", ",")) for pair in pairs])
    if kind is Any and ("," in text or text.startswith("[")):
        return quoted(_items(text))
    return quoted(text)


def _items(text: str) -> list[str]:
    """`[a,b]`, `a,b` or `["a,1",b,'c d']`. A quote counts only around a whole item."""
    inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    items = []
    for found in _ITEM.finditer(inner + "," if inner else ""):
        quote, quoted_text, plain = found.groups()
        items.append(re.sub(rf"[\\{quote}]{quote}", quote, quoted_text) if quote else plain)
    return [item.strip() for item in items]


def quoted(value: str | list[Any]) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(quoted, value))}]"
    return QuotedString(value, Quote.single).with_quotes()
