PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: lab test check lint notebooks docs

lab: $(READY)  ## Open the course in JupyterLab
	$(BIN)/dualkit lab

test: lint  ## Everything that CI runs: lint, types, all tests, and every lesson under nbval
	$(BIN)/python -m pytest -n 2 -q

check: lint  ## The quick part
	$(BIN)/python -m pytest -n 2 -q tests -m "not slow"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks: $(READY)  ## Rebuild the lessons from notebooks/source; LESSONS="2 4" picks some
	$(BIN)/python -m tools.build_notebooks $(LESSONS)

docs: $(READY)  ## Rebuild the docs' tables and the README's picture from the records and checkpoints
	$(BIN)/python -m tools.build_docs

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -c constraints.txt -e ".[lab,dev]"
	touch $@
