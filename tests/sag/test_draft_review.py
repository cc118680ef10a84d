"""What a person decides about a draft."""

import sqlite3

import pytest

from octx_sag.errors import ConfirmationRequired, Conflict, Refused
from octx_sag.workflows.drafts import get_draft, submit_drafts
from octx_sag.workflows.items import decide_revision, get_item, get_revision, label_item, list_items, list_labels
from octx_sag.workflows.relations import list_relations
from octx_sag.workflows.review import approve_batch, approve_draft, ignore_draft, review_draft
from tests.sag.knowledge_builders import bundle, content, draft_ids, proposal, request, retained

MESSAGE = {"selector_type": "message", "message_ref": "m1"}


def linking(target, type="related", kind="draft", **fields):
    relation = {"target_kind": kind, "target_id": target, "type": type, "evidence_selector_indexes": [0]} | fields
    return bundle(title="Linked", relations=[relation], evidence_selectors=[MESSAGE])


def edges(home, item):
    return [(each.source_title, each.type, each.target_title) for each in list_relations(home, item.knowledge_id)]


def test_saving_makes_a_retained_revision_with_private_grounding(home):
    against = MESSAGE | {"polarity": "contradicts", "relation_origin": "explicit_user", "quality": "high"}
    [draft] = draft_ids(home, bundle(evidence_selectors=[MESSAGE, against]))
    result = approve_draft(home, draft[-8:], expected_version=1, reason="Useful", actor="reviewer")
    item = get_item(home, result.draft.knowledge_id)
    assert item.version == 1
    assert item.status == "retained"
    assert item.topic == "HTTP"
    assert item.tags == ["retries"]
    assert [(each.actor, each.reason) for each in item.head.decisions] == [("reviewer", "Useful")]
    classes = [(each.stance, each.basis, each.quality) for each in item.head.content.evidence]
    assert classes == [("supports", "inference", "unknown"), ("opposes", "source_assertion", "high")]
    assert item.head.grounding.provenance["conversation_ref"] == "chat-1"
    assert [(each.selector.message_ref, each.span) for each in item.head.grounding.evidence] == [("m1", None)] * 2


def test_a_draft_is_reviewed_once_and_a_replay_returns_the_receipt(home):
    [draft] = draft_ids(home)
    with pytest.raises(Conflict):
        approve_draft(home, draft, expected_version=2)
    first = approve_draft(home, draft, expected_version=1, request_id="click-1")
    assert approve_draft(home, draft, expected_version=1, request_id="click-1") == first
    for decide in (approve_draft, ignore_draft):
        with pytest.raises(Conflict, match="saved"):
            decide(home, draft, expected_version=2)
    assert len(list_items(home).items) == 1


@pytest.mark.parametrize(
    ("action", "topic", "tags"), [("merge", "Networks", ["mine", "retries"]), ("update", "HTTP", ["retries"])]
)
def test_merge_and_update_store_the_content_whole(home, action, topic, tags):
    item = retained(home, topic="Networks", tags=["mine"])
    [draft] = draft_ids(home, bundle(resolution_proposal=proposal(action, item)))
    review = review_draft(home, draft)
    assert "-Wait longer each time." in review.diff.text
    after = approve_draft(home, draft, action, expected_version=1).item
    assert after.knowledge_id == item.knowledge_id
    assert after.version == 2
    assert after.revision == 2
    assert after.status == "retained"
    assert after.head.content == review.content
    assert after.topic == topic
    assert after.tags == tags
    assert get_revision(home, item.knowledge_id, 1) == item.head


def test_a_stale_target_changes_nothing(home):
    item = retained(home)
    [draft] = draft_ids(home, bundle(resolution_proposal=proposal("update", item)))
    moved = label_item(home, item.knowledge_id, add=["new"], expected_version=1)
    with pytest.raises(Conflict, match="version 2, not 1"):
        approve_draft(home, draft, "update", expected_version=1)
    assert (get_item(home, item.knowledge_id), get_draft(home, draft).status) == (moved, "pending")
    assert approve_draft(home, draft, "update", expected_version=1, expected_target_version=2).item.revision == 2


def test_a_proposal_is_only_advice(home):
    item, other = retained(home), retained(home, "Other")
    first, second = draft_ids(home, *[bundle(resolution_proposal=proposal("update", item))] * 2)
    assert approve_draft(home, first, expected_version=1).item.knowledge_id != item.knowledge_id
    with pytest.raises(Refused, match="version of the target"):
        approve_draft(home, second, "merge", expected_version=1, target=other.knowledge_id)
    reviewed = content("By hand")
    options = {"target": other.knowledge_id, "expected_target_version": 1, "content": reviewed}
    assert approve_draft(home, second, "merge", expected_version=1, **options).item.head.content == reviewed
    assert get_item(home, item.knowledge_id) == item


def test_topic_and_tag_ids_stand_for_their_names(home):
    retained(home, topic="Networks", tags=["Old"])
    [topic], [tag] = list_labels(home, "topic"), list_labels(home, "tag")
    result = approve_draft(home, *draft_ids(home, bundle(topic_id=topic.id, tag_ids=[tag.id])), expected_version=1)
    assert (result.item.topic, result.item.tags) == ("Networks", ["Old", "retries"])
    assert "used instead" in result.draft.warnings[0]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_relation_between_drafts_is_made_when_both_are_approved(home, order):
    drafts = draft_ids(home, linking("card-2", "prerequisite", direction="incoming"), bundle())
    first = approve_draft(home, drafts[order[0]], expected_version=1).item
    assert edges(home, first) == []
    approve_draft(home, drafts[order[1]], expected_version=1)
    assert edges(home, first) == [("Idempotence", "prerequisite", "Linked")]


def test_relations_that_cannot_stand_are_reported(home):
    item, gone = retained(home), retained(home, "Gone")
    private = [linking(each.knowledge_id, kind="private") for each in (item, gone)]
    ignored, to_ignored, to_self, to_gone = draft_ids(home, bundle(), linking("card-1"), *private)
    ignore_draft(home, ignored, expected_version=1)
    decide_revision(home, gone.knowledge_id, "discard", expected_version=1)
    results = {
        "ignored": approve_draft(home, to_ignored, expected_version=1),
        "discarded": approve_draft(home, to_gone, expected_version=1),
        "one item": approve_draft(
            home, to_self, "update", expected_version=1, target=item.knowledge_id, expected_target_version=1
        ),
    }
    for cause, result in results.items():
        assert cause in result.notes[0]
        assert edges(home, result.item) == []


def test_a_causal_relation_needs_its_own_decision(home):
    item = retained(home)
    accepted, dropped = draft_ids(home, *[linking(item.knowledge_id, "causes", "private")] * 2)
    with pytest.raises(ConfirmationRequired) as caught:
        approve_draft(home, accepted, expected_version=1)
    assert [each["index"] for each in caught.value.plan["relations"]] == [0]
    assert edges(home, approve_draft(home, dropped, expected_version=1, drop_relations=[0]).item) == []
    approve_draft(home, accepted, expected_version=1, accept_relations=[0])
    assert edges(home, item) == [("Linked", "causes", "Backoff")]


def test_approving_a_batch_leaves_what_needs_a_look(home):
    targeted = bundle(resolution_proposal=proposal("merge", retained(home)))
    batch = submit_drafts(home, request(bundle(), linking("card-1", "enables"), targeted))
    result = approve_batch(home, batch.batch_id)
    assert [each.draft.client_bundle_id for each in result.approved] == ["card-1"]
    assert [each.client_bundle_id for each in result.left] == ["card-2", "card-3"]


def test_an_approval_that_fails_at_its_last_write_leaves_nothing(home):
    item = retained(home)
    [draft] = draft_ids(home, linking(item.knowledge_id, kind="private"))
    with home.write() as db:
        db.execute("CREATE TRIGGER full BEFORE INSERT ON knowledge_relations BEGIN SELECT RAISE(ABORT, 'full'); END")
    with pytest.raises(sqlite3.DatabaseError, match="full"):
        approve_draft(home, draft, expected_version=1)
    assert (len(list_items(home).items), get_draft(home, draft).status) == (1, "pending")
