# Needs Python 3.11 or newer. `make test VENV=path` uses an environment as it is, and installs nothing.
PYTHON ?= python3
VENV := .venv
QUARTO_ENV := .quarto-env
JOBS := 2

SHELL := bash
.DEFAULT_GOAL := help
MAKEFLAGS += --no-print-directory
export PATH := $(abspath $(VENV))/bin:$(PATH)
export PYTHONPATH := $(CURDIR)
# Packages are installed without bytecode, so the modules in use must be free to cache theirs.
unexport PYTHONDONTWRITEBYTECODE

# Checks run side by side with one thread each, and must pass without a folder of data sets.
CHECK := env -u INTERPRETABNET_DATA -u NUMBA_CACHE_DIR OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
EXPERIMENTS := $(sort $(wildcard nbs/[7-9]*.ipynb))
SMOKE := $(EXPERIMENTS:nbs/%.ipynb=smoke-%)
# `make smoke` gives these to papermill: the README's command, and the notebooks that start processes of their own.
MILLED := nbs/70_speed.ipynb nbs/81_scaling_out.ipynb nbs/90_stability.ipynb

.PHONY: help setup run lab export test lint types exports kernels notebooks smoke forked pytest quarto docs lock $(SMOKE)

help:
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/make \1\t\2/p' Makefile | expand -t 16

setup: $(if $(filter .venv,$(VENV)),.venv/installed) ## Install the pinned development environment into .venv

# uv installs several times faster than pip. PyTorch is left to pip, whose settings may choose its build.
.venv/installed: requirements-dev.lock settings.ini setup.py
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --no-compile -c requirements-dev.lock torch uv
	.venv/bin/uv pip install --quiet --python .venv/bin/python -r requirements-dev.lock
	.venv/bin/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@

run: setup ## Run the stability study of the credit table, into out.ipynb
	papermill nbs/90_stability.ipynb out.ipynb -p seed 3

lab: setup ## Open the notebooks in JupyterLab
	jupyter lab nbs

export: setup ## Format and clean the notebooks, and write the package from them
	ruff check --quiet --fix-only --select I .
	ruff format --quiet .
	python .ci/exports.py

# pytest takes longest and has one process, so the checks beside it get half the workers.
test: setup ## Run every check below
	@$(MAKE) -j$(JOBS) kernels lint exports types
	@$(MAKE) -j$(JOBS) pytest notebooks smoke JOBS=$$((($(JOBS) + 1) / 2))

lint: setup ## - style and formatting
	ruff check .
	ruff format --check .

exports: setup ## - the package matches the notebooks
	python .ci/exports.py --check

types: setup ## - type annotations
	mypy

# This also fills Numba's cache, so that the parallel checks do not each compile the kernels.
kernels: setup ## - the process that compiles the kernels fits the same models as a later one
	rm -rf interpretabnet/kernels/__pycache__
	first=$$($(CHECK) python tests/print_predictions.py) && second=$$($(CHECK) python tests/print_predictions.py) \
		&& test -n "$$first" && diff <(echo "$$first") <(echo "$$second")

# nbdev_test exits with 0 when it finds no notebook, so its verdict is read as well.
notebooks: setup ## - the source notebooks and their assertions
	verdict=$$($(CHECK) nbdev_test --skip_file_re '^([7-9_.]|api)' --n_workers $(JOBS) --timing) \
		&& echo "$$verdict" && grep -qx 'Success\.' <<< "$$verdict"

smoke: forked $(MILLED:nbs/%.ipynb=smoke-%) ## - a tiny run of each benchmark, guide and experiment (one alone: make smoke-90_stability)

forked: setup
	@$(CHECK) python .ci/smoke.py $(JOBS) $(filter-out $(MILLED),$(EXPERIMENTS))

$(SMOKE): smoke-%: setup
	@out=$$(mktemp -d) && trap 'rm -rf "$$out"' EXIT \
		&& $(CHECK) papermill nbs/$*.ipynb "$$out/out.ipynb" -p budget smoke -r out_dir "$$out" \
			--no-progress-bar --no-request-save-on-cell-execute --execution-timeout 600 > "$$out/log" 2>&1 \
		&& echo "$*.ipynb: $$SECONDS secs" || { cat "$$out/log" >&2; exit 1; }

pytest: setup ## - the tests in tests/
	$(CHECK) pytest -q tests

ifneq ($(shell command -v quarto),)
QUARTO := quarto
else
QUARTO := micromamba run -p "$(abspath $(QUARTO_ENV))" quarto
quarto: $(QUARTO_ENV)/bin/quarto
endif

$(QUARTO_ENV)/bin/quarto:
	@command -v micromamba > /dev/null || { echo "The site needs Quarto. Install it from https://quarto.org," \
		"or put micromamba on PATH and Quarto is installed for you." >&2; exit 1; }
	micromamba create --yes --quiet -p "$(abspath $(QUARTO_ENV))" -c conda-forge quarto=1.9

docs: setup quarto ## Build the site into _docs and check its links
	$(CHECK) python .ci/prepare_site.py
	$(QUARTO) render _proc
	rm -rf _docs && mv _proc/_docs _docs
	python .ci/check_site.py _docs

# The package's own requirements and extras come from settings.ini. A local label such as +cpu is not on the index.
lock: ## Pin the newest releases that requirements-dev.in and settings.ini allow
	env=$$(mktemp -d) && trap 'rm -rf "$$env"' EXIT && $(PYTHON) -m venv "$$env" \
		&& "$$env/bin/pip" install --quiet --no-compile -r requirements-dev.in \
			$$(sed -nE 's/^(requirements|extra_[a-z_]+) = //p' settings.ini) \
		&& { echo '# Written by `make lock`.'; "$$env/bin/pip" freeze --all --exclude pip --exclude interpretabnet \
			| sed 's/+.*//' | grep -vE '^(nvidia-|cuda-|triton=)'; } > requirements-dev.lock
