"""What is uninstalled or pruned is in no file of the home, and the home does not grow without end."""

import json
import random
import sqlite3
import urllib.request
from contextlib import closing

import pytest

from octx_sag.installation.catalog import history, list_releases
from octx_sag.installation.install import import_octx, rollback
from octx_sag.storage import erasing
from tests.sag.feeds import files_holding
from tests.sag.packages import PAGES, Publisher, altered, extraction, found, sag, start

MARKER = "zqxjkw"  # no stemmer shortens it, and no other word shares its start


def many_pages(count, marker="", seed=0):
    """Pages of uneven length, so that SQLite has to move their rows between its own pages."""
    words = random.Random(seed)
    return {
        f"{number}.md": f"# Page {number} {marker}\n\n"
        + " ".join(f"w{words.randrange(5000)}" for _ in range(words.randrange(20, 300)))
        + f" {marker}\n"
        for number in range(count)
    }


def stock(home, tmp_path, *, secret_pages, other_pages):
    secret, other = Publisher(tmp_path / "secret", "secret"), Publisher(tmp_path / "other", "other")
    for number in range(2):
        import_octx(home, secret.release(many_pages(secret_pages, MARKER, number), f"1.{number}.0"))
        import_octx(home, other.release(many_pages(other_pages, seed=number) | PAGES, f"1.{number}.0"))
    assert "store.sqlite3" in " ".join(files_holding(home, MARKER))


@pytest.mark.parametrize(("secret_pages", "other_pages"), [(1, 200), (200, 1), (100, 100)])
def test_uninstalled_text_is_in_no_file(home, tmp_path, secret_pages, other_pages):
    stock(home, tmp_path, secret_pages=secret_pages, other_pages=other_pages)
    sag(home, "uninstall", "secret")
    assert files_holding(home, MARKER) == []
    assert found(home, "holiday")[0] == "leave.md"


def test_what_a_model_made_of_it_goes_too(home, tmp_path, llm, embeddings):
    llm.default = extraction
    stock(home, tmp_path, secret_pages=2, other_pages=1)
    sag(home, "uninstall", "secret")
    assert files_holding(home, MARKER) == []


def test_nor_while_a_server_has_the_store_open(home, tmp_path):
    server = start(home, "serve", "--port", "0", "--json")
    try:
        address = json.loads(server.stdout.readline())

        def search(query):
            headers = {"Authorization": f"Bearer {address['token']}"}
            request = urllib.request.Request(f"{address['url']}/api/search?q={query}", headers=headers)
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
                return json.load(answer)["results"]

        stock(home, tmp_path, secret_pages=20, other_pages=20)
        assert search(MARKER)
        sag(home, "uninstall", "secret")
        assert files_holding(home, MARKER) == []
        assert not search(MARKER)
    finally:
        server.terminate()
        server.communicate()


def test_a_reader_that_holds_on_only_puts_the_erasure_off(home, tmp_path, monkeypatch):
    monkeypatch.setattr(erasing, "_READER_MILLISECONDS", 10)
    stock(home, tmp_path, secret_pages=5, other_pages=5)
    with closing(sqlite3.connect(home.store_path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM installations").fetchall()
        assert "may still be in the store" in sag(home, "uninstall", "secret")
    sag(home, "label", "other", "--tag", "x")
    assert files_holding(home, MARKER) == []


def test_prune_erases_withdrawn_text_and_keeps_history(home, publisher):
    import_octx(home, publisher.release(many_pages(100, MARKER) | PAGES))
    import_octx(home, publisher.release(PAGES, "1.1.0"))
    assert sag(home, "prune", "--dry-run", "--json")["removed"][0]["version"] == "1.0.0"
    assert files_holding(home, MARKER)
    assert sag(home, "prune", "--json")["freed"] > 100_000
    assert files_holding(home, MARKER) == []
    assert [entry.version for entry in history(home, "handbook")] == ["1.0.0", "1.1.0"]
    assert "no Release before" in sag(home, "rollback", "handbook", exit_code=1)


def test_prune_spares_the_highest_and_a_conflict_unless_it_is_named(home, publisher):
    first = publisher.release()
    twin = altered(first, "knowledge/leave.md", lambda data: data + b"More.")
    import_octx(home, first)
    digest = import_octx(home, twin, confirm=["conflict"]).package_digest
    for version in ("1.1.0", "1.2.0", "1.3.0"):
        import_octx(home, publisher.release({"a.md": f"# {version}\n"}, version))
    assert len(sag(home, "prune", "--keep", "1", "--json")["conflicts"]) == 2
    assert [each.version for each in list_releases(home, "handbook")] == ["1.0.0", "1.0.0", "1.2.0", "1.3.0"]
    assert "serves" in sag(home, "prune", "handbook", "--release", "1.3.0", exit_code=1)
    sag(home, "prune", "handbook", "--release", digest)
    assert len(list(home.path.glob("packages/*.octx"))) == 3


def test_a_pruned_version_still_conflicts_and_can_come_back(home, publisher):
    first = publisher.release()
    import_octx(home, first)
    import_octx(home, publisher.release({"a.md": "# A\n"}, "1.1.0"))
    sag(home, "prune")
    twin = altered(first, "knowledge/leave.md", lambda data: data + b"More.")
    assert "conflict" in sag(home, "install", twin, "--json", exit_code=3)["plan"]["missing"]
    sag(home, "install", first, "--confirm", "rollback")
    assert len(list_releases(home, "handbook")) == 2


def test_only_recent_releases_keep_their_vectors(home, publisher, embeddings):
    for number in range(10):
        pages = {"same.md": "# Same\n\nAlways.\n", "news.md": f"# News\n\nEdition {number}.\n"}
        import_octx(home, publisher.release(pages, f"1.{number}.0"))
    with home.read() as db:
        assert db.execute("SELECT count(*) FROM chunk_vectors").fetchone()[0] == 4
    embeddings.calls.clear()
    assert rollback(home, "handbook", to="1.7.0").state == "ready"
    assert not [text for text in embeddings.embedded if "Edition" in text]


def test_uninstall_names_the_window_that_quotes_it_and_how_to_erase_that(home, publisher):
    import_octx(home, publisher.release({"a.md": f"# A\n\nThe code word is {MARKER}.\n"}))
    sag(home, "source", "add", "knowledge/a.md", "--asset", "handbook")
    (note,) = sag(home, "uninstall", "handbook", "--json")["notes"]
    assert files_holding(home, MARKER)
    sag(home, *note.split("`")[1].split()[1:], "--yes")
    assert files_holding(home, MARKER) == []
