"""Export an Installation: the Package as it was installed, or a Derived Asset with Locally Rebuilt Data."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from octx import (
    ValidationIssue,
    sag_refusals,
    write_structure,
    write_vectors,
)
from octx_sag.errors import Refused, SagError
from octx_sag.indexing.catching_up import catch_up
from octx_sag.indexing.rows import CHUNK_ROLE
from octx_sag.indexing.vectors import shared_declaration
from octx_sag.installation.intake import Intake, StrPath, take_kept
from octx_sag.installation.local_structure import Incomplete, local_structure, local_vectors
from octx_sag.installation.packing import Workspace, asked_rules, deliver, is_delivered, output_path, scratch_workspace
from octx_sag.installation.plan import check_current
from octx_sag.storage import enrichments, installations
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation
from octx_sag.storage.packages import kept_path

_SHOWN_REFUSALS = 10


@dataclass(frozen=True)
class ExportResult:
    """The Package that was written. `notes` say what was left out, and why."""

    output: Path
    asset_id: str
    version: str
    package_digest: str
    derived: bool
    capabilities: list[str]
    notes: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        """The result as `octx-sag export --json` prints it."""
        return asdict(self) | {"output": str(self.output), "notes": list(self.notes)}


def export_octx(
    home: Home,
    asset: str,
    output: StrPath,
    *,
    derive: bool = False,
    documents_only: bool = False,
    rules: str | None = None,
    expected_current: str | None = None,
) -> ExportResult:
    """Write the Release that serves to `output`, with the same digest and no local data.

    Args:
        output: A file, or a folder for `<name>-<version>.octx`.
        derive: Write a Derived Asset instead, with the structure and vectors that are complete under `rules`.
        documents_only: Leave out structure, vectors and extensions. If the Package has any, this needs `derive`.
        rules: `core` or `sag`; defaults to `OCTX_RULES`, else to the set that the Release was installed under.
            Asking for `sag` also holds the result to the SAG application's limits.
        expected_current: The Package Digest that the caller believes to serve.

    Raises:
        Conflict: Another Release serves than `expected_current`.
        NotFound: The Asset is not installed.
        OutputExistsError: `output` holds something else.
        Refused: The result would break the rules that were asked for, or the kept Package is damaged.
    """
    asked = asked_rules(rules)
    if derive and not documents_only:
        catch_up(home)  # a provisional vector is not handed on
    with home.read() as db:
        installation = installations.resolve(db, asset)
        release = installation.release
        check_current(release, expected_current)
        path = kept_path(home, release.package_digest)
        with take_kept(path, release, asked or release.rules) as kept:
            if not derive:
                return _export_installed(installation, kept, output, documents_only, asked)
            with scratch_workspace() as workspace:
                return _export_derived(db, installation, kept, workspace, output, documents_only, asked)


def _export_installed(
    installation: Installation, kept: Intake, output: StrPath, documents_only: bool, asked: str | None
) -> ExportResult:
    release, report = installation.release, kept.candidate.report
    if documents_only and not all(path.startswith("knowledge/") for path in kept.package.files):
        raise SagError("Leaving files out changes the Package, so --documents-only needs --derive.")
    if asked:
        errors = [issue for issue in report.issues if issue.severity == "error"]
        _refuse(errors or (sag_refusals(kept.package) if asked == "sag" else ()), asked)
    target = output_path(output, release.name, release.version)
    if not is_delivered(target, release.package_digest):
        kept.copy_to(target)
    notes = [f"Its {name} layer is invalid, as it came." for name, layer in report.layers if layer.valid is False]
    digest = release.package_digest
    return ExportResult(target, release.asset_id, release.version, digest, False, [*report.capabilities], notes)


def _export_derived(
    db: sqlite3.Connection,
    installation: Installation,
    kept: Intake,
    workspace: Workspace,
    output: StrPath,
    documents_only: bool,
    asked: str | None,
) -> ExportResult:
    package, rules = kept.package, kept.candidate.report.rules
    target = output_path(output, f"{installation.release.name}-derived", "1.0.0")
    is_delivered(target, None)  # a Derived Asset is new each time, so refuse a taken name before the work
    carried = ("knowledge/",) if documents_only else ("knowledge/", "extensions/")
    for path in package.files:
        if path.startswith(carried):
            workspace.add({path: package.read_payload(path)})
    workspace.set_origin(source_manifest=json.dumps(package.manifest))
    capabilities, notes = ([], []) if documents_only else _write_layers(db, installation, kept, workspace.path, rules)
    created = workspace.build(rules=rules)
    refusals = [note for note in created.notes if note.code == "OCTX_SAG_WOULD_REFUSE"]
    if asked == "sag":
        _refuse(refusals, asked)
    notes += [f"The SAG application would refuse it: {_describe(issue)}." for issue in refusals[:_SHOWN_REFUSALS]]
    notes += [f"{note.message}." for note in created.notes if note.code == "OCTX_FIELD_NOT_KEPT"]
    if rules == "core" and "vectors" in capabilities:
        notes.append("`--rules sag` writes vectors in the layout that SAG and PyPI octx 0.1.6 read.")
    deliver(created.output, created.package_digest, target)
    return ExportResult(target, created.asset_id, created.version, created.package_digest, True, capabilities, notes)


def _write_layers(
    db: sqlite3.Connection, installation: Installation, kept: Intake, workspace: Path, rules: str
) -> tuple[list[str], list[str]]:
    """Write the layers that are complete. Returns their names, and a note on the first that is not."""
    try:
        structure = local_structure(db, installation, kept.package, rules)
    except Incomplete as why:
        return [], [f"Structure and vectors are left out: {why}."]
    write_structure(workspace, **structure._asdict())
    try:
        if not (space := enrichments.find_space(db, installation.key, installation.embedder)):
            raise Incomplete("there are none here; `octx-sag reindex` makes them")
        vectors = local_vectors(db, space, structure)
    except Incomplete as why:
        return ["sag-structured"], [f"Vectors are left out: {why}."]
    if rules == "sag":
        write_vectors(workspace, CHUNK_ROLE, vectors, space.declaration)
    else:
        write_vectors(workspace, "chunks", vectors, shared_declaration(space))
    return ["sag-structured", "vectors"], []


def _refuse(issues: Sequence[ValidationIssue], rules: str) -> None:
    if issues:
        lines = [f"Nothing was written, since the Package would break the {rules} rules:"]
        lines += [f"  {_describe(issue)}" for issue in issues[:_SHOWN_REFUSALS]]
        if len(issues) > _SHOWN_REFUSALS:
            lines.append(f"  and {len(issues) - _SHOWN_REFUSALS:,} more")
        lines += ["--derive --documents-only exports the Markdown alone."]
        raise Refused("\n".join(lines), code=issues[0].code, path=issues[0].path)


def _describe(issue: ValidationIssue) -> str:
    where = ":".join(str(part) for part in (issue.path, issue.line) if part)
    return ": ".join(filter(None, [where, issue.record_id, issue.message]))
