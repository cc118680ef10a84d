"""`make test-store` runs the store's tests on SQLite 3.34. Anything older is refused by name."""

import os
import sqlite3

import pytest

from tests.sag.packages import sag


def test_an_older_sqlite_is_refused_by_name(home, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    said = sag(home, "list", exit_code=2)
    assert "SQLite 3.31.1" in said
    assert "3.34" in said
    assert not home.store_path.exists()


@pytest.mark.skipif("OCTX_TEST_SQLITE" not in os.environ, reason="OCTX_TEST_SQLITE is not set")
def test_the_run_has_the_sqlite_that_it_asked_for():
    assert sqlite3.sqlite_version.startswith(os.environ["OCTX_TEST_SQLITE"] + ".")
