PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test lint benchmark gpu

demo: $(READY)
	$(BIN)/python train.py experiment=demo

test: $(READY)
	OMP_WAIT_POLICY=passive $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(READY)
	$(BIN)/python -m benchmarks.training --periods

gpu: $(READY)
	$(BIN)/python -m benchmarks.gpu $(WORDNET)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[contextual,optuna,parse,slurm,tensorboard,dev]"
	@# pip would compile on one core. Some libraries ship files for other Pythons, which do not compile.
	$(BIN)/python -m compileall -qq -j0 .venv/lib semtorch || true
	touch $@
