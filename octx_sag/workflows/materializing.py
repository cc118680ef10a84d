"""Write a skill or a prompt to disk, byte for byte, from a carrier of this home or from an Installation."""

import os
from pathlib import Path
from typing import Literal

from octx_sag.errors import Conflict, NotFound, Refused
from octx_sag.installation.catalog import get_installation, open_installed
from octx_sag.knowledge.base import Model, json_digest
from octx_sag.knowledge.carrier_files import files_digest, main_path, main_text_of
from octx_sag.knowledge.carriers import CarrierFile, CarrierVersion, FileEntry, Kind
from octx_sag.knowledge.extension import CarrierRecord
from octx_sag.storage.carriers import put_copy
from octx_sag.storage.home import Home
from octx_sag.workflows.carrier_copies import write_copy
from octx_sag.workflows.carriers import get_carrier, get_version, version_files
from octx_sag.workflows.installed import read_carrier, read_files

Origin = Literal["local", "installed"]


class Materialization(Model):
    """A carrier, and where it goes.

    Attributes:
        release: The installed Release that it comes from, if it does.
        text: The skill's `SKILL.md`, or the prompt.
        token: Pass a dry run's token to write exactly what it showed.
        written: False for a dry run, and when the same files were there already.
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

    Args:
        carrier: A carrier of this home, or an installed Asset. Give the `origin` if it names both.
        number: The version of a local carrier. The default is the newest.

    Raises:
        Refused: It is a collection, or the Package's digests, paths or frontmatter are wrong.
        SagError: Something else is at that place.
    """
    if number is not None and origin == "installed":
        raise Refused("An Installation gives its current Release. Roll it back to get an earlier one.")
    origin = origin or ("local" if number is not None else _origin_of(home, carrier))
    record: CarrierVersion | CarrierRecord
    if origin == "local":
        record = get_version(home, carrier, number)
        files, release, number = version_files(home, record), None, record.number
    else:
        with open_installed(home, carrier) as package:
            record = read_carrier(package)
            files, release, number = read_files(package, record), package.manifest["release"]["version"], record.version
    main = main_path(record.kind, record.name)
    if not main:
        raise Refused(f"{record.name!r} is a collection, which has no files. Search it, or read its documents.")
    entries = [file.entry() for file in files]
    token = json_digest([entry.to_dict() for entry in entries])[-16:]
    if expected is not None and expected != token:
        raise Conflict(f"{record.name!r} has changed since it was shown. Nothing was written.")
    target = Path(destination).resolve() / (record.name if record.kind == "skill" else main)
    return Materialization(
        name=record.name,
        kind=record.kind,
        description=record.description,
        origin=origin,
        carrier_version=number,
        release=release,
        path=str(target),
        files=entries,
        text=main_text_of(next(file for file in files if file.path == main)),
        token=token,
        written=not dry_run and _write(home, record, files, target),
    )


def _write(home: Home, record: CarrierVersion | CarrierRecord, files: list[CarrierFile], target: Path) -> bool:
    # The write lock also keeps two writers from both finding the place unused.
    with home.write() as db:
        written = write_copy(target, record.kind, record.name, files)
        if isinstance(record, CarrierVersion):
            put_copy(db, record.carrier_id, str(target), files_digest(files))
    return written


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
    raise NotFound(f"{name!r} names both a local carrier and an Installation. Say which: --local or --installed.")
