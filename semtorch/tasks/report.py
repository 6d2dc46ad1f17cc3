"""task=report: a run's page again, with other words or without quotations."""

import os
from functools import partial
from typing import Any

import pandas as pd

from semtorch.own_files import REPORT
from semtorch.run.run import Run
from semtorch.tasks.results import Result


def report(
    run: Run, out: str | os.PathLike[str], words: Any = None, top: int | None = None, quotes: bool | None = None
) -> Result:
    """A setting that is None stays the run's own."""
    settings = {"words": words, "top": top, "quotes": quotes}
    lacking = run.study.why_no_texts
    conclusion = f"The page has no sentences and no chance bands. {lacking}" if lacking else ""
    result = Result("report", {}, pd.DataFrame({"file": [REPORT]}), shown="", conclusion=conclusion)
    result.writers[REPORT] = partial(run.report, **{key: value for key, value in settings.items() if value is not None})
    result.save(out)
    return result
