"""What only the Studio's frame and forms need. These routes are left out of the schema, and change with it."""

import os
import shutil
import sysconfig
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from octx import __version__
from octx_sag.knowledge.content import Content
from octx_sag.knowledge.evaluation import Sample, parse_samples
from octx_sag.knowledge.pages import page
from octx_sag.knowledge.schemas import json_schema
from octx_sag.providers.chat import configured_model
from octx_sag.server.api.common import AtHome, Body, Json
from octx_sag.server.merging import Merge, merge
from octx_sag.workflows.drafts import list_drafts

router = APIRouter(prefix="/api/studio", include_in_schema=False)
# The variables that decide how a search ranks.
_SEARCH_SETTINGS = ("OCTX_SAG_EMBED_", "OCTX_SAG_RERANK", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT")


class Text(Body):
    """What a person typed."""

    text: str


class Shown(Body):
    """The content of a draft or a revision."""

    content: Content


class Edits(Body):
    """The fields of a form as it was opened, as they are in it now, and as someone else has saved them."""

    base: dict[str, Any]
    mine: dict[str, Any]
    theirs: dict[str, Any]


class Status(BaseModel):
    """What the frame and the Connect page show.

    Attributes:
        environment: The settings that a command needs in order to search as this server does.
        secret_names: More such settings, whose values never leave the server.
    """

    version: str
    home: str
    project: str | None
    command: str
    environment: dict[str, str]
    secret_names: list[str]
    model: str | None
    assistant_token: str
    max_upload: int
    pending_drafts: int


@router.get("/status")
def status(home: AtHome, request: Request) -> Status:
    """This server, and what waits in its home."""
    model = configured_model()
    settings = {
        name: value for name, value in sorted(os.environ.items()) if name.startswith(_SEARCH_SETTINGS) and value
    }
    # A URL can hold a password or a key too.
    secret_names = [name for name, value in settings.items() if name.endswith("_KEY") or "@" in value or "?" in value]
    return Status(
        version=__version__,
        home=str(home.path),
        project=str(home.project) if home.project else None,
        # A desktop client does not have the PATH of a shell.
        command=shutil.which("octx-sag", path=sysconfig.get_path("scripts")) or "octx-sag",
        environment={name: value for name, value in settings.items() if name not in secret_names},
        secret_names=secret_names,
        model=model.model if model else None,
        assistant_token=request.app.state.access.assistant_token,
        max_upload=request.app.state.access.max_upload,
        pending_drafts=len(list_drafts(home, limit=100).drafts),
    )


@router.get("/content/schema")
def content_schema() -> Json:
    """The JSON Schema that the editor's fields are built from."""
    return json_schema(Content)


@router.post("/content/page")
def content_page(body: Shown) -> dict[str, str]:
    """Content as a page to read."""
    return {"markdown": page(body.content)}


@router.post("/merge")
def merge_edits(body: Edits) -> Merge:
    """Both edits together, and what the other side changed."""
    return merge(body.base, body.mine, body.theirs)


@router.post("/samples/parse")
def read_samples(body: Text) -> list[Sample]:
    """JSON Lines as samples."""
    return parse_samples(body.text.encode(), "Samples")
