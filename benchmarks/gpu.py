"""Every GPU check in one command: the tests, quality beside the CPU kernel, and speed beside the peers on all cores.

python -m benchmarks.gpu [WORDNET]
"""

import os
import subprocess
import sys

import torch

from benchmarks.common import ROOT, data_folder

FEATURES = "model=svd model=contextual model=concepts task=changes task=project task=transfer task=antonymy"


def main() -> None:
    data_folder()
    if not torch.cuda.is_available():
        sys.exit("torch finds no CUDA GPU.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}", flush=True)
    commands = [
        ["pytest", "-q", "-m", "gpu"],
        ["benchmarks.concurrency"],
        f"benchmarks.training --accelerator gpu --dims 128 --threads {os.cpu_count()}".split(),
        ["benchmarks.counting", "--accelerator", "gpu"],
        ["benchmarks.overview", *sys.argv[1:], *f"--accelerator gpu --sizes large --only {FEATURES}".split()],
    ]
    sys.exit(max(abs(subprocess.call([sys.executable, "-m", *command], cwd=ROOT)) for command in commands))


if __name__ == "__main__":
    main()
