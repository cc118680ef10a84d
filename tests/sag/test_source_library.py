"""Library objects, and the identity that they give published entities."""

import pytest

from octx import open_octx
from octx_sag.errors import Conflict, Refused
from octx_sag.knowledge.sources.entities import Correction
from octx_sag.workflows.items import get_item
from octx_sag.workflows.publishing import publish_carrier
from octx_sag.workflows.sources.bindings import apply_correction
from octx_sag.workflows.sources.catalog import get_entity
from octx_sag.workflows.sources.corrections import correct_entity, merge_entity
from octx_sag.workflows.sources.library import (
    confirm_member,
    describe_object,
    get_object,
    list_objects,
    object_history,
    unlink_member,
)
from octx_sag.workflows.sources.links import preview_link
from tests.sag.knowledge_builders import carrier, saved
from tests.sag.source_support import damage, extracted, linked, retain, tern


@pytest.fixture
def broker(home):
    """An object with two members, each of which has one retained item."""
    return get_object(home, linked(home, tern(home), tern(home)).object_id)


def test_membership_revisions_only_grow_and_unlinking_deletes_nothing(home, broker):
    key, (first, second), third = broker.head.object_id, (each.entity_id for each in broker.members), tern(home)
    assert linked(home, third, first).object_id == key
    with pytest.raises(Conflict):
        unlink_member(home, key, first, expected_version=1)
    for version, member in enumerate((first, second, third), 2):
        unlink_member(home, key, member, expected_version=version)
    with pytest.raises(Refused, match="not a member"):
        unlink_member(home, key, first, expected_version=5)
    history = object_history(home, key)
    assert (history[0], [len(each.members) for each in history]) == (broker.head, [2, 3, 2, 1, 0])
    assert [get_item(home, item).status for item in broker.selection] == ["retained", "retained"]
    assert (get_entity(home, first).owner, get_object(home, key).knowledge) == (None, [])
    assert linked(home, first, second).object_id != key


def test_each_layer_takes_a_correction_only_when_told_to(home, broker):
    key, member, (item, other) = broker.head.object_id, broker.members[0].entity_id, broker.selection
    correct_entity(home, member, Correction(description="A broker."), expected_version=1)
    found = get_object(home, key)
    assert found.head == broker.head
    assert found.members[0].state == "corrected"
    assert found.selection == [other]
    with pytest.raises(Refused, match="Confirm it in the library"):
        preview_link(home, member, tern(home))

    apply_correction(home, item, expected_version=get_item(home, item).version)
    retain(home, item)
    assert get_object(home, key).selection == [other]
    confirm_member(home, key, member, expected_version=1)
    assert get_object(home, key).selection == [item, other]


def test_a_member_that_no_longer_fits_cannot_be_confirmed(home, broker):
    member = broker.members[0].entity_id
    correct_entity(home, member, Correction(level="instance"), expected_version=1)
    with pytest.raises(Refused, match="level"):
        confirm_member(home, broker.head.object_id, member, expected_version=1)


def test_merged_and_damaged_members_are_shown_as_such(home):
    first, second = extracted(home, "Tern", "Wren"), extracted(home, "Tern")
    key = linked(home, first.entity_ids[0], second.entity_ids[0]).object_id
    merge_entity(home, *first.entity_ids, expected_version=1)
    damage(home, "analysis_revisions", where=f"analysis_id = '{second.analysis_id}'")
    found = get_object(home, key)
    assert [member.state for member in found.members] == ["merged_away", "unreadable"]
    assert (found.selection, len(found.unreadable)) == ([], 1)
    damage(home, "library_revisions")
    assert key[-8:] in list_objects(home).unreadable[0]


def test_a_package_has_one_entity_for_an_object_and_two_for_namesakes(home, broker, tmp_path):
    def published(version):
        output = publish_carrier(home, "retries", output=tmp_path / f"{version}.octx", version=version).output
        with open_octx(output) as package:
            return {each["id"]: each["name"] for each in package.iter_entities()}

    key = broker.head.object_id
    carrier(home, *(get_item(home, item) for item in broker.selection))
    (entity_id,) = published("1.0.0")
    describe_object(home, key, label="The broker", expected_version=1)
    saved(home)
    assert published("1.1.0") == {entity_id: "The broker"}
    for version, member in enumerate(broker.members, 2):
        unlink_member(home, key, member.entity_id, expected_version=version)
    saved(home)
    apart = published("1.2.0")
    assert (len(set(apart.values())), entity_id in apart) == (2, False)
