"""Write a skill or a prompt to disk, byte for byte, from a carrier of this home or from an Installation."""

import itertools
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from octx import OctxError
from octx.staging import staged_file
from octx_sag.errors import Conflict, NotFound, Refused, SagError
from octx_sag.installation.catalog import get_installation, list_releases, open_installed
from octx_sag.knowledge.base import Model, json_digest
from octx_sag.knowledge.carrier_files import as_skill, files_digest, main_path, main_text_of
from octx_sag.knowledge.carriers import CarrierFile, CarrierVersion, FileEntry, Kind, Use
from octx_sag.knowledge.extension import CarrierRecord
from octx_sag.knowledge.hidden_text import refuse_hidden
from octx_sag.skills.changes import SkillChange, file_diff
from octx_sag.skills.folders import locked_ledger
from octx_sag.skills.ledger import Ledger, ledger_path, load_ledger
from octx_sag.skills.reading import read_carrier, read_files
from octx_sag.skills.steps import Offer, Step, carry_out, decide
from octx_sag.storage.carriers import add_use, copies, put_copy, uses
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.workflows.carrier_copies import read_copy
from octx_sag.workflows.carriers import get_carrier, get_version, list_versions, version_files
from octx_sag.workflows.writes import actor_or_user

Origin = Literal["local", "installed"]


class Materialization(Model):
    """A carrier, and where it goes.

    Attributes:
        release: The installed Release that it comes from, if it does.
        text: The skill's `SKILL.md`, or the prompt.
        token: Pass a dry run's token to write exactly what it showed.
        written: False for a dry run, and when the same files were there already.
        changes: If it replaces another version: what happens to each file that differs.
        diff: A unified diff from that version.
    """

    name: str
    kind: Kind
    description: str
    origin: Origin
    carrier_version: int
    release: str | None
    path: str
    files: list[FileEntry]
    text: str
    token: str
    written: bool
    changes: dict[str, str]
    diff: str


class _Chosen(NamedTuple):
    owner: str
    record: CarrierVersion | CarrierRecord
    files: list[CarrierFile]
    number: int
    release: str | None


def materialize_carrier(
    home: Home,
    carrier: str,
    destination: str | os.PathLike[str],
    *,
    origin: Origin | None = None,
    number: int | None = None,
    dry_run: bool = False,
    expected: str | None = None,
) -> Materialization:
    """Write `<destination>/<name>/` for a skill, or `<destination>/<name>.md` for a prompt. Nothing is run.

    Another version of the carrier is replaced in one step, if nobody has changed it.

    Args:
        carrier: A carrier of this home, or an installed Asset. Give the `origin` if it names both.
        number: The version of a local carrier. The default is the newest.

    Raises:
        Refused: It is a collection or holds hidden Unicode, or the Package's digests, paths or frontmatter are wrong.
        SagError: Something else, or an edited copy, is at that place. The message says what differs.
    """
    if number is not None and origin == "installed":
        raise Refused("An Installation gives its current Release. Roll it back to get an earlier one.")
    origin = origin or ("local" if number is not None else _origin_of(home, carrier))
    chosen = _local(home, carrier, number) if origin == "local" else _installed(home, carrier, None)
    record, files = chosen.record, chosen.files
    main = main_path(record.kind, record.name)
    if not main:
        raise Refused(f"{record.name!r} is a collection, which has no files. Search it, or read its documents.")
    refuse_hidden(repr(record.name), {file.path: file.data for file in files})
    entries = [file.entry() for file in files]
    token = json_digest([entry.to_dict() for entry in entries])[-16:]
    if expected is not None and expected != token:
        raise Conflict(f"{record.name!r} has changed since it was shown. Nothing was written.")

    target = Path(destination).expanduser().resolve() / (record.name if record.kind == "skill" else main)
    write = _write_skill if record.kind == "skill" else _write_prompt
    versions = itertools.chain(_saved_copy(home, record, target), _every_version(home, carrier, origin))
    change = write(home, target, chosen, versions, dry_run)
    if isinstance(record, CarrierVersion) and not dry_run:
        _remember(home, record, files, target, is_new=bool(change))
    return Materialization(
        name=record.name,
        kind=record.kind,
        description=record.description,
        origin=origin,
        carrier_version=chosen.number,
        release=chosen.release,
        path=str(target),
        files=entries,
        text=main_text_of(next(file for file in files if file.path == main)),
        token=token,
        written=bool(change) and not dry_run,
        changes=change.files if change else {},
        diff=change.diff if change else "",
    )


def _local(home: Home, carrier: str, number: int | None) -> _Chosen:
    version = get_version(home, carrier, number)
    return _Chosen(version.carrier_id, version, version_files(home, version), version.number, None)


def _installed(home: Home, asset: str, release: str | None) -> _Chosen:
    with open_installed(home, asset, release) as package:
        record, manifest = read_carrier(package), package.manifest
        files = read_files(package, record)
    return _Chosen(manifest["asset"]["id"], record, files, record.version, manifest["release"]["version"])


def _every_version(home: Home, carrier: str, origin: Origin) -> Iterator[list[CarrierFile]]:
    """The files of each saved version, or of each kept Release. A copy that equals one of them holds no edit."""
    if origin == "local":
        yield from (version_files(home, version) for version in reversed(list_versions(home, carrier)))
        return
    for release in reversed(list_releases(home, carrier)):
        # An earlier Release may be pruned, or may not have been a carrier.
        with suppress(OctxError, OSError):
            yield _installed(home, carrier, release.package_digest).files


def _saved_copy(home: Home, record: CarrierVersion | CarrierRecord, target: Path) -> Iterator[list[CarrierFile]]:
    """The files at `target`, if we wrote there once and a version has since been saved from exactly them."""
    if not isinstance(record, CarrierVersion):
        return
    with home.read() as db:
        digest = copies(db, record.carrier_id).get(str(target))
        is_ours = any(use.how == "materialized" and use.where == str(target) for use in uses(db, record.carrier_id))
    if is_ours:
        with suppress(Refused):
            files = read_copy(target, record.kind, record.name).files
            if files_digest(files) == digest:
                yield files


def _write_skill(
    home: Home, target: Path, chosen: _Chosen, versions: Iterator[list[CarrierFile]], dry_run: bool
) -> SkillChange | None:
    skill = as_skill(chosen.record.name, chosen.files)
    offer = Offer(
        chosen.owner, skill.digest(), lambda: skill, lambda: (as_skill(skill.name, each) for each in versions)
    )

    def step_for(ledger: Ledger) -> Step:
        entry = ledger.folders.get(str(target))
        # Another carrier of the same name may have written the folder.
        return decide(target, entry if entry and entry.package == offer.package else None, offer)

    ledger_file = ledger_path(home.path, None)
    if dry_run:
        change = step_for(load_ledger(ledger_file)).change
    else:
        with locked_ledger(ledger_file) as ledger:
            changes = carry_out([step_for(ledger)], ledger, ledger_file)
        change = changes[0] if changes else None
    if change and change.action in ("edited", "foreign"):
        raise _occupied(target, change.files)
    return change


def _write_prompt(
    home: Home, target: Path, chosen: _Chosen, versions: Iterator[list[CarrierFile]], dry_run: bool
) -> SkillChange | None:
    name, data = chosen.record.name, chosen.files[0].data
    change = SkillChange("added", str(target), name)
    if os.path.lexists(target):
        found = target.read_bytes() if target.is_file() and not target.is_symlink() else None
        if found == data:
            return None
        if found is None or all(files[0].data != found for files in versions if files):
            raise _occupied(target, {target.name: "changed"})
        diff = "\n".join(file_diff(target.name, found, data))
        change = SkillChange("upgraded", str(target), name, {target.name: "changed"}, diff)
    if not dry_run:
        with staged_file(target) as output:
            output.write(data)
    return change


def _occupied(target: Path, differences: dict[str, str]) -> SagError:
    lines = [f"{target} exists and holds something else. Move it away, or choose another folder. It differs in:"]
    lines += [f"  {what}: {path}" for path, what in list(differences.items())[:20]]
    return SagError("\n".join(lines), code="OCTX_OUTPUT_EXISTS", path=str(target))


def _remember(home: Home, version: CarrierVersion, files: list[CarrierFile], target: Path, *, is_new: bool) -> None:
    use = Use(
        carrier_id=version.carrier_id,
        number=version.number,
        how="materialized",
        where=str(target),
        note="",
        actor=actor_or_user(None),
        used_at=now(),
    )
    with home.write() as db:
        put_copy(db, version.carrier_id, str(target), files_digest(files))
        if is_new:
            add_use(db, use)


def _origin_of(home: Home, name: str) -> Origin:
    try:
        get_carrier(home, name)
    except NotFound as no_carrier:
        try:
            get_installation(home, name)
        except NotFound as no_installation:
            raise NotFound(f"{no_carrier.message} {no_installation.message}") from None
        return "installed"
    try:
        get_installation(home, name)
    except NotFound:
        return "local"
    raise NotFound(f"{name!r} names both a local carrier and an Installation. Say which: local or installed.")
