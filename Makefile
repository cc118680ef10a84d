PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Each version of the peer gets its own environment, outside the checkout.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/octx-dev
DEMO := build/demo
# The benchmarks to run; empty for the usual ones.
AREAS ?=

.PHONY: test demo lint test-browser peers bench

test: $(VENV)/ready
	$(BIN)/pytest -n auto

demo: $(VENV)/ready
	rm -rf $(DEMO)
	mkdir -p $(DEMO)/project
	ssh-keygen -q -t ed25519 -N "" -C demo -f $(DEMO)/key
	echo "ci@example.com $$(cat $(DEMO)/key.pub)" > $(DEMO)/project/allowed_signers
	$(BIN)/octx create $(DEMO)/workspace --from examples/handbook --previous $(DEMO)/feed -o $(DEMO)/handbook.octx
	$(BIN)/octx sign $(DEMO)/handbook.octx --key $(DEMO)/key
	$(BIN)/octx-sag embed $(DEMO)/handbook.octx
	$(BIN)/octx push $(DEMO)/handbook.octx $(DEMO)/feed
	cd $(DEMO)/project && $(abspath $(BIN))/octx-sag add ../feed --signers allowed_signers --home ../home
	cd $(DEMO)/project && $(abspath $(BIN))/octx-sag search "How many days of holiday do I get?" -k 1 --home ../home

lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-browser: $(VENV)/ready
	$(BIN)/pytest -m browser

# We are timed from a plain install with compiled bytecode, as the peer is.
bench: $(VENV)/ready peers $(if $(AREAS),,bench-engine)
	$(PYTHON) -m venv $(VENV)-bench
	$(VENV)-bench/bin/python -m pip install --quiet .
	$(BIN)/python -m compileall -q octx octx_sag
	OCTX_BENCH_COMMAND=$(abspath $(VENV)-bench/bin/octx) $(BIN)/python -m benchmarks --peer $(CACHE)/peer-0.1.6/bin/octx $(AREAS)

$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	$(BIN)/python -m compileall -q octx octx_sag
	touch $@

peers: $(CACHE)/peer-0.1.6/ready $(CACHE)/peer-0.1.3/ready

$(CACHE)/peer-%/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet "octx[vectors]==$*"
	touch $@

include *.mk
