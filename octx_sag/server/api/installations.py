"""Installations, their Releases and their documents."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Query
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from octx_sag.errors import Conflict
from octx_sag.installation import catalog, install, removal
from octx_sag.installation.export import export_octx
from octx_sag.server.api.common import (
    GIVES_PACKAGE,
    NO_BODY,
    AtHome,
    Body,
    Limit,
    Offset,
    Once,
    Repeatable,
    Rules,
    ServerRuns,
    routes,
)
from octx_sag.server.api.installation_results import (
    DocumentDiff,
    InstallationDetails,
    InstallationHistory,
    InstallationList,
    InstallationSummary,
    InstallResult,
    ReleaseDiff,
    Uninstalled,
)
from octx_sag.storage.installations import Installation
from octx_sag.workflows import comparing

router = routes("Installations", "/api/installations")


class Labels(Body):
    """An Installation's local name and tags."""

    local_name: str | None
    tags: tuple[str, ...]


class LabelChange(Repeatable):
    """An empty `name` removes the local name. With `expected`, it is refused unless the labels are still those."""

    name: str | None = None
    add_tags: tuple[str, ...] = ()
    remove_tags: tuple[str, ...] = ()
    expected: Labels | None = None


class OnRelease(Repeatable):
    """With `expected_current`, it is refused unless the Release with that Package Digest still serves."""

    expected_current: str | None = None


class Rollback(OnRelease):
    """`to` is a version or a Package Digest. The default is the Release before the one that serves."""

    to: str | None = None
    embed: bool = True


def _summary(installation: Installation) -> InstallationSummary:
    return InstallationSummary.model_validate(installation.to_dict())


@router.get("")
def list_installations(home: AtHome) -> InstallationList:
    """Every Installation, by name."""
    return InstallationList(installations=[_summary(each) for each in catalog.list_installations(home)])


@router.get("/{asset}")
def get_installation(home: AtHome, runs: ServerRuns, asset: str) -> InstallationDetails:
    """One Installation, with how much of it is indexed."""
    # Asked first, so that an update which ends meanwhile is never reported as over beside the old Release.
    is_updating = runs.is_running(f"POST {router.prefix}/{asset}/update ")
    details = catalog.describe_installation(home, asset).to_dict()
    return InstallationDetails.model_validate(details | {"is_updating": is_updating})


@router.patch("/{asset}")
def label_installation(home: AtHome, once: Once, asset: str, body: LabelChange) -> InstallationSummary:
    """Set the local name and tags."""

    def work() -> Installation:
        with home.write():
            found = catalog.get_installation(home, asset)
            if body.expected and body.expected != Labels(local_name=found.local_name, tags=found.tags):
                raise Conflict(f"The name or the tags of {found.name} have changed. Nothing was saved.")
            return catalog.label(home, asset, name=body.name, add_tags=body.add_tags, remove_tags=body.remove_tags)

    return _summary(once(body, work))


@router.delete("/{asset}")
def uninstall(home: AtHome, once: Once, asset: str, asked: Annotated[OnRelease, Query()]) -> Uninstalled:
    """Remove an Installation with its history and its kept Packages."""
    removed = once(asked, lambda: install.uninstall(home, asset, expected_current=asked.expected_current))
    return Uninstalled.model_validate(removed.to_dict() | {"stays": removal.what_stays(home, removed.asset_id)})


@router.get("/{asset}/history")
def installation_history(home: AtHome, asset: str) -> InstallationHistory:
    """Every switch and every kept Release, oldest first."""
    with home.read():
        return InstallationHistory(history=catalog.history(home, asset), releases=catalog.list_releases(home, asset))


@router.post("/{asset}/rollback")
def rollback(home: AtHome, once: Once, asset: str, body: Rollback) -> InstallResult:
    """Switch to a kept Release."""
    result = once(
        body,
        lambda: install.rollback(home, asset, to=body.to, embed=body.embed, expected_current=body.expected_current),
    )
    return InstallResult.model_validate(result.to_dict())


@router.post("/{asset}/reindex")
def reindex(home: AtHome, once: Once, asset: str, body: Repeatable = NO_BODY) -> InstallationSummary:
    """Make the vectors and extractions that are missing."""
    return _summary(once(body, lambda: install.reindex(home, asset)))


@router.get("/{asset}/diff", response_model_exclude_unset=True)
def compare_releases(home: AtHome, asset: str, old: str, new: str | None = None) -> ReleaseDiff:
    """What changed between two kept Releases, each a version or a Package Digest. `new` is the current by default."""
    return ReleaseDiff.model_validate(comparing.compare_releases(home, asset, old, new))


@router.get("/{asset}/diff/{path:path}")
def compare_document(
    home: AtHome, asset: str, path: str, old: str, new: str | None = None, old_path: str | None = None
) -> DocumentDiff:
    """How one document differs between two kept Releases. Name it by its ID, or by its `path` and any `old_path`."""
    return DocumentDiff(diff=comparing.compare_document(home, asset, path, old, new, old_path=old_path))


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
    home: AtHome,
    asset: str,
    derive: bool = False,
    documents_only: bool = False,
    rules: Rules = None,
    expected_current: str | None = None,
) -> FileResponse:
    """Download the installed Package or, with `derive`, a Derived Asset that carries Locally Rebuilt Data."""
    # If the export fails or the client leaves, the folder goes with this object.
    folder = TemporaryDirectory(prefix="octx-download-")
    output = Path(folder.name) / "export.octx"
    result = export_octx(
        home,
        asset,
        output,
        derive=derive,
        documents_only=documents_only,
        rules=rules,
        expected_current=expected_current,
    )
    return FileResponse(
        output,
        media_type="application/octet-stream",
        filename=f"{catalog.get_installation(home, asset).release.name[:100]}-{result.version}.octx",
        headers={"Octx-Package-Digest": result.package_digest, "Octx-Notes": json.dumps(list(result.notes))},
        background=BackgroundTask(folder.cleanup),
    )
