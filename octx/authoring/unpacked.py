"""A workspace that is someone's unpacked Package: it has a manifest, but not their state."""

from collections.abc import Mapping

from octx.archiving import check_output, write_package
from octx.authoring.capabilities import choose_capabilities
from octx.authoring.request import CreateResult, Request
from octx.authoring.state import STATE_FILE, State
from octx.authoring.summary import BuildSummary
from octx.authoring.workspace import Workspace, sha256_of
from octx.container.loose_files import open_contents
from octx.errors import DerivationRequired, OctxValidationError
from octx.format.catalogue import Code
from octx.format.manifest import Manifest
from octx.format.paths import MANIFEST
from octx.format.report import Findings, summarize
from octx.format.sag_limits import SagLimits
from octx.package import OctxPackage
from octx.payloads import Payloads
from octx.validation.run import validate_payloads


def repack_unchanged(request: Request, workspace: Workspace, manifest: Manifest) -> CreateResult:
    """Pack the same Package again, byte for byte.

    Raises:
        DerivationRequired: Something was changed, or the request would change something.
        OctxValidationError: It is unchanged, and invalid.
    """
    if changes := _requested_changes(request, workspace, manifest) or _file_changes(workspace, manifest.hashes):
        raise _derivation_required(changes)
    files = open_contents({MANIFEST: str(workspace.root / MANIFEST), **workspace.files}, request.limits)
    payloads, sag = Payloads(files, request.limits, request.progress), SagLimits(Findings(request.limits.max_issues))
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
        notes=tuple(sag.refusals.warnings),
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
        "another description": request.description not in (None, manifest.text("asset", "description")),
        "another site URL": request.site_url not in (None, manifest.text("asset", "site_url")),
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
