# Every target sets up what it needs. Programs too large for .venv go in GEOTOOLS_CACHE.
PYTHON ?= python3
GEOTOOLS_CACHE ?= $(HOME)/.cache/geotools
export GEOTOOLS_CACHE
ifneq ($(wildcard ../shared/data),)
export GEOTOOLS_TEST_DATA ?= $(abspath ../shared/data)
endif
BIN := .venv/bin
WITH_QGIS := GEOTOOLS_QGIS_PREFIX="$$(sh scripts/find_qgis.sh)"
# A file's tests share their QGIS and their browser, so they stay in one process.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -rs -n auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-oldest lint plugin docs bench

demo: .venv/installed
	$(BIN)/geotools demo demo --only atlas

test: .venv/installed-dev
	$(WITH_QGIS) $(PYTEST) $(ARGS)

# The library's tests on the oldest versions that pyproject.toml allows.
test-oldest: .venv/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/oldest
	$(BIN)/uv pip install --quiet --python build/oldest --resolution lowest-direct -e '.[dev]'
	$(subst $(BIN),build/oldest/bin,$(PYTEST)) --ignore tests/qgis_plugin $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

plugin:
	$(PYTHON) scripts/build_plugin.py

docs: .venv/installed
	$(BIN)/python scripts/write_reference.py
	$(BIN)/python scripts/write_stubs.py
	$(BIN)/python -m benchmarks.table

bench: .venv/installed-dev
	$(BIN)/python -m pip install --quiet -e '.[bench]'
	test -x "$(GEOTOOLS_CACHE)/r/bin/Rscript" || micromamba create -y -q -p "$(GEOTOOLS_CACHE)/r" \
		-c conda-forge r-base r-mgcv r-lme4 r-glmmtmb r-vegan r-inext r-data.table r-jsonlite \
		r-maxnet jags
	$(WITH_QGIS) $(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "geotools needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	touch $@ .venv/installed
