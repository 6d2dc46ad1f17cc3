"""What the benchmarks share: the data, the quality score, and timing a command."""

import os
import platform
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from semtorch import WordVectors
from semtorch.vectors.word_pairs import read_items, score_items

ROOT = Path(__file__).parents[1]
_HOLDING_BACK = ("OPENBLAS_", "PYTHONDONTWRITEBYTECODE")
QUALITY_SETS = {"wordsim": "wordsim353.tsv", "simlex": "simlex999.txt", "analogies": "questions-words.txt"}


class Timing(NamedTuple):
    seconds: float
    peak_gb: float
    output: str
    anonymous_gb: float  # the peak without mapped files, which the system can drop


def data_folder() -> Path:
    if not os.environ.get("SEMTORCH_DATA"):
        sys.exit("Set SEMTORCH_DATA to the folder of public data sets that docs/benchmarks.md describes.")
    return Path(os.environ["SEMTORCH_DATA"]).resolve()


def quality(vectors: WordVectors) -> dict[str, float]:
    folder = data_folder() / "wordsim"
    scores = {name: score_items(vectors, read_items(folder / file))[0] for name, file in QUALITY_SETS.items()}
    return scores | {"quality": float(np.mean(list(scores.values())))}


def time_python(*arguments: object, check: bool = True) -> Timing:
    """Run Python in a fresh process, free of settings that would slow the BLAS or the imports of either side."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith(_HOLDING_BACK)}
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        peak, anonymous, watched = 0, 0, psutil.Process(process.pid)
        while process.poll() is None:
            memory = watched.memory_info()
            peak, anonymous = max(peak, memory.rss), max(anonymous, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.02)
        output = process.communicate()[0]
    if check and process.returncode:
        sys.exit(f"{arguments} failed:\n{output}")
    return Timing(time.perf_counter() - started, peak / 1e9, output, anonymous / 1e9)


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}", flush=True)


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    names = [line for line in cpuinfo.read_text().splitlines() if "model name" in line] if cpuinfo.exists() else []
    return f"{names[0].partition(':')[2].strip() if names else platform.processor()}, {os.cpu_count()} cores"
