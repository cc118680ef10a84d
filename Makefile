PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Each version of the peer gets its own environment, outside the checkout.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/octx-dev

.PHONY: test demo lint peers bench test-browser

test: $(VENV)/ready
	$(BIN)/pytest -n auto

$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

peers: $(CACHE)/peer-0.1.6/ready $(CACHE)/peer-0.1.3/ready

$(CACHE)/peer-%/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet "octx[vectors]==$*"
	touch $@
