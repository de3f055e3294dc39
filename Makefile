PYTHON ?= python3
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
$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("qlsearch needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing the pinned packages. TensorFlow is among them, so this takes a few minutes."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement requirements.txt --editable ".[dev]"
	touch $@
