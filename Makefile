PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test test-all test-fast coverage lint docs notebooks

demo: .venv/runs
	$(BIN)/sdp demo

test: .venv/installed
	$(BIN)/pytest -m "not extended"

test-all: .venv/installed
	$(BIN)/pytest

test-fast: .venv/installed
	$(BIN)/pytest -m "not slow and not network and not extended"

coverage: .venv/installed
	$(BIN)/pytest --cov --cov-report term:skip-covered

docs: .venv/installed
	$(BIN)/python scripts/generate_api_reference.py

notebooks: .venv/installed
	$(BIN)/python scripts/run_notebooks.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/runs: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/runs

$(BIN)/python:
	$(PYTHON) -m venv .venv
