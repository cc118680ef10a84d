"""Migrations lose nothing, and receipts outlive changes to the code that wrote them."""

import sqlite3
from contextlib import closing

import pytest

from octx_sag.errors import Conflict, SagError
from octx_sag.storage.migrations import migrate
from octx_sag.workflows.writes import erase_receipts, replayable

FIRST = """
CREATE TABLE parents (key INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE children (parent INTEGER REFERENCES parents ON DELETE CASCADE);
INSERT INTO parents VALUES (1, 'ada');
INSERT INTO children VALUES (1);
"""
REBUILD = """
CREATE TABLE wider (key INTEGER PRIMARY KEY, name TEXT, age INTEGER);
INSERT INTO wider SELECT key, name, 36 FROM parents;
DROP TABLE parents;
ALTER TABLE wider RENAME TO parents;
"""


@pytest.fixture
def db(tmp_path):
    (tmp_path / "1").mkdir()
    (tmp_path / "1" / "first.sql").write_text(FIRST)
    with closing(sqlite3.connect(tmp_path / "store", isolation_level=None)) as db:
        migrate(db, tmp_path / "store", schema=tmp_path, target=1)
        yield db


def upgrade(db, folder, steps):
    (folder / "2").mkdir()
    for name, text in steps.items():
        (folder / "2" / name).write_text(text)
    migrate(db, folder / "store", schema=folder, target=2)


def test_rebuilding_a_table_keeps_the_rows_that_refer_to_it(db, tmp_path):
    upgrade(db, tmp_path, {"a.sql": REBUILD})
    assert db.execute("SELECT * FROM children").fetchall() == [(1,)]
    db.execute("DELETE FROM parents")
    assert db.execute("SELECT * FROM children").fetchall() == []


def test_python_and_sql_steps_run_in_the_order_of_their_names(db, tmp_path):
    python = "def migrate(db):\n    db.execute('UPDATE parents SET age = age * 2')\n"
    upgrade(db, tmp_path, {"c.sql": "UPDATE parents SET age = age + 1", "b.py": python, "a.sql": REBUILD})
    assert db.execute("SELECT age FROM parents").fetchall() == [(73,)]


def test_a_step_that_breaks_a_reference_changes_nothing(db, tmp_path):
    with pytest.raises(SagError, match="break references in children"):
        upgrade(db, tmp_path, {"a.sql": "DELETE FROM parents;"})
    assert db.execute("SELECT name FROM parents").fetchall() == [("ada",)]
    assert db.execute("PRAGMA user_version").fetchone() == (1,)


@replayable("greet")
def greet(home, whom: str, *, loud: bool = False, request_id: str | None = None) -> str:
    return f"Hello, {whom}"


@replayable("greet")
def welcome(home, whom: str, *, loud: bool = False, times: int = 1, request_id: str | None = None) -> str:
    return "ran again"


def test_a_receipt_outlives_a_new_name_and_a_new_parameter(home):
    greet(home, "Ada", request_id="one")
    assert welcome(home, "Ada", request_id="one") == "Hello, Ada"
    with pytest.raises(Conflict, match="another request"):
        welcome(home, "Ada", times=2, request_id="one")


def test_a_default_is_not_taken_for_the_value_that_was_given(home):
    greet(home, "Ada", loud=True, request_id="one")
    with pytest.raises(Conflict, match="another request"):
        greet(home, "Ada", request_id="one")


def test_an_erased_receipt_is_neither_returned_nor_run_again(home):
    greet(home, "Ada", request_id="one")
    with home.write() as db:
        erase_receipts(db, "Ada")
    with pytest.raises(Conflict, match="since been deleted"):
        welcome(home, "Ada", request_id="one")
