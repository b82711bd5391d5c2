PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
DEV_READY := .venv/.dev-ready
INSTALL := $(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode --no-deps
COMPILE := $(BIN)/uv pip compile -q --universal --python-version 3.15 --no-header --no-annotate

.PHONY: all test test-spark lint bench bench-coverage catalogs lock
all: $(READY)
	-@sh scripts/system-packages.sh pango
	$(BIN)/fourfold build

test: $(DEV_READY)
	@sh scripts/system-packages.sh pango poppler chromium
	$(BIN)/pytest -q -n auto

test-spark: $(DEV_READY)
	@command -v java >/dev/null || { echo 'PySpark needs Java 17 or later.'; exit 1; }
	$(BIN)/uv pip install -q --python $(BIN)/python --no-deps --target .venv-spark pyspark py4j
	PYTHONPATH=$(CURDIR)/.venv-spark $(BIN)/pytest -q -m spark tests/inputs

bench: $(DEV_READY) .venv-peers/.ready
	$(BIN)/python -m tests.bench.speed $(ONLY)

bench-coverage: $(DEV_READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.bench.coverage
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.bench.weighted_coverage
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.bench.coverage_runs
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.bench.coverage_groups
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.bench.slices

lint: $(DEV_READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

catalogs: $(DEV_READY)
	$(BIN)/python scripts/update_catalogs.py

# anki runs without orjson, which needs a Rust compiler wherever it has no wheel.
lock: $(DEV_READY)
	$(COMPILE) --upgrade pyproject.toml -o requirements.lock
	$(COMPILE) --upgrade pyproject.toml --group dev -c requirements.lock --no-emit-package orjson \
		-o requirements-dev.lock

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Fourfold needs Python 3.15 or later: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv || { sh scripts/system-packages.sh venv && $(PYTHON) -m venv .venv; }
	$(BIN)/python -m pip install -q "$$(grep '^uv==' requirements-dev.lock)"
	$(INSTALL) -r requirements.lock -e .
	touch $@

$(DEV_READY): requirements-dev.lock | $(READY)
	$(INSTALL) -r $<
	touch $@

# The peers pin pandas 2, which has no wheel for Python 3.15.
.venv-peers/.ready: tests/bench/peers.txt | $(READY)
	$(BIN)/uv venv -q --clear --python 3.14 .venv-peers
	$(BIN)/uv pip install -q --python .venv-peers/bin/python --compile-bytecode -r $<
	touch $@
