PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-lowest check

run: .venv/requirements.txt
	$(BIN)/python -m stages run

test: .venv/requirements-dev.txt
	$(BIN)/python -m pytest -n 2 --dist loadgroup

# `slopewise.load` runs in users' own environments, so what it needs is tried on the least versions.
test-lowest: .venv/lowest/pyproject.toml
	.venv/lowest/bin/python -m pytest -n 2 tests/reading tests/predicting tests/test_released.py \
		--ignore tests/predicting/test_held_out_rows.py

check: .venv/requirements-dev.txt
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The copy records what was installed.
.venv/%.txt: %.txt requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r $<
	cp $< $@

.venv/lowest/pyproject.toml: pyproject.toml
	$(PYTHON) -m venv --clear .venv/lowest
	sed -nE 's/^    "([A-Za-z0-9.-]+)>=([0-9.]+).*",$$/\1==\2/p' $< > .venv/lowest/pins.txt
	grep -E '^(openpyxl|pytest|pytest-xdist|xlwt)==' requirements-dev.txt >> .venv/lowest/pins.txt
	.venv/lowest/bin/python -m pip install --quiet --no-compile -r .venv/lowest/pins.txt
	cp $< $@
