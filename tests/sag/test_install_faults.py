"""An install that fails, is killed or has company leaves one whole Release serving."""

import json
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from octx_sag.installation import catalog
from octx_sag.installation.install import import_octx, reindex, rollback
from octx_sag.search.pipeline import search
from tests.sag.packages import PAGES, Publisher, found, start
from tests.sag.stub_server import Reply

# Exits without any cleaning up, as a kill would, at the statement or the rename that holds the given text.
DYING = """
import os, sys
from octx_sag.installation.install import import_octx
from octx_sag.storage.home import Home
home, package, mark = Home(sys.argv[1]), *sys.argv[2:]
die = lambda text: mark in text and os._exit(9)
with home.read() as db:
    db.set_trace_callback(die)
sys.addaudithook(lambda event, arguments: event in ("os.rename", "os.remove") and die(f"{event} {arguments}"))
import_octx(home, package)
"""


def edition(word, pages=3):
    return {f"{number}.md": f"# Page {number}\n\nThe {word} edition of Mara Voss." for number in range(pages)}


def serving(home):
    return {(hit.version, hit.text.split()[4]) for hit in search(home, "edition", k=1000).results}


def assert_sound(home):
    with home.write() as db:
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        db.execute("INSERT INTO chunk_words (chunk_words) VALUES ('integrity-check')")
    releases = catalog.list_releases(home, "handbook")
    kept = {catalog.package_path(home, "handbook", release.package_digest) for release in releases}
    assert set(home.path.glob("packages/*")) == kept
    assert not (home.path / "staging").exists()


@pytest.mark.parametrize(
    ("mark", "switched"),
    [
        ("os.rename", False),
        ("INSERT INTO installation_history", False),
        ("DELETE FROM chunks", False),
        (".unsettled", True),
        ("state = 'degraded'", True),
    ],
)
def test_a_killed_upgrade_leaves_one_release_and_a_rerun_finishes(home, publisher, mark, switched):
    import_octx(home, publisher.release(edition("old")))
    package = publisher.release(edition("new"), "2.0.0")
    assert subprocess.run([sys.executable, "-c", DYING, home.path, package, mark]).returncode == 9
    assert serving(home) == {("2.0.0", "new") if switched else ("1.0.0", "old")}
    result = import_octx(home, package)
    assert (result.action, result.state) == ("unchanged" if switched else "upgraded", "degraded")
    assert serving(home) == {("2.0.0", "new")}
    assert_sound(home)


def test_a_full_store_leaves_the_old_release_serving(home, publisher):
    import_octx(home, publisher.release(edition("old")))
    package = publisher.release(edition("new", 500), "2.0.0")
    with home.read() as db:
        db.execute("PRAGMA max_page_count = 1")  # as low as it goes: the present size
    with pytest.raises(sqlite3.OperationalError, match="full"):
        import_octx(home, package)
    assert serving(home) == {("1.0.0", "old")}
    assert_sound(home)
    home.close()
    assert import_octx(home, package).action == "upgraded"


def test_packages_that_a_lost_store_left_behind_are_never_removed(home, publisher):
    for version in ("1.0.0", "2.0.0"):
        import_octx(home, publisher.release(edition(version), version))
    kept = sorted(home.path.glob("packages/*"))
    home.close()
    home.store_path.unlink()
    assert import_octx(home, kept[0]).action == "installed"
    assert sorted(home.path.glob("packages/*")) == kept


def test_a_kill_while_embedding_leaves_keyword_search_and_reindex_resumes(home, publisher, embeddings, monkeypatch):
    monkeypatch.setenv("OCTX_SAG_EMBED_CONCURRENCY", "1")
    embeddings.script_embeddings(Reply(), Reply(), Reply(hang=True))
    with start(home, "install", publisher.release(edition("old", 40))) as process:
        embeddings.wait_for_calls(3)
        while not catalog.describe_installation(home, "handbook").embedded:
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    assert catalog.get_installation(home, "handbook").state == "indexing"
    assert len(found(home, "edition", k=100)) == 40
    embeddings.calls.clear()
    assert reindex(home, "handbook").state == "ready"
    assert len([text for text in embeddings.embedded if "edition" in text]) == 40 - 32


def test_an_upgrade_need_not_wait_for_the_old_release_to_be_embedded(home, publisher, embeddings):
    old, new = publisher.release(edition("old")), publisher.release(edition("new"), "2.0.0")
    embeddings.script_embeddings(Reply(), Reply(hang=True))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(import_octx, home, old)
        embeddings.wait_for_calls(2)
        second = pool.submit(import_octx, home, new)
        while catalog.get_installation(home, "handbook").release.version != "2.0.0":
            assert not second.done()
            time.sleep(0.01)
        embeddings.release()
        assert (first.result().version, second.result().state) == ("1.0.0", "ready")
    assert catalog.describe_installation(home, "handbook").embedded == 3


def test_writers_that_start_together_on_a_new_home_all_succeed(home, publisher, tmp_path):
    package, other = publisher.release(), Publisher(tmp_path / "other", "other").release(PAGES)
    processes = [start(home, "install", each, "--json") for each in (package, package, other)]
    actions = [json.loads(process.communicate()[0])["action"] for process in processes]
    assert sorted(actions) == ["installed", "installed", "unchanged"]
    for name in ("handbook", "other"):
        assert len(search(home, "holiday", mode="keyword", assets=[name]).results) == 1


def test_no_answer_mixes_releases_while_they_switch(home, publisher, embeddings):
    import_octx(home, publisher.release(edition("old", 30)))
    import_octx(home, publisher.release(edition("new", 20), "2.0.0"))
    answers, stop = [], threading.Event()

    def read():
        while not stop.is_set():
            answers.append(serving(home))
        home.close()

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(read) for _ in range(3)]
        try:
            for version in ["1.0.0", "2.0.0"] * 2:
                rollback(home, "handbook", to=version)
                seen = len(answers)
                while len(answers) < seen + 4 and not any(reader.done() for reader in readers):
                    time.sleep(0.01)
        finally:
            stop.set()
    assert [reader.result() for reader in readers] == [None] * 3
    assert set(map(frozenset, answers)) == {frozenset({("1.0.0", "old")}), frozenset({("2.0.0", "new")})}
