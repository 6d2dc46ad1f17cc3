"""`model=vectors`: files of vectors that were trained elsewhere."""

from dataclasses import dataclass
from typing import Any

from semtorch import own_files
from semtorch.errors import SemtorchError
from semtorch.models.interface import Job, Model, Trained


@dataclass
class Imported(Model):
    name: str = "vectors"

    reads_texts = False
    files = own_files.VECTOR_FILES

    def fit(self, job: Job) -> Trained:
        from semtorch.corpus.readers.sources import entry_names, path_entries
        from semtorch.vectors.importing import join_periods, read_vectors

        data = job.settings.data
        change = job.settings.change
        if job.texts is not None:
            return super().fit(job)
        if data.path is None or data.periods or data.period or data.group or change.unit or change.within:
            raise SemtorchError(
                "model=vectors takes one file of vectors for each period, as in data.path=1990.txt,2020.txt, "
                "and no settings that need texts (data.period, data.periods, data.group, change.unit, change.within)."
            )
        paths = path_entries(data.path)
        tables = [read_vectors(path, data.encoding or "utf-8") for path in paths]
        return Trained(join_periods(entry_names(paths), tables))

    def describe(self, metrics: dict[str, Any]) -> str:
        return "Word vectors were trained elsewhere, and aligned by orthogonal Procrustes."
