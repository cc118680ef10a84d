# Point this at a folder with your own llama-server, and no program is fetched.
LLAMA_BIN ?= $(CACHE)/llama/bin
# The models take 3.5 GB to download, and 2 GB once converted.
LLAMA_MODELS ?= $(CACHE)/llama-models-1

.PHONY: test-models

test-models: $(VENV)/ready $(LLAMA_BIN)/llama-server $(LLAMA_MODELS)/ready
	OCTX_LLAMA_BIN=$(LLAMA_BIN) OCTX_LLAMA_MODELS=$(LLAMA_MODELS) $(BIN)/pytest -m models tests/models

$(CACHE)/llama/bin/llama-server:
	@command -v micromamba >/dev/null || { echo "Install micromamba, or set LLAMA_BIN to a folder with llama-server." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(CACHE)/llama --channel conda-forge 'llama.cpp=*=cpu*'

$(LLAMA_MODELS)/ready: | $(VENV)/ready
	$(BIN)/python -m tests.models.conversion $(@D)
	touch $@
