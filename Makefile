PYTHON ?= python3
BIN := .venv/bin
# These compare kernels with their slow twins. They run again on public Numba alone, with every index checked.
KERNEL_TESTS := tests/test_kernels.py tests/io/test_plain_cells.py tests/matching tests/deduction/test_chase.py \
	tests/measures tests/mining/test_search.py tests/models/test_walks.py

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/hornbeam demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto
	HORNBEAM_PLAIN_NUMBA=1 NUMBA_BOUNDSCHECK=1 HYPOTHESIS_PROFILE=brief $(BIN)/pytest -n auto $(KERNEL_TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

# PyTorch is pinned first, so that the extra does not pick a newer and much larger build.
.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[cluster,dev,neural,sql]'
	touch $@ .venv/installed
