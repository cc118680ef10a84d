# zleap-sag is large and holds tokenizers back, so it has an environment of its own.
ENGINE_VENV ?= .venv-engine
# PostgreSQL will not run as root, and the account that runs it instead cannot read root's home.
POSTGRES_PREFIX ?= $(if $(filter 0,$(shell id -u)),/var/cache/octx-dev,$(CACHE))/postgres
# Point this at your own PostgreSQL with pgvector, and nothing is fetched.
POSTGRES_BIN ?= $(POSTGRES_PREFIX)/bin

.PHONY: test-engine bench-engine

test-engine: $(ENGINE_VENV)/ready $(POSTGRES_BIN)/initdb peers
	OCTX_POSTGRES_BIN=$(POSTGRES_BIN) OCTX_PEERS=$(CACHE) $(ENGINE_VENV)/bin/pytest -m engine tests/engine

bench-engine: $(ENGINE_VENV)/ready peers
	$(ENGINE_VENV)/bin/python -m benchmarks --peer $(CACHE)/peer-0.1.6/bin/octx engine

$(ENGINE_VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(ENGINE_VENV)
	$(ENGINE_VENV)/bin/python -m pip install --quiet --editable ".[zleap]" "pytest>=8.4"
	touch $@

$(POSTGRES_PREFIX)/bin/initdb:
	@command -v micromamba >/dev/null || { echo "Install micromamba, or set POSTGRES_BIN to a PostgreSQL with pgvector." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(POSTGRES_PREFIX) --channel conda-forge postgresql pgvector
