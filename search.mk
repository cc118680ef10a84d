# The retrieval benchmark compares search with LanceDB's.
bench: $(VENV)/lancedb

$(VENV)/lancedb: $(VENV)/ready
	$(BIN)/python -m pip install --quiet lancedb
	touch $@
