PYTHON ?= python3
BIN := .venv/bin
SOURCE := outlier_core flows

.PHONY: demo test lint oldest bench quality screenshot lock

demo: .venv/installed
	$(BIN)/outliers run configs/demo.yaml
	@echo "Open reports/index.html"

test: lint
	$(BIN)/pytest -n auto --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The demo, on the lowest versions that pyproject.toml allows.
oldest: .venv/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-oldest
	$(BIN)/uv pip install --quiet --python .venv-oldest --resolution lowest-direct --compile-bytecode --editable .
	PREFECT_HOME=.venv-oldest/prefect .venv-oldest/bin/outliers run configs/demo.yaml --output .venv-oldest/reports

bench: .venv/installed-dev .venv-bench/installed
	$(BIN)/python -m benchmarks $(ONLY)

quality: .venv/installed
	$(BIN)/python ../shared/field/sensors.py
	$(BIN)/python ../shared/field/tables.py
	PREFECT_LOGGING_LEVEL=ERROR $(BIN)/python ../shared/field/nights.py
	$(BIN)/python ../shared/quality/score.py $$(seq 501 510)
	$(BIN)/python benchmarks/quality.py $$(seq 501 505)

screenshot: .venv/installed-dev
	$(BIN)/outliers run configs/demo.yaml --only rides
	$(BIN)/python docs/screenshot.py configs/demo.yaml

lock:
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	$(BIN)/python -m compileall -q $(SOURCE)
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

.venv-bench/installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --requirement $<
	touch $@
