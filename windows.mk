# The tests, on Python for Windows under Wine. This needs Debian on x86-64, and micromamba.
WINDOWS := $(CACHE)/windows
# What fits into a few minutes. For more: make test-windows WINDOWS_TESTS=tests
WINDOWS_TESTS ?= tests/core tests/delivery $(addprefix tests/sag/test_,$(addsuffix .py,$(WINDOWS_ADAPTER_TESTS)))
WINDOWS_ADAPTER_TESTS = projects skill_folders skill_packing materializing install install_sources erasure other_systems

# NumPy needs the C runtime that comes with Python, not Wine's. Nothing needs Wine's .NET or its browser, and its
# desktop would inherit the pipes of the command that started it, and keep them open.
WINE_ENV = WINEPREFIX=$(WINDOWS)/prefix WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,explorer.exe=' \
	WINEPATH='Z:$(WINDOWS)/python;Z:$(WINDOWS)/python/Library/bin'
# Tests of outside data, peers and models run on Linux alone.
WINDOWS_TEST_ENV = OCTX_TEST_DATA= OCTX_PEERS= OCTX_TEST_MODELS= OCTX_TEST_INSTALL= OCTX_TEST_EXAMPLES=5 \
	PYTHONUTF8=1 PYTHONPATH='Z:$(CURDIR);Z:$(CURDIR)/conformance' PYTHONPYCACHEPREFIX=Z:$(WINDOWS)/bytecode

.PHONY: test-windows wine

# Python starts under Wine only if its standard streams are pipes.
test-windows: SHELL := bash
test-windows: $(WINDOWS)/prefix/ready $(WINDOWS)/python/bcryptprimitives.dll $(WINDOWS)/python/libraries
	set -o pipefail; true | $(WINE_ENV) $(WINDOWS_TEST_ENV) wine $(WINDOWS)/python/python.exe \
		-m pytest -n auto -rfEs $(WINDOWS_TESTS) 2>&1 | cat

wine:
	@{ command -v wine && command -v x86_64-w64-mingw32-ld; } >/dev/null || { apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
		wine wine64 binutils-mingw-w64-x86-64 >/dev/null; }

$(WINDOWS)/prefix/ready: | wine
	mkdir -p $(@D)
	$(WINE_ENV) wine winecfg -v win10
	touch $@

# Wine ignores case, and would take `lib`, which holds only pip, for `Lib`.
$(WINDOWS)/python/python.exe:
	@command -v micromamba >/dev/null || { echo "Install micromamba, which fetches Python for Windows." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(@D) --platform win-64 --channel conda-forge python=3.11
	rm -rf $(@D)/lib

$(WINDOWS)/python/bcryptprimitives.dll: tests/windows/bcryptprimitives.def | wine $(WINDOWS)/python/python.exe
	x86_64-w64-mingw32-ld --shared --entry 0 -o $@ $<

# pip would choose the dependencies of the system that it runs on.
$(WINDOWS)/python/libraries: pyproject.toml | $(WINDOWS)/uv/bin/uv $(WINDOWS)/python/python.exe
	$(WINDOWS)/uv/bin/uv pip install --quiet --python $(WINDOWS)/uv/bin/python --python-platform windows \
		--python-version 3.11 --target $(@D)/Lib/site-packages --requirements pyproject.toml --extra dev
	touch $@

$(WINDOWS)/uv/bin/uv:
	$(PYTHON) -m venv $(WINDOWS)/uv
	$(WINDOWS)/uv/bin/python -m pip install --quiet uv
