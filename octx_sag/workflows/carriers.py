"""Preview, save and read carriers. A `carrier` argument is a name, or a full or short ID. No model is called."""

import os
from typing import get_args

from octx_sag.errors import Conflict, Refused
from octx_sag.knowledge.carrier_files import (
    check_name,
    files_digest,
    main_path,
    main_text_of,
)
from octx_sag.knowledge.carriers import (
    Carrier,
    CarrierChange,
    CarrierFile,
    CarrierPreview,
    CarrierVersion,
    Kind,
)
from octx_sag.knowledge.generation import Generated, generate_version, pins_for, preview_of
from octx_sag.knowledge.skill_rules import read_instructions
from octx_sag.storage import carriers as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.workflows.carrier_copies import edited_copies
from octx_sag.workflows.pinning import present_ties, ties_of
from octx_sag.workflows.selection import select_items
from octx_sag.workflows.writes import actor_or_user, check_version, replayable


def preview_new_carrier(home: Home, name: str, kind: Kind, change: CarrierChange) -> CarrierPreview:
    """What `create_carrier` would save. Nothing changes."""
    return _plan(home, name, kind, None, change, None)[0]


@replayable("create_carrier")
def create_carrier(
    home: Home,
    name: str,
    kind: Kind,
    change: CarrierChange,
    *,
    expected: str | None = None,
    read_from: str | None = None,
    actor: str | None = None,
    request_id: str | None = None,
) -> CarrierVersion:
    """Save version 1 of a new carrier. The arguments after `change` are those of `save_carrier`."""
    return _save(home, name, kind, None, change, expected, read_from, actor)


def preview_carrier(
    home: Home, carrier: str, change: CarrierChange | None = None, *, expected_version: int | None = None
) -> CarrierPreview:
    """What `save_carrier` would save. Nothing changes.

    Raises:
        Refused: An item is not retained, or a file breaks the format.
        Conflict: `expected_version` is not the newest, the markers are broken, or the text between them was edited.
    """
    change = change or CarrierChange()
    with home.read():
        baseline = _baseline(home, carrier, expected_version)
        preview, _ = _plan(home, baseline.name, baseline.kind, baseline, change, None)
    edited = edited_copies(home, baseline.carrier_id, baseline.kind, baseline.name) if change.files is None else []
    warnings = [f"{path} has edits that this version would not hold." for path in edited]
    return preview.model_copy(update={"warnings": [*preview.warnings, *warnings]})


@replayable("save_carrier")
def save_carrier(
    home: Home,
    carrier: str,
    change: CarrierChange | None = None,
    *,
    expected: str,
    expected_version: int | None = None,
    read_from: str | None = None,
    actor: str | None = None,
    request_id: str | None = None,
) -> CarrierVersion:
    """Save a previewed change as the next version. If it changes nothing, the newest version is returned.

    Args:
        expected: The preview's token.
        expected_version: The number of the version that the change was written against.
        read_from: The path that `change.files` came from, so that later edits there are flagged.

    Raises:
        Conflict: A revision, decision, label, file or the baseline has changed since the preview.
    """
    baseline = _baseline(home, carrier, expected_version)
    return _save(home, baseline.name, baseline.kind, baseline, change or CarrierChange(), expected, read_from, actor)


def list_carriers(home: Home) -> list[Carrier]:
    """Every carrier, by name."""
    with home.read() as db:
        return store.carriers(db)


def get_carrier(home: Home, carrier: str) -> Carrier:
    """One carrier."""
    with home.read() as db:
        return store.carriers(db, store.carrier_id(db, carrier))[0]


def get_version(home: Home, carrier: str, number: int | None = None) -> CarrierVersion:
    """The version with this number, else the newest."""
    with home.read() as db:
        return store.load_version(db, carrier, number)


def named_version(home: Home, name: str) -> CarrierVersion:
    """The version that `CARRIER@NUMBER` or `CARRIER` names."""
    carrier, _, number = name.rpartition("@")
    if carrier and number.isdecimal() and len(number) < 10:
        return get_version(home, carrier, int(number))
    return get_version(home, name)


def list_versions(home: Home, carrier: str) -> list[CarrierVersion]:
    """Every version, oldest first."""
    with home.read():
        return [get_version(home, carrier, number + 1) for number in range(get_carrier(home, carrier).version)]


def version_files(home: Home, version: CarrierVersion) -> list[CarrierFile]:
    """A version's files, byte for byte."""
    with home.read() as db:
        return [store.load_file(db, entry) for entry in version.files]


def main_text(home: Home, carrier: str, number: int | None = None) -> str:
    """A skill's `SKILL.md`, or a prompt."""
    version = get_version(home, carrier, number)
    if version.kind == "collection":
        raise Refused(f"{version.name!r} is a collection, which has no files.")
    with home.read() as db:
        main = next(entry for entry in version.files if entry.path == main_path(version.kind, version.name))
        return main_text_of(store.load_file(db, main))


def check_unused_name(home: Home, name: str) -> None:
    """Refuse a name that a new carrier cannot have."""
    check_name(name)
    with home.read() as db:
        if store.id_for_name(db, name):
            raise Conflict(f"There is already a carrier called {name!r}.")


def _baseline(home: Home, carrier: str, expected_version: int | None) -> CarrierVersion:
    baseline = get_version(home, carrier)
    if expected_version is not None:
        check_version(f"The carrier {baseline.name!r}", expected_version, baseline.number)
    return baseline


def _save(
    home: Home,
    name: str,
    kind: Kind,
    baseline: CarrierVersion | None,
    change: CarrierChange,
    expected: str | None,
    read_from: str | None,
    actor: str | None,
) -> CarrierVersion:
    with home.write() as db:
        preview, generated = _plan(home, name, kind, baseline, change, actor)
        if expected is not None and expected != preview.token:
            raise Conflict(
                f"{name!r} or its knowledge has changed since that preview. Nothing was saved: preview again."
            )
        if preview.changed:
            store.add_version(db, *generated)
        version = baseline if baseline and not preview.changed else generated.version
        if read_from and change.files is not None:
            store.put_copy(db, version.carrier_id, os.path.realpath(read_from), files_digest(change.files))
        return version


def _plan(
    home: Home, name: str, kind: Kind, baseline: CarrierVersion | None, change: CarrierChange, actor: str | None
) -> tuple[CarrierPreview, Generated]:
    if kind not in get_args(Kind):
        raise Refused(f"A carrier is a skill, a prompt or a collection, not {kind!r}.")
    main = main_path(kind, name)
    with home.read() as db:
        if not baseline:
            check_unused_name(home, name)
        items, warnings = select_items(
            home, kind, baseline.pins if baseline else [], change, has_own_files=bool(baseline or change.files)
        )
        blank = [CarrierFile(path=main, data=f"# {name}\n".encode())] if main else []
        before = version_files(home, baseline) if baseline else []
        known_sections = store.section_digests(db, baseline.carrier_id) if baseline and baseline.pins else None
        ties, ties_before = present_ties(home, pins_for(items)), ties_of(home, baseline) if baseline else None
    generated = generate_version(
        name,
        kind,
        items,
        (before or blank) if change.files is None else change.files,
        ties=ties,
        description=change.description,
        baseline=baseline,
        known_sections=known_sections,
        actor=actor_or_user(actor),
        created_at=now(),
    )
    warnings += _overruled_description(main, name, change, baseline)
    return preview_of(generated, baseline, before, ties_before, items, warnings), generated


def _overruled_description(
    main: str | None, name: str, change: CarrierChange, baseline: CarrierVersion | None
) -> list[str]:
    """A warning if the text brings a new description, and the one given beside it takes its place."""
    file = next((each for each in change.files or () if each.path == main), None)
    if not (file and change.description):
        return []
    typed = read_instructions(file.path, file.data, name).description
    if typed in ("", change.description.strip(), baseline.description if baseline else None):
        return []
    return [f"The description in {file.path}, {typed!r}, is replaced by the one given beside it."]
