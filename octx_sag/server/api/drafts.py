"""Submit drafts, and review them."""

from typing import Literal

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from octx_sag.knowledge.content import Content
from octx_sag.knowledge.drafts import Action, BatchStatus, DraftPage, DraftStatus, DraftSummary, Submission
from octx_sag.knowledge.schemas import draft_schema
from octx_sag.server.api.common import AtHome, Limit, Offset, Reasoned, Versioned, routes
from octx_sag.workflows import drafts, review

router = routes("Drafts")
_TAKES_REQUEST = {"requestBody": {"required": True, "content": {"application/json": {"schema": draft_schema()}}}}


class Approve(Versioned):
    """A merge or an update names its target and that item's version, unless the draft's proposal does."""

    action: Action = "save_new"
    target: str | None = None
    expected_target_version: int | None = None
    content: Content | None = None
    accept_relations: tuple[int, ...] = ()
    drop_relations: tuple[int, ...] = ()


class ApproveBatch(Reasoned):
    """`drafts` gives the version of each draft that the person has seen, by its ID. The default is all."""

    drafts: dict[str, int] | None = None


@router.post("/drafts", openapi_extra=_TAKES_REQUEST)
async def submit_drafts(home: AtHome, request: Request) -> Submission:
    """Make a pending draft of each bundle. Sending a request again gives its first batch."""
    return await run_in_threadpool(drafts.submit_drafts, home, await request.body())


@router.get("/drafts")
def list_drafts(
    home: AtHome,
    status: DraftStatus | Literal["all"] = "pending",
    batch: str | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> DraftPage:
    """Drafts, oldest first."""
    return drafts.list_drafts(home, status=None if status == "all" else status, batch=batch, limit=limit, offset=offset)


@router.get("/drafts/{draft}")
def review_draft(home: AtHome, draft: str, target: str | None = None) -> review.DraftReview:
    """A draft laid out for review, beside the item `target` if one is given."""
    return review.review_draft(home, draft, target)


@router.post("/drafts/{draft}/approve")
def approve_draft(home: AtHome, draft: str, body: Approve) -> review.Approval:
    """Save a draft as a new item, or merge it into one, or update one."""
    return review.approve_draft(
        home,
        draft,
        action=body.action,
        target=body.target,
        expected_target_version=body.expected_target_version,
        content=body.content,
        accept_relations=body.accept_relations,
        drop_relations=body.drop_relations,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.post("/drafts/{draft}/ignore")
def ignore_draft(home: AtHome, draft: str, body: Versioned) -> DraftSummary:
    """Close a draft without making knowledge of it."""
    return review.ignore_draft(
        home,
        draft,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.post("/drafts/{draft}/reopen")
def reopen_draft(home: AtHome, draft: str, body: Versioned) -> DraftSummary:
    """Make an ignored draft pending again."""
    return review.reopen_draft(
        home,
        draft,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.get("/batches/{batch}")
def get_batch(home: AtHome, batch: str) -> BatchStatus:
    """How far the review of a batch has come."""
    return drafts.get_draft_batch_status(home, batch)


@router.post("/batches/{batch}/approve")
def approve_batch(home: AtHome, batch: str, body: ApproveBatch) -> review.BatchApproval:
    """Save as new each pending draft of a batch that needs no decision of its own."""
    return review.approve_batch(
        home, batch, drafts=body.drafts, reason=body.reason, actor=body.actor, request_id=body.request_id
    )
