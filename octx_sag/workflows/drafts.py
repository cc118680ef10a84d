"""Submit and read drafts: all that an assistant may do with them. `review` has what a person decides."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Literal, get_args

from octx_sag.errors import Conflict
from octx_sag.knowledge.base import Invalid, Problem, folded, json_digest
from octx_sag.knowledge.draft_rules import admit_request
from octx_sag.knowledge.drafts import BatchStatus, Bundle, Draft, DraftPage, DraftStatus, Submission
from octx_sag.knowledge.form_rules import form_warnings
from octx_sag.knowledge.items import CAUSAL_RELATIONS
from octx_sag.storage import drafts as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.items import find_summary, label_with_id
from octx_sag.storage.paging import page_end


def submit_drafts(home: Home, request: object, *, source: str | None = None) -> Submission:
    """Make a pending draft of each bundle, and nothing else. Sending a request again returns its first batch.

    Args:
        request: Decoded JSON, or the bytes of a JSON file.
        source: The file's name, for errors.

    Raises:
        Refused: The request is too large, or `Invalid` at the JSON paths given.
        Conflict: The provider has used this request ID for other content.
    """
    admitted = admit_request(request, source)
    digest = json_digest(admitted.model_dump(mode="json", exclude_none=True))
    with home.write() as db:
        if earlier := store.find_batch(db, admitted):
            batch_id, earlier_digest = earlier
            if earlier_digest != digest:
                message = f"$.request_id: {admitted.request_id!r} was used for other content. Choose a new one."
                raise Conflict(f"{source}: {message}" if source else message, path=source)
        else:
            numbered = enumerate(admitted.bundles)
            if problems := [p.under("bundles", index) for index, each in numbered for p in _unknown_ids(db, each)]:
                raise Invalid(problems, source)
            warnings = [list(map(str, _warnings(db, bundle))) for bundle in admitted.bundles]
            batch_id = store.add_batch(db, admitted, digest, warnings, now())
        return Submission(batch_id=batch_id, created=not earlier, drafts=store.summaries(db, None, batch_id))


def get_draft_batch_status(home: Home, batch: str) -> BatchStatus:
    """How far the review of a batch has come."""
    with home.read() as db:
        batch_id, created_at = store.load_batch(db, batch)
        drafts = store.summaries(db, None, batch_id)
    counts = Counter(draft.status for draft in drafts)
    status: Literal["pending", "partly_reviewed", "reviewed"] = "reviewed"
    if counts["pending"] == len(drafts):
        status = "pending"
    elif counts["pending"]:
        status = "partly_reviewed"
    return BatchStatus(
        batch_id=batch_id,
        created_at=created_at,
        status=status,
        counts={each: counts[each] for each in get_args(DraftStatus)},
        drafts=drafts,
    )


def list_drafts(
    home: Home,
    *,
    status: DraftStatus | None = "pending",
    batch: str | None = None,
    limit: int | None = 50,
    offset: int = 0,
) -> DraftPage:
    """Drafts, oldest first. A `status` of None lists them all."""
    end = page_end(limit, offset)
    size = end - offset
    with home.read() as db:
        found = store.summaries(db, status, None if batch is None else store.load_batch(db, batch)[0], size + 1, offset)
    return DraftPage(drafts=found[:size], next_offset=end if found[size:] else None)


def get_draft(home: Home, draft: str) -> Draft:
    """A draft, by its full or short ID."""
    with home.read() as db:
        return store.load_draft(db, draft)


def _unknown_ids(db: sqlite3.Connection, bundle: Bundle) -> Iterator[Problem]:
    if bundle.topic_id and not label_with_id(db, "topic", bundle.topic_id):
        yield Problem(("topic_id",), f"No topic has the ID {bundle.topic_id!r}")
    for index, tag_id in enumerate(bundle.tag_ids):
        if not label_with_id(db, "tag", tag_id):
            yield Problem(("tag_ids", index), f"No tag has the ID {tag_id!r}")
    for index, relation in enumerate(bundle.relations):
        if relation.target_kind == "private" and not find_summary(db, relation.target_id):
            yield Problem(("relations", index, "target_id"), f"No knowledge item has the ID {relation.target_id!r}")
    if proposal := bundle.resolution_proposal:
        named: dict[tuple[str | int, ...], str | None] = {("target_item_id",): proposal.target_item_id}
        named |= {("source_item_ids", index): each for index, each in enumerate(proposal.source_item_ids)}
        for path, item_id in named.items():
            if item_id and not find_summary(db, item_id):
                yield Problem(("resolution_proposal", *path), f"No knowledge item has the ID {item_id!r}")


def _warnings(db: sqlite3.Connection, bundle: Bundle) -> Iterator[Problem]:
    yield from (warning.under("structured_content") for warning in form_warnings(bundle.structured_content))
    topic = label_with_id(db, "topic", bundle.topic_id) if bundle.topic_id else None
    if topic and folded(topic.name) != folded(bundle.topic):
        yield Problem(("topic",), f"topic_id names {topic.name!r}, which is used instead")
    for index, relation in enumerate(bundle.relations):
        if relation.type in CAUSAL_RELATIONS and not relation.evidence_selector_indexes:
            yield Problem(("relations", index), f"The relation {relation.type!r} comes with no evidence")
        other = find_summary(db, relation.target_id) if relation.target_kind == "private" else None
        if other and other.status != "retained":
            yield Problem(("relations", index), f"The related item {other.title!r} is not retained")
    proposal = bundle.resolution_proposal
    target = find_summary(db, proposal.target_item_id) if proposal and proposal.target_item_id else None
    if proposal and target and proposal.expected_target_version not in (None, target.version):
        yield Problem(("resolution_proposal", "expected_target_version"), f"The target is at version {target.version}")
