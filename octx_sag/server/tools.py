"""What an assistant may do: read, and submit drafts. No tool approves, installs or publishes, or takes a path.

A tool's docstring is its description, and its readers are models.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field

from octx_sag.installation import catalog
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.drafts import DraftRequest
from octx_sag.knowledge.schemas import json_schema
from octx_sag.search import pipeline
from octx_sag.server.bounds import bounded, share_out, stretch
from octx_sag.storage.home import Home
from octx_sag.workflows import context, drafts
from octx_sag.workflows.answering import citation
from octx_sag.workflows.items import list_labels

_PAGE = 50
_Result = dict[str, Any]
_Asset = Annotated[str, Field(description="An Installation's name or asset_id.")]
_Offset = Annotated[int, Field(ge=0, description="The next_offset of the last result, to go on from there.")]


class _Listing(Model):
    offset: _Offset = 0


class _Search(Model):
    query: str = Field(min_length=1, max_length=2000, description="A question or some words, as plain text.")
    assets: list[_Asset] = Field(default=[], max_length=50, description="Search only these. Default: all.")
    k: int = Field(default=5, ge=1, le=20, description="How many passages.")


class _Documents(_Listing):
    asset: _Asset


class _Document(_Documents):
    document: str = Field(description="A document_id or a path, as search and list_documents give them.")


class _Batch(Model):
    batch_id: str


class _Topic(_Listing):
    topic: str = Field(description="A topic's name or ID.")
    item_ids: list[str] | None = Field(
        default=None, min_length=1, max_length=context.MAX_IDS, description="These items. Not with recent."
    )
    recent: int | None = Field(
        default=None, ge=1, le=context.MAX_RECENT, description="The items that changed last. Default: 10."
    )
    format: context.Format = "markdown"
    include_candidates: bool = Field(default=False, description="Also give items that no person has reviewed.")


def list_installations(home: Home, asked: _Listing) -> _Result:
    """List the installed knowledge Packages, with the version of each that is searched."""
    return _page("installations", [each.to_dict() for each in catalog.list_installations(home)], asked.offset)


def search(home: Home, asked: _Search) -> _Result:
    """Find the passages of installed knowledge that answer a question, best first.

    Quote a passage's `citation` when you use it. `via` names the entities that led to it from another match.
    If it is `truncated`, read_document has the rest.
    """
    found = pipeline.search(home, asked.query, assets=asked.assets, k=asked.k)
    texts = share_out([hit.text for hit in found.results])
    results = [
        vars(hit) | {"citation": citation(hit), "text": text, "truncated": len(text) < len(hit.text)}
        for hit, text in zip(found.results, texts, strict=True)
    ]
    return {"query": found.query, "results": results, "notes": list(found.notes)}


def list_documents(home: Home, asked: _Documents) -> _Result:
    """List the documents of one Installation, by path."""
    page = catalog.list_documents(home, asked.asset, offset=asked.offset, limit=_PAGE)
    return page.to_dict() | {"next_offset": _next_offset(asked.offset, page.total)}


def read_document(home: Home, asked: _Document) -> _Result:
    """Read an installed document as Markdown. A long one comes in parts: follow `next_offset`."""
    document = catalog.read_document(home, asked.asset, asked.document)
    return document.to_dict() | stretch(document.text, asked.offset)


def create_knowledge_bundle_drafts(home: Home, request: dict[str, Any]) -> _Result:
    """Offer general knowledge from this conversation for the user to review, when they ask you to keep it.

    This only makes pending drafts. A person saves, merges or ignores each one, in the Studio or with
    `octx-sag draft review`. Never send a transcript, secrets or personal details.
    """
    return drafts.submit_drafts(home, request).to_dict()


def get_draft_batch_status(home: Home, asked: _Batch) -> _Result:
    """See how far a person has come in reviewing a batch of drafts, and which items they became."""
    return drafts.get_draft_batch_status(home, asked.batch_id).to_dict()


def list_topics(home: Home, asked: _Listing) -> _Result:
    """List the topics of the user's own knowledge, for get_topic_context and for a draft's topic_id."""
    return _page("topics", [each.to_dict() for each in list_labels(home, "topic")], asked.offset)


def get_topic_context(home: Home, asked: _Topic) -> _Result:
    """Read the knowledge that the user has retained on a topic. It is not fact-checked.

    Each item comes with the ID and version that a draft must quote to update it. Long text comes in parts: follow
    `next_offset`.
    """
    found = context.get_topic_context(home, **asked.model_dump(exclude={"offset"}))
    items = [item.model_dump(include={"knowledge_id", "version", "status"}) for item in found.items]
    facts = found.model_dump(include={"topic", "notice", "fact_checked"})
    return facts | {"items": items} | stretch(found.text, asked.offset)


def _page(name: str, records: list[_Result], offset: int) -> _Result:
    return {name: records[offset : offset + _PAGE], "next_offset": _next_offset(offset, len(records))}


def _next_offset(offset: int, total: int) -> int | None:
    return offset + _PAGE if offset + _PAGE < total else None


@dataclass(frozen=True)
class Tool:
    """A function that an assistant can call, and the shape of its arguments."""

    title: str
    function: Callable[[Home, Any], _Result]
    arguments: type[Model]
    read_only: bool = True

    @property
    def description(self) -> str:
        """What the model is told of it."""
        return inspect.getdoc(self.function) or ""

    @cached_property
    def input_schema(self) -> dict[str, Any]:
        """The JSON Schema of its arguments."""
        return json_schema(self.arguments)

    def call(self, home: Home, arguments: dict[str, Any]) -> _Result:
        """Check the arguments, and give a result of bounded size."""
        # A draft request has rules beyond its model, so its workflow checks it as it came.
        asked = arguments if self.arguments is DraftRequest else self.arguments.parse(arguments)
        return bounded(self.function(home, asked))


TOOLS = {
    tool.function.__name__: tool
    for tool in (
        Tool("List Installations", list_installations, _Listing),
        Tool("Search installed knowledge", search, _Search),
        Tool("List documents", list_documents, _Documents),
        Tool("Read a document", read_document, _Document),
        Tool("Draft knowledge for review", create_knowledge_bundle_drafts, DraftRequest, read_only=False),
        Tool("Check on drafts", get_draft_batch_status, _Batch),
        Tool("List topics", list_topics, _Listing),
        Tool("Read a topic", get_topic_context, _Topic),
    )
}
