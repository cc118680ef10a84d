"""Link decisions that bear on each other, and what is offered after each."""

import json

import pytest

from octx_sag.errors import ConfirmationRequired, Conflict, Refused
from octx_sag.knowledge.sources.entities import Correction
from octx_sag.workflows.items import get_item
from octx_sag.workflows.sources.bindings import apply_correction, item_source
from octx_sag.workflows.sources.catalog import get_entity
from octx_sag.workflows.sources.corrections import correct_entity
from octx_sag.workflows.sources.library import confirm_member, get_object, unlink_member
from octx_sag.workflows.sources.links import accept_link, answer_link, get_link, prepare_link, reject_link
from octx_sag.workflows.sources.recall import list_pairs, recall
from octx_sag.workflows.sources.windows import delete_window
from tests.sag.packages import sag
from tests.sag.source_support import SAME, extracted, linked, suggested, tern


def offered(home):
    return [{pair.left.entity.entity_id, pair.right.entity.entity_id} for pair in list_pairs(home, limit=None).items]


def test_a_bad_paste_does_not_end_a_review(home):
    review = prepare_link(home, tern(home), tern(home)).review_id
    for paste in ("They look alike.", json.dumps(SAME | {"mentions": ["a1"]})):
        with pytest.raises(Refused):
            answer_link(home, review, paste)
    assert get_link(home, review).state == "prepared"
    slipped = json.dumps(SAME | {"verdict": "Same object", "mentions": ["A1", "B1"]})
    assert answer_link(home, review, f"I think so: {slipped}").suggestion.verdict == "same_object"


def test_a_rejection_is_not_undone_through_another_member_unawares(home):
    a, b, c = (tern(home) for _ in range(3))
    key = linked(home, a, b).object_id
    rejection = reject_link(home, suggested(home, c, a).review_id, reason="Another team's.")
    assert offered(home) == []
    assert recall(home, c).items == []
    review = suggested(home, c, b)
    assert [each.review_id for each in review.contradicts] == [rejection.review_id]
    with pytest.raises(ConfirmationRequired, match="Another team's"):
        accept_link(home, review.review_id, reason="One.")
    accept = ("link", "accept", review.review_id, "--reason", "One.", "--yes")
    assert "--overrule-rejections" in sag(home, *accept, exit_code=1)
    assert len(get_object(home, key).members) == 2
    sag(home, *accept, "--overrule-rejections")
    assert len(get_object(home, key).members) == 3


def test_two_members_of_one_object_cannot_be_rejected(home):
    a, b, c = (tern(home) for _ in range(3))
    waiting = suggested(home, c, a).review_id
    linked(home, a, b)
    linked(home, c, b)
    with pytest.raises(Conflict, match="Unlink"):
        reject_link(home, waiting, reason="No.")


def test_an_unlinked_pair_is_no_longer_linked_and_can_be_compared_again(home):
    a, b = tern(home), tern(home)
    review = linked(home, a, b)
    assert not get_link(home, review.review_id).unlinked
    unlink_member(home, review.object_id, b, expected_version=1)
    assert get_link(home, review.review_id).unlinked
    [pair] = list_pairs(home).items
    assert pair.reviews == {}
    assert linked(home, a, b).state == "applied"


def test_a_rejection_after_a_correction_covers_the_corrected_entity(home):
    a, b = tern(home), tern(home)
    review = suggested(home, a, b).review_id
    correct_entity(home, a, Correction(description="In the EU."), expected_version=1)
    reject_link(home, review, reason="Two regions.")
    assert offered(home) == []
    correct_entity(home, a, Correction(description="Everywhere."), expected_version=2)
    assert offered(home) == [{a, b}]


def test_each_entity_is_offered_once_to_an_object(home):
    entities = [tern(home) for _ in range(9)]
    for done in range(1, 9):
        linked(home, entities[0], entities[done])
        assert len(offered(home)) == 8 - done


def test_an_object_is_offered_through_a_member_that_can_be_reviewed(home):
    a, b, c = (tern(home) for _ in range(3))
    linked(home, a, b)
    review = prepare_link(home, c, b).review_id
    assert list_pairs(home).items[0].reviews == {review: "prepared"}
    sag(home, "link", "cancel", review)
    delete_window(home, get_entity(home, a).window_id, confirm=True)
    assert offered(home) == [{b, c}]


def test_a_correction_of_a_linked_entity_names_each_step_that_is_left(home):
    extraction = extracted(home, "Tern")
    [entity], [item] = extraction.entity_ids, extraction.knowledge_ids
    key = linked(home, entity, tern(home)).object_id
    correct_entity(home, entity, Correction(description="In the EU."), expected_version=1)
    assert item_source(home, item).has_correction
    assert f"library confirm {key[-8:]} {entity[-8:]}" in sag(home, "entity", "apply", item)
    assert not item_source(home, item).has_correction
    with pytest.raises(Refused, match="library has yet to confirm"):
        apply_correction(home, item, expected_version=get_item(home, item).version)
    [member] = item_source(home, item).needs_confirm
    confirm_member(home, member.object_id, member.entity_id, expected_version=member.object_version)
    assert item_source(home, item).stale_entity_ids == []


def test_a_terminal_asks_for_the_reason_and_a_script_must_give_it(home, monkeypatch):
    review = suggested(home, tern(home), tern(home)).review_id
    assert "--reason" in sag(home, "link", "reject", review, exit_code=2)
    monkeypatch.setattr("octx_sag.cli.source_common.is_interactive", lambda: True)
    sag(home, "link", "reject", review, input="Two teams.\n")
    assert get_link(home, review).journal[-1].note == "Two teams."
