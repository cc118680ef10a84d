"""Exporting from a real engine."""

import json
import subprocess

import pytest

import octx
from octx_sag.errors import Refused
from tests.engine.deployment import Deployment
from tests.sag.packages import files_of
from tests.sag.stub_server import bag_of_words

pytestmark = pytest.mark.engine
KEYS = "# Keys\n\nNils Berg keeps the keys.\nAda Lund has the spare set.\n"


def contents(path):
    with octx.open_octx(path, rules="sag") as package:
        readers = (package.iter_chunks, package.iter_events, package.iter_entities)
        chunks, events, entities = ({record["id"]: record for record in read()} for read in readers)
        documents = {document.id: document for document in package.iter_documents()}
        return documents, chunks, events, entities, list(package.iter_event_entities())


def peer_accepts(peer, path):
    report = json.loads(subprocess.run([peer, "validate", path, "--json"], capture_output=True).stdout)
    return report["valid"] and report["fully_validated"]


def test_a_package_of_the_sag_application_goes_in_is_upgraded_and_comes_out(engine, shared, peer, tmp_path, stub):
    first, second = (shared / f"data/sag-packages/sag-source-{version}.octx" for version in ("1.0.0", "1.0.1"))
    installed = engine.import_octx(first)
    assert "Heron arm" in engine.hits("who sells the Heron arm", [installed.data_source_id])[0].content

    upgraded = engine.import_octx(second)
    same = engine.export_octx(upgraded.asset_id, tmp_path / "same.octx")
    derived = engine.export_octx(upgraded.asset_id, tmp_path / "derived.octx", derive=True)

    assert (upgraded.action, stub.chat_calls) == ("upgraded", [])
    assert sorted(engine.found("Acme")) == sorted(chunk["text"] for chunk in contents(second)[1].values())
    assert same.output.read_bytes() == second.read_bytes()
    assert contents(derived.output)[:4] == contents(second)[:4]
    assert peer_accepts(peer, same.output)
    assert peer_accepts(peer, derived.output)


def test_the_peer_accepts_what_the_engine_built(engine, peer, tmp_path):
    engine.ingest("own", "Not extracted", "No heading, and no event.", extract=False)
    assert peer_accepts(peer, engine.export_octx("own", tmp_path / "chunks.octx").output)
    engine.ingest("own", 'Keys: "spare" \x85索引', KEYS)
    for vectors in (True, False):
        assert peer_accepts(peer, engine.export_octx("own", tmp_path / f"{vectors}.octx", vectors=vectors).output)


def test_an_unchanged_installation_gives_back_its_package(engine, handbook, tmp_path, stub):
    handbook.events["design"]["title"] = "x" * 300
    package = handbook.release()
    installed = engine.import_octx(package, fit=True)
    stub.calls.clear()

    with Deployment() as another_machine:
        result = another_machine.export_octx("handbook", tmp_path / "out.octx")

    assert result.package_digest == installed.package_digest
    assert result.derived is False
    assert stub.calls == []
    assert result.output.read_bytes() == package.read_bytes()


def test_the_engines_own_data_source_keeps_its_ids_between_exports(engine, tmp_path, stub):
    engine.ingest("own", 'Keys: "spare" \x85索引', KEYS)

    first = engine.export_octx("own", tmp_path / "first.octx", name="office")
    with Deployment() as another_machine:
        again = another_machine.export_octx("own", tmp_path / "again.octx")
    engine.ingest("own", "Post", "Nils Berg sorts the post.")
    later = engine.export_octx("own", tmp_path / "later.octx")

    assert first.version == "1.0.0"
    assert first.capabilities == ["sag-structured", "vectors"]
    assert again.package_digest == first.package_digest
    assert (later.asset_id, later.version) == (first.asset_id, "1.0.1")
    before, after = contents(first.output), contents(later.output)
    assert [document.metadata["title"] for document in before[0].values()] == ['Keys: "spare" \x85索引']
    assert sorted(entity["name"] for entity in before[3].values()) == ["Ada Lund", "Nils Berg"]
    assert all(old.items() <= new.items() for old, new in zip(before[:4], after[:4], strict=True))
    assert octx.sag_refusals(later.output) == ()
    everything = b"".join(files_of(later.output).values())
    local_ids = [
        row.id for table in ("article", "source_chunk", "entity") for row in engine.sql(f"SELECT id FROM {table}")
    ]
    assert not any(secret.encode() in everything for secret in ["127.0.0.1", "sk-not-a-key", *local_ids])


def test_another_engine_with_the_same_model_reuses_every_vector(engine, settings, tmp_path, stub):
    engine.ingest("own", "Keys", KEYS)
    exported = engine.export_octx("own", tmp_path / "own.octx")
    settings(SAG_RELATIONAL_PROVIDER="sqlite", SAG_VECTOR_PROVIDER="lancedb", SAG_DATA_DIR=tmp_path / "second")
    settings(SAG_VECTOR_LANCEDB_PATH=tmp_path / "second/lancedb", EMBEDDING_BASE_URL=f"{stub.url}/elsewhere")

    with Deployment() as second:
        result = second.import_octx(exported.output)
        assert "Nils Berg" in second.found("who keeps the keys")[0]

    assert (result.vectors_reused, result.vectors_embedded) == (10, 0)


def test_vectors_are_declared_only_for_the_model_and_text_that_made_them(engine, tmp_path, stub):
    engine.ingest("own", "Keys", KEYS + "Ola Dahl talks" + " on and on" * 60 + ".")
    partly = engine.export_octx("own", tmp_path / "partly.octx")
    stub.embed = lambda text: bag_of_words(text)[::-1]
    without = engine.export_octx("own", tmp_path / "without.octx")

    profiles = json.loads(files_of(partly.output)["vectors/profiles.json"])["profiles"]
    assert [profile["role"] for profile in profiles if profile["coverage"] == "partial"] == ["event.content"]
    assert partly.notes == ["The event.content vectors cover 2 of 3 records."]
    assert (without.capabilities, len(without.notes)) == (["sag-structured"], 6)


def test_only_what_serves_is_exported(engine, tmp_path):
    from zleap.sag.operations import OperationContext, ProcessSourceRequest
    from zleap.sag.pipeline import PersistedChunkSelector, SourceDescriptor, TextSource

    extracted_twice = engine.ingest("own", "Keys", "Nils Berg keeps the keys.")
    engine.run(engine.engine.extract(PersistedChunkSelector(data_source_id="own", source_ids=[extracted_twice])))
    descriptor = SourceDescriptor(data_source_id="own", source_type="text", source_id="post", title="Post")
    with Deployment("own") as bound:
        for number, text in enumerate(["Ada Lund sorts the post.", "Ola Dahl sorts the post."], 1):
            names = dict.fromkeys(["operation_id", "idempotency_key", "owner_id"], f"run {number}")
            context = OperationContext(**names, request_digest=str(number) * 64, fence_scope="own", fence_token=number)
            request = ProcessSourceRequest(context=context, source=TextSource(text=text, descriptor=descriptor))
            assert bound.run(bound.engine.process_source(request)).status == "succeeded"
    unfinished = "UPDATE source_chunk SET generation_id = 'unfinished' WHERE source_id = :id"
    engine.sql(unfinished, id=engine.ingest("own", "Draft", "Eva Moe is not done."))

    _, chunks, events, entities, _ = contents(engine.export_octx("own", tmp_path / "out.octx").output)

    serving = ["Nils Berg keeps the keys.", "Ola Dahl sorts the post."]
    assert sorted(chunk["text"] for chunk in chunks.values()) == serving
    assert sorted(event["content"] for event in events.values()) == serving
    assert sorted(entity["name"] for entity in entities.values()) == ["Nils Berg", "Ola Dahl"]


def test_a_conversation_becomes_a_document(engine, tmp_path):
    from zleap.sag.pipeline import ConversationSource, ParsedUnit, SourceDescriptor

    descriptor = SourceDescriptor(data_source_id="own", source_type="chat", title="Stand-up")
    units = [ParsedUnit(unit_key="1", content="Nils Berg keeps the keys.", speaker="Ada")]
    with Deployment("own") as bound:
        chunks = bound.run(bound.engine.ingest(ConversationSource(descriptor=descriptor, units=units)))
        bound.run(bound.engine.extract(chunks))

    documents, _, events, _, _ = contents(engine.export_octx("own", tmp_path / "out.octx").output)

    assert [(each.metadata["title"], "keeps the keys" in each.body) for each in documents.values()] == [
        ("Stand-up", True)
    ]
    assert len(events) == 1


def test_a_changed_installation_leaves_only_as_a_derived_asset(engine, handbook, tmp_path):
    package = handbook.release()
    installed = engine.import_octx(package)
    biography = engine.sql("SELECT id FROM article WHERE title = 'Biography'")[0].id
    engine.ingest(installed.data_source_id, "Biography", "Mara Voss grew up in Bergen.", biography)
    with pytest.raises(Refused, match="--derive"):
        engine.export_octx("handbook", tmp_path / "out.octx")

    derived, again = (engine.export_octx("handbook", tmp_path / f"{n}.octx", derive=True) for n in range(2))

    assert derived.asset_id != installed.asset_id
    assert again.package_digest == derived.package_digest
    files = files_of(derived.output)
    assert json.loads(files["manifest.json"])["asset"]["derived_from"]["package_digest"] == installed.package_digest
    assert files["knowledge/heron.md"] == files_of(package)["knowledge/heron.md"]
    documents, _, events, _, links = contents(derived.output)
    assert documents[handbook.ids["mara"]].body.strip() == "Mara Voss grew up in Bergen."
    assert all(events[handbook.ids[f"event {key}"]] == handbook.events[key] for key in ("design", "payload"))
    assert all(link in links for link in handbook.links[:2])


def test_no_version_has_two_digests_and_no_file_is_overwritten(engine, tmp_path):
    engine.ingest("own", "Keys", KEYS)
    output = tmp_path / "out.octx"
    first = engine.export_octx("own", output, version="2.0.0")
    assert engine.export_octx("own", output).package_digest == first.package_digest
    engine.ingest("own", "Post", "Nils Berg sorts the post.")

    with pytest.raises(octx.ReleaseVersionError):
        engine.export_octx("own", tmp_path / "other.octx", version="2.0.0")
    with pytest.raises(octx.OutputExistsError):
        engine.export_octx("own", output)

    assert octx.validate_octx(output).package_digest == first.package_digest
    assert engine.export_octx("own", tmp_path / "other.octx").version == "2.0.1"
