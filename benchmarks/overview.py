"""Every feature through both interfaces, on a small and a large corpus, beside a peer. It prints a Markdown table.

python -m benchmarks.overview [WORDNET] [--only joint word] [--sizes small large] [--accelerator cpu] [--no-peers]
"""

import argparse
import io
import tempfile
import time
from contextlib import redirect_stdout
from functools import cache, partial
from pathlib import Path
from statistics import median

import semtorch
from benchmarks.cases import ON_WORDNET, SIZES, jobs, prepare
from benchmarks.common import hardware, time_python
from semtorch.tasks.registry import needs_of, task_function

QUICK_SECONDS = 5  # what takes less is timed three times


def by_command(feature, settings, scratch):
    typed = [
        f"{key}={','.join(value) if isinstance(value, list) else value}"
        for key, value in settings.items()
        if value is not None
    ]
    program = ["train.py"] if feature.startswith("model") else ["evaluate.py", "figures=null"]  # no peer draws
    timing = time_python(*program, feature, *typed, f"out={scratch}/out")
    return timing.seconds, timing.peak_gb


def in_python(feature, settings, scratch):
    """In a process that has its imports behind it. The result stays in memory, unless files are the point."""
    (kind, name), started = feature.split("="), time.perf_counter()
    keywords = {key.removeprefix("task."): value for key, value in settings.items()}
    first = [semtorch.load(keywords.pop("checkpoint"))] if "checkpoint" in keywords else []
    with redirect_stdout(io.StringIO()):
        if kind == "model":
            semtorch.train(model=name, **keywords)
        else:
            task_function(name)(*first, **({"out": scratch} if needs_of(name).folder else {}), **keywords)
    return (time.perf_counter() - started,)


def ours(interface, feature, settings, accelerator):
    with tempfile.TemporaryDirectory() as scratch:
        if "data.path" in settings:
            settings = settings | {"data.store": f"{scratch}/store"}
        if "data.path" in settings or feature in ("task=changes", "task=laws"):
            settings = settings | {"trainer.accelerator": accelerator}
        return interface(feature, settings, scratch)


def theirs(name, folder):
    """Seconds as a command, seconds after its imports, and GB."""
    timing = time_python("-m", "benchmarks.peers", name, folder)
    return timing.seconds, float(timing.output.split()[-1]), timing.peak_gb


def typical(measure):
    rounds = [measure()]
    rounds += [measure(), measure()] if rounds[0][0] < QUICK_SECONDS else []
    return [median(values) for values in zip(*rounds, strict=True)]


@cache
def peer(name, folder):
    return typical(partial(theirs, name, folder))


def cells(feature, job, folder, options):
    command, gb = typical(partial(ours, by_command, feature, job.settings, options.accelerator))
    (python,) = typical(partial(ours, in_python, feature, job.settings, options.accelerator))
    shown = [f"{command:.1f}", f"{python:.{1 + (python < 1)}f}", f"{gb:.1f}"]
    if options.no_peers or job.peer is None:
        return shown
    peer_command, peer_python, peer_gb = peer(job.peer, folder)
    ratios = peer_command / command, peer_python / python
    beside = [*(f" ({ratio:.{1 + (ratio < 0.1)}f}×)" for ratio in ratios), f" / {peer_gb:.1f}"]
    return list(map(str.__add__, shown, beside))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path, nargs="?", help="its folder; without it, WordNet is downloaded")
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--sizes", nargs="+", choices=list(SIZES), default=list(SIZES))
    parser.add_argument("--accelerator", default="cpu")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for the prepared runs, to reuse them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [(options.keep or Path(scratch)).absolute() / size for size in options.sizes]
        by_size = [
            jobs(folder, prepare(folder, folder.name, options.wordnet, options.accelerator), options.wordnet)
            for folder in folders
        ]
        semtorch.train(epochs=1, progress=False)  # so that no call from Python is timed with its imports
        print(f"{hardware()}; accelerator {options.accelerator}\n")
        titles = [f"{size}: command | Python | GB" for size in options.sizes]
        print(f"| feature | beside | {' | '.join(titles)} |\n{'|---' * (2 + 3 * len(titles))}|")
        for feature, first in by_size[0].items():
            if options.only is None or {feature, feature.partition("=")[2]} & set(options.only):
                row = [f"`{feature}`", first.peer or ""]
                for folder, of_size in zip(folders, by_size, strict=True):
                    skipped = feature in ON_WORDNET and folder != folders[-1]
                    row += [""] * 3 if skipped else cells(feature, of_size[feature], folder, options)
                print(f"| {' | '.join(row)} |", flush=True)
    for arguments in ("--help", "model.dimm=5"):
        seconds = median(time_python("train.py", arguments, check=False).seconds for _ in range(3))
        print(f"train.py {arguments}: {seconds:.2f} s")


if __name__ == "__main__":
    main()
