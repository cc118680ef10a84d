"""Link review: recall, the journal, and each way in which a review can fail."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from octx_sag.errors import ConfirmationRequired, Conflict, Refused, Unreadable
from octx_sag.knowledge.sources.entities import Correction
from octx_sag.workflows.sources.catalog import get_entity
from octx_sag.workflows.sources.corrections import correct_entity
from octx_sag.workflows.sources.extraction import admit_answer
from octx_sag.workflows.sources.library import list_objects, object_history
from octx_sag.workflows.sources.links import (
    accept_link,
    answer_link,
    cancel_link,
    get_link,
    link_call,
    list_links,
    prepare_link,
    preview_link,
    reject_link,
    resume_link,
    run_link,
    terminate_link,
)
from octx_sag.workflows.sources.recall import list_pairs, recall
from octx_sag.workflows.sources.windows import get_window
from tests.sag.source_support import (
    SAME,
    answer,
    damage,
    die_at,
    entity,
    extracted,
    linked,
    mid_call,
    quote,
    suggested,
    tern,
    text_window,
)
from tests.sag.stub_server import Reply


@pytest.fixture
def pair(home):
    return tern(home), tern(home)


def accept(home, review, **options):
    return accept_link(home, review, **{"reason": "One broker.", "confirm": True} | options)


def hits(home, entity_id, **options):
    return {each.right.entity.entity_id for each in recall(home, entity_id, **options).items}


def states(review):
    return [entry.state for entry in review.journal]


def correct(home, pair):
    correct_entity(home, pair[0], Correction(description="Changed."), expected_version=1)


def edit_source(home, pair):
    Path(get_window(home, get_entity(home, pair[1]).window_id).origin.path).write_text("Something else.")


def link_elsewhere(home, pair):
    linked(home, pair[0], tern(home))


changes = pytest.mark.parametrize("change", [correct, edit_source, link_elsewhere])


def test_recall_folds_names_and_looks_only_at_other_windows(home):
    own = extracted(home, "Tern MQ", "TERN MQ").entity_ids[0]
    wide = extracted(home, "ｔｅｒｎ\u3000ｍｑ", "Tern MQ 2").entity_ids
    mentioned = admit_answer(home, text_window(home, "ternmq").window_id, answer([entity("ternmq", label="Broker")]))
    assert hits(home, own) == {wide[0], mentioned.entity_ids[0]}
    assert hits(home, own, name="tern mq 2") == {wide[1]}
    assert len(list_pairs(home).items) == 5
    assert list_objects(home).items == []


def test_recall_refuses_to_cut_its_list_short(home):
    own = tern(home)
    many = [entity(f"e{n}", quote("Tern", occurrence=n), label="Tern") for n in range(100)]
    admit_answer(home, text_window(home, "Tern " * 100).window_id, answer(many))
    assert len(hits(home, own)) == 100
    tern(home)
    with pytest.raises(Refused, match="More than 100"):
        recall(home, own)


def test_a_suggestion_links_nothing_until_a_person_confirms(home, llm, pair, tmp_path):
    preview = preview_link(home, *pair)
    assert list_links(home).items == []
    review = prepare_link(home, *pair, expected_digest=preview.digest).review_id
    with pytest.raises(Conflict):
        accept(home, review)
    assert llm.chat_calls == []

    llm.script(SAME)
    assert run_link(home, review).suggestion.verdict == "same_object"
    assert llm.chat_calls[0].body["messages"] == preview.request.messages
    assert not any(local in str(llm.chat_calls[0].body) for local in (*pair, preview.left.source_name, str(tmp_path)))
    with pytest.raises(ConfirmationRequired):
        accept(home, review, confirm=False)
    with pytest.raises(Refused, match="reason"):
        accept(home, review, reason=" ")
    with pytest.raises(Conflict):
        run_link(home, review)
    assert (resume_link(home, review).state, list_objects(home).items) == ("awaiting_review", [])

    done = accept(home, review, label="The broker", actor="mira", request_id="r")
    assert accept(home, review, label="The broker", actor="mira", request_id="r") == done
    assert states(done) == ["prepared", "running", "awaiting_review", "accepted_pending_application", "applied"]
    (made,) = list_objects(home).items
    assert made.label == "The broker"
    assert made.actor == "mira"
    assert tuple(each.entity_id for each in made.members) == pair
    assert (hits(home, pair[0]), len(llm.chat_calls)) == (set(), 1)


def test_threads_that_race_to_run_a_review_send_it_once(home, llm, pair):
    def attempt(review):
        with home, suppress(Conflict):
            return run_link(home, review).state

    llm.default = SAME
    with ThreadPoolExecutor(6) as pool:
        ended = list(pool.map(attempt, [prepare_link(home, *pair).review_id] * 6))
    assert (list(filter(None, ended)), len(llm.chat_calls)) == (["awaiting_review"], 1)


def test_a_person_may_overrule_the_suggestion_which_stays(home, pair):
    review = suggested(home, *pair, SAME | {"verdict": "different_objects"})
    with pytest.raises(ConfirmationRequired, match="overrules"):
        accept(home, review.review_id, confirm=False)
    done = accept(home, review.review_id)
    assert (done.state, done.suggestion) == ("applied", review.suggestion)


def test_rejection_suppresses_that_exact_pair_in_either_order(home, pair):
    third = tern(home)
    reject_link(home, suggested(home, *pair).review_id, reason="Two teams.")
    for left, right in (pair, pair[::-1]):
        assert hits(home, left) == {third}
        with pytest.raises(Refused, match="rejected"):
            prepare_link(home, left, right)
    assert (len(list_pairs(home).items), list_objects(home).items) == (2, [])
    correct(home, pair)
    assert hits(home, pair[1]) == {pair[0], third}


def test_pairs_that_the_library_could_not_take_are_refused(home, pair):
    others = tern(home), tern(home)
    linked(home, *pair)
    linked(home, *others)
    for left, right, cause in [
        (pair[0], others[0], "never merge"),
        (*pair, "already belong"),
        (pair[0], tern(home, level="instance"), "level"),
        (pair[0], tern(home, status="unresolved", unresolved_reason="Which?"), "unresolved"),
        (*extracted(home, "Tern", "Wren").entity_ids, "one window"),
    ]:
        with pytest.raises(Refused, match=cause):
            preview_link(home, left, right)


def test_too_large_a_request_is_refused_until_fewer_mentions_are_chosen(home):
    def large():
        window = text_window(home, "Tern\n\nTern " + "x" * 140_000)
        both = entity("Tern", quote("Tern"), quote("Tern", "L3"))
        return admit_answer(home, window.window_id, answer([both])).entity_ids[0]

    left, right = large(), large()
    with pytest.raises(Refused, match="fewer mentions"):
        preview_link(home, left, right)
    preview = preview_link(home, left, right, mentions=[next(iter(get_entity(home, left).passages))])
    assert [len(side.excerpts) for side in (preview.left, preview.right)] == [1, 2]


def test_a_pair_has_one_open_review_and_cancelling_spends_nothing(home, llm, pair):
    review = prepare_link(home, *pair).review_id
    with pytest.raises(Conflict, match="already has the review"):
        prepare_link(home, *pair[::-1])
    cancel_link(home, review)
    with pytest.raises(Conflict, match="final"):
        run_link(home, review)
    assert (prepare_link(home, *pair).retry_of, llm.chat_calls) == (None, [])


@pytest.mark.parametrize(
    ("reply", "archived"),
    [
        (Reply(refusal="Not this."), "Not this."),
        ("They look alike.", "They look alike."),
        (SAME | {"verdict": "maybe"}, "maybe"),
        (SAME | {"mentions": ["a1", "b7"]}, "b7"),
        (SAME | {"mentions": ["a1"]}, "same_object"),
    ],
)
def test_after_refused_or_malformed_output_a_link_can_be_rejected_but_not_accepted(home, llm, pair, reply, archived):
    llm.script(reply)
    review = run_link(home, prepare_link(home, *pair).review_id)
    assert (review.state, review.suggestion) == ("execution_failed", None)
    assert archived in link_call(home, review.review_id).outcome.raw
    with pytest.raises(Conflict, match="cannot be accepted"):
        accept(home, review.review_id)
    assert reject_link(home, review.review_id, reason="No.").state == "rejected"
    assert (len(llm.chat_calls), list_objects(home).items) == (1, [])


def test_a_process_killed_after_dispatch_is_unknown_and_a_retry_is_a_new_review(home, llm, pair):
    review, waiting = prepare_link(home, *pair).review_id, prepare_link(home, pair[0], tern(home)).review_id
    llm.script(Reply(hang=True), SAME)
    with mid_call(llm, home, "link", "run", review):
        assert get_link(home, review).state == resume_link(home, review).state == "running"
        with pytest.raises(Conflict, match="is running"):
            run_link(home, waiting)
    assert [each.review_id for each in list_links(home, state="execution_unknown").items] == [review]
    assert states(resume_link(home, review)) == ["prepared", "running", "execution_unknown"]
    with pytest.raises(Conflict):
        run_link(home, review)
    with pytest.raises(ConfirmationRequired):
        prepare_link(home, *pair)
    assert len(llm.chat_calls) == 1

    retry = run_link(home, prepare_link(home, *pair, confirm=True).review_id)
    assert retry.state == "awaiting_review"
    assert retry.retry_of == review
    assert len(llm.chat_calls) == 2
    assert answer_link(home, review, json.dumps(SAME)).state == "awaiting_review"


def test_an_outcome_archived_before_the_kill_is_admitted_on_resume(home, llm, pair):
    review = prepare_link(home, *pair).review_id
    llm.script(SAME)
    die_at("'awaiting_review'", home, "link", "run", review)
    assert get_link(home, review).state == "execution_unknown"
    with pytest.raises(Conflict, match="already has an archived outcome"):
        answer_link(home, review, "{}")
    assert (resume_link(home, review).suggestion.verdict, len(llm.chat_calls)) == ("same_object", 1)


def test_output_after_termination_is_archived_once_and_never_admitted(home, llm, pair):
    review = prepare_link(home, *pair).review_id
    llm.script(Reply(json.dumps(SAME), hang=True))
    with mid_call(llm, home, "link", "run", review) as process:
        terminate_link(home, review, reason="Too slow.")
        waiting = prepare_link(home, pair[0], tern(home)).review_id
        with pytest.raises(Conflict, match="is running"):
            run_link(home, waiting)
        llm.release()
        assert process.wait(60) == 1
    assert answer_link(home, waiting, json.dumps(SAME)).state == "awaiting_review"
    with pytest.raises(Conflict):
        answer_link(home, review, "{}")
    with pytest.raises(Conflict, match="final"):
        accept(home, review)
    ended = resume_link(home, review)
    assert (ended.state, ended.suggestion) == ("execution_terminated", None)
    assert json.loads(link_call(home, review).outcome.text) == SAME
    assert (prepare_link(home, *pair, confirm=True).retry_of, len(llm.chat_calls)) == (review, 1)


@changes
def test_a_change_after_the_preview_refuses_preparation(home, pair, change):
    digest = preview_link(home, *pair).digest
    change(home, pair)
    with pytest.raises(Refused, match="changed"):
        prepare_link(home, *pair, expected_digest=digest)
    assert list_links(home, state="prepared").items == []


@changes
def test_a_change_after_preparation_sends_nothing(home, llm, pair, change):
    review = prepare_link(home, *pair).review_id
    change(home, pair)
    with pytest.raises(Refused):
        run_link(home, review)
    assert (get_link(home, review).state, llm.chat_calls) == ("prepared", [])


@changes
def test_a_change_before_application_is_a_recorded_conflict(home, pair, change):
    review = suggested(home, *pair).review_id
    change(home, pair)
    library = list_objects(home)
    assert states(accept(home, review))[-2:] == ["accepted_pending_application", "accepted_conflict"]
    assert (resume_link(home, review).state, list_objects(home)) == ("accepted_conflict", library)


@pytest.mark.parametrize(
    ("moment", "left_as"),
    [
        ("INSERT INTO library_objects", "accepted_pending_application"),
        ("'applied'", "accepted_pending_application"),
        ("print", "applied"),
    ],
    ids=["before the library write", "before the journal line", "before the acknowledgement"],
)
def test_a_killed_application_resumes_to_exactly_one_revision(home, llm, pair, moment, left_as):
    llm.script(SAME)
    review = run_link(home, prepare_link(home, *pair).review_id).review_id
    die_at(moment, home, "link", "accept", review, "--reason", "One broker.", "--yes")
    assert (get_link(home, review).state, len(list_objects(home).items)) == (left_as, left_as == "applied")
    done = resume_link(home, review)
    assert resume_link(home, review) == done
    assert done.state == "applied"
    assert len(list_objects(home).items) == 1
    assert [each.review_id for each in object_history(home, done.object_id)] == [review]
    assert len(llm.chat_calls) == 1


def test_an_io_error_leaves_an_acceptance_pending(home, pair, monkeypatch):
    def fail(path):
        raise OSError("The disk is busy")

    review = suggested(home, *pair).review_id
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", fail)
        with pytest.raises(OSError, match="busy"):
            accept(home, review)
    assert get_link(home, review).state == "accepted_pending_application"
    assert resume_link(home, review).state == "applied"


def test_a_damaged_review_is_reported(home, pair):
    review = suggested(home, *pair).review_id
    damage(home, "link_reviews")
    assert review[-8:] in list_links(home).unreadable[0]
    with pytest.raises(Unreadable):
        accept(home, review)
