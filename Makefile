PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quick test long lint

demo: .venv/installed
	$(BIN)/telescope demo

quick: .venv/installed
	$(BIN)/pytest --quiet -m "not (kafka or models or slow or long)"

long: .venv/installed
	$(BIN)/pytest -m long

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
