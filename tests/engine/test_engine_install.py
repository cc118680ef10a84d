"""Installing into a real engine: what arrives, and the plan."""

import json
import shutil

import pytest

import octx
from octx_sag.errors import ConfirmationRequired, NotFound, Refused
from octx_sag.installation.install import import_octx
from octx_sag.storage.home import Home
from tests.engine.builders import TEXTS, Handbook
from tests.engine.deployment import Deployment
from tests.sag.packages import PAGES, Publisher, altered, files_of

pytestmark = pytest.mark.engine


def test_structure_arrives_whole_with_no_language_model(engine, handbook, stub):
    result = engine.import_octx(handbook.release())

    assert result.action == "installed"
    assert result.version == "1.0.0"
    assert result.notes == []
    assert stub.chat_calls == []
    hit = engine.hits("who designed the welding robot", [result.data_source_id])[0]
    assert (hit.title, hit.content) == ("Design", TEXTS["design"])
    with Deployment(result.data_source_id) as bound:
        chunk_ids = [row.id for row in bound.sql("SELECT id FROM source_chunk")]
        design, payload = bound.run(bound.engine.read_evidence(hit.source_id, chunk_ids))
    assert [design.chunk.content, payload.chunk.content] == [TEXTS["design"], TEXTS["payload"]]
    (parent,), (child,) = design.events, payload.events
    assert parent.title == "Heron designed"
    assert parent.summary == "A design."
    assert parent.category == "fact"
    assert (child.parent_id, child.level) == (parent.id, 1)
    assert [(each.name, each.type, each.weight) for each in parent.entities] == [
        ("Heron", "Robot model", 0.25),
        ("Mara Voss", "person", 2.5),
    ]
    assert str(engine.sql("SELECT max(start_time) FROM source_event")[0][0]).startswith("1990-05-01 00:00:00")


def test_the_engines_graph_search_reaches_the_events(engine, handbook, stub):
    installed = engine.import_octx(handbook.release())
    options = {"strategy": "pruned_expand_rff"}
    if engine.engine.resources.vector.provider == "pgvector":  # which cannot search by words
        stub.default = {"entities": []}
        options = {"strategy": "full_expand", "recall": {"entity": {"enabled": False}}, "ranking": {"method": "vector"}}

    hits = engine.hits("Mara Voss", [installed.data_source_id], return_type="event", **options)

    assert {"Heron designed", "Childhood"} <= {hit.title for hit in hits}


def test_upgrade_replaces_the_data_source_and_embeds_only_what_changed(engine, handbook, stub):
    first = engine.import_octx(handbook.release())
    before = engine.counts()
    stub.calls.clear()

    second = engine.import_octx(handbook.revised())

    assert (second.action, second.previous_data_source_id) == ("upgraded", first.data_source_id)
    assert stub.embedded[1:] == ["It lifts twenty kilograms since 1.1.0."]
    assert (second.vectors_reused, second.vectors_embedded) == (first.vectors_embedded - 1, 1)
    assert sorted(engine.found("lifts")) == sorted([TEXTS["design"], TEXTS["childhood"], *stub.embedded[1:2]])
    assert engine.counts() == before
    with Deployment() as another_machine:
        assert another_machine.get_installation("Handbook").data_source_id == second.data_source_id


def test_the_current_digest_changes_nothing(engine, handbook, stub):
    package = handbook.release()
    first = engine.import_octx(package)
    stub.calls.clear()

    again = engine.import_octx(octx.unpack_octx(package, package.with_name("unpacked")))

    assert (again.action, again.data_source_id) == ("unchanged", first.data_source_id)
    assert stub.calls == []


def test_lower_version_and_conflict_each_need_their_own_confirmation(engine, handbook):
    old, new = handbook.release(), handbook.revised()
    rival = altered(new, "knowledge/mara.md", lambda page: page + b" More.")
    serving = engine.import_octx(new)

    for package, needed, other in ((old, "rollback", "conflict"), (rival, "conflict", "rollback")):
        assert list(engine.plan_install(package).confirmations) == [needed]
        with pytest.raises(ConfirmationRequired) as asked:
            engine.import_octx(package, confirm=[other])
        assert asked.value.plan["missing"] == [needed]
        assert engine.get_installation("handbook").data_source_id == serving.data_source_id

    assert engine.import_octx(rival, confirm=["conflict"]).action == "switched"
    assert engine.import_octx(old, confirm=["rollback"]).action == "switched"
    assert [entry.confirmed for entry in engine.history("handbook")] == [[], ["conflict"], ["rollback"]]
    with pytest.raises(NotFound, match="2 Releases"):
        engine.rollback("handbook", to="1.1.0")
    assert engine.rollback("handbook", to=serving.package_digest).package_digest == serving.package_digest


def test_rollback_needs_no_file(engine, handbook):
    engine.import_octx(handbook.release())
    with pytest.raises(Refused, match="no Release before"):
        engine.rollback("handbook")
    engine.import_octx(handbook.revised())
    shutil.rmtree(handbook.folder)

    assert engine.rollback("handbook").version == "1.0.0"
    assert engine.found("lifts kilograms")[0] == TEXTS["payload"]


def test_markdown_goes_through_the_engines_ingestion(engine, tmp_path, stub):
    engine.ingest("own", "Own", "Nils Berg keeps the keys.")
    with Deployment("own") as bound:
        result = bound.import_octx(Publisher(tmp_path).release(PAGES | {"empty.md": ""}))
        assert bound.engine.data_source_id == "own"

    assert "Tromsø" in engine.hits("lived as a child", [result.data_source_id])[0].content
    names = engine.sql("SELECT name FROM entity WHERE data_source_id = :id", id=result.data_source_id)
    assert [row.name for row in names].count("Mara Voss") == 1
    assert engine.export_octx("handbook", tmp_path / "out.octx").package_digest == result.package_digest
    derived = engine.export_octx("handbook", tmp_path / "derived.octx", derive=True)
    assert derived.capabilities == ["sag-structured", "vectors"]
    assert files_of(derived.output)["knowledge/mara.md"] == files_of(tmp_path / "out.octx")["knowledge/mara.md"]


@pytest.mark.parametrize("settings", ["embedded"], indirect=True)
def test_ingestion_opens_no_image(settings, tmp_path, stub):
    from PIL import Image

    Image.new("RGB", (64, 64), "red").save(tmp_path / "private.png")
    settings(VLM_MODEL="stub-vision", VLM_BASE_URL=stub.url)
    with Deployment() as engine:
        page = f"Mara Voss drew it.\n\n![Plan]({tmp_path}/private.png)\n"
        engine.import_octx(Publisher(tmp_path).release({"plan.md": page}))
    assert {call.body["model"] for call in stub.calls} == {"stub-chat", "stub-embed"}


def test_invalid_structure_is_rebuilt_whole_once_confirmed(engine, handbook, stub):
    broken = altered(handbook.release(), "data/entities.jsonl", lambda lines: lines.splitlines()[0])
    with pytest.raises(ConfirmationRequired, match="structure is invalid"):
        engine.import_octx(broken)

    engine.import_octx(broken, confirm=["rebuild"])

    assert stub.chat_calls
    assert "Heron designed" not in [row.title for row in engine.sql("SELECT title FROM source_event")]
    assert "Tromsø" in engine.found("lived as a child")[0]


def test_a_digest_mismatch_is_only_ever_a_derived_asset(engine, handbook):
    package = handbook.release()
    original = engine.import_octx(package)
    damaged = altered(package, "knowledge/mara.md", lambda page: page + b" Forged.", reseal=False)
    with pytest.raises(ConfirmationRequired, match="can be recovered"):
        engine.import_octx(damaged, confirm=["conflict", "rollback", "rebuild"])

    recovered = engine.import_octx(damaged, confirm=["recover"])

    assert recovered.asset_id != original.asset_id
    assert engine.get_installation(original.asset_id).data_source_id == original.data_source_id
    assert engine.import_octx(damaged, confirm=["recover"]).data_source_id == recovered.data_source_id
    with pytest.raises(NotFound, match=recovered.data_source_id):
        engine.get_installation("handbook")


def test_an_installation_goes_in_under_its_own_rules(engine, handbook, tmp_path):
    handbook.chunks["extra"] = {
        "id": octx.new_id(),
        "document_id": handbook.ids["mara"],
        "ordinal": 1,
        "text": "Sails.",
    }
    with Home(tmp_path / "home") as home:
        local = import_octx(home, handbook.release(rules="sag"), rules="sag", embed=False)
        assert engine.import_installation(home, "handbook").package_digest == local.package_digest
    assert engine.found("sails")[0] == "Sails."


def test_misfits_are_found_before_the_first_write(engine, handbook, stub):
    handbook.events["design"]["title"] = "Ä" * 256
    handbook.entities["arm"] |= {"name": "MARA VOSS", "type": "person"}
    handbook.chunks["payload"]["text"] = "Nul\0here."
    handbook.chunks["childhood"]["text"] = " \n"
    package = handbook.release()

    with pytest.raises(Refused) as refused:
        engine.import_octx(package)

    assert all(handbook.ids[key] in str(refused.value) for key in ("event design", "arm", "voss", "chunk payload"))
    assert (set(engine.counts().values()), stub.calls) == ({0}, [])
    assert len(engine.import_octx(package, fit=True).notes) == 5  # the page holds the U+0000 too
    assert sorted(row.name for row in engine.sql("SELECT name FROM entity")) == ["MARA VOSS", "Mara Voss"]
    assert engine.found("here")[0] == "Nul\ufffdhere."


def test_our_limits_are_the_engines():
    from zleap.sag.db import Base

    from octx_sag.engines.fitting import CHARACTERS

    for name, most in CHARACTERS.items():
        table, column = name.split(".")
        assert Base.metadata.tables[table].columns[column].type.length == most


def test_changes_made_in_the_engine_are_not_lost_unasked(engine, handbook):
    package = handbook.release()
    installed = engine.import_octx(package)
    engine.ingest(installed.data_source_id, "Keys", "Nils Berg keeps the keys.")

    for attempt in (lambda: engine.import_octx(handbook.revised()), lambda: engine.uninstall("handbook")):
        with pytest.raises(Refused, match="--discard-changes"):
            attempt()
    assert engine.import_octx(package).action == "unchanged"
    assert "Nils Berg keeps the keys." in engine.found("keys")

    assert engine.import_octx(package, discard_changes=True).action == "installed"
    assert sorted(engine.found("keys")) == sorted(TEXTS.values())


def test_a_data_source_that_the_engine_deleted_is_made_again(engine, handbook):
    from zleap.sag.operations import DeleteDataSourceRequest, OperationContext

    package = handbook.release()
    gone = engine.import_octx(package).data_source_id
    names = dict.fromkeys(["operation_id", "idempotency_key", "owner_id"], "delete")
    context = OperationContext(**names, request_digest="0" * 64, fence_scope=gone, fence_token=1)
    with Deployment(gone) as bound:
        bound.run(bound.engine.delete_data_source(DeleteDataSourceRequest(context=context, data_source_id=gone)))
    assert set(engine.counts().values()) == {0}

    assert engine.import_octx(package).action == "installed"
    assert len(engine.found("robot")) == 3


def test_the_previous_data_source_can_stay_until_the_next_install(engine, handbook):
    first = engine.import_octx(handbook.release())
    package = handbook.revised()
    engine.import_octx(package, keep_previous=True)

    assert engine.hits("lifts kilograms", [first.data_source_id])[0].content == TEXTS["payload"]
    assert sorted(each.installation.state for each in engine.list_data_sources()) == ["previous", "serving"]
    assert [each.version for each in engine.list_installations()] == ["1.1.0"]

    engine.import_octx(package)
    assert engine.counts()["data_source"] == 1


def test_uninstall_removes_all_of_one_asset_and_nothing_else(engine, handbook, tmp_path):
    engine.ingest("own", "Own", "Mara Voss keeps the keys.")
    with pytest.raises(NotFound):
        engine.uninstall("own")
    engine.import_octx(Handbook(tmp_path / "twin", "twin").release())
    before = engine.counts(), engine.sql("SELECT count(*) FROM octx_package_part")
    engine.import_octx(handbook.release())
    engine.import_octx(handbook.revised(), keep_previous=True)

    engine.uninstall("handbook")

    assert (engine.counts(), engine.sql("SELECT count(*) FROM octx_package_part")) == before
    assert [each.name for each in engine.list_installations()] == ["twin"]


def test_a_newer_ledger_is_refused(engine, handbook):
    engine.import_octx(handbook.release())
    engine.sql("UPDATE octx_schema SET version = 2")
    with pytest.raises(octx.OctxError, match="newer octx-sag"):
        engine.import_octx(handbook.revised())


def test_rows_name_their_records(engine, handbook):
    engine.import_octx(handbook.release())
    marks = [row[0] for row in engine.sql("SELECT CAST(extra_data AS TEXT) FROM source_chunk")]
    assert {json.loads(mark)["octx"]["id"] for mark in marks} == {chunk["id"] for chunk in handbook.chunks.values()}
