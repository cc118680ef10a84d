"""The catalog, corrections, and how they reach knowledge."""

import pytest

from octx_sag.errors import Conflict, NotFound, Refused
from octx_sag.knowledge.sources.entities import Correction
from octx_sag.workflows.items import get_item, item_history
from octx_sag.workflows.sources.bindings import apply_correction, item_source, stale_knowledge
from octx_sag.workflows.sources.catalog import entity_history, get_entity, list_entities
from octx_sag.workflows.sources.corrections import correct_entity, merge_entity, split_entity
from octx_sag.workflows.sources.extraction import admit_answer
from octx_sag.workflows.sources.lookup import published_entities
from tests.sag.source_support import answer, damage, entity, extracted, knowledge, quote, statement, tern, text_window


def labels(page):
    return [entry.entity.label for entry in page.items]


def stale_ids(home):
    return [item.knowledge_id for item in stale_knowledge(home).items]


def applied(home, item, *arguments, **options):
    return apply_correction(home, item, *arguments, expected_version=get_item(home, item).version, **options)


def test_the_catalog_finds_namesakes_and_keeps_them_apart(home):
    first = extracted(home, "Tern Broker", "Checkout")
    extracted(home, "ＴＥＲＮ", level="instance")
    assert labels(list_entities(home, "tern")) == ["ＴＥＲＮ", "Tern Broker"]
    assert labels(list_entities(home, "tern", level="instance")) == ["ＴＥＲＮ"]
    assert labels(list_entities(home, window=first.window_id[-8:])) == ["Checkout", "Tern Broker"]
    assert labels(list_entities(home, "%")) == labels(list_entities(home, status="unresolved")) == []


def test_the_catalog_discloses_damaged_analyses_and_lost_sources(home, tmp_path):
    broken, _ = extracted(home, "Tern", "Checkout"), extracted(home, "Wren")
    damage(home, "analysis_revisions", where=f"analysis_id = '{broken.analysis_id}'")
    for path in tmp_path.glob("*.md"):
        path.unlink()
    page = list_entities(home)
    assert (labels(page), page.items[0].source.status) == (["Wren"], "missing")
    assert [broken.analysis_id[-8:] in message for message in page.unreadable] == [True]


def test_a_correction_flags_only_its_own_knowledge_and_reaches_it_only_when_applied(home):
    extraction = extracted(home, "Tern", "Checkout")
    (corrected, _), (item, other) = extraction.entity_ids, extraction.knowledge_ids
    before = get_item(home, item)
    correct_entity(home, corrected, Correction(label="Tern broker"), expected_version=1, reason="Clearer.")

    assert get_item(home, item) == before.model_copy(update={"stale": True})
    assert stale_ids(home) == [item]
    assert item_source(home, item).entities[0].label == "Tern"
    assert published_entities(home, extraction.analysis_id, 1, [corrected])[corrected].label == "Tern"
    with pytest.raises(Refused, match="already names"):
        applied(home, other)

    after = applied(home, item)
    assert after.revision == 2
    assert after.status == "candidate"
    assert stale_ids(home) == []
    assert item_source(home, item).entities[0].label == "Tern broker"
    assert item_history(home, item).revisions[0] == before.head
    assert [(each.entity.label, each.reason) for each in entity_history(home, corrected)][1] == (
        "Tern broker",
        "Clearer.",
    )
    assert labels(list_entities(home, "ternbroker")) == ["Tern broker"]


def test_an_exact_earlier_revision_can_be_applied(home):
    extraction = extracted(home, "Tern")
    for version, label in enumerate(["Second", "Third"], 1):
        correct_entity(home, extraction.entity_ids[0], Correction(label=label), expected_version=version)
    item = applied(home, extraction.knowledge_ids[0], 2).knowledge_id
    assert (item_source(home, item).entities[0].label, stale_ids(home)) == ("Second", [item])


def test_stale_or_rule_breaking_corrections_change_nothing(home):
    extraction = extracted(home, "Tern", "Checkout")
    component, instance = extraction.entity_ids
    correct_entity(home, instance, Correction(level="instance", component=component[-8:]), expected_version=1)
    with pytest.raises(Conflict):
        correct_entity(home, component, Correction(label="New"), expected_version=1)
    with pytest.raises(Conflict):
        apply_correction(home, extraction.knowledge_ids[1], expected_version=1)
    for correction, cause in [
        (Correction(level="plan"), "'Checkout' would break a rule"),
        (Correction(status="unresolved"), "needs a reason"),
        (Correction(label="Tern"), "changes nothing"),
        (Correction(members=[tern(home)]), "another window"),
    ]:
        with pytest.raises(Refused, match=cause):
            correct_entity(home, component, correction, expected_version=2)
    assert get_entity(home, component).analysis_revision == 2


def test_a_merge_moves_mentions_without_moving_their_spans(home):
    extraction = extracted(home, "Tern", "the broker")
    kept, gone = extraction.entity_ids
    mentions = get_entity(home, kept).entity.mentions + get_entity(home, gone).entity.mentions
    assert merge_entity(home, gone, kept, expected_version=1).entity.mentions == mentions
    with pytest.raises(NotFound, match="merged"):
        get_entity(home, gone)
    assert (entity_history(home, gone)[-1].entity, labels(list_entities(home, "broker"))) == (None, ["Tern"])
    assert applied(home, extraction.knowledge_ids[1]).head.content.entity_ids == [kept]


def test_after_a_split_a_person_chooses_which_entity_a_statement_names(home):
    window = text_window(home, "Tern here, 🔥 Tern there")
    both = entity("Tern", quote("Tern", occurrence=0), quote("Tern", occurrence=1))
    extraction = admit_answer(home, window.window_id, answer([both], [knowledge(statement("Tern", quote("there")))]))
    (old,), (item,) = extraction.entity_ids, extraction.knowledge_ids
    first, second = get_entity(home, old).passages
    with pytest.raises(Refused, match="at least one mention"):
        split_entity(home, old, [first, second], "Other", expected_version=1)
    new = split_entity(home, old, [second[-8:]], "Other Tern", expected_version=1).entity.entity_id
    assert get_entity(home, new).passages[second].before == "Tern here, 🔥 "
    assert applied(home, item, replace={old[-8:]: new[-8:]}).head.content.entity_ids == [new]
