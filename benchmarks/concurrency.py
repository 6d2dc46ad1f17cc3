"""Does quality survive thousands of windows in flight? Exits with 1 if it falls more than .02 below the CPU kernel's.

python -m benchmarks.concurrency [--kernels numba triton reference] [--seeds 3]

The reference kernel has an H100's number of lanes, and all of them read the same stale weights, so it shows the worst
case without a GPU. Triton's interpreter cannot: it runs one lane after another.
"""

import argparse
import sys

import pandas as pd
import torch

import semtorch
from benchmarks.common import data_folder, quality, show

MOST_LOSS = 0.02


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--kernels", nargs="+", default=["numba", "triton" if torch.cuda.is_available() else "reference"]
    )
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    un = data_folder() / "ungdc"
    cases = {
        "bundled, default epochs": {"periods": [1790, 2100]},
        "UN, one epoch": {"data": un, "periods": [1946, 2025], "epochs": 1},
        "UN, default epochs": {"data": un, "periods": [1946, 2025]},
        "UN by decade, default epochs": {"data": un, "period": "10y"},
    }
    rows = []
    for case, settings in cases.items():
        # The reference kernel is slow, so it takes only the short cases.
        kernels = [name for name in options.kernels if name != "reference" or case in list(cases)[:2]]
        for kernel in kernels if kernels != ["numba"] else []:
            for seed in range(1, options.seeds + 1):
                run = semtorch.train(kernel=kernel, seed=seed, progress=False, test=False, **settings)
                scores = pd.DataFrame([quality(run[period]) for period in run.periods]).mean()
                speed = run.metrics["words_per_second"] / 1e6
                rows.append({"case": case, "kernel": kernel, "M words/s": speed, "loss": run.metrics["loss"], **scores})
                print(
                    *(f"{value:.3f}" if isinstance(value, float) else value for value in rows[-1].values()), flush=True
                )
    table = pd.DataFrame(rows).groupby(["case", "kernel"], sort=False).mean()
    table["against the first"] = table["quality"] - table["quality"].groupby("case").transform("first")
    show(f"Quality by kernel, mean of {options.seeds} seeds", table)
    sys.exit(int(not (table["against the first"] >= -MOST_LOSS).all()))


if __name__ == "__main__":
    main()
