"""Export an Installation: the Package as it was installed, or a Derived Asset with Locally Rebuilt Data."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from octx import (
    OctxPackage,
    OutputExistsError,
    ValidationIssue,
    create_octx,
    sag_refusals,
    validate_octx,
    write_structure,
    write_vectors,
)
from octx.staging import staged_file
from octx_sag.errors import Refused, SagError
from octx_sag.indexing.rows import CHUNK_ROLE
from octx_sag.indexing.vectors import shared_declaration
from octx_sag.installation.intake import Intake, StrPath, take_kept
from octx_sag.installation.local_structure import Incomplete, local_structure, local_vectors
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
) -> ExportResult:
    """Write the Release that serves to `output`, with the same digest and no local data.

    Args:
        derive: Write a Derived Asset instead, with the structure and vectors that are complete under `rules`.
        documents_only: Leave out structure, vectors and extensions. If the Package has any, this needs `derive`.
        rules: `core` or `sag`; defaults to `OCTX_RULES`, else to the set that the Release was installed under.
            Asking for `sag` also holds the result to the SAG application's limits.

    Raises:
        NotFound: The Asset is not installed.
        OutputExistsError: `output` holds something else.
        Refused: The result would break the rules that were asked for, or the kept Package is damaged.
    """
    output, asked = Path(output).absolute(), rules or os.environ.get("OCTX_RULES")
    if asked not in (None, "", "core", "sag"):
        raise SagError(f"{asked!r} is not a rule set: choose core or sag.")
    with home.read() as db:
        installation = installations.resolve(db, asset)
        release = installation.release
        path = kept_path(home, release.package_digest)
        with take_kept(path, release, asked or release.rules) as kept:
            if not derive:
                return _export_installed(installation, kept, output, documents_only, asked)
            if os.path.lexists(output):
                raise OutputExistsError(f"{output} exists, and a Derived Asset is new each time.", path=str(output))
            with tempfile.TemporaryDirectory(prefix="octx-export-") as folder:
                return _export_derived(db, installation, kept, Path(folder), output, documents_only, asked)


def _export_installed(
    installation: Installation, kept: Intake, output: Path, documents_only: bool, asked: str | None
) -> ExportResult:
    release, report = installation.release, kept.candidate.report
    if documents_only and not all(path.startswith("knowledge/") for path in kept.package.files):
        raise SagError("Leaving files out changes the Package, so --documents-only needs --derive.")
    if asked:
        errors = [issue for issue in report.issues if issue.severity == "error"]
        _refuse(errors or (sag_refusals(kept.package) if asked == "sag" else ()), asked)
    if not os.path.lexists(output):
        kept.copy_to(output)
    elif validate_octx(output).package_digest != release.package_digest:
        raise OutputExistsError(f"{output} exists, and is not this Package.", path=str(output))
    notes = [f"Its {name} layer is invalid, as it came." for name, layer in report.layers if layer.valid is False]
    digest = release.package_digest
    return ExportResult(output, release.asset_id, release.version, digest, False, [*report.capabilities], notes)


def _export_derived(
    db: sqlite3.Connection,
    installation: Installation,
    kept: Intake,
    folder: Path,
    output: Path,
    documents_only: bool,
    asked: str | None,
) -> ExportResult:
    workspace, rules = folder / "workspace", kept.candidate.report.rules
    _unpack(kept.package, workspace, ("knowledge/",) if documents_only else ("knowledge/", "extensions/"))
    capabilities, notes = ([], []) if documents_only else _write_layers(db, installation, kept, workspace, rules)
    created = create_octx(
        workspace,
        output=folder / "derived.octx",
        derive=True,
        capabilities=dict.fromkeys(capabilities, "0.1"),
        rules=rules,
    )
    refusals = [note for note in created.notes if note.code == "OCTX_SAG_WOULD_REFUSE"]
    if asked == "sag":
        _refuse(refusals, asked)
    notes += [f"The SAG application would refuse it: {_describe(issue)}." for issue in refusals[:_SHOWN_REFUSALS]]
    if rules == "core" and "vectors" in capabilities:
        notes.append("`--rules sag` writes vectors in the layout that SAG and PyPI octx 0.1.6 read.")
    with staged_file(output) as copy, open(created.output, "rb") as original:
        shutil.copyfileobj(original, copy, 1 << 20)
    return ExportResult(output, created.asset_id, created.version, created.package_digest, True, capabilities, notes)


def _unpack(package: OctxPackage, workspace: Path, folders: tuple[str, ...]) -> None:
    for path in package.files:
        if path.startswith(folders):
            (workspace / path).parent.mkdir(parents=True, exist_ok=True)
            # "x" refuses two names that this file system takes for one.
            with package.open_payload(path) as original, open(workspace / path, "xb") as copy:
                shutil.copyfileobj(original, copy)
    (workspace / "manifest.json").write_text(json.dumps(package.manifest), "utf-8")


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
        lines += [f"  and {len(issues) - _SHOWN_REFUSALS:,} more"] if len(issues) > _SHOWN_REFUSALS else []
        lines += ["--derive --documents-only exports the Markdown alone."]
        raise Refused("\n".join(lines), code=issues[0].code, path=issues[0].path)


def _describe(issue: ValidationIssue) -> str:
    where = ":".join(str(part) for part in (issue.path, issue.line) if part)
    return ": ".join(filter(None, [where, issue.record_id, issue.message]))
