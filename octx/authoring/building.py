"""Build one Release: select, convert, identify, plan, check, write. Only the last step changes anything."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any

from octx.archiving import check_output
from octx.authoring.default_workspace import check_moved_source
from octx.authoring.fingerprints import text_hash
from octx.authoring.gathering import Gathered, gather_pages
from octx.authoring.identity import assign_ids, derived_id
from octx.authoring.plan import Plan, plan_release
from octx.authoring.releases import build_manifest, choose_version, release_time
from octx.authoring.request import CreateResult, Request
from octx.authoring.shipping import check_what_ships
from octx.authoring.shipping.ignored import no_longer_ignored
from octx.authoring.source import convert_source, folder_of, select_source, source_to_follow
from octx.authoring.state import State
from octx.authoring.summary import BuildSummary, compare
from octx.authoring.unmatched import unmatched_patterns
from octx.authoring.workspace import Workspace
from octx.authoring.writing import Build, rehearse, write_release
from octx.errors import OctxValidationError, ReleaseVersionError
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.report import Findings, ValidationIssue, summarize, warning
from octx.validation.run import report_of


def build_release(
    request: Request,
    workspace: Workspace,
    before: State,
    lock: AbstractContextManager[None],
    notes: Iterable[ValidationIssue],
) -> CreateResult:
    """Build the Release that follows the state `before`.

    Args:
        lock: Entered before an existing workspace is touched.
        notes: Warnings to report with the build's own.
    """
    found = Findings(sys.maxsize)
    version = choose_version(before.ready, request.version, request.bump)
    now = release_time()

    # Select and convert. A remembered source may be gone, which `gather_pages` judges.
    source = None
    followed = source_to_follow(request, before)
    if followed and (request.source or folder_of(followed, workspace.root).is_dir()):
        selection = select_source(followed, workspace)
        found.extend(unmatched_patterns(selection))
        source = convert_source(followed, selection, workspace, found)
        if workspace.state and not request.is_workspace_named:
            check_moved_source(source, workspace.state, workspace.root)
    gathered = gather_pages(request, workspace, before, source, found)

    # Identify.
    mint = _id_minter(request, before, gathered, now)
    if not before.asset["id"]:
        before = replace(before, asset=before.asset | {"id": mint("")})
    ids = assign_ids(gathered.pages, gathered.texts, _earlier_ids(before, gathered), before.files, mint, found)
    if not ids and not found.errors:
        found.error(Code.CONCEPT_REQUIRED, _why_no_page(gathered))
    _stop_for(found.errors, request)

    # Plan and check.
    plan = plan_release(request, workspace, before, gathered, ids)
    plan = check_what_ships(plan, request, workspace, before, found)
    found.extend(warning(Code.NAME_NOT_PORTABLE, why, path) for path, why in paths.unportable(plan.contents))
    _stop_for(found.errors, request)
    if request.strict:
        _stop_for([replace(issue, severity="error") for issue in found.warnings], request)
    summary = _summary(plan, workspace, before)
    manifest = _manifest(plan, request, workspace, before, version, now, summary)
    release = manifest["release"]
    summary.unchanged = request.previous is not None and release["version"] in before.ready
    output = request.output_for(plan.state.asset["name"], release["version"])
    check_output(output, release["package_digest"], request.limits)

    # Write.
    build = Build(request, workspace, before, plan, manifest, output)
    report, refusals = rehearse(build) if request.dry_run else write_release(build, lock)
    return CreateResult(
        output=output,
        workspace=workspace.root,
        asset_id=plan.state.asset["id"],
        version=release["version"],
        created_at=release["created_at"],
        package_digest=release["package_digest"],
        document_ids=ids,
        report=report,
        status="planned" if request.dry_run else "ready",
        summary=summary,
        notes=(*notes, *found.warnings, *refusals),
    )


def _id_minter(request: Request, before: State, gathered: Gathered, now: str) -> Callable[[str], str]:
    """Gives a new ID for a path."""
    if not request.previous:
        return partial(derived_id, now, os.urandom(16).hex())
    # No state keeps the new IDs, so every build that follows one Release must arrive at the same ones.
    if before.latest:
        last = before.ready[before.latest]
        return partial(derived_id, last["created_at"], last["package_digest"])
    seed = repr((request.name or before.asset["name"], sorted(gathered.texts.items())))
    return partial(derived_id, now, text_hash(seed.encode()))


def _earlier_ids(before: State, gathered: Gathered) -> dict[str, str]:
    """The pages of conversations all look alike, so one that is gone must not be taken for one that moved."""
    gone = gathered.stored_conversations.keys() - gathered.texts.keys()
    return {path: identity for path, identity in (before.draft_ids | before.documents).items() if path not in gone}


def _why_no_page(gathered: Gathered) -> str:
    reasons = set(gathered.source.left_out.values()) if gathered.source else set()
    if gathered.hand_edits.deleted:
        reasons.add("deleted by hand in the workspace")
    if reasons:
        return f"there is no page to pack (left out: {', '.join(sorted(reasons))})"
    return "there is no page to pack"


def _stop_for(errors: list[ValidationIssue], request: Request) -> None:
    if errors:
        shown = Findings(request.limits.max_issues)
        shown.extend(errors)
        raise OctxValidationError(f"nothing was packed: {summarize(errors)}", report_of(shown, request.rules))


def _summary(plan: Plan, workspace: Workspace, before: State) -> BuildSummary:
    gathered, source = plan.gathered, plan.gathered.source
    earlier = before.files if before.ready else {}
    summary = compare(earlier, before.documents, plan.state.files, plan.state.documents)
    summary.new_asset = not before.ready
    summary.converted = {page.name: page.converted for page in gathered.pages if page.converted}
    undeclared = (path for path in workspace.files if paths.CAPABILITY_OF.get(path) in plan.state.undeclared)
    left_out = dict.fromkeys(undeclared, "capability not declared")
    left_out |= dict.fromkeys(workspace.strays, "no place in a Package")
    if source:
        left_out |= source.left_out
        left_out |= {page.name: "deleted by hand" for page in source.pages if page.path in gathered.hand_edits.deleted}
        for page in gathered.pages:
            if page.name in source.included:
                summary.converted[page.name] = ("includes expanded", *page.converted)
        summary.no_longer_ignored = no_longer_ignored(source, before)
        summary.outside = sorted(name for name in source.drawn_on if name.startswith("../"))
    summary.left_out = dict(sorted(left_out.items()))
    return summary


def _manifest(
    plan: Plan, request: Request, workspace: Workspace, before: State, version: str, now: str, summary: BuildSummary
) -> dict[str, Any]:
    """The manifest of a Release that this content has already been, if one fits; else that of a new one.

    Raises:
        ReleaseVersionError: The version was released with other content.
    """

    def manifest_at(version: str, created_at: str) -> dict[str, Any]:
        state = plan.state
        return build_manifest(state.asset, version, created_at, plan.capabilities, plan.hashes, state.manifest_fields)

    fitting = [(version, before.ready.get(version))]
    if request.previous and before.latest and not request.version:
        fitting.insert(0, (before.latest, before.ready[before.latest]))
    if request.previous and workspace.state and "SOURCE_DATE_EPOCH" not in os.environ:
        # A job that is run again finds the Release of its first run, which the feed may not have yet.
        fitting.append((version, workspace.state.ready.get(version)))
    for known_version, release in fitting:
        if release:
            manifest = manifest_at(known_version, release["created_at"])
            if manifest["release"]["package_digest"] == release["package_digest"]:
                return manifest
    if version in before.ready:
        changes = summary.describe_changes() or "its name, description, capabilities or files differ"
        advice = "Give a higher version, with --bump or --version."
        raise ReleaseVersionError(f"the content is not that of Release {version}: {changes}. {advice}")
    return manifest_at(version, now)
