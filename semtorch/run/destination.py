"""Where a job's results go. The folder is claimed as late as possible, so that a refused job touches nothing."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from semtorch import own_files
from semtorch.files import write_json
from semtorch.models.interface import TrainSettings
from semtorch.run import folder
from semtorch.run.run import Run


class Destination(ExitStack):
    """`settings.out`; else the first folder named after `default` that is free or the job's own; else nowhere.

    It holds the folder's lock until its `with` block ends, and the results then take their place.
    """

    def __init__(self, settings: TrainSettings, default: Path | None = None) -> None:
        super().__init__()
        self.settings = settings
        self.default = default
        self.path = None if settings.out is None else Path(settings.out).expanduser()
        sections = settings.data, settings.model, settings.change, settings.report
        self.inputs = own_files.named_files(value for section in sections for value in vars(section).values())
        self._claim: folder.Claim | None = None

    def check(self) -> None:
        if self.path:
            folder.check_writable(self.path, self.settings.model.files, self.settings.overwrite, self.inputs)

    def claim(self, job: dict[str, Any] | None = None) -> folder.Claim | None:
        """`job` says which checkpoint may be resumed."""
        if self._claim is None and self.path:
            self._claim = self._take(self.path, job, self.settings.overwrite)
        elif self._claim is None and self.default:
            for path in folder.numbered(self.default):
                with suppress(folder.FolderTakenError):
                    self._claim = self._take(path, job, overwrite=False)
                    self.path = path
                    break
        return self._claim

    def _take(self, path: Path, job: dict[str, Any] | None, overwrite: bool) -> folder.Claim:
        return self.enter_context(folder.claim(path, self.settings.model.files, job, overwrite, self.inputs))

    def claim_checkpoint(self, job: dict[str, Any]) -> Path | None:
        claim = self.claim(job)
        return claim.checkpoint if claim else None

    def save(self, run: Run) -> None:
        if claim := self.claim():
            started = time.perf_counter()
            run.write(claim)
            run.metrics["total_seconds"] += time.perf_counter() - started  # now with the report
            write_json(claim.results / own_files.METRICS, run.saved_metrics())
            run.path = self.path
