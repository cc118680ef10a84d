"""Write a planned Release: the archive, then its validation, then the workspace.

The order keeps each crash harmless. The state says `building`, and what may be written, before the workspace
changes; it says `ready` before the output gets its name, so a version that anyone may have seen is never reused.
Building a `ready` version again gives the same Package.
"""

import os
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import jiter

from octx.archiving import pack_into
from octx.authoring.fingerprints import short
from octx.authoring.plan import Plan
from octx.authoring.request import Request
from octx.authoring.state import State
from octx.authoring.workspace import Workspace
from octx.background import Task
from octx.container.base import Container
from octx.container.loose_files import Content, open_contents
from octx.errors import OctxIntegrityError, OctxValidationError
from octx.format import paths
from octx.format.paths import MANIFEST
from octx.format.report import Findings, ValidationIssue, ValidationReport, summarize
from octx.format.sag_limits import SagLimits
from octx.payloads import Payloads
from octx.staging import staged_file
from octx.validation.run import validate_payloads


class Build(NamedTuple):
    """A Release that is ready to be written, and the state from which it follows."""

    request: Request
    workspace: Workspace
    before: State
    plan: Plan
    manifest: dict[str, Any]
    output: Path


class Verdict(NamedTuple):
    """The validation of a Package, and what the SAG application would refuse in it."""

    report: ValidationReport
    refusals: tuple[ValidationIssue, ...]


def rehearse(build: Build) -> Verdict:
    """Validate the Release, and write nothing."""
    return _validate(open_contents(_files(build), build.request.limits), build.request)


def write_release(build: Build, lock: AbstractContextManager[None]) -> Verdict:
    """Write the Package and update the workspace. `lock` is entered before an existing workspace is touched.

    Raises:
        Overtaken: Another process created the workspace meanwhile.
    """
    workspace, files = build.workspace, _files(build)
    if not workspace.existed:
        return _write_first(build, files)
    with lock:
        unfinished = build.before
        try:
            with staged_file(build.output) as file:
                verdict = _write_archive(file, files, build.request)
                writes, removals = _changes_to_workspace(build)
                unfinished = _while_unfinished(build, writes, removals)
                workspace.save(_with_release(unfinished, build, "building"))
                has_own_pages = any(page.is_own for page in build.plan.gathered.pages)
                workspace.update(writes, removals, durable=has_own_pages)
                workspace.update({MANIFEST: files[MANIFEST]}, (), durable=True)
                workspace.save(_when_finished(build))
        except (OSError, OctxIntegrityError, OctxValidationError):
            with suppress(OSError):
                workspace.save(_with_release(unfinished, build, "failed"))
            raise
    return verdict


def _write_first(build: Build, files: dict[str, Content]) -> Verdict:
    """A new workspace is staged whole, so it needs no lock and a failure leaves nothing."""
    root = build.workspace.root
    # The output may lie inside the workspace, which must not exist until it is whole.
    is_inside = build.output.resolve().is_relative_to(root)
    with staged_file(build.output, beside=root if is_inside else None) as file:
        verdict = _write_archive(file, files, build.request)
        build.workspace.create(files, _when_finished(build))
    return verdict


def _files(build: Build) -> dict[str, Content]:
    return {MANIFEST: jiter.to_json(build.manifest, indent=2) + b"\n", **dict(sorted(build.plan.contents.items()))}


def _write_archive(file: BinaryIO, files: dict[str, Content], request: Request) -> Verdict:
    archive = pack_into(file, open_contents(files, request.limits), request.limits)
    with Task(lambda: os.fsync(file.fileno())) as syncing:
        verdict = _validate(archive, request)
    syncing.result()  # a full disk shows here at the latest, before the workspace changes
    return verdict


def _validate(container: Container, request: Request) -> Verdict:
    sag = SagLimits(Findings(request.limits.max_issues))
    report = validate_payloads(Payloads(container, request.limits, request.progress), rules=request.rules, sag=sag)
    if not report.valid:
        raise OctxValidationError(f"the Package would be invalid: {summarize(report.issues)}", report)
    return Verdict(report, tuple(sag.refusals.warnings))


def _changes_to_workspace(build: Build) -> tuple[dict[str, Content], list[str]]:
    """The files to write and to remove. Those of a capability that is not declared stay, for a later Release."""
    workspace, plan = build.workspace, build.plan
    writes = {
        path: content
        for path, content in plan.contents.items()
        if path not in workspace.files or workspace.sha256(path) != plan.hashes[path]
    }
    removals = [path for path in workspace.files if path not in plan.contents and path not in paths.CAPABILITY_OF]
    return writes, removals


def _while_unfinished(build: Build, writes: dict[str, Content], removals: list[str]) -> State:
    """The state that tells a later build which files this one may have left half done."""
    before, planned = build.before, build.plan.state
    unfinished: dict[str, list[str]] = {path: [] for path in removals} | before.unfinished
    unfinished |= {path: [*before.unfinished.get(path, []), short(build.plan.hashes[path])] for path in writes}
    # What the author has withheld stays withheld, whether or not this build finishes.
    state = replace(before, unfinished=unfinished, deleted_by_hand=planned.deleted_by_hand)
    if not before.ready:
        return replace(state, source=planned.source, own_pages=planned.own_pages)
    return state


def _when_finished(build: Build) -> State:
    before, version = build.before, build.manifest["release"]["version"]
    # After a rebuild of an earlier version, the next Release still follows the latest.
    if version in before.ready and version != before.latest:
        return replace(before, unfinished={})
    return _with_release(build.plan.state, build, "ready")


def _with_release(state: State, build: Build, status: str) -> State:
    release = build.manifest["release"]
    if release["version"] in build.before.ready:
        return state
    entry = {"created_at": release["created_at"], "package_digest": release["package_digest"], "status": status}
    return replace(state, releases=state.releases | {release["version"]: entry})
