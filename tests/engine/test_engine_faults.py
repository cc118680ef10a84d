"""A failure or a kill leaves the old Release serving, and a rerun cleans up."""

import itertools

import pytest

from octx import OctxError
from octx_sag.errors import Refused
from tests.engine.builders import TEXTS
from tests.engine.deployment import finish, start
from tests.sag.packages import PAGES, Publisher
from tests.sag.stub_server import Reply

pytestmark = pytest.mark.engine
OLD = sorted(TEXTS.values())


class Killed(BaseException):
    """Passes every handler that a kill would skip."""


def test_a_failing_embedder_leaves_nothing_behind(engine, handbook, stub):
    engine.import_octx(handbook.release())
    before = engine.counts()
    handbook.entities["arm"]["name"] = "Heron II"
    stub.script_embeddings(Reply(), Reply(), Reply(status=500))

    with pytest.raises(OctxError, match="AI") as failed:
        engine.import_octx(handbook.revised())

    assert failed.value.code == "OCTX_SAG_ENGINE"
    assert (sorted(engine.found("lifts")), engine.counts()) == (OLD, before)
    assert len(engine.history("handbook")) == 1


def test_a_failing_language_model_names_the_document_and_leaves_nothing(engine, tmp_path, stub):
    answer = stub.default
    stub.default = lambda call: Reply(status=401) if "Tromsø" in call.prompt else answer(call)

    with pytest.raises(OctxError, match=r"knowledge/mara\.md"):
        engine.import_octx(Publisher(tmp_path).release(PAGES))

    assert set(engine.counts().values()) == {0}


def test_a_killed_upgrade_is_never_seen_and_a_rerun_cleans_up(engine, handbook, stub):
    engine.import_octx(handbook.release())
    before = engine.counts()
    handbook.entities["arm"]["name"] = "Heron II"
    package = handbook.revised()
    stub.calls.clear()
    stub.script_embeddings(Reply(), Reply(), Reply(hang=True))

    with start("install", package) as process:
        stub.wait_for_calls(3)
        process.kill()

    assert engine.counts()["source_chunks"] == 2 * before["source_chunks"]
    assert sorted(engine.found("lifts")) == OLD
    assert [each.installation.version for each in engine.list_data_sources()] == ["1.0.0"]
    assert engine.import_octx(package).action == "upgraded"
    assert engine.counts() == before


def test_a_kill_at_any_commit_leaves_the_old_release_or_the_new(engine, handbook):
    from sqlalchemy import event

    engine.import_octx(handbook.release())
    before, database = engine.counts(), engine.engine.resources.relational.engine().sync_engine
    outcomes = set()
    for fatal in itertools.count():
        old, package, commits = sorted(engine.found("lifts")), handbook.revised(f"1.1.{fatal}"), itertools.count()

        def kill(_, commits=commits, fatal=fatal):
            if next(commits) == fatal:
                raise Killed

        event.listen(database, "commit", kill)
        try:
            engine.import_octx(package)
            break
        except Killed:
            pass
        finally:
            event.remove(database, "commit", kill)
        engine.run(engine.engine.resources.relational.engine().dispose())
        new = sorted(chunk["text"] for chunk in handbook.chunks.values())
        is_new = engine.get_installation("handbook").version == f"1.1.{fatal}"
        assert sorted(engine.found("lifts")) == (new if is_new else old)
        outcomes.add(engine.import_octx(package).action)
        assert (sorted(engine.found("lifts")), engine.counts()) == (new, before)
    assert outcomes == {"upgraded", "unchanged"}


def test_a_second_installer_waits_for_the_first(engine, handbook, stub):
    package = handbook.release()
    stub.script_embeddings(Reply(), Reply(hang=True))
    with start("install", package, "--json") as first:
        stub.wait_for_calls(2)
        with start("install", package, "--json") as second:
            waiting = second.stderr.readline()
            stub.release()
            results = [finish(first).data, finish(second).data]

    assert "Waiting" in waiting
    assert [result["action"] for result in results] == ["installed", "unchanged"]
    assert sorted(engine.found("lifts")) == OLD


def test_a_change_made_during_an_upgrade_stops_it(engine, handbook, stub):
    old = engine.import_octx(handbook.release())
    stub.calls.clear()
    stub.script_embeddings(Reply(), Reply(hang=True))
    with start("install", handbook.revised(), "--json") as upgrade:
        stub.wait_for_calls(2)
        engine.ingest(old.data_source_id, "Keys", "Nils Berg keeps the keys.")
        stub.release()
        assert finish(upgrade).data["error"]["code"] == "OCTX_SAG_ENGINE_CHANGED"

    assert "Nils Berg keeps the keys." in engine.found("keys")
    assert engine.counts()["data_source"] == 1


def test_a_damaged_copy_is_not_given_back(engine, handbook, tmp_path):
    engine.import_octx(handbook.release())
    engine.sql("UPDATE octx_package_part SET base64 = 'AAAA'")

    with pytest.raises(Refused, match="damaged"):
        engine.export_octx("handbook", tmp_path / "out.octx")
    assert not (tmp_path / "out.octx").exists()
