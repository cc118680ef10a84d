"""Export a data source: the Package that was installed, or a Release of what the engine holds.

A data source's exports are Releases of one Asset, whose state is saved in the engine's database before the output gets
its name. So every machine gives unchanged content the same digest, and no version ever has two.
"""

import asyncio
import json
from contextlib import ExitStack
from pathlib import Path

from octx import (
    CreateResult,
    OctxPackage,
    ReleaseVersionError,
    open_octx,
    validate_octx,
    write_structure,
)
from octx_sag.engines.records import Content, content_of
from octx_sag.engines.rows import Rows
from octx_sag.engines.zleap import tables
from octx_sag.engines.zleap.access import Engine, database_of, engine_errors
from octx_sag.engines.zleap.catalog import DataSource, get_data_source
from octx_sag.engines.zleap.export_vectors import export_vectors
from octx_sag.engines.zleap.ledger import Installation, Ledger
from octx_sag.engines.zleap.lock import sole_writer
from octx_sag.errors import Refused, SagError
from octx_sag.installation.export import ExportResult
from octx_sag.installation.intake import StrPath
from octx_sag.installation.packing import Workspace, deliver, is_delivered, output_path, scratch_workspace


async def export_octx(
    engine: Engine,
    source: str,
    output: StrPath,
    *,
    derive: bool = False,
    name: str | None = None,
    version: str | None = None,
    vectors: bool = True,
) -> ExportResult:
    """Write a data source to `output`. An Installation gives back its Package; any other follows the `sag` rules.

    Args:
        source: A data source's ID or unique name, or the ID of an installed Asset.
        output: A file, or a folder for `<name>-<version>.octx`.
        derive: For an Installation, write what the engine holds now, as a Derived Asset.
        name: Defaults to the last export's, else to the data source's.
        version: Defaults to 1.0.0, then to the last export's, with the patch raised if the content has changed.
        vectors: Whether to include vectors. That takes a few calls to the embedding model.

    Raises:
        NotFound: There is no such data source.
        Refused: It is empty, or is an Installation that has been changed and needs `derive`.
        OutputExistsError: `output` holds something else.
        ReleaseVersionError: `version` is not higher than the last, and the content has changed.
    """
    with engine_errors("export"), scratch_workspace() as workspace, ExitStack() as stack:
        db = database_of(engine)
        async with sole_writer(db):
            found, ledger = await get_data_source(engine, source), await Ledger.open(db)
            rows, kept = await tables.read_rows(db, found.data_source_id), None
            if installed := found.installation:
                kept = stack.enter_context(await _kept_package(ledger, installed, workspace.path.parent))
                if not derive:
                    if name or version or not vectors:
                        raise SagError(
                            "Another name, version or set of files changes the Package, so it needs --derive."
                        )
                    return await asyncio.to_thread(_export_installed, installed, rows, kept, output)
            elif derive:
                raise SagError(f"{found.name} was not made from a Package, so there is nothing to derive it from.")
            state = await ledger.export_state(found.data_source_id)
            content = await asyncio.to_thread(_fill_workspace, workspace, found, rows, kept, state)
            notes = list(content.notes)
            if vectors:
                notes += await export_vectors(engine, rows, content, workspace.path)
            first_name = None if state or kept else found.name
            created = await asyncio.to_thread(_create, workspace, name or first_name, version)
            target = output_path(output, name or found.name, created.version)
            is_delivered(target, created.package_digest)  # refuses a taken name before the version is spent
            await ledger.create()
            await ledger.save_export_state(found.data_source_id, workspace.state())
        await asyncio.to_thread(deliver, created.output, created.package_digest, target)
    refusals = [note.message for note in created.notes if note.code == "OCTX_SAG_WOULD_REFUSE"]
    notes += [f"The SAG application would refuse it: {message}." for message in dict.fromkeys(refusals)]
    notes += [f"{note.message}." for note in created.notes if note.code == "OCTX_FIELD_NOT_KEPT"]
    capabilities = [*created.report.capabilities]
    if "vectors" not in capabilities and len({link["chunk_id"] for link in content.chunk_events}) < len(content.chunks):
        notes.append("Some chunks have no event, so readers must use the sag rules too.")
    return ExportResult(
        target, created.asset_id, created.version, created.package_digest, bool(kept), capabilities, notes
    )


async def _kept_package(ledger: Ledger, installed: Installation, folder: Path) -> OctxPackage:
    path = folder / "kept.octx"
    rules = await ledger.fetch_package(installed.package_digest, path)
    report = await asyncio.to_thread(validate_octx, path, rules=rules, expect_digest=installed.package_digest)
    if not report.format.valid:
        raise Refused(
            f"The engine's copy of {installed.name} {installed.version} is damaged. Uninstall and install it."
        )
    return open_octx(path, validate=False)


def _export_installed(installed: Installation, rows: Rows, kept: OctxPackage, output: StrPath) -> ExportResult:
    if rows != Rows() and rows.digest() != installed.content_digest:
        raise Refused(
            f"{installed.name} {installed.version} has been changed in the engine, so it is no longer that Release. "
            "Add --derive to export it as a Derived Asset.",
            code="OCTX_DERIVATION_REQUIRED",
        )
    target = output_path(output, installed.name, installed.version)
    deliver(kept.source, installed.package_digest, target)
    capabilities = [*kept.manifest.get("capabilities", ())]
    return ExportResult(target, installed.asset_id, installed.version, installed.package_digest, False, capabilities)


def _fill_workspace(
    workspace: Workspace, source: DataSource, rows: Rows, kept: OctxPackage | None, state: bytes | None
) -> Content:
    originals = list(kept.iter_documents()) if kept else []
    content = content_of(rows, source.data_source_id, originals)
    if not content.pages:
        raise Refused(f"{source.name} holds no chunk, so there is nothing to export.")
    files = dict(content.pages)
    workspace.set_origin(state=state, source_manifest=json.dumps(kept.manifest) if kept else None)
    if kept:
        others = set(kept.files) - {document.path for document in originals}
        # Extensions and navigation pages describe the documents as they were.
        described = [path for path in others if path.startswith(("knowledge/", "extensions/"))]
        if all(content.pages.get(document.path) == document.raw for document in originals):
            files |= {path: kept.read_payload(path) for path in described}
        elif described:
            content.notes.append("Left out extensions, indexes and logs, since documents were replaced or removed.")
    workspace.add(files)
    write_structure(workspace.path, **content.structure())
    return content


def _create(workspace: Workspace, name: str | None, version: str | None) -> CreateResult:
    try:
        return workspace.build(rules="sag", name=name, version=version)
    except ReleaseVersionError:
        if version:
            raise
        return workspace.build(rules="sag", name=name, bump="patch")
