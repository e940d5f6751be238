PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test long lint bench docs setup clean

demo: $(VENV)/.installed
	$(BIN)/corpusmill demo
	@echo "To have corpusmill on your PATH: . $(VENV)/bin/activate"

test: setup
	$(BIN)/pytest $(ARGS)

long: setup
	$(BIN)/pytest -m long $(ARGS)

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: export CORPUSMILL_DATA ?= ../shared/data
bench: setup
	$(BIN)/python -m tests.benchmarks $(ARGS)

docs: setup
	$(BIN)/python -m tests.reference_pages

setup: $(VENV)/.installed-dev

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

clean:
	rm -rf $(VENV) corpusmill-demo build dist
