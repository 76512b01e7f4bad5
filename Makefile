PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check

run: .venv/requirements.txt
	$(BIN)/python -m stages run

test: .venv/requirements-dev.txt
	$(BIN)/python -m pytest -n 2 --dist loadgroup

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
