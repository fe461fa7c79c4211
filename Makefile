PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: setup espeak test test-real test-gpu test-lowest lint demo

setup: $(INSTALLED) espeak

$(INSTALLED): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -W "ignore:Editable installation" -m pip install --quiet --editable ".[dev]"
	touch $@

# Pronunciation features need espeak-ng. Everything else works without it.
espeak:
	@command -v espeak-ng >/dev/null || { \
	  if command -v brew >/dev/null; then brew install espeak-ng; \
	  elif [ "$$(id -u)" = 0 ]; then apt-get update -qq && apt-get install -y -qq espeak-ng; \
	  else sudo -n apt-get install -y -qq espeak-ng; fi; \
	} || echo "Couldn't install espeak-ng, so there will be no pronunciation features until you do."

# Tiny networks and generated fixtures: no downloads and no data sets.
test: setup
	$(BIN)/pytest -n 2 --dist worksteal

# Pretrained weights, and the public data sets under $(DATA).
DATA ?= data
test-real: setup
	SARCASM_TEST_DATA="$(DATA)" $(BIN)/pytest -m real

# Tiny networks on a CUDA GPU, in each precision.
test-gpu: setup
	$(BIN)/pytest -m gpu

# The same tests, in an environment of its own, on the lowest versions that pyproject.toml allows.
test-lowest: espeak
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/python -m pip install --quiet uv
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable ".[dev]"
	.venv-lowest/bin/pytest -n 2 --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: setup
	$(BIN)/sarcasm demo
	@echo "Before those, run: source $(BIN)/activate"
