PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test lint gpu-check

run: .venv/runnable
	$(BIN)/glyphforge run recipes/strokegan.toml

test: .venv/installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

gpu-check: .venv/installed
	$(BIN)/python benchmarks/gpu_check.py

# The report of a run needs the eval extra, and none of the test tools.
.venv/runnable: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[eval]"
	touch $@

.venv/installed: pyproject.toml constraints.txt plugins/example/pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]" --editable plugins/example
	touch $@ .venv/runnable
