"""Build a planned Release: write the archive, validate what was written, then commit.

The order of the commit keeps each crash harmless. The state says `building`, and what may be written, before
the workspace changes; it says `ready` before the output gets its name, so a version that anyone
may have seen is never reused. Building a `ready` version again gives the same Package.
"""

import os
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import BinaryIO

import jiter

from octx.archiving import check_output, pack_into
from octx.authoring.fingerprints import short
from octx.authoring.plan import Plan
from octx.authoring.releases import build_manifest, choose_version, latest_version
from octx.authoring.request import CreateResult, Request
from octx.authoring.state import State
from octx.authoring.workspace import Workspace
from octx.background import Task
from octx.container.base import Container
from octx.container.loose_files import open_contents
from octx.errors import OctxUsageError, OctxValidationError, ReleaseVersionError
from octx.format.paths import MANIFEST
from octx.format.report import ValidationReport, summarize
from octx.format.sag_limits import SagLimits
from octx.payloads import Payloads
from octx.staging import staged_file
from octx.validation.run import validate_payloads


class Build:
    """One attempt at one Release.

    Raises:
        ReleaseVersionError: The content needs a higher version.
        OutputExistsError: The output holds something else.
    """

    def __init__(self, request: Request, workspace: Workspace, state: State) -> None:
        self._request, self._workspace, self._before = request, workspace, state
        self._version = version = choose_version(state.ready, request.version, request.bump)
        self._plan = plan = Plan(request, workspace, state)
        released = state.ready.get(version)
        created_at = released["created_at"] if released else _now()
        manifest = build_manifest(plan.state.asset, version, created_at, plan.state.capabilities or {}, plan.hashes)
        self._release = {"created_at": created_at, "package_digest": manifest["release"]["package_digest"]}
        if released and released["package_digest"] != self._release["package_digest"]:
            changes = plan.summary.describe_changes() or "its name, capabilities or files differ"
            advice = "Give a higher version, with --bump or --version."
            raise ReleaseVersionError(f"the content is not that of Release {version}: {changes}. {advice}")
        self._manifest = jiter.to_json(manifest, indent=2) + b"\n"
        self._files = open_contents({MANIFEST: self._manifest, **dict(sorted(plan.contents.items()))}, request.limits)
        self._sag = SagLimits(request.limits.max_issues)
        self._output = request.output_for(plan.state.asset["name"], version)
        check_output(self._output, self._release["package_digest"], request.limits)

    def rehearse(self) -> CreateResult:
        """Validate the plan, and write nothing."""
        return self._result("planned", self._validate(self._files))

    def run(self, lock: AbstractContextManager[None]) -> CreateResult:
        """Write the Package and update the workspace. `lock` is entered before an existing workspace is touched.

        Raises:
            Overtaken: Another process created the workspace meanwhile.
        """
        if not self._workspace.existed:
            return self._run_first()
        with lock:
            try:
                with staged_file(self._output) as file:
                    report = self._write(file)
                    self._commit()
            except (OSError, OctxValidationError):
                with suppress(OSError):
                    self._workspace.save(self._with_release(self._before, "failed"))
                raise
        return self._result("ready", report)

    def _run_first(self) -> CreateResult:
        """A new workspace is staged whole, so it needs no lock and a failure leaves nothing."""
        state = self._with_release(self._plan.state, "ready")
        # The output may lie inside the workspace, which must not exist until it is whole.
        is_inside = self._output.resolve().is_relative_to(self._workspace.root)
        with staged_file(self._output, beside=self._workspace.root if is_inside else None) as file:
            report = self._write(file)
            self._workspace.create(self._plan.contents | {MANIFEST: self._manifest}, state)
        return self._result("ready", report)

    def _write(self, file: BinaryIO) -> ValidationReport:
        archive = pack_into(file, self._files, self._request.limits)
        with Task(lambda: os.fsync(file.fileno())) as syncing:
            report = self._validate(archive)
        syncing.result()  # a full disk shows here at the latest, before anything is committed
        return report

    def _validate(self, container: Container) -> ValidationReport:
        request = self._request
        payloads = Payloads(container, request.limits, request.progress)
        report = validate_payloads(payloads, rules=request.rules, sag=self._sag)
        if not report.valid:
            raise OctxValidationError(f"the Package would be invalid: {summarize(report.issues)}", report)
        return report

    def _with_release(self, state: State, status: str) -> State:
        if self._version in self._before.ready:
            return state
        return replace(state, releases=state.releases | {self._version: self._release | {"status": status}})

    def _commit(self) -> None:
        workspace, plan = self._workspace, self._plan
        writes, removals = plan.changes_to_workspace()
        unfinished = {path: [*self._before.unfinished.get(path, []), short(plan.hashes[path])] for path in writes}
        unfinished |= {path: self._before.unfinished.get(path, []) for path in removals}
        self._before = replace(self._before, unfinished=self._before.unfinished | unfinished)
        if not self._before.ready:
            self._before.source, self._before.by_hand = plan.state.source, plan.state.by_hand
        workspace.save(self._with_release(self._before, "building"))
        workspace.update(writes, removals, durable=not plan.source)
        workspace.update({MANIFEST: self._manifest}, (), durable=True)
        # After a rebuild of an earlier version, the next Release still follows the latest.
        is_earlier = self._version in self._before.ready and self._version != latest_version(self._before.ready)
        workspace.save(replace(self._before, unfinished={}) if is_earlier else self._with_release(plan.state, "ready"))

    def _result(self, status: str, report: ValidationReport) -> CreateResult:
        plan = self._plan
        return CreateResult(
            output=self._output,
            workspace=self._workspace.root,
            asset_id=plan.state.asset["id"],
            version=self._version,
            document_ids=plan.state.documents,
            report=report,
            status=status,
            summary=plan.summary,
            notes=(*plan.found.warnings, *self._sag.refusals),
            **self._release,
        )


def _now() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise OctxUsageError(f"SOURCE_DATE_EPOCH must be a number of seconds, not {epoch!r}") from None
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
