PYTHON ?= python3
BIN := .venv/bin
# Each target names the extras that it uses, so that a student installs none of the authors' tools.
INSTALL = $(PYTHON) tools/install.py
# With HERE=1, as on Colab, the gpu targets use $(PYTHON) and the torch that it has, and not .venv.
HERE ?= $(COLAB_RELEASE_TAG)
INSTALL_FOR_GPU = $(INSTALL) test $(if $(HERE),--here)
GPU = $(if $(HERE),$(PYTHON),$(BIN)/python) -m tools.gpu $(LESSONS) $(PARTS:%=--parts %) $(MINUTES:%=--minutes %) $(JOBS:%=--jobs %)

.PHONY: install lab test check release-check lint notebooks assignments docs slides site wheel browser colab full-scale install-check gpu gpu-data gpu-rehearsal

lab:  ## Open the course in JupyterLab
	@$(INSTALL) lab
	$(BIN)/dualkit lab

test: lint  ## Everything that CI runs: lint, types, all tests, and every lesson under nbval
	$(BIN)/python -m pytest -n 2 -q --no-loadscope-reorder

check: lint  ## The quick part
	$(BIN)/python -m pytest -n 2 -q tests -m "not slow and not release"

release-check:  ## The tests for which CI has no time
	@$(INSTALL) dev
	$(BIN)/python -m pytest -n 2 -q tests -m release --dist load

lint:
	@$(INSTALL) dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks:  ## Rebuild the lessons from notebooks/source; LESSONS="2 4" picks some
	@$(INSTALL) notebooks
	$(BIN)/python -m tools.build_notebooks $(LESSONS)

assignments:  ## Rebuild the assignments from notebooks/source, and run and grade their solutions
	@$(INSTALL) notebooks
	$(BIN)/python -m tools.build_assignments --run

docs:  ## Rebuild the docs' tables and the README's picture from the records and checkpoints
	@$(INSTALL) notebooks
	$(BIN)/python -m tools.build_docs

slides:  ## Rebuild the decks from the notebooks and the records; copies with notes go to slides/build
	@$(INSTALL) slides
	$(BIN)/python -m tools.build_slides $(LESSONS)

site:  ## Build the website in build/site, for ADDRESS if given; with VISIT=1, Chromium checks every page
	@$(INSTALL) site $(if $(VISIT),browser)
	$(BIN)/python -m tools.site $(if $(VISIT),--visit) --address "$(ADDRESS)" --colab "$(COLAB)"

wheel:  ## Build dist/dualkit-*.whl, with the lessons and the checkpoints in it
	@$(INSTALL) wheel
	$(BIN)/python -m hatchling build -t wheel

browser:  ## Run the lessons in Chromium, and work every widget; RECORD=1 records the times
	@$(INSTALL) browser
	$(BIN)/python -m tools.browser $(LESSONS) $(if $(RECORD),--record)

colab:  ## Run the lessons with Colab's versions of Python and its packages
	@$(INSTALL) notebooks wheel
	$(BIN)/python -m tools.colab $(LESSONS)

full-scale:  ## Run the lessons at full scale, with training cut short
	@$(INSTALL) notebooks
	$(BIN)/python -m tools.check_full_scale $(LESSONS)

install-check:  ## Install the wheel and the git repository into new environments, and try them
	@$(INSTALL) wheel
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

install:  ## Set up .venv with every tool, or mend it; quick when all is in order
	@$(INSTALL)
