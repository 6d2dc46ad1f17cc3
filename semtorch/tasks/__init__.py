"""What evaluate.py runs. Each task is a function in the module of its name, and returns a `Result`."""
