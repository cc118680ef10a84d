"""A workspace that is someone's unpacked Package: it has a manifest, but not their state."""

from collections.abc import Mapping
from typing import Any

from octx.archiving import check_output, write_package
from octx.authoring.capabilities import choose_capabilities
from octx.authoring.request import CreateResult, Request
from octx.authoring.state import STATE_FILE, State
from octx.authoring.summary import BuildSummary
from octx.authoring.workspace import Workspace, sha256_of
from octx.container.loose_files import open_contents
from octx.errors import DerivationRequired, OctxValidationError
from octx.format import schemas
from octx.format.catalogue import Code
from octx.format.ids import new_id
from octx.format.manifest import Manifest
from octx.format.paths import MANIFEST
from octx.format.report import summarize
from octx.format.sag_limits import SagLimits
from octx.package import OctxPackage
from octx.payloads import Payloads
from octx.validation.run import validate_payloads


def origin_of(manifest: Manifest) -> dict[str, Any] | None:
    """The `derived_from` that names this Package, or None if its manifest is too damaged to say."""
    origin = {
        "asset_id": manifest.text("asset", "id"),
        "version": manifest.text("release", "version"),
        "package_digest": manifest.text("release", "package_digest"),
    }
    problems = schemas.problems("manifest", {"asset": {"derived_from": origin}})
    return None if any("derived_from" in location for location, _ in problems) else origin


def derived_state(manifest: Manifest, fallback_name: str) -> State:
    """The state of a new Asset that starts from this Package. It declares the capabilities whose files it keeps."""
    asset: dict[str, Any] = {"id": new_id(), "name": manifest.text("asset", "name") or fallback_name}
    if origin := origin_of(manifest):
        asset["derived_from"] = origin
    return State(asset, capabilities={})


def repack_unchanged(request: Request, workspace: Workspace, manifest: Manifest) -> CreateResult:
    """Pack the same Package again, byte for byte.

    Raises:
        DerivationRequired: Something was changed, or the request would change something.
        OctxValidationError: It is unchanged, and invalid.
    """
    if changes := _requested_changes(request, workspace, manifest) or _file_changes(workspace, manifest.hashes):
        raise _derivation_required(changes)
    files = open_contents({MANIFEST: str(workspace.root / MANIFEST), **workspace.files}, request.limits)
    payloads, sag = Payloads(files, request.limits, request.progress), SagLimits(request.limits.max_issues)
    report = validate_payloads(payloads, rules=request.rules, sag=sag)
    if Code.PACKAGE_DIGEST_MISMATCH in report.issue_codes:
        raise _derivation_required(f"changed {MANIFEST}")
    if not report.valid:
        raise OctxValidationError(f"the unpacked Package is invalid: {summarize(report.issues)}", report)
    asset, release = manifest.data["asset"], manifest.data["release"]
    output = request.output_for(asset["name"], release["version"])
    check_output(output, release["package_digest"], request.limits)
    if not request.dry_run:
        write_package(payloads, output)
    documents = OctxPackage(workspace.root, payloads).iter_documents()
    return CreateResult(
        output=output,
        workspace=workspace.root,
        asset_id=asset["id"],
        version=release["version"],
        created_at=release["created_at"],
        package_digest=release["package_digest"],
        document_ids={document.path: str(document.id) for document in documents},
        report=report,
        status="planned" if request.dry_run else "ready",
        summary=BuildSummary(left_out=dict.fromkeys(sorted(workspace.strays), "no place in a Package")),
        notes=sag.refusals,
    )


def _derivation_required(changes: str) -> DerivationRequired:
    return DerivationRequired(
        f"this is an unpacked Package without its publisher's {STATE_FILE}, and it would change: {changes}. "
        "Pass --derive to make it a new Asset that records where it came from."
    )


def _requested_changes(request: Request, workspace: Workspace, manifest: Manifest) -> str:
    asked = choose_capabilities(request.capabilities or {}, workspace, State({}))
    versions = {name: declaration.get("version") for name, declaration in asked.items()}
    differences = {
        "a source": request.source,
        "another name": request.name not in (None, manifest.text("asset", "name")),
        "another version": request.bump or request.version not in (None, manifest.text("release", "version")),
        "other capabilities": request.capabilities is not None and versions != manifest.capabilities,
        "attachments": request.attachments,
        "conversations": request.conversations,
    }
    return ", ".join(what for what, differs in differences.items() if differs)


def _file_changes(workspace: Workspace, listed: Mapping[str, str]) -> str:
    files = workspace.files
    changed = [path for path in files if path in listed and sha256_of(files[path]) != listed[path]]
    added, removed = sorted(files.keys() - listed.keys()), sorted(listed.keys() - files.keys())
    return BuildSummary(added=added, changed=sorted(changed), removed=removed).describe_changes()
