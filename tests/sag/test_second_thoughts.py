"""Taking a decision back, and deciding only on what was seen."""

import pytest

from octx_sag.errors import Conflict, Refused
from octx_sag.knowledge.carriers import CarrierChange, CarrierFile
from octx_sag.knowledge.editable import parse_content
from octx_sag.knowledge.evaluation import Sample
from octx_sag.workflows import evaluation
from octx_sag.workflows.carriers import main_text, preview_carrier, save_carrier
from octx_sag.workflows.context import get_topic_context
from octx_sag.workflows.drafts import get_draft, submit_drafts
from octx_sag.workflows.items import create_item, diff_revisions, get_item, item_history, list_items
from octx_sag.workflows.review import approve_batch, approve_draft, ignore_draft, reopen_draft
from octx_sag.workflows.sources.answers import Scripted
from tests.sag.knowledge_builders import bundle, carrier, content, draft_ids, request, retained, revised, saved
from tests.sag.packages import sag


def state(home, item):
    found = get_item(home, item.knowledge_id)
    return found.revision, found.status


def test_discarding_a_candidate_leaves_the_retained_revision_in_use(home):
    item = retained(home, topic="HTTP")
    carrier(home, item)
    revised(home, item, "Never wait.", retain=False)
    assert "revision 1 stands" in sag(home, "knowledge", "discard", item.knowledge_id)
    assert state(home, item) == (1, "retained")
    assert "Wait longer" in get_topic_context(home, "HTTP").text
    assert list_items(home, "never").items == []
    assert not preview_carrier(home, "retries").changed

    assert revised(home, item, "Wait, with jitter.").revision == 3
    assert [each.status for each in item_history(home, item.knowledge_id).revisions] == [
        "retained",
        "discarded",
        "retained",
    ]
    assert "-Wait longer each time." in diff_revisions(home, item.knowledge_id).text
    assert "-Never wait." in diff_revisions(home, item.knowledge_id, 2, 3).text


def test_discarding_a_retained_head_takes_the_item_out_of_use(home):
    item = retained(home)
    revised(home, item, "Newer.")
    sag(home, "knowledge", "discard", item.knowledge_id)
    assert state(home, item) == (2, "discarded")
    sag(home, "knowledge", "undo", item.knowledge_id)
    assert state(home, item) == (2, "retained")


def test_undo_takes_decisions_back_one_at_a_time(home):
    item = create_item(home, content())
    sag(home, "knowledge", "retain", item.knowledge_id)
    revised(home, item, "Newer.", retain=False)
    sag(home, "knowledge", "discard", item.knowledge_id)
    sag(home, "knowledge", "undo", item.knowledge_id)
    assert state(home, item) == (2, "candidate")
    sag(home, "knowledge", "undo", item.knowledge_id)
    first, second = item_history(home, item.knowledge_id).revisions
    assert first.status == "candidate"
    assert [decision.verdict for decision in second.decisions] == ["discard", "undo"]
    assert "no decision to take back" in sag(home, "knowledge", "undo", item.knowledge_id, exit_code=1)


def test_an_ignored_draft_can_be_reopened_and_an_approved_one_cannot(home):
    [draft] = draft_ids(home, bundle())
    ignore_draft(home, draft, expected_version=1, reason="A slip.")
    with pytest.raises(Conflict, match="version 2"):
        reopen_draft(home, draft, expected_version=1)
    sag(home, "draft", "reopen", draft)
    assert get_draft(home, draft).status == "pending"
    approve_draft(home, draft, expected_version=3)
    assert "Only an ignored draft" in sag(home, "draft", "reopen", draft, exit_code=1)


def test_a_batch_approves_only_the_drafts_that_were_seen(home):
    batch = submit_drafts(home, request(bundle(), bundle()))
    seen, unseen = (draft.draft_id for draft in batch.drafts)
    with pytest.raises(Conflict):
        approve_batch(home, batch.batch_id, drafts={seen: 2})
    result = approve_batch(home, batch.batch_id, drafts={seen: 1})
    assert [each.draft.draft_id for each in result.approved] == [seen]
    assert [each.draft_id for each in result.left] == [unseen]


def test_a_terminal_asks_for_the_reason(home, monkeypatch):
    monkeypatch.setattr("octx_sag.cli.editing.is_interactive", lambda: True)
    first, second = draft_ids(home, bundle(), bundle())
    sag(home, "draft", "review", input="s\nSound.\ni\nKnown already.\n")
    assert get_draft(home, second).reason == "Known already."
    item = get_draft(home, first).knowledge_id
    sag(home, "knowledge", "discard", item, input="Outdated.\n")
    assert "Reason" not in sag(home, "knowledge", "retain", item, "--reason", "Given.")
    assert [each.reason for each in get_item(home, item).head.decisions] == ["Sound.", "Outdated.", "Given."]


def test_a_second_editor_of_a_carrier_gets_a_conflict(home):
    carrier(home, retained(home))
    saved(home, description="From the first editor.")
    change = CarrierChange(description="From the second.")
    with pytest.raises(Conflict, match="at version 2, not 1"):
        preview_carrier(home, "retries", change, expected_version=1)
    with pytest.raises(Conflict, match="at version 2, not 1"):
        save_carrier(
            home, "retries", change, expected=preview_carrier(home, "retries", change).token, expected_version=1
        )


def test_a_description_typed_in_the_text_is_saved_or_warned_of(home):
    old = carrier(home, retained(home)).description
    text = main_text(home, "retries").replace(old, "Typed in the text.")
    files = [CarrierFile(path="SKILL.md", data=text.encode())]
    [warning] = preview_carrier(home, "retries", CarrierChange(files=files, description="Given.")).warnings
    assert "'Typed in the text.', is replaced" in warning
    assert saved(home, files=files).description == "Typed in the text."


@pytest.mark.parametrize(
    "typed", ["title: Fix for bug #12", "title: #12 is fixed", "title: T\nstatements:\n- #1 rule", "title: a\n  b #c"]
)
def test_yaml_never_cuts_text_unseen(typed):
    with pytest.raises(Refused, match=r"item.yaml, line \d: YAML would drop '#"):
        parse_content(f"# A comment.\n{typed}\nsummary: S\n".encode(), "item.yaml")


def test_a_quoted_or_block_hash_is_text():
    text = "title: 'Fix for #12' # a comment\n# another\nsummary: |-\n  See #12\n"
    text += "form:\n  type: concept\n  definition: C#\n"
    found = parse_content(text.encode(), "item.yaml")
    assert found.title == "Fix for #12"
    assert found.summary == "See #12"
    assert found.form.definition == "C#"


def test_an_evaluation_shows_its_progress_and_can_be_cancelled_at_any_time(home):
    item = retained(home)
    carrier(home, item)
    for text in ("Second.", "Third."):
        revised(home, item, text)
        saved(home)
    seen = []

    def answer(_):
        [running] = evaluation.list_evaluations(home, "retries", number=1).items
        seen.append((running.state, running.sent, running.answered))
        return "Yes."

    def preview(*versions, **options):
        samples = [Sample(input="Retry?", exact="Yes.")]
        return evaluation.preview_evaluation(home, *versions, samples, Scripted(answer), **options).evaluation_id

    dropped = preview("retries@2", "retries@3", request_id="r")
    assert preview("retries@2", "retries@3", request_id="r") == dropped
    evaluation.cancel_evaluation(home, dropped)
    with pytest.raises(Conflict, match="cancelled"):
        evaluation.run_evaluation(home, dropped, Scripted(answer), confirm=True)
    ended = evaluation.run_evaluation(home, preview("retries@1", "retries@2"), Scripted(answer), confirm=True)
    assert seen == [("running", 1, 0), ("running", 2, 1)]
    assert ended.answered == 2
    assert len(evaluation.list_evaluations(home, "retries", number=2).items) == 2
