"""Every GPU check in one command: the tests, quality beside the CPU kernel, and speed beside gensim on all cores."""

import os
import subprocess
import sys

import torch

from benchmarks.common import ROOT, data_folder


def main() -> None:
    data_folder()
    if not torch.cuda.is_available():
        sys.exit("torch finds no CUDA GPU.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}", flush=True)
    commands = [
        "pytest -q -m gpu",
        "benchmarks.concurrency",
        f"benchmarks.training --accelerator gpu --dims 128 --threads {os.cpu_count()}",
        "benchmarks.counting --accelerator gpu",
    ]
    sys.exit(max(subprocess.call([sys.executable, "-m", *command.split()], cwd=ROOT) for command in commands))


if __name__ == "__main__":
    main()
