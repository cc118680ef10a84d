"""Chunks, Events and Entities in a Release: only where statements really name entities. The answers are scripted."""

import json
import subprocess

import pytest

from octx import open_octx
from octx_sag.knowledge.content import Content
from octx_sag.knowledge.sources.entities import Correction
from octx_sag.workflows.items import decide_revision, get_item, revise_item
from octx_sag.workflows.publishing import publish_carrier
from octx_sag.workflows.reminders import carrier_reminders
from octx_sag.workflows.sources import corrections, extraction, library, links, windows
from tests.sag.knowledge_builders import carrier, package_bytes, retained, saved


@pytest.fixture
def extract(home, tmp_path):
    """Make a retained item from a source of its own, with a statement about a cache and one about nothing."""

    def make(title, **traits):
        source = tmp_path / f"CANARY-{title}.txt"
        source.write_text("CANARY the cache CANARY sits before the store")
        mention = {"ref": "L1", "quote": "CANARY the cache", "rationale": "CANARY"}
        evidence = [{"ref": "L1", "quote": "CANARY sits", "interpretation": "CANARY"}]
        cache = {"id": "e1", "label": "Cache", "level": "component", "uncertainties": ["CANARY"], "mentions": [mention]}
        statements = [
            {
                "text": f"{title}: the cache expires.",
                "subject": "e1",
                "conditions": ["When idle."],
                "evidence": evidence,
            },
            {"text": "Expiry is silent.", "evidence": evidence},
        ]
        answer = {
            "entities": [cache | traits],
            "knowledge": [{"title": title, "summary": "S", "statements": statements}],
        }
        window = windows.add_window(home, source)
        [item] = extraction.admit_answer(home, window.window_id, json.dumps(answer), model="CANARY").knowledge_ids
        return decide_revision(home, item, "retain", expected_version=1)

    return make


@pytest.fixture
def publish(home, tmp_path):
    return lambda **options: publish_carrier(home, "retries", output=tmp_path, **options)


def records(release, rules="core"):
    with open_octx(release.output, rules=rules) as package:
        return list(package.iter_chunks()), list(package.iter_events()), list(package.iter_entities())


def edited(home, item, change):
    data = item.head.content.canonical()
    change(data)
    return revise_item(home, item.knowledge_id, Content.parse(data), expected_version=item.version, retain=True)


def test_statements_that_name_entities_become_events_and_nothing_private_goes_with_them(home, extract, publish):
    item = edited(home, extract("One"), lambda data: data.update(form={"type": "concept", "definition": "By hand."}))
    carrier(home, item)
    release = publish()
    [chunk], [event], [entity] = records(release)
    assert event["content"] == "One: the cache expires.\nCondition: When idle."
    assert entity["name"] == "Cache"
    assert entity["type"] == "component"
    assert release.notes == []
    with open_octx(release.output) as package:
        assert next(package.iter_documents()).body.strip() == chunk["text"]
    everything = package_bytes(release.output)
    analysis = item.head.grounding.analysis
    assert not any(each.encode() in everything for each in ("CANARY", analysis.window_id, analysis.analysis_id))


def test_an_unresolved_entity_makes_no_event(home, extract, publish):
    carrier(home, extract("One", status="unresolved", unresolved_reason="Which cache?"))
    assert publish().structure is None


def test_a_mixed_selection_has_structure_only_under_the_sag_rules(home, extract, publish):
    carrier(home, extract("One"), retained(home))
    core = publish()
    assert (core.structure, "'Backoff'" in core.structure_left_out) == (None, True)
    sag = publish(rules="sag", bump="minor")
    chunks, events, _ = records(sag, "sag")
    assert ([chunk["heading"] for chunk in chunks], len(events)) == (["One", "Backoff", "Definition"], 1)
    assert "sag rules" in sag.notes[0]
    assert publish(bump="minor").structure is None


def test_equal_names_stay_apart_until_a_person_links_them(home, extract, publish):
    items = [extract("One", qualifiers=["staging"]), extract("Two"), extract("Three", label="CACHE")]
    carrier(home, *items)
    chunks, events, entities = records(publish())
    tails = [entity["id"][-8:] for entity in entities]
    assert [entity["name"] for entity in entities] == ["Cache (staging)", f"Cache ({tails[1]})", f"CACHE ({tails[2]})"]

    review = links.prepare_link(home, *(item.head.content.entity_ids[0] for item in items[1:]), confirm=True)
    suggestion = {"verdict": "same_object", "rationale": "CANARY", "mentions": ["a1", "b1"]}
    links.answer_link(home, review.review_id, json.dumps(suggestion))
    links.accept_link(home, review.review_id, reason="CANARY", confirm=True)
    [linked] = library.list_objects(home).items
    assert {pin.title for pin in carrier(home, name="about", objects=[linked.object_id]).pins} == {"Two", "Three"}
    edited(home, items[0], lambda data: data["statements"][0].update(text="The cache expires hourly."))
    saved(home)
    release = publish(bump="minor")
    chunks_after, events_after, entities_after = records(release)
    assert [each["id"] for each in chunks_after + events_after] == [each["id"] for each in chunks + events]
    assert [each["id"] in [entity["id"] for entity in entities] for each in entities_after] == [True, False]
    assert b"CANARY" not in package_bytes(release.output)


def test_the_peer_accepts_the_structure(home, extract, publish, peer):
    carrier(home, extract("One"), extract("Two"))
    release = publish()
    assert release.structure["events"] == 2
    subprocess.run([peer, "validate", release.output], check=True)


def test_a_lost_source_and_a_corrected_entity_are_flagged(home, extract, tmp_path):
    stale, fresh = extract("One"), extract("Two")
    carrier(home, stale)
    corrections.correct_entity(home, stale.head.content.entity_ids[0], Correction(label="Proxy"), expected_version=1)
    (tmp_path / "CANARY-One.txt").unlink()
    codes = [reminder.code for reminder in carrier_reminders(home, "retries").reminders]
    assert codes == ["source_unavailable", "binding_stale"]
    for item in (stale, fresh):
        current = get_item(home, item.knowledge_id)
        revise_item(home, item.knowledge_id, current.head.content, expected_version=current.version, topic="Caches")
    assert [pin.title for pin in carrier(home, name="by-topic", topic="Caches").pins] == ["Two"]
