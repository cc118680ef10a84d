"""Installations, their Releases and their documents."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from octx_sag.installation import catalog, install
from octx_sag.installation.export import export_octx
from octx_sag.server.api.common import GIVES_PACKAGE, AtHome, Body, Json, Limit, Offset, Rules, routes
from octx_sag.workflows import comparing

router = routes("Installations", "/api/installations")


class Labels(Body):
    """The local name and tags. An empty `name` removes it."""

    name: str | None = None
    add_tags: tuple[str, ...] = ()
    remove_tags: tuple[str, ...] = ()


class Rollback(Body):
    """`to` is a version or a Package Digest. The default is the Release before the one that serves."""

    to: str | None = None
    embed: bool = True


@router.get("")
def list_installations(home: AtHome) -> Json:
    """Every Installation, by name."""
    return {"installations": [each.to_dict() for each in catalog.list_installations(home)]}


@router.get("/{asset}")
def get_installation(home: AtHome, asset: str) -> Json:
    """One Installation, with how much of it is indexed."""
    return catalog.describe_installation(home, asset).to_dict()


@router.patch("/{asset}")
def label_installation(home: AtHome, asset: str, labels: Labels) -> Json:
    """Set the local name and tags."""
    return catalog.label(home, asset, **dict(labels)).to_dict()


@router.delete("/{asset}")
def uninstall(home: AtHome, asset: str) -> Json:
    """Remove an Installation with its history and its kept Packages."""
    return install.uninstall(home, asset).to_dict()


@router.get("/{asset}/history")
def installation_history(home: AtHome, asset: str) -> Json:
    """Every switch and every kept Release, oldest first."""
    with home.read():
        return {"history": catalog.history(home, asset), "releases": catalog.list_releases(home, asset)}


@router.post("/{asset}/rollback")
def rollback(home: AtHome, asset: str, choice: Rollback) -> Json:
    """Switch to a kept Release."""
    return install.rollback(home, asset, **dict(choice)).to_dict()


@router.post("/{asset}/reindex")
def reindex(home: AtHome, asset: str) -> Json:
    """Make the vectors and extractions that are missing."""
    return install.reindex(home, asset).to_dict()


@router.get("/{asset}/diff")
def compare_releases(home: AtHome, asset: str, old: str, new: str | None = None) -> Json:
    """What changed between two kept Releases, each a version or a Package Digest. `new` is the current by default."""
    return comparing.compare_releases(home, asset, old, new)


@router.get("/{asset}/diff/{path:path}")
def compare_document(
    home: AtHome, asset: str, path: str, old: str, new: str | None = None, old_path: str | None = None
) -> Json:
    """A unified `diff` of one document between two kept Releases. Give `old_path` if it moved."""
    return {"diff": comparing.compare_document(home, asset, path, old, new, old_path=old_path)}


@router.get("/{asset}/documents")
def list_documents(home: AtHome, asset: str, limit: Limit = 100, offset: Offset = 0) -> catalog.DocumentPage:
    """The documents of the Release that serves, by path."""
    return catalog.list_documents(home, asset, offset=offset, limit=limit)


@router.get("/{asset}/documents/{document:path}")
def read_document(home: AtHome, asset: str, document: str) -> catalog.InstalledDocument:
    """One document, by its ID or its path in the Package."""
    return catalog.read_document(home, asset, document)


@router.get("/{asset}/export", response_class=FileResponse, responses=GIVES_PACKAGE)
def export(
    home: AtHome, asset: str, derive: bool = False, documents_only: bool = False, rules: Rules = None
) -> FileResponse:
    """Download the installed Package or, with `derive`, a Derived Asset that carries Locally Rebuilt Data."""
    # If the export fails or the client leaves, the folder goes with this object.
    folder = TemporaryDirectory(prefix="octx-download-")
    output = Path(folder.name) / "export.octx"
    result = export_octx(home, asset, output, derive=derive, documents_only=documents_only, rules=rules)
    return FileResponse(
        output,
        media_type="application/octet-stream",
        filename=f"{catalog.get_installation(home, asset).release.name[:100]}-{result.version}.octx",
        headers={"Octx-Package-Digest": result.package_digest, "Octx-Notes": json.dumps(list(result.notes))},
        background=BackgroundTask(folder.cleanup),
    )
