PYTHON ?= python3
BIN := .venv/bin

.PHONY: run demo test quick check

run: .venv/installed
	$(BIN)/egm app

demo: .venv/installed
	$(BIN)/egm demo

test: .venv/installed
	$(BIN)/pytest -n 2 --dist worksteal

quick: .venv/installed
	$(BIN)/pytest -n 2 --dist worksteal @tests/quick.txt

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@
