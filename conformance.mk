WRITERS := build/writers

.PHONY: measure-suite writer-fixtures

# Switch off each check of the validator in turn: a conformance case must notice.
measure-suite: $(VENV)/ready
	$(BIN)/python -m conformance.measure

# Write tests/fixtures/writers again with apache-arrow, Flechette, fflate and Polars. Needs Node.js.
writer-fixtures:
	mkdir -p $(WRITERS)
	cp tests/conformance/writers/* $(WRITERS)
	cd $(WRITERS) && npm install --silent
	node $(WRITERS)/write.js examples/packages/vectors tests/fixtures/writers
	$(PYTHON) -m venv $(WRITERS)/venv
	$(WRITERS)/venv/bin/python -m pip install --quiet polars==2.2.0
	$(WRITERS)/venv/bin/python $(WRITERS)/write_polars.py examples/packages/vectors tests/fixtures/writers
