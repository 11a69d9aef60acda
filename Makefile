PYTHON ?= python3
BIN := .venv/bin
CORE := .venv/.core
INSTALLED := .venv/.installed
PEERS_BIN := .venv-peers/bin
PEERS := .venv-peers/.installed
HAS_PEERS := $(shell $(PYTHON) -c "import sys; print('yes' * (sys.version_info < (3, 15)))")

.PHONY: install demo test test-main test-peers lint typecheck bench

install: $(INSTALLED)

# The demo needs no torch, which can be a download of several gigabytes.
$(CORE): pyproject.toml setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e .
	touch $@

$(INSTALLED): $(CORE) constraints.txt
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

# imgaug and pyrender need an older OpenCV, so they have an environment of their own.
$(PEERS): pyproject.toml setup.py
	$(PYTHON) -m venv .venv-peers
	$(PEERS_BIN)/pip install --quiet -e ".[peers]" pytest
	touch $@

demo: $(CORE)
	$(BIN)/uwsim demo

test: test-main test-peers

test-main: install
	$(BIN)/pytest

ifeq ($(HAS_PEERS),yes)
test-peers: $(PEERS)
	$(PEERS_BIN)/pytest tests/peers
else
test-peers:
	@echo "tests/peers was left out: the imgaug and pyrender tests need Python 3.14."
endif

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

bench: install $(if $(HAS_PEERS),$(PEERS))
	$(BIN)/python -m uwsim.benchmarks
	$(if $(HAS_PEERS),$(PEERS_BIN)/python -m uwsim.benchmarks dataset dataset-agreement,\
		@echo "The dataset suites against pyrender were left out: they need Python 3.14.")

# mypy cannot follow setup.py's folder mapping, so it reads the package as installed from a wheel.
typecheck: install
	rm -rf build
	$(BIN)/pip install --quiet --no-deps --target build/installed .
	cd build/installed && ../../$(BIN)/mypy --config-file ../../pyproject.toml \
		--cache-dir ../../.mypy_cache -p uwsim
