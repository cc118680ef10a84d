"""What only the Studio needs. These routes are left out of the schema, and change with it."""

import shutil
import sysconfig

import pyromark
from fastapi import APIRouter, Request, Response
from pydantic_core import to_json

from octx import __version__
from octx_sag.knowledge import editable
from octx_sag.knowledge.content import Content
from octx_sag.knowledge.evaluation import Sample, parse_samples
from octx_sag.knowledge.pages import page
from octx_sag.providers.chat import configured_model
from octx_sag.server.api.common import AtHome, Body, Json
from octx_sag.workflows.drafts import list_drafts

router = APIRouter(prefix="/api/studio", include_in_schema=False)
_DIALECT = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS


class Text(Body):
    """What a person typed."""

    text: str


class Shown(Body):
    """The content of a draft or a revision."""

    content: Content


@router.get("/status")
def status(home: AtHome, request: Request) -> Json:
    """What the frame and the Connect page show."""
    model = configured_model()
    return {
        "version": __version__,
        "home": str(home.path),
        # A desktop client does not have the PATH of a shell.
        "command": shutil.which("octx-sag", path=sysconfig.get_path("scripts")) or "octx-sag",
        "model": model and model.model,
        "assistant_token": request.app.state.access.assistant_token,
        "max_upload": request.app.state.access.max_upload,
        "pending_drafts": len(list_drafts(home, limit=100).drafts),
    }


@router.post("/markdown")
def parse_markdown(texts: list[str]) -> Response:
    """Each text as parser events. The Studio builds elements from them, so no HTML is ever made or parsed."""
    events = [list(pyromark.events(text, options=_DIALECT)) for text in texts]
    return Response(to_json(events), media_type="application/json")


@router.post("/content/text")
def content_text(body: Shown) -> Json:
    """Content as a page to read, and as YAML to edit."""
    return {"markdown": page(body.content), "yaml": editable.content_text(body.content)}


@router.get("/content/blank")
def blank_content(kind: str) -> Json:
    """YAML to fill in."""
    return {"yaml": editable.blank_text(kind)}


@router.post("/content/parse")
def parse_content(body: Text) -> Content:
    """Edited YAML as content."""
    return editable.parse_content(body.text.encode(), "Content")


@router.post("/samples/parse")
def read_samples(body: Text) -> list[Sample]:
    """JSON Lines as samples."""
    return parse_samples(body.text.encode(), "Samples")
