"""Which vectors are reused, and what the engine embeds again."""

import hashlib

import pytest

from tests.engine.builders import TEXTS
from tests.engine.deployment import Deployment
from tests.sag.stub_server import DIMENSIONS, bag_of_words

pytestmark = pytest.mark.engine


def as_the_application(url, model="stub-embed"):
    """The SAG application's declaration, with vectors that the stub would not give."""
    settings = (
        f'{{"base_url":"{url}","dimensions":{DIMENSIONS},"implementation":"openai-compatible/1","model":"{model}"}}'
    )
    fingerprint = f"sag-config:sha256:{hashlib.sha256(settings.encode()).hexdigest()}"
    declaration = {"model": model, "model_fingerprint": fingerprint, "normalized": False}
    return declaration, lambda text: [3 * number for number in bag_of_words(text)]


def test_only_vectors_of_the_same_model_and_input_are_reused(engine, handbook, stub):
    handbook.events["design"]["content"] = long = "word " * 120

    result = engine.import_octx(handbook.release(vectors=as_the_application(stub.url)))

    # The engine embeds a chunk without its heading, and the start of an event. The relation has no description.
    other_inputs = [*TEXTS.values(), f"Heron designed\n\n{long[:500]}", "Heron's load\n\nHeron"]
    assert sorted(stub.embedded[1:]) == sorted(other_inputs)
    assert (result.vectors_reused, result.vectors_embedded) == (12, 5)
    stored = {entry.payload["name"]: entry.vectors["vector"] for entry in engine.entries("entity_vectors")}
    assert stored["Heron"] == [3 * number for number in bag_of_words("Heron")]


@pytest.mark.parametrize("settings", ["embedded"], indirect=True)
@pytest.mark.parametrize("other", ["address", "name alone", "rebuild_required"])
def test_vectors_of_any_other_model_are_not(engine, handbook, stub, other):
    declaration, embed = as_the_application("http://127.0.0.1:1/v1")
    by_name = {"model": "stub-embed", "revision": "1", "normalized": False}
    declaration = {"address": declaration, "name alone": by_name, "rebuild_required": {}}[other]

    result = engine.import_octx(handbook.release(vectors=(declaration, embed)))

    assert (result.vectors_reused, result.vectors_embedded) == (0, 17)
    assert "not used" in result.notes[0]


def test_an_upgrade_embeds_everything_again_if_another_model_answers(engine, handbook, stub):
    engine.import_octx(handbook.release())
    stub.embed = lambda text: bag_of_words(text)[::-1]

    assert engine.import_octx(handbook.revised()).vectors_reused == 0
    assert engine.found("lived as a child")[0] == TEXTS["childhood"]


def test_the_entries_are_those_that_the_engine_makes_itself(engine, tmp_path, stub):
    engine.ingest("own", "Keys", "# Keys\n\nNils Berg keeps the keys" + " and more" * 60 + ".")
    natively_embedded = set(stub.embedded)
    engine.export_octx("own", tmp_path / "own.octx", vectors=False)
    stub.calls.clear()

    installed = engine.import_octx(tmp_path / "own.octx")

    assert set(stub.embedded[1:]) == natively_embedded
    for collection in ("source_chunks", "event_vectors_wide", "entity_vectors", "event_entity_vectors"):
        entries = {entry.payload["data_source_id"]: entry for entry in engine.entries(collection)}
        theirs, ours = entries["own"], entries[installed.data_source_id]
        assert ours.vectors == theirs.vectors
        lacking = {name for name, value in theirs.payload.items() if value and not ours.payload[name]}
        assert lacking <= {"references", "reference", "extra_data"}


def test_a_text_past_the_embedding_limit_is_stored_whole_and_reported(settings, handbook):
    settings(EMBEDDING_MAX_TOKENS=512)
    handbook.chunks["payload"]["text"] = long = "It lifts a lot. " * 400
    with Deployment() as engine:
        assert "EMBEDDING_MAX_TOKENS" in engine.import_octx(handbook.release()).notes[0]
        assert engine.found("lifts a lot")[0] == long


def test_lite_mode_gets_the_vectors_that_it_keeps(settings, handbook, stub):
    settings(SAG_STORAGE_MODE="lite", EMBEDDING_SCHEMA_DIMENSIONS=3 * DIMENSIONS)
    stub.embed = lambda text: bag_of_words(text) * 3
    with Deployment() as engine:
        assert engine.import_octx(handbook.release()).vectors_embedded == 7
        assert engine.import_octx(handbook.revised()).vectors_reused == 7
        assert [entry.vectors for entry in engine.entries("source_chunks")] == [{}, {}, {}]
        assert {len(entry.vectors["vector"]) for entry in engine.entries("event_entity_vectors")} == {128}
