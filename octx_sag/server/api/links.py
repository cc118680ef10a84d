"""Link reviews: whether entities of two windows are one object."""

from octx_sag.knowledge.sources.links import LinkReview, LinkState
from octx_sag.providers.chat import ChatRequest
from octx_sag.server.api.common import NO_BODY, AtHome, Limit, Offset, Once, Reasoned, Repeatable, Write, routes
from octx_sag.workflows.sources import links, recall
from octx_sag.workflows.sources.answers import HANDED_IN
from octx_sag.workflows.sources.pages import Page

router = routes("Links", "/api/links")


class Prepare(Write):
    """Two entities, and the `digest` of their preview. `confirm` agrees to a retry."""

    left: str
    right: str
    mentions: tuple[str, ...] = ()
    expected_digest: str | None = None
    confirm: bool = False


class LinkAnswer(Repeatable):
    """What the assistant named `model` answered to the review's request."""

    text: str
    model: str = HANDED_IN


class Accept(Reasoned):
    """`label` names the library object. `overrule_rejections` links them despite what the review `contradicts`."""

    confirm: bool = False
    label: str | None = None
    overrule_rejections: bool = False


@router.get("")
def list_links(home: AtHome, state: LinkState | None = None, limit: Limit = 50, offset: Offset = 0) -> Page[LinkReview]:
    """The reviews, newest first."""
    return links.list_links(home, state=state, limit=limit, offset=offset)


@router.get("/pairs")
def list_pairs(home: AtHome, limit: Limit = 50, offset: Offset = 0) -> Page[recall.Pair]:
    """Entities of different windows that share a name, and are neither linked nor rejected."""
    return recall.list_pairs(home, limit=limit, offset=offset)


@router.get("/preview")
def preview_link(home: AtHome, left: str, right: str) -> links.LinkPreview:
    """Two entities side by side, with the request for them. Nothing is stored or sent."""
    return links.preview_link(home, left, right)


@router.post("")
def prepare_link(home: AtHome, body: Prepare) -> LinkReview:
    """Store a preview as a new review."""
    return links.prepare_link(
        home,
        left=body.left,
        right=body.right,
        mentions=body.mentions,
        expected_digest=body.expected_digest,
        confirm=body.confirm,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.get("/{review}")
def get_link(home: AtHome, review: str) -> LinkReview:
    """A review with both sides, its suggestion and its journal."""
    return links.get_link(home, review)


@router.get("/{review}/request")
def link_request(home: AtHome, review: str) -> ChatRequest:
    """The request that a review stored."""
    return links.link_call(home, review).request


@router.post("/{review}/run")
def run_link(home: AtHome, once: Once, review: str, body: Repeatable = NO_BODY) -> LinkReview:
    """Send a prepared review to the configured model, once."""
    return once(body, lambda: links.run_link(home, review))


@router.post("/{review}/answer")
def answer_link(home: AtHome, once: Once, review: str, body: LinkAnswer) -> LinkReview:
    """Hand in a suggestion that was got elsewhere."""
    return once(body, lambda: links.answer_link(home, review, body.text, model=body.model))


@router.post("/{review}/accept")
def accept_link(home: AtHome, review: str, body: Accept) -> LinkReview:
    """Decide that the two are one object, and add them to the library. It needs a reason and `confirm`."""
    return links.accept_link(
        home,
        review,
        confirm=body.confirm,
        label=body.label,
        overrule_rejections=body.overrule_rejections,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.post("/{review}/reject")
def reject_link(home: AtHome, review: str, body: Reasoned) -> LinkReview:
    """Close a review with no link. The pair is not offered again."""
    return links.reject_link(home, review, reason=body.reason, actor=body.actor, request_id=body.request_id)


@router.post("/{review}/cancel")
def cancel_link(home: AtHome, review: str, body: Reasoned) -> LinkReview:
    """Close a prepared review before anything is sent."""
    return links.cancel_link(home, review, reason=body.reason, actor=body.actor, request_id=body.request_id)


@router.post("/{review}/terminate")
def terminate_link(home: AtHome, review: str, body: Reasoned) -> LinkReview:
    """Give up on a running or unknown review for good."""
    return links.terminate_link(home, review, reason=body.reason, actor=body.actor, request_id=body.request_id)


@router.post("/{review}/resume")
def resume_link(home: AtHome, once: Once, review: str, body: Repeatable = NO_BODY) -> LinkReview:
    """Finish what needs no call: admit an archived outcome, or apply an acceptance."""
    return once(body, lambda: links.resume_link(home, review))
