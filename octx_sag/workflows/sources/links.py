"""Review whether entities of two windows are one object: preview, prepare, run, decide, apply.

Each step is a commit and a line in the review's journal. A review's request is sent at most once, and a step that
does not follow from the review's state raises `Conflict`.
"""

import sqlite3
from collections.abc import Sequence

from octx import new_id
from octx_sag.errors import ConfirmationRequired, Conflict, Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.entities import Correction
from octx_sag.knowledge.sources.links import (
    OPEN_STATES,
    SPENT_STATES,
    Contradiction,
    JournalEntry,
    LinkReview,
    LinkState,
    Side,
    Suggestion,
    admit_suggestion,
    link_request,
    pair_key,
    preview_digest,
    state_in_words,
)
from octx_sag.providers.chat import ChatRequest, Executor, Outcome
from octx_sag.storage import calls
from octx_sag.storage import links as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.workflows.sources.answers import HANDED_IN, decoded, handed_in, patient_executor, send
from octx_sag.workflows.sources.library import join_reviewed
from octx_sag.workflows.sources.pages import Page, read_page
from octx_sag.workflows.sources.sides import are_linked, contradictions, pin_sides, present_pair, require_pins
from octx_sag.workflows.writes import actor_or_user, replayable

UNDOES_REJECTION = "OCTX_SAG_UNDOES_REJECTION"


class LinkPreview(Model):
    """What a review would pin and send. `retry_of` is an earlier review of the pair that spent a call in vain."""

    left: Side
    right: Side
    request: ChatRequest
    digest: str
    retry_of: str | None
    contradicts: list[Contradiction]


def preview_link(home: Home, left: str, right: str, *, mentions: Sequence[str] = ()) -> LinkPreview:
    """Show two entities side by side, with the request for them. Nothing is stored or sent.

    Args:
        mentions: The mentions to rest the review on. A side with none here keeps all of its own.

    Raises:
        Refused: The pair cannot be linked, was rejected, is under review, or makes too large a request.
    """
    _mark_interrupted(home)
    with home.read() as db:
        one, other = pin_sides(home, db, left, right, mentions)
        return LinkPreview(
            left=one,
            right=other,
            request=ChatRequest.from_dict(link_request(one, other)),
            digest=preview_digest(one, other),
            retry_of=_review_to_retry(db, one, other),
            contradicts=contradictions(db, one, other),
        )


@replayable("prepare_link")
def prepare_link(
    home: Home,
    left: str,
    right: str,
    *,
    mentions: Sequence[str] = (),
    expected_digest: str | None = None,
    confirm: bool = False,
    actor: str | None = None,
    request_id: str | None = None,
) -> LinkReview:
    """Store what `preview_link` shows as a new review.

    Raises:
        Conflict: Something changed since the preview that gave `expected_digest`.
        ConfirmationRequired: This would be a retry, and `confirm` is not set.
    """
    with home.write() as db:
        preview = preview_link(home, left, right, mentions=mentions)
        if expected_digest not in (None, preview.digest):
            raise Conflict("An entity, a source or the library changed since that preview. Preview again.")
        if preview.retry_of and not confirm:
            message = (
                f"The review {short_id(preview.retry_of)} already spent a call on this pair. A retry is a new call."
            )
            raise ConfirmationRequired(message, {"retry_of": preview.retry_of, "calls": 1})
        review = LinkReview(
            review_id=new_id(),
            state="prepared",
            left=preview.left,
            right=preview.right,
            retry_of=preview.retry_of,
            journal=[_entry("prepared", actor=actor_or_user(actor))],
        )
        store.put_review(db, review)
        calls.add_request(db, review.review_id, preview.request.to_dict())
        return review


def run_link(home: Home, review: str, executor: Executor | None = None) -> LinkReview:
    """Send a prepared review to the model, the configured one by default, and admit its suggestion.

    Raises:
        Refused: A pin no longer holds, or another review's call is in flight in this home.
    """
    executor = patient_executor(executor)
    _mark_interrupted(home)
    with calls.runner(home) as runner:
        with home.write() as db:
            found = store.load_review(db, review).advanced(_entry("running", executor.model))
            if active := calls.live_runs(home, "link_reviews"):
                raise Conflict(f"The call of the review {short_id(active[0])} is running. Wait until it ends.")
            require_pins(home, db, found)
            calls.spend(db, found.review_id, executor.model)
            store.put_review(db, found, runner)
        send(home, found.review_id, executor)
        return _conclude(home, found.review_id)


def answer_link(home: Home, review: str, text: str, *, model: str = HANDED_IN) -> LinkReview:
    """Hand in the answer to a prepared review, or the recovered answer to an unknown or a terminated one.

    After termination it is archived, and never admitted.

    Raises:
        Refused: It is not a usable suggestion. The review stays as it was, for another answer.
    """
    answer = handed_in(text, model)
    found = get_link(home, review)
    if found.state in ("prepared", "execution_unknown") and not link_call(home, found.review_id).outcome:
        _suggestion(found, Outcome("completed", text))  # refuses a bad answer before it uses up the review
    if found.state not in ("execution_unknown", "execution_terminated"):
        return run_link(home, found.review_id, answer)
    with home.write() as db:
        if not calls.archive(db, found.review_id, Outcome("completed", text, model=model)):
            raise Conflict("The review already has an archived outcome.")
    return _conclude(home, found.review_id)


def accept_link(
    home: Home,
    review: str,
    *,
    reason: str,
    confirm: bool = False,
    label: str | None = None,
    overrule_rejections: bool = False,
    actor: str | None = None,
    request_id: str | None = None,
) -> LinkReview:
    """Record a person's decision that the two are one object, whatever was suggested, then apply it.

    Args:
        label: For the library object. By default it keeps its own, or takes the left entity's.
        overrule_rejections: Accept although it undoes the rejections that the review `contradicts`.

    Returns:
        The review: `applied`, or `accepted_conflict` if a pin no longer holds.

    Raises:
        ConfirmationRequired: Without `confirm`.
        Conflict: It would undo a rejection.
    """
    accepted = _accept(home, review, reason, confirm, label, actor, overrule_rejections, request_id=request_id)
    return resume_link(home, accepted.review_id)


@replayable("_accept")
def _accept(
    home: Home,
    review: str,
    reason: str,
    confirm: bool,
    label: str | None,
    actor: str | None,
    overrule_rejections: bool = False,
    *,
    request_id: str | None = None,
) -> LinkReview:
    entry = _entry("accepted_pending_application", _required(reason), actor_or_user(actor))
    accepted = get_link(home, review).advanced(entry, object_label=Correction.parse({"label": label}).label)
    undone = "".join(
        f" It also joins {each.left} and {each.right}, which were rejected as one: {each.reason}"
        for each in accepted.contradicts
    )
    makes = f"This makes {accepted.left.name} and {accepted.right.name} one library object."
    if not confirm:
        verdict = accepted.suggestion and accepted.suggestion.verdict
        overrules = verdict != "same_object"
        warning = f" That overrules the suggestion, {str(verdict).replace('_', ' ')}." if overrules else ""
        plan = {"review_id": accepted.review_id, "verdict": verdict, "overrules": overrules}
        contradicts = [each.to_dict() for each in accepted.contradicts]
        raise ConfirmationRequired(f"{makes}{warning}{undone}", plan | {"contradicts": contradicts})
    if undone and not overrule_rejections:
        raise Conflict(f"{makes}{undone}", code=UNDOES_REJECTION)
    with home.write() as db:
        store.put_review(db, accepted)
    return accepted


@replayable("reject_link")
def reject_link(
    home: Home, review: str, *, reason: str, actor: str | None = None, request_id: str | None = None
) -> LinkReview:
    """Close a review with no link. The pair is not offered again, in either order, until one of them is corrected.

    Raises:
        Conflict: Another review has since made the two one object.
    """
    with home.write() as db:
        found = get_link(home, review)
        entry = _entry("rejected", _required(reason), actor_or_user(actor))
        rejected = found.advanced(entry, rejected_pair=present_pair(home, db, found), contradicts=[])
        if are_linked(db, found.left, found.right):
            raise Conflict("The two have since become one library object. Unlink one of them first.")
        store.put_review(db, rejected)
        return rejected


@replayable("cancel_link")
def cancel_link(
    home: Home, review: str, *, reason: str = "", actor: str | None = None, request_id: str | None = None
) -> LinkReview:
    """Close a prepared review before anything is sent."""
    with home.write() as db:
        return _step(db, get_link(home, review), _entry("cancelled_before_start", reason, actor_or_user(actor)))


@replayable("terminate_link")
def terminate_link(
    home: Home, review: str, *, reason: str = "", actor: str | None = None, request_id: str | None = None
) -> LinkReview:
    """Give up on a running or unknown review for good.

    Its call is not stopped, so no other review runs until that ends. Late output is only archived.
    """
    with home.write() as db:
        ended = get_link(home, review).advanced(_entry("execution_terminated", reason, actor_or_user(actor)))
        store.put_review(db, ended, store.runner_of(db, ended.review_id))
        return ended


def resume_link(home: Home, review: str) -> LinkReview:
    """Finish what needs no call: admit an archived outcome, or apply an acceptance. Repeating it changes nothing.

    Raises:
        OSError: A source could not be read. The acceptance stays pending.
    """
    _mark_interrupted(home)
    with home.write() as db:
        found = store.load_review(db, review)
        if found.state != "accepted_pending_application":
            return _conclude(home, found.review_id)
        try:
            require_pins(home, db, found)
        except Refused as error:
            return _step(db, found, _entry("accepted_conflict", error.message))
        # The library revision and the journal line share this commit, so neither exists without the other.
        joined = join_reviewed(db, found)
        return _step(db, found, _entry("applied", f"Library revision {joined.revision}."), object_id=joined.object_id)


def get_link(home: Home, review: str) -> LinkReview:
    """A review with both sides, its suggestion and its journal."""
    _mark_interrupted(home)
    with home.read() as db:
        return _as_it_stands(db, review)


def list_links(
    home: Home, *, state: LinkState | None = None, limit: int | None = 50, offset: int = 0
) -> Page[LinkReview]:
    """The reviews, newest first."""
    _mark_interrupted(home)
    with home.read() as db:
        return read_page(store.review_ids(db, state), lambda each: _as_it_stands(db, each), limit, offset)


def link_call(home: Home, review: str) -> calls.Call:
    """The archived request and outcome."""
    with home.read() as db:
        return calls.load_call(db, store.load_review(db, review).review_id)


def _as_it_stands(db: sqlite3.Connection, review: str) -> LinkReview:
    found = store.load_review(db, review)
    if found.state == "applied":
        return found.model_copy(update={"unlinked": not are_linked(db, found.left, found.right)})
    if found.state in ("prepared", "running", "awaiting_review"):
        return found.model_copy(update={"contradicts": contradictions(db, found.left, found.right)})
    return found


def _suggestion(review: LinkReview, outcome: Outcome) -> Suggestion:
    return admit_suggestion(review.left, review.right, decoded(outcome, ["verdict"]))


def _review_to_retry(db: sqlite3.Connection, left: Side, right: Side) -> str | None:
    spent = None
    for review_id, state in store.reviews_of_pair(db, pair_key(left.entity, right.entity)).items():
        if state == "rejected":
            raise Refused(f"This pair was rejected in the review {short_id(review_id)}.")
        if state in OPEN_STATES:
            raise Conflict(f"This pair already has the review {short_id(review_id)}, which {state_in_words(state)}.")
        if state != "cancelled_before_start":
            spent = review_id if state in SPENT_STATES else None
    return spent


def _conclude(home: Home, review_id: str) -> LinkReview:
    with home.write() as db:
        review = _as_it_stands(db, review_id)
        if review.state not in ("running", "execution_unknown"):
            return review
        if not (outcome := calls.load_call(db, review_id).outcome):
            return review
        try:
            suggestion = _suggestion(review, outcome)
        except Refused as error:
            return _step(db, review, _entry("execution_failed", error.message))
        return _step(db, review, _entry("awaiting_review"), suggestion=suggestion)


def _mark_interrupted(home: Home) -> None:
    def mark(db: sqlite3.Connection, review_id: str) -> None:
        review = store.load_review(db, review_id)
        if review.state == "execution_terminated":
            store.put_review(db, review)  # with no runner
        else:
            _step(db, review, _entry("execution_unknown", "Its process is gone."))

    calls.settle(home, "link_reviews", mark)


def _required(reason: str) -> str:
    if not reason.strip():
        raise Refused("A decision on a link needs a reason.")
    return reason.strip()


def _entry(state: LinkState, note: str = "", actor: str | None = None) -> JournalEntry:
    return JournalEntry(state=state, note=note, actor=actor, at=now())


def _step(db: sqlite3.Connection, review: LinkReview, entry: JournalEntry, **changes: object) -> LinkReview:
    advanced = review.advanced(entry, **changes)
    store.put_review(db, advanced)
    return advanced
