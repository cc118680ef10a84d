# The oldest SQLite that the adapter supports, which is RHEL 9's.
OLD_SQLITE ?= $(CACHE)/sqlite-3.34
OLD_SQLITE_TESTS = $(addprefix tests/sag/test_,$(addsuffix .py,stored_home search indexing install erasure knowledge_items source_windows))

.PHONY: test-store

# Linux only: the tests of full and read-only disks mount small ones in a namespace of their own.
test-store: $(VENV)/ready $(OLD_SQLITE)/lib/libsqlite3.so.0
	OCTX_TEST_MOUNTS=1 unshare --map-root-user --mount $(BIN)/pytest tests/sag/test_small_disks.py
	OCTX_TEST_SQLITE=3.34 LD_LIBRARY_PATH=$(OLD_SQLITE)/lib PYTHONPATH=tests/old_sqlite \
		$(BIN)/pytest -n auto tests/sag/test_sqlite_versions.py $(OLD_SQLITE_TESTS)

$(OLD_SQLITE)/lib/libsqlite3.so.0:
	micromamba create --yes --quiet --no-deps --prefix $(OLD_SQLITE) --channel conda-forge sqlite=3.34
