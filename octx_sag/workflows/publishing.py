"""Publish a carrier version as a Release of the carrier's Asset.

The Package is built in a scratch workspace. One transaction then stores it, with the Asset's state and the Release,
and only after that does the output get its name. So wherever a run dies, no Package exists that the home does not
know, and running it again gives the same Release.
"""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from octx import open_octx, sag_refusals, write_structure
from octx.staging import staged_file
from octx_sag.errors import Conflict, Refused
from octx_sag.installation.packing import asked_rules, is_delivered, output_path, scratch_workspace
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.carriers import CarrierFile, CarrierVersion, Pin, Release
from octx_sag.knowledge.extension import FILES_FOLDER, RelationRecord
from octx_sag.knowledge.hidden_text import refuse_hidden
from octx_sag.knowledge.inheritance import without_attachments
from octx_sag.knowledge.items import Revision
from octx_sag.knowledge.outgoing import refuse_credentials
from octx_sag.knowledge.releases import Bump, Payload, Selected, choose_version, payload_for
from octx_sag.storage import releases as store
from octx_sag.storage.carriers import carrier_id, inherited_files
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.storage.items import load_revision
from octx_sag.workflows.carriers import get_version, version_files
from octx_sag.workflows.pinning import ties_of
from octx_sag.workflows.reminders import carrier_reminders
from octx_sag.workflows.writes import replayable

_SHOWN_TEXT_BYTES = 2**20


class OutgoingFile(Model):
    """A file that would leave the home. `text` is None for one that is not UTF-8, or is over 1 MiB."""

    path: str
    size: int
    sha256: str
    text: str | None


class ReleasePreview(Model):
    """Everything that publishing would put in the Package. Prose and assets can hold secrets, so read it.

    Attributes:
        token: Pass it when publishing, to publish exactly this.
        created: False if an existing Release has this content, and would be written again.
        superseded_by: The last Release's version, if that holds a later saved version than this one.
        structure: The records of `sag-structured`, by file, or None with the reason in `structure_left_out`.
    """

    name: str
    carrier_version: int
    version: str
    token: str
    created: bool
    superseded_by: str | None
    files: list[OutgoingFile]
    structure: dict[str, list[dict[str, object]]] | None
    structure_left_out: str | None
    notes: list[str]


class Publication(Model):
    """A Release and where its Package was written. `structure` counts the records, by file."""

    name: str
    carrier_version: int
    asset_id: str
    version: str
    package_digest: str
    created: bool
    output: str
    files: list[str]
    structure: dict[str, int] | None
    structure_left_out: str | None
    notes: list[str]


class _Plan(NamedTuple):
    carrier: CarrierVersion
    payload: Payload
    content_digest: str
    version: str
    rules: str
    existing: Release | None
    superseded_by: str | None

    @property
    def token(self) -> str:
        return hashlib.sha256(f"{self.version} {self.content_digest}".encode()).hexdigest()[:16]


def preview_release(
    home: Home,
    carrier: str,
    *,
    number: int | None = None,
    version: str | None = None,
    bump: Bump | None = None,
    rules: str | None = None,
) -> ReleasePreview:
    """What `publish_carrier` would publish. Only the IDs that it shows are stored, so that they hold."""
    plan = _plan(home, carrier, number, version, bump, rules)
    return ReleasePreview(
        name=plan.carrier.name,
        carrier_version=plan.carrier.number,
        version=plan.version,
        token=plan.token,
        created=not plan.existing,
        superseded_by=plan.superseded_by,
        files=[_outgoing(path, data) for path, data in plan.payload.files.items()],
        structure=vars(plan.payload.structure) if plan.payload.structure else None,
        structure_left_out=plan.payload.structure_left_out,
        notes=_notes(home, plan),
    )


def publish_carrier(
    home: Home,
    carrier: str,
    *,
    output: str | os.PathLike[str] | None = None,
    number: int | None = None,
    version: str | None = None,
    bump: Bump | None = None,
    rules: str | None = None,
    expected: str | None = None,
    request_id: str | None = None,
) -> Publication:
    """Publish a carrier version, and write the Package. Unchanged content reuses its Release.

    Args:
        output: A file, or a folder for `<name>-<version>.octx`. The default is the current folder.
        number: The carrier version. The default is the newest.
        version: The Release's version: 1.0.0 at first. After a change, give a higher one or a `bump`.
        rules: `core` or `sag`. The default is `OCTX_RULES`, else `core`.
        expected: A preview's token.
        request_id: A repeat with the same ID gives the same Release, though the carrier has moved on.

    Raises:
        Refused: A revision is no longer retained, the content needs a higher version, or it holds a credential or
            hidden Unicode.
        Conflict: The content is not what was previewed.
        OutputExistsError: `output` holds something else.
    """
    with _publishing(home) as scratch:
        if request_id is not None:
            number = _asked_number(home, carrier, number, version, bump, rules, expected, request_id=request_id)
        plan = _plan(home, carrier, number, version, bump, rules)
        if expected is not None and expected != plan.token:
            raise Conflict(
                f"{plan.carrier.name!r} has changed since that preview. Nothing was published: preview again."
            )
        target = output_path(output, plan.carrier.name, plan.version)
        is_there = is_delivered(target, plan.existing.package_digest if plan.existing else None)
        not_kept = [] if is_there else _write_release(home, plan, scratch, target)
        with open_octx(target, validate=False) as package:
            manifest, files = package.manifest, list(package.files)
            refusals = [issue.message for issue in sag_refusals(package)]
    structure = plan.payload.structure
    return Publication(
        name=plan.carrier.name,
        carrier_version=plan.carrier.number,
        asset_id=manifest["asset"]["id"],
        version=plan.version,
        package_digest=manifest["release"]["package_digest"],
        created=not plan.existing,
        output=str(target),
        files=files,
        structure={name: len(records) for name, records in vars(structure).items()} if structure else None,
        structure_left_out=plan.payload.structure_left_out,
        notes=[*_notes(home, plan), *not_kept, *refusals],
    )


def list_releases(home: Home, carrier: str) -> list[Release]:
    """Every attempt to publish the carrier, oldest first."""
    with home.read() as db:
        return store.releases(db, carrier_id(db, carrier))


@replayable("publish_carrier")
def _asked_number(home: Home, carrier: str, number: int | None, *options: str | None, request_id: str | None) -> int:
    """The saved version that a request is about. Publishing one again reuses its Release, so that is all to keep."""
    return get_version(home, carrier, number).number


@contextmanager
def _publishing(home: Home) -> Iterator[Path]:
    """Be the home's one publisher, with an empty scratch folder. Other writers are not held up."""
    home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch = home.path / "publishing"
    with FileLock(home.path / "publishing.lock"):
        # Whatever is left belongs to a process that died.
        shutil.rmtree(scratch, ignore_errors=True)
        with home.write() as db:
            store.fail(db, "The process ended before the Release was ready.")
        try:
            yield scratch
        except BaseException as error:
            # On a full disk this fails too, and the next publisher does it.
            with suppress(sqlite3.Error, OSError), home.write() as db:
                store.fail(db, str(error) or type(error).__name__)
            raise
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _plan(
    home: Home, carrier: str, number: int | None, version: str | None, bump: Bump | None, rules: str | None
) -> _Plan:
    rules = asked_rules(rules) or "core"
    with home.write() as db:
        saved = get_version(home, carrier, number)
        ties = ties_of(home, saved)
        selection = [
            Selected(pin, _retained(db, pin).content, ties.entities.get(pin.knowledge_id, {})) for pin in saved.pins
        ]
        relations = [RelationRecord(**dict(relation)) for relation in ties.relations]
        stable_id = store.StableIds(db, saved.carrier_id)
        chosen = {pin.knowledge_id for pin in saved.pins}
        gone = {document_id for key, document_id in stable_id.of_kind("document").items() if key not in chosen}
        inherited = without_attachments(inherited_files(db, saved.carrier_id), gone)
        files = version_files(home, saved)
        payload = payload_for(saved, files, selection, relations, inherited, stable_id, rules)
        ready = [release for release in store.releases(db, saved.carrier_id) if release.status == "ready"]
        digest = payload.digest()
        version = choose_version(ready, digest, version, bump)
    _check_outgoing(saved.name, payload, files)
    existing = next((release for release in ready if release.version == version), None)
    superseded_by = ready[-1].version if ready and ready[-1].carrier_version > saved.number else None
    return _Plan(saved, payload, digest, version, rules, existing, superseded_by)


def _retained(db: sqlite3.Connection, pin: Pin) -> Revision:
    revision = load_revision(db, pin.knowledge_id, pin.revision)
    if revision.status != "retained":
        raise Refused(
            f"Revision {pin.revision} of {pin.title!r} ({short_id(pin.knowledge_id)}) is not retained, so it cannot be "
            "published. Retain it, or save a version without it."
        )
    return revision


def _check_outgoing(name: str, payload: Payload, files: list[CarrierFile]) -> None:
    """Stop for a credential anywhere in the Package, and for hidden Unicode in what an assistant will follow."""
    own = {file.path: file.data for file in files}
    refuse_hidden(repr(name), own)
    # The carrier's own files come first, since that is where the text is mended.
    refuse_credentials(name, own)
    others = {path: data for path, data in payload.files.items() if not path.startswith(f"{FILES_FOLDER}/")}
    if payload.structure:
        others["data/entities.jsonl"] = "\n".join(map(json.dumps, payload.structure.entities)).encode()
    refuse_credentials(name, others)


def _notes(home: Home, plan: _Plan) -> list[str]:
    found = carrier_reminders(home, plan.carrier.carrier_id, plan.carrier.number)
    notes = [f"{reminder.title}: {reminder.message}" for reminder in found.reminders]
    notes += [f"{path} has edits that were not saved, and are not published." for path in found.edited_copies]
    if plan.superseded_by:
        older = f"Release {plan.superseded_by} holds a later saved version than {plan.carrier.number}."
        notes.append(older if plan.existing else f"{older} Those who install {plan.version} get the older content.")
    structure = plan.payload.structure
    if structure and len({each["chunk_id"] for each in structure.chunk_events}) < len(structure.chunks):
        notes.append("Some Chunks have no Event, so readers must use the sag rules too.")
    return notes


def _outgoing(path: str, data: bytes) -> OutgoingFile:
    text = None
    with suppress(UnicodeError):
        text = data.decode() if len(data) <= _SHOWN_TEXT_BYTES else None
    return OutgoingFile(path=path, size=len(data), sha256=hashlib.sha256(data).hexdigest(), text=text)


def _write_release(home: Home, plan: _Plan, scratch: Path, target: Path) -> list[str]:
    """Write the Package, and return a note for each field of its origin's manifest that it does not keep."""
    key = plan.carrier.carrier_id
    if plan.existing:
        with home.read() as db, staged_file(target) as output:
            output.write(store.package_bytes(db, key, plan.version))
        return []
    with home.write() as db:
        store.begin(db, key, plan.version, plan.carrier.number, plan.content_digest, now())
        state, source_manifest = store.asset_origin(db, key)
    with scratch_workspace(scratch) as workspace:
        workspace.set_origin(state=state, source_manifest=source_manifest)
        workspace.add(plan.payload.files)
        if plan.payload.structure:
            write_structure(workspace.path, **vars(plan.payload.structure))
        result = workspace.build(rules=plan.rules, name=plan.carrier.name, version=plan.version)
        package, state = result.output.read_bytes(), workspace.state()
    with staged_file(target) as output:
        output.write(package)
        output.flush()
        with home.write() as db:
            # Someone may have discarded a revision while the Package was being built.
            for pin in plan.carrier.pins:
                _retained(db, pin)
            store.finish(db, key, result.asset_id, result.package_digest, package, state)
    return [note.message for note in result.notes if note.code == "OCTX_FIELD_NOT_KEPT"]
