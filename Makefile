PYTHON ?= python3
BIN := .venv/bin
# With HERE=1, as on Colab, the gpu targets use $(PYTHON) and the torch that it has, and not .venv.
HERE ?= $(COLAB_RELEASE_TAG)
INSTALL_FOR_GPU = $(PYTHON) tools/install.py $(if $(HERE),--here)
GPU = $(if $(HERE),$(PYTHON),$(BIN)/python) -m tools.gpu $(LESSONS) $(PARTS:%=--parts %) $(MINUTES:%=--minutes %)

.PHONY: install lab test check release-check lint notebooks assignments docs slides site wheel browser colab full-scale install-check gpu gpu-data gpu-rehearsal

lab: install  ## Open the course in JupyterLab
	$(BIN)/dualkit lab

test: lint  ## Everything that CI runs: lint, types, all tests, and every lesson under nbval
	$(BIN)/python -m pytest -n 2 -q --no-loadscope-reorder

check: lint  ## The quick part
	$(BIN)/python -m pytest -n 2 -q tests -m "not slow and not release"

release-check: install  ## The tests for which CI has no time
	$(BIN)/python -m pytest -n 2 -q tests -m release --dist load

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks: install  ## Rebuild the lessons from notebooks/source; LESSONS="2 4" picks some
	$(BIN)/python -m tools.build_notebooks $(LESSONS)

assignments: install  ## Rebuild the assignments from notebooks/source, and run and grade their solutions
	$(BIN)/python -m tools.build_assignments --run

docs: install  ## Rebuild the docs' tables and the README's picture from the records and checkpoints
	$(BIN)/python -m tools.build_docs

slides: install  ## Rebuild the decks from the notebooks and the records; copies with notes go to slides/build
	$(BIN)/python -m tools.build_slides $(LESSONS)

site: install  ## Build the website in build/site; with VISIT=1, Chromium checks and photographs every page
	$(BIN)/python -m tools.site $(if $(VISIT),--visit)

wheel: install  ## Build dist/dualkit-*.whl, with the lessons and the checkpoints in it
	$(BIN)/python -m hatchling build -t wheel

browser: install  ## Run the lessons in Chromium, and work every widget
	$(BIN)/python -m tools.browser $(LESSONS)

colab: install  ## Run the lessons with Colab's versions of Python and its packages
	$(BIN)/python -m tools.colab $(LESSONS)

full-scale: install  ## Run the lessons at full scale, with training cut short
	$(BIN)/python -m tools.check_full_scale $(LESSONS)

install-check: install  ## Install the wheel and the git repository into new environments, and try them
	$(BIN)/python -m tools.check_install

gpu:  ## Try everything on an NVIDIA GPU, and write data/results/gpu.json; PARTS=1 stops after one part
	@$(INSTALL_FOR_GPU) --needs-gpu
	$(GPU)

gpu-data:  ## Install and fetch all that `make gpu` needs, so that it can run with no network
	@$(INSTALL_FOR_GPU)
	$(GPU) --fetch

gpu-rehearsal:  ## The same code on the CPU, with training cut short; it leaves the real record alone
	@$(INSTALL_FOR_GPU)
	$(GPU) --rehearse

install:  ## Set up .venv, or mend it; quick when all is in order
	@$(PYTHON) tools/install.py
