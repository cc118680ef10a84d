# Debian has the servers: apt-get install nginx-light docker-registry apache2-utils openssh-client openssl
# conda-forge has oras and actionlint. Point this at a folder with your own, and nothing is fetched.
DELIVERY_BIN ?= $(CACHE)/delivery/bin

.PHONY: test-delivery bench-delivery

# The tests start nginx and the registry on loopback, and stop them.
test-delivery: $(VENV)/ready $(DELIVERY_BIN)/oras
	PATH="$(DELIVERY_BIN):$$PATH:/usr/sbin" $(BIN)/pytest -m delivery tests/delivery

$(CACHE)/delivery/bin/oras:
	@command -v micromamba >/dev/null || { echo "Install micromamba, or set DELIVERY_BIN to a folder with oras and actionlint." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(CACHE)/delivery --channel conda-forge oras actionlint

bench-delivery: $(VENV)/ready $(CACHE)/apm-0.35.0/ready
	$(BIN)/python -m compileall -q octx octx_sag
	OCTX_BENCH_APM=$(CACHE)/apm-0.35.0/bin/apm $(BIN)/python -m benchmarks --peer $(CACHE)/peer-0.1.6/bin/octx delivery

$(CACHE)/apm-%/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet "apm-cli==$*"
	touch $@
