"""What evaluate.py runs. Each task is a function that returns a `Result`."""

from semtorch.tasks.export import export
from semtorch.tasks.results import Result
from semtorch.tasks.similarity import similarity

__all__ = ["Result", "export", "similarity"]
