"""The state that a build starts from: the workspace's own, or one worked out from a Package."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from octx.authoring.fingerprints import Fingerprint, of_body, short
from octx.authoring.request import Request
from octx.authoring.state import State
from octx.authoring.workspace import Workspace
from octx.format import frontmatter, paths, schemas
from octx.format.catalogue import Code
from octx.format.extensions import LINKED_IMAGE
from octx.format.ids import new_id
from octx.format.manifest import FORMAT, KNOWN_CAPABILITIES, Manifest
from octx.format.report import ValidationIssue, warning

_MANIFEST_FIELDS = (*FORMAT, "asset", "release", "capabilities", "files")
_RELEASE_FIELDS = ("version", "created_at", "package_digest")


def with_fingerprints(state: State, workspace: Workspace) -> State:
    """A state of PyPI `octx` has no fingerprints, and nor has that of a new Derived Asset. The manifest gives them."""
    if state.files or not (state.ready or "derived_from" in state.asset):
        return state
    marks = dict.fromkeys(state.documents, Fingerprint(""))
    for path, sha256 in workspace.listed.items():
        if path in state.documents and path in workspace.files:
            marks[path] = of_body(str(sha256), _body(workspace.page(path)))
        else:
            marks[path] = Fingerprint(short(str(sha256)))
    return replace(state, files=marks)


def derived_state(manifest: Manifest, fallback_name: str) -> State:
    """The state of a new Asset that starts from this Package. It declares the capabilities whose files it keeps."""
    theirs = manifest.data.get("asset")
    asset: dict[str, Any] = dict(theirs) if isinstance(theirs, dict) else {}
    asset |= {"id": new_id(), "name": manifest.text("asset", "name") or fallback_name}
    asset.pop("derived_from", None)
    if origin := _origin_of(manifest):
        asset["derived_from"] = origin
    return State(asset, capabilities={}, manifest_fields=_other_fields(manifest))


def fields_not_kept(manifest: Manifest) -> Iterator[ValidationIssue]:
    """A warning for each unknown field that describes the old Release's bytes, and so cannot be inherited."""
    release, files, declared = (manifest.data.get(key) for key in ("release", "files", "capabilities"))
    names = {f"release.{key}" for key in _keys(release) if key not in _RELEASE_FIELDS}
    for entry in files if isinstance(files, list) else ():
        names |= {f"files[].{key}" for key in _keys(entry) if key not in ("path", "sha256")}
    for name in _keys(declared):
        if name in KNOWN_CAPABILITIES:
            names |= {
                f"capabilities.{name}.{key}" for key in _keys(manifest.data["capabilities"][name]) if key != "version"
            }
        else:
            names.add(f"capabilities.{name}")
    for name in sorted(names):
        yield warning(Code.FIELD_NOT_KEPT, f"{name} describes the original Release, and is not kept", paths.MANIFEST)


def state_after_previous(request: Request, local: State | None) -> State | None:
    """The state that the previous Release left. None for a feed that has no Release yet.

    The Release alone decides the Asset, the version and the IDs. A local state adds only how the source is followed.
    """
    from semver import Version

    from octx import attachments
    from octx.delivery.pulling import previous_release
    from octx.package import open_unvalidated, payloads_of, require_valid

    assert request.previous is not None
    with previous_release(request.previous, limits=request.limits, progress=request.progress) as file:
        if file is None:
            return None
        with open_unvalidated(file, request.limits) as package:
            require_valid(package, None, format_only=True)
            manifest = payloads_of(package).manifest
            marks = {path: Fingerprint(short(sha256)) for path, sha256 in manifest.hashes.items()}
            documents = {}
            for document in package.iter_documents():
                documents[document.path] = str(document.id)
                marks[document.path] = of_body(manifest.hashes[document.path], _body(document.raw))
            images = [entry["path"] for entry in attachments.extract(package) if entry.get(LINKED_IMAGE)]

    asset, release = manifest.data["asset"], manifest.data["release"]
    earlier = local.ready if local and local.asset["id"] == asset["id"] else {}
    releases = {version: entry for version, entry in earlier.items() if Version.parse(version) < release["version"]}
    releases[release["version"]] = {key: release[key] for key in ("created_at", "package_digest")} | {"status": "ready"}
    return replace(
        local or State(asset),
        asset=asset,
        releases=releases,
        documents=documents,
        files=marks,
        capabilities=manifest.data.get("capabilities", {}),
        manifest_fields=_other_fields(manifest),
        draft_ids={},
        linked_images=images,
    )


def _origin_of(manifest: Manifest) -> dict[str, Any] | None:
    """The `derived_from` that names this Package, or None if its manifest is too damaged to say."""
    origin = {
        "asset_id": manifest.text("asset", "id"),
        "version": manifest.text("release", "version"),
        "package_digest": manifest.text("release", "package_digest"),
    }
    problems = schemas.problems("manifest", {"asset": {"derived_from": origin}})
    return None if any("derived_from" in location for location, _ in problems) else origin


def _other_fields(manifest: Manifest) -> dict[str, Any]:
    return {key: value for key, value in manifest.data.items() if key not in _MANIFEST_FIELDS}


def _keys(value: object) -> list[str]:
    return list(value) if isinstance(value, dict) else []


def _body(page: bytes) -> bytes:
    span = frontmatter.locate(page)
    return page[span[2] :] if span else page
