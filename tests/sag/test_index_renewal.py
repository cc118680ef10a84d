"""A home that 0.2.0 made answers at once, and comes to today's index by itself.

`search-home-1.zip` was made by that version with the default model, from the pages of its one Package.
"""

import sqlite3
import subprocess
import sys
import threading
import zipfile
from contextlib import closing

import pytest

from octx_sag.indexing import renewing
from octx_sag.indexing.catching_up import catch_up
from octx_sag.installation.catalog import describe_installation
from octx_sag.installation.install import import_octx
from octx_sag.search.pipeline import search
from octx_sag.storage.home import Home
from octx_sag.storage.packages import open_kept
from tests.sag.packages import found, sag
from tests.sag.stored_home import FIXTURES

QUERIES = ["Marmot", "Linux proxy", "open the lid", "zeppelin", "fire drill", "θαλασσα", "vacation allowance"]


@pytest.fixture
def old(tmp_path):
    with zipfile.ZipFile(FIXTURES / "search-home-1.zip") as archive:
        archive.extractall(tmp_path / "old")
    with Home(tmp_path / "old") as opened:
        yield opened


def kept_package(home):
    (package,) = (home.path / "packages").glob("*.octx")
    return package


def answers(home):
    return [search(home, query).results for query in QUERIES]


def test_its_first_search_is_that_of_a_new_installation(old, home):
    import_octx(home, kept_package(old))
    assert answers(old) == answers(home)
    assert found(old, "Marmot") == ["invoices.md"]


def test_search_by_meaning_never_stops_and_the_vectors_follow(old, home, local_model):
    assert found(old, "vacation allowance")[0] == "leave.md"
    assert found(old, "pottery oven", mode="vector")[0] == "kiln.md"  # a page that is now cut differently
    import_octx(home, kept_package(old))
    assert answers(old) != answers(home)
    catch_up(old)
    assert answers(old) == answers(home)
    assert describe_installation(old, "docs").embedded == describe_installation(home, "docs").embedded


def test_a_search_command_makes_new_vectors_in_its_spare_time(old, home, local_model, monkeypatch):
    monkeypatch.setattr("octx_sag.cli.search._SPARE_SECONDS", 600)
    import_octx(home, kept_package(old))
    sag(old, "search", "holiday")
    assert answers(old) == answers(home)


def test_it_answers_while_another_process_writes_and_is_renewed_after(old):
    describe_installation(old, "docs")
    with closing(sqlite3.connect(old.store_path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert found(old, "θαλασσα") == ["sea.md"]
        assert found(old, "Marmot") == []
    assert found(old, "Marmot") == ["invoices.md"]


def test_a_large_index_answers_before_it_is_renewed(old, monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(renewing, "_WORTH_WAITING", 1)
    monkeypatch.setattr(renewing, "open_kept", lambda *arguments: answered.wait(60) and open_kept(*arguments))
    assert found(old, "holidays") == ["leave.md"]
    assert found(old, "Marmot") == []
    (worker,) = (thread for thread in threading.enumerate() if thread.name == "renewing")
    answered.set()
    worker.join()
    assert found(old, "Marmot") == ["invoices.md"]


def test_a_search_command_finishes_the_renewal_of_a_large_index_before_it_exits(old):
    script = (
        "from octx_sag.indexing import renewing; renewing._WORTH_WAITING = 1; from octx_sag.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "--home", old.path, "search", "holidays"]
    assert "leave.md" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
    kept_package(old).unlink()
    assert found(old, "Marmot") == ["invoices.md"]


def test_it_answers_without_its_kept_package(old):
    kept_package(old).unlink()
    hit = search(old, "paid leave").results[0]
    assert hit.path == "knowledge/leave.md"
    assert (hit.start_line, hit.end_line) == (1, 3)
