PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Or every process that a test or a job starts would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run demo test quick check

run: $(VENV)/installed
	$(BIN)/egm app

demo: $(VENV)/installed
	$(BIN)/egm demo

test: $(VENV)/installed
	$(BIN)/pytest -n 2 --dist worksteal

quick: $(VENV)/installed
	$(BIN)/pytest -n 2 --dist worksteal @tests/quick.txt

check: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "$(PYTHON) is Python %d.%d, and this needs 3.11 to 3.14. Install one of those and name it, as in: make $(MAKECMDGOALS) PYTHON=python3.14" % sys.version_info[:2])'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@
