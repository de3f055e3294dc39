PYTHON ?= python$(shell cat .python-version)
DATA ?= benchmarks/work/data
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test lint bench setup

run: setup
	$(BIN)/qlsearch optimize --budget 30ms $(ARGS)

test: lint
	$(BIN)/pytest $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks everything $(DATA) $(ARGS)

setup: $(READY)

# One install of both, so that pip fails if the pins and pyproject.toml disagree.
$(READY): .python-version requirements.txt pyproject.toml
	@command -v $(PYTHON) >/dev/null || { echo "$(PYTHON) is not on PATH. Install it, or try: make PYTHON=/path/to/it"; exit 1; }
	$(PYTHON) -m venv --clear .venv
	@echo "Installing the pinned packages. TensorFlow is among them, so this takes a few minutes."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement requirements.txt --editable ".[dev]"
	touch $@
