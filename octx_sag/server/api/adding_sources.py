"""Make source windows of an uploaded log or text, or of an installed document."""

import re
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from pydantic import BaseModel

from octx_sag.errors import Refused
from octx_sag.knowledge.sources.excerpts import parse_lines
from octx_sag.knowledge.sources.windows import Selection, Window
from octx_sag.server.api.common import AtHome, Json, routes
from octx_sag.workflows.sources import choosing, windows
from octx_sag.workflows.sources.learning import WINDOW_BYTES
from octx_sag.workflows.sources.origins import MAX_SOURCE_BYTES, Upload

router = routes("Sources", "/api/sources")
_TAKES_FILE: Json = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}}
_OPENING_LENGTH = 240


class Choice(BaseModel):
    """A source, and the conversation in it that is meant."""

    source: Upload | str
    asset: str | None
    conversation: str | None


class Opening(BaseModel):
    """The start of an excerpt. `first` and `last` are its lines, or in an export its number."""

    first: int
    last: int
    role: str | None
    text: str


class SourceOutline(BaseModel):
    """What there is to choose from. If a source has several conversations, `excerpts` is empty until one is chosen."""

    conversations: list[choosing.ConversationSummary]
    excerpts: list[Opening]


async def _choice(
    request: Request,
    name: Annotated[str, Query(max_length=255, description="The name of the file in the body.")] = "notes.md",
    asset: Annotated[str | None, Query(description="With `document`, in place of a body.")] = None,
    document: Annotated[str | None, Query(description="The ID or the path of an installed document.")] = None,
    conversation: Annotated[str | None, Query(description="Its number, ID or title, if there are several.")] = None,
) -> Choice:
    # With no Asset, a workflow would read `document` as a file on the server.
    if bool(asset) != bool(document):
        raise Refused("Name both an Asset and a document, or neither.")
    source = document or Upload(name, await _read_body(request))
    return Choice(source=source, asset=asset or None, conversation=conversation)


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > MAX_SOURCE_BYTES:
            raise HTTPException(413, f"A source holds at most {MAX_SOURCE_BYTES // 2**20} MiB.")
    return bytes(body)


Chosen = Annotated[Choice, Depends(_choice)]


@router.post("/outline", openapi_extra=_TAKES_FILE)
def outline_source(home: AtHome, choice: Chosen) -> SourceOutline:
    """The conversations and the excerpts of a source, with credentials masked. Nothing is stored."""
    conversations = [] if choice.asset else choosing.list_conversations(home, choice.source)
    if len(conversations) > 1 and not choice.conversation:
        return SourceOutline(conversations=conversations, excerpts=[])
    selections = windows.preview_windows(home, choice.source, asset=choice.asset, conversation=choice.conversation)
    return SourceOutline(conversations=conversations, excerpts=_openings(selections))


@router.post("/windows", openapi_extra=_TAKES_FILE)
def add_windows(
    home: AtHome,
    choice: Chosen,
    lines: Annotated[str, Query(description="Such as `3-10,14`. All of the source by default.")] = "",
    request_id: str | None = None,
) -> list[Window]:
    """Freeze excerpts of a source, in as many windows as they need. Windows that hold them already are reused."""
    return windows.add_windows(
        home,
        choice.source,
        asset=choice.asset,
        conversation=choice.conversation,
        lines=parse_lines(lines) if lines.strip() else (),
        size=WINDOW_BYTES,
        reuse=True,
        request_id=request_id,
    )


def _openings(selections: list[Selection]) -> list[Opening]:
    excerpts = [excerpt for selection in selections for excerpt in selection.excerpts]
    firsts = [int(re.split(r"\D", excerpt.ref[1:])[0]) for excerpt in excerpts]
    ends = [*firsts[1:], selections[-1].lines[-1][1] + 1]
    return [
        Opening(first=first, last=max(first, end - 1), role=excerpt.role, text=_opening(excerpt.text))
        for excerpt, first, end in zip(excerpts, firsts, ends, strict=True)
    ]


def _opening(text: str) -> str:
    return text if len(text) <= _OPENING_LENGTH else f"{text[:_OPENING_LENGTH]}…"
