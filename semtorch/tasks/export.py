"""task=export: each period's vectors as word2vec text."""

import os
from pathlib import Path

import pandas as pd

from semtorch.run.run import Run
from semtorch.tasks.results import Result


def export(run: Run, out: str | os.PathLike[str], period: str | None = None) -> Result:
    """Write `PERIOD.txt` for one period or for all. The files share one space, so they can be compared."""
    chosen = {name: run[name] for name in ([period] if period else run.periods)}
    files = [f"{Path(name).name}.txt" for name in chosen]  # a run from elsewhere must not steer files out of `out`
    table = pd.DataFrame({"period": list(chosen), "words": [len(v) for v in chosen.values()], "file": files})
    result = Result("export", {"dim": run.vectors.table.shape[1], "periods": list(chosen)}, table)
    result.save(out, also_writing=files)
    for file, vectors in zip(files, chosen.values(), strict=True):
        vectors.save_word2vec_format(Path(out).expanduser() / file)
    return result
