"""Fill a home from the examples, so that each route and page has something to show."""

from pathlib import Path

from octx_sag.workflows.drafts import submit_drafts
from octx_sag.workflows.items import decide_revision
from octx_sag.workflows.sources.extraction import admit_answer
from octx_sag.workflows.sources.links import accept_link, answer_link, prepare_link
from octx_sag.workflows.sources.recall import list_pairs
from octx_sag.workflows.sources.windows import add_window

EXAMPLES = Path(__file__).parents[2] / "examples"
DRAFT_REQUEST = EXAMPLES / "draft_request.json"


def scripted(name):
    return (EXAMPLES / "sources" / f"{name}.scripted.json").read_text("utf-8")


def drafted(home):
    """Two pending drafts."""
    return submit_drafts(home, DRAFT_REQUEST.read_bytes())


def extracted(home):
    """Two sources, each with one retained item, that name the same broker. Returns the items' IDs."""
    items = []
    for name in ("incident", "maintenance"):
        window = add_window(home, EXAMPLES / "sources" / f"{name}.jsonl")
        items += admit_answer(home, window.window_id, scripted(name)).knowledge_ids
    for item in items:
        decide_revision(home, item, "retain", expected_version=1)
    return items


def linked(home):
    """After `extracted`: the review that made the broker a library object."""
    (pair,) = list_pairs(home).items
    review = prepare_link(home, pair.left.entity.entity_id, pair.right.entity.entity_id)
    answer_link(home, review.review_id, scripted("link"))
    return accept_link(home, review.review_id, reason="We run only one broker.", confirm=True)


def window(home, name="incident"):
    """A source that is not extracted yet."""
    return add_window(home, EXAMPLES / "sources" / f"{name}.jsonl").window_id


def prepared(home):
    """After `extracted`: the ID of a review of the broker, for which nothing has been sent."""
    (pair,) = list_pairs(home).items
    return prepare_link(home, pair.left.entity.entity_id, pair.right.entity.entity_id).review_id
