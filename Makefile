PYTHON ?= python3
BIN := .venv/bin
CORE := .venv/.core
INSTALLED := .venv/.installed

.PHONY: install demo test lint typecheck bench

install: $(INSTALLED)

# The demo needs no torch, which can be a download of several gigabytes.
$(CORE): pyproject.toml setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e .
	touch $@

$(INSTALLED): $(CORE) constraints.txt
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

demo: $(CORE)
	$(BIN)/uwsim demo

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

bench: install
	$(BIN)/python -m uwsim.benchmarks

# mypy cannot follow setup.py's folder mapping, so it reads the package as installed from a wheel.
typecheck: install
	rm -rf build
	$(BIN)/pip install --quiet --no-deps --target build/installed .
	cd build/installed && ../../$(BIN)/mypy --config-file ../../pyproject.toml \
		--cache-dir ../../.mypy_cache -p uwsim
