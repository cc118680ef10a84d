"""The tools for the user's own knowledge: topics, and drafts for a person to review."""

from typing import Any

from pydantic import Field

from octx_sag.knowledge.base import Model
from octx_sag.server.bounds import listed, stretch
from octx_sag.server.tools.draft_schema import Part, schema_of
from octx_sag.server.tools.tool import Listing, Result
from octx_sag.storage.home import Home
from octx_sag.workflows import context, drafts
from octx_sag.workflows.items import list_labels


class Topic(Listing):
    topic: str = Field(description="Name or ID.")
    item_ids: list[str] | None = Field(default=None, min_length=1, max_length=context.MAX_IDS)
    recent: int | None = Field(
        default=None, ge=1, le=context.MAX_RECENT, description="Or the items that changed last. Default: 10."
    )
    format: context.Format = "markdown"
    include_candidates: bool = Field(default=False, description="Add unreviewed items.")


class SchemaPart(Model):
    part: Part


class Batch(Model):
    batch_id: str


def list_topics(home: Home, asked: Listing) -> Result:
    """List the topics of the user's own knowledge."""
    return listed("topics", [each.to_dict() for each in list_labels(home, "topic")], asked.offset)


def get_topic_context(home: Home, asked: Topic) -> Result:
    """Read what the user has retained on a topic, with the IDs and versions that a draft quotes to update it.

    It is not fact-checked.
    """
    found = context.get_topic_context(
        home,
        asked.topic,
        item_ids=asked.item_ids,
        recent=asked.recent,
        format=asked.format,
        include_candidates=asked.include_candidates,
    )
    items = [item.model_dump(include={"knowledge_id", "version", "status"}) for item in found.items]
    facts = found.model_dump(include={"topic", "notice", "fact_checked"})
    return facts | {"items": items, "total_characters": len(found.text)} | stretch(found.text, asked.offset)


def get_draft_schema(_: Home, asked: SchemaPart) -> Result:
    """Get the full JSON Schema of a knowledge type's structured_content, or of another part of a draft request."""
    return {"schema": schema_of(asked.part)}


def create_knowledge_bundle_drafts(home: Home, request: dict[str, Any]) -> Result:
    """Offer general knowledge from this conversation for the user to review, when they ask you to keep it.

    Call get_draft_schema first. This only makes pending drafts. Never send a transcript, secrets or personal details.
    """
    return drafts.submit_drafts(home, request).to_dict()


def get_draft_batch_status(home: Home, asked: Batch) -> Result:
    """See how far the user has come in reviewing a batch of drafts."""
    return drafts.get_draft_batch_status(home, asked.batch_id).to_dict()
