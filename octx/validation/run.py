"""Validate a whole Package: the layers in order, and the report that sums them up."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from octx.errors import OctxError
from octx.forking import SharedJobs, beside, is_worth_a_helper
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.extensions import ATTACHMENT_INDEX
from octx.format.manifest import KNOWN_CAPABILITIES
from octx.format.manifest_rules import check_manifest
from octx.format.paths import STRUCTURED, VECTORS
from octx.format.report import Findings, LayerResult, ValidationIssue, ValidationReport, warning
from octx.format.rule_sets import CORE, SAG, RuleSet, choose_rules
from octx.validation import format_layer

if TYPE_CHECKING:
    from octx.format.sag_limits import SagLimits
    from octx.format.structure import Structure
    from octx.payloads import Payloads


def requested_rules(rules: str | None) -> str | None:
    """The rule set that the caller or the environment asks for."""
    return rules or os.environ.get("OCTX_RULES")


def report_of(found: Findings, rules: str | None = None) -> ValidationReport:
    """The report on something that never got as far as its layers."""
    layer = LayerResult(True, False, None, False, tuple(found.errors))
    return ValidationReport(layer, {}, choose_rules(requested_rules(rules)).name, truncated=found.overflowed)


def report_of_error(error: OctxError, rules: str | None = None) -> ValidationReport:
    """The report on a Package that could not be opened."""
    found = Findings(1)
    found.caught(error)
    return report_of(found, rules)


def validate_payloads(
    payloads: Payloads,
    *,
    rules: str | None = None,
    max_issues: int | None = None,
    expect_digest: str | None = None,
    sag: SagLimits | None = None,
) -> ValidationReport:
    """Apply every rule. `sag`, if given, sees the content go by."""
    run = _Run(payloads, choose_rules(requested_rules(rules), payloads.manifest.hashes), max_issues, sag)
    manifest = payloads.manifest
    if manifest.is_other_format:
        named = f"{manifest.data.get('format')!r} {manifest.data.get('format_version')!r}"[:80]
        run.format.error(Code.FORMAT_VERSION_UNSUPPORTED, f"the format is {named}, not 'octx' '0.1'", paths.MANIFEST)
        return report_of(run.format, rules)
    declared = manifest.text("release", "package_digest")
    if expect_digest and expect_digest != declared:
        run.format.error(Code.PACKAGE_DIGEST_UNEXPECTED, f"the Package Digest is {declared}, not {expect_digest}")
    run.check()
    return run.report()


class _Run:
    def __init__(self, payloads: Payloads, rules: RuleSet, max_issues: int | None, sag: SagLimits | None) -> None:
        self.payloads, self.rules, self.sag = payloads, rules, sag
        self.limit = max_issues or payloads.limits.max_issues
        self.versions = payloads.manifest.capabilities
        self.format = Findings(self.limit)
        self.layers = {name: Findings(self.limit) for name in self.versions}
        self.known = [name for name, version in KNOWN_CAPABILITIES.items() if self.versions.get(name) == version]

    def check(self) -> None:
        listed = check_manifest(self.payloads.manifest, self.format, self.layers)
        format_layer.check_unlisted(self.payloads, self.format)
        structure = self._check_with_vectors(listed) if VECTORS in self.known else self._check_files(listed)
        if structure:
            self._apply_own_rule(structure)
        self._check_dependencies()
        if self.sag:
            self.sag.files(self.payloads.container.sizes, self.payloads.container.archive_size)
        self._pass_on_progress()

    def _pass_on_progress(self) -> None:
        """Report what helpers have read since we last did."""
        if self.payloads.progress:
            self.payloads.progress(0)

    def _check_with_vectors(self, listed: list[str]) -> Structure | None:
        from octx.validation.vector_layer import VectorReader

        with beside(VectorReader(self.payloads, self.limit).read, self._pass_on_progress) as result:
            structure = self._check_files(listed)
            scan = result()
        scan.finish(structure, self.sag)
        self.format.merge(scan.integrity)
        self.layers[VECTORS].merge(scan.found)
        return structure

    def _check_files(self, listed: list[str]) -> Structure | None:
        """Check every file but the vectors. The pages and the structure are read side by side, then compared."""
        payloads, refusals = self.payloads, self.sag.refusals if self.sag else None
        structure_scan = None
        if STRUCTURED in self.known:
            from octx.validation.structure_layer import StructureScan

            structure_scan = StructureScan(payloads, self.limit, refusals)
        jobs, pages = SharedJobs(self._pass_on_progress), list(filter(paths.is_markdown, listed))
        page_scans = jobs.add_shares(partial(format_layer.scan_pages, payloads, self.limit), pages)
        with jobs.running(is_large=is_worth_a_helper(len(pages))):
            if structure_scan:
                structure_scan.read_first()
            documents, all_read = format_layer.check_pages(payloads, page_scans, self.format, refusals)
        format_layer.check_attachments(payloads, documents if all_read else None, self.format)
        format_layer.check_hashes(payloads, [path for path in listed if self._is_opaque(path)], self.format)
        if not structure_scan:
            return None
        found = self.layers[STRUCTURED]
        structure, advice = structure_scan.read_rest(SharedJobs(self._pass_on_progress), found, self.format)
        structure.check(documents, all_read, payloads.manifest.text("asset", "id"), found)
        found.extend(advice if all_read else ())
        return structure

    def _is_opaque(self, path: str) -> bool:
        return not (paths.is_markdown(path) or path == ATTACHMENT_INDEX or paths.CAPABILITY_OF.get(path) in self.known)

    def _apply_own_rule(self, structure: Structure) -> None:
        other = SAG if self.rules is CORE else CORE
        is_otherwise_valid = not any(found.errors for found in (self.format, *self.layers.values()))
        hint = ""
        if is_otherwise_valid and not any(structure.breaches(other.own_rule)):
            hint = f"; the `{other.name}` rules accept this Package"
        breaches = structure.breaches(self.rules.own_rule)
        self.layers[STRUCTURED].extend(replace(issue, message=issue.message + hint) for issue in breaches)
        if self.sag:
            self.sag.multi_chunk_events(structure.breaches(SAG.own_rule))

    def _check_dependencies(self) -> None:
        for name, found in self.layers.items():
            if name not in self.known and not found.errors:
                message = f"we do not know {name} {self.versions[name]}, so only its hashes were checked"
                found.extend([warning(Code.CAPABILITY_UNSUPPORTED, message, paths.MANIFEST)])
                if self.sag:
                    self.sag.unknown_capability(name)
        if STRUCTURED in self.known and self.format.errors:
            self.layers[STRUCTURED].error(Code.CAPABILITY_DEPENDENCY_INVALID, "it needs a valid format layer")
        if VECTORS in self.known and (STRUCTURED not in self.known or self.layers[STRUCTURED].errors):
            self.layers[VECTORS].error(Code.CAPABILITY_DEPENDENCY_INVALID, "it needs valid sag-structured 0.1")

    def report(self) -> ValidationReport:
        layers = [self.format, *self.layers.values()]
        # Errors have the first claim on the room in a report.
        issues = [issue for found in layers for issue in found.errors]
        issues += [issue for found in layers for issue in found.warnings]
        kept = set(map(id, issues[: self.limit]))

        def result(found: Findings, version: str | None, is_known: bool) -> LayerResult:
            shown: list[ValidationIssue] = [issue for issue in found.errors + found.warnings if id(issue) in kept]
            valid: bool | None = not found.errors
            if valid and not is_known:
                valid = None  # of an unknown capability, only the hashes were checked
            return LayerResult(True, valid, version, valid is not None and not found.overflowed, tuple(shown))

        manifest = self.payloads.manifest
        return ValidationReport(
            result(self.format, manifest.text("format_version"), True),
            {name: result(found, self.versions[name], name in self.known) for name, found in self.layers.items()},
            self.rules.name,
            None if self.format.errors else manifest.text("release", "package_digest"),
            len(issues) > self.limit or any(found.overflowed for found in layers),
        )
