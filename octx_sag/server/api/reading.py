"""What only the Studio's reader needs. These routes are left out of the schema, and change with it."""

from fastapi import APIRouter, Response

from octx_sag.installation.catalog import list_documents
from octx_sag.server.api.common import AtHome, Body
from octx_sag.server.api.studio import Text
from octx_sag.server.reading import pages
from octx_sag.server.reading.rendering import render
from octx_sag.server.reading.sanitising import Tree, sanitised

router = APIRouter(prefix="/api/studio", include_in_schema=False)


class Passage(Body):
    """These fields of a search hit."""

    asset_id: str
    package_digest: str
    path: str
    text: str
    start_line: int | None = None
    end_line: int | None = None


@router.post("/markdown")
def show_markdown(body: Text) -> Tree:
    """Markdown that belongs to no Package."""
    return sanitised(render(body.text))


@router.post("/passages")
def show_passages(home: AtHome, hits: list[Passage]) -> list[Tree]:
    """Search hits."""
    trees = []
    for hit in hits:
        lines = (hit.start_line, hit.end_line) if hit.start_line and hit.end_line else None
        trees.append(pages.show_passage(home, hit.asset_id, hit.package_digest, hit.path, lines, hit.text))
    return trees


@router.get("/installations/{asset}/pages")
def list_pages(home: AtHome, asset: str) -> list[dict[str, str]]:
    """The `path` and `title` of every document."""
    return [{"path": each["path"], "title": each["title"]} for each in list_documents(home, asset).documents]


@router.get("/installations/{asset}/page")
def show_page(home: AtHome, asset: str, path: str = "", anchor: str = "") -> pages.ShownPage:
    """One page."""
    return pages.show_page(home, asset, path, anchor)


@router.get("/installations/{asset}/file")
def read_attachment(home: AtHome, asset: str, path: str) -> Response:
    """An attached file, as bytes that no browser shows or runs by itself."""
    headers = {"Content-Disposition": "attachment"}
    return Response(pages.read_attachment(home, asset, path), media_type="application/octet-stream", headers=headers)
