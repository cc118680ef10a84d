"""`octx-sag carrier`: make skills, prompts and collections from retained knowledge, and keep them current."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypedDict, Unpack

import click

from octx_sag.cli.carrier_releases import derive, inspect, materialize, publish, releases
from octx_sag.cli.common import emit, notify, with_home
from octx_sag.cli.confirming import confirm_shown
from octx_sag.cli.editing import editor
from octx_sag.cli.options import together, version_option, yes_option
from octx_sag.cli.tables import columns
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.carriers import CarrierChange, CarrierPreview, CarrierVersion, Kind, Pin, Replacement


@click.group(commands=[publish, releases, materialize, inspect, derive])
def carrier() -> None:
    """Make skills, prompts and collections from knowledge, and publish them.

    A CARRIER is a name or an ID.
    """


class _ChangeOptions(TypedDict):
    """The options that are fields of a `CarrierChange`."""

    add: tuple[str, ...]
    topic: str | None
    tags: tuple[str, ...]
    objects: tuple[str, ...]
    remove: tuple[str, ...]
    description: str | None


_change_options = together(
    click.option("--item", "--add", "add", multiple=True, metavar="ITEM", help="Add this item."),
    click.option("--topic", help="Add the retained items of this topic. With --tag, those that have both."),
    click.option("--tag", "tags", multiple=True, help="Add the retained items that have this tag."),
    click.option("--object", "objects", multiple=True, help="Add the retained items about this library object."),
    click.option("--remove", multiple=True, metavar="ITEM", help="Leave this item out."),
    click.option("--description", help="What it does, and when to use it."),
    click.option(
        "--from",
        "source",
        type=click.Path(exists=True),
        help="Take manual text and assets from this skill folder or prompt file.",
    ),
)


@carrier.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(["skill", "prompt", "collection"]),
    default="skill",
    show_default=True,
    help="What to make.",
)
@_change_options
@click.option("--dry-run", is_flag=True, help="Only show what would be saved.")
@yes_option
@with_home
def create(
    home: Home, name: str, kind: "Kind", source: str | None, dry_run: bool, yes: bool, **options: Unpack[_ChangeOptions]
) -> None:
    """Save version 1 of a new carrier.

    \b
    octx-sag carrier create retries --topic HTTP --description "Retry failed calls. Use when writing a client."
    octx-sag carrier create pdf --from skills/pdf    # with no items, the skill is adopted as it is
    """
    from octx_sag.workflows.carriers import create_carrier, preview_new_carrier

    change, read_from = _change(name, kind, source, options)
    found = preview_new_carrier(home, name, kind, change)
    if dry_run:
        emit(found.to_dict(), _describe(found))
        return
    confirm_shown(_describe(found), "Save it?", yes)
    _report(create_carrier(home, name, kind, change, expected=found.token, read_from=read_from), found)


@carrier.command()
@click.argument("name", metavar="CARRIER")
@_change_options
@with_home
def preview(home: Home, name: str, source: str | None, **options: Unpack[_ChangeOptions]) -> None:
    """Show what save would do with the same options. Items that stay move on to their newest revisions."""
    from octx_sag.workflows.carriers import get_carrier, preview_carrier

    current = get_carrier(home, name)
    found = preview_carrier(home, name, _change(current.name, current.kind, source, options)[0])
    text = _describe(found)
    if found.changed:
        text += f"\nTo save exactly this, run save with the same options and --expect {found.token}"
    emit(found.to_dict(), text)


@carrier.command()
@click.argument("name", metavar="CARRIER")
@_change_options
@click.option("--edit", is_flag=True, help="Change the manual text in your editor first.")
@click.option("--expect", metavar="TOKEN", help="Save only if nothing has changed since the preview that gave it.")
@version_option
@yes_option
@with_home
def save(
    home: Home,
    name: str,
    source: str | None,
    edit: bool,
    expect: str | None,
    expect_version: int | None,
    yes: bool,
    **options: Unpack[_ChangeOptions],
) -> None:
    """Save the next version: the knowledge as it is now, with manual text and assets left alone."""
    from octx_sag.workflows.carriers import get_version, preview_carrier, save_carrier

    baseline = get_version(home, name)
    change, read_from = _change(baseline.name, baseline.kind, source, options)
    with editor(home, ".md") as open_editor:
        if edit:
            change, read_from = _edited(home, baseline, change, open_editor), None
        version = baseline.number if expect_version is None else expect_version
        found = preview_carrier(home, name, change, expected_version=version)
        if found.changed and not expect:
            confirm_shown(_describe(found), "Save it?", yes)
        _report(save_carrier(home, name, change, expected=expect or found.token, read_from=read_from), found)


@carrier.command("list")
@with_home
def list_command(home: Home) -> None:
    """List the carriers of this home."""
    from octx_sag.workflows.carriers import list_carriers

    found = list_carriers(home)
    rows = [(each.name, each.kind, each.version, each.item_count, each.description) for each in found]
    table = columns(("NAME", "KIND", "VERSION", "ITEMS", "DESCRIPTION"), rows, "There are no carriers.")
    emit({"carriers": [each.to_dict() for each in found]}, table)


@carrier.command()
@click.argument("name", metavar="CARRIER")
@click.option("--number", type=int, metavar="N", help="An earlier version.")
@with_home
def show(home: Home, name: str, number: int | None) -> None:
    """Show a version's revisions, files and text."""
    from octx_sag.workflows.carriers import get_version, main_text

    version = get_version(home, name, number)
    text = main_text(home, name, version.number) if version.files else ""
    lines = [
        f"{version.name}: {version.kind}, version {version.number}, saved {version.created_at} by {version.actor}.",
        *(f"  {_pin(pin)}" for pin in version.pins),
        *(f"  {entry.path} ({entry.size} bytes)" for entry in version.files),
        f"\n{text or version.description}",
    ]
    emit(version.to_dict() | {"text": text}, "\n".join(lines).rstrip())


@carrier.command()
@click.argument("name", metavar="CARRIER")
@with_home
def history(home: Home, name: str) -> None:
    """List a carrier's saved versions."""
    from octx_sag.workflows.carriers import list_versions

    found = list_versions(home, name)
    rows = [(each.number, each.created_at, each.actor, len(each.pins), len(each.files)) for each in found]
    emit(
        {"versions": [each.to_dict() for each in found]},
        columns(("VERSION", "SAVED", "BY", "ITEMS", "FILES"), rows, ""),
    )


@carrier.command()
@click.argument("name", metavar="[CARRIER]", required=False)
@with_home
def reminders(home: Home, name: str | None) -> None:
    """Show where knowledge has moved on since a carrier was saved. Default: every carrier."""
    from octx_sag.workflows.carriers import list_carriers
    from octx_sag.workflows.reminders import carrier_reminders

    names = [name] if name else [each.carrier_id for each in list_carriers(home)]
    found = [carrier_reminders(home, each) for each in names]
    lines = []
    for each in found:
        notes = [f"{r.code}: {short_id(r.knowledge_id)} {r.title!r}. {r.message}" for r in each.reminders]
        notes += [f"edited on disk: {path}. To keep that, save with --from." for path in each.edited_copies]
        lines.append("\n  ".join([f"{each.name}, version {each.version}:{'' if notes else ' up to date.'}", *notes]))
    emit({"carriers": [each.to_dict() for each in found]}, "\n".join(lines) or "There are no carriers.")


@carrier.command()
@click.argument("version")
@click.option("--where", default="", help="The project, assistant or task that used it.")
@click.option("--note", default="", help="How it went. It stays in this home.")
@with_home
def used(home: Home, version: str, where: str, note: str) -> None:
    """Record that a VERSION was used: CARRIER@NUMBER, or CARRIER for the newest."""
    from octx_sag.workflows.uses import record_use

    use = record_use(home, version, where=where, note=note)
    emit(use.to_dict(), f"Recorded a use of version {use.number}.")


@carrier.command()
@click.argument("name", metavar="CARRIER")
@with_home
def uses(home: Home, name: str) -> None:
    """List where a carrier's versions were written to disk, or reported as used."""
    from octx_sag.workflows.uses import list_uses

    found = list_uses(home, name)
    rows = [(each.number, each.used_at, each.actor, each.how, each.where or "-", each.note) for each in found]
    table = columns(("VERSION", "TIME", "BY", "HOW", "WHERE", "NOTE"), rows, "No use is recorded.")
    emit({"uses": [each.to_dict() for each in found]}, table)


def _change(name: str, kind: "Kind", source: str | None, options: _ChangeOptions) -> tuple["CarrierChange", str | None]:
    """The change that the options ask for, and the path that its files came from."""
    from octx_sag.knowledge.carrier_files import is_left_out
    from octx_sag.knowledge.carriers import CarrierChange
    from octx_sag.workflows.carrier_copies import read_copy

    if not source:
        return CarrierChange.parse(options), None
    copy = read_copy(source, kind, name)
    hidden = [path for path in copy.left_out if is_left_out(path.rpartition("/")[2])]
    ignored = [path for path in copy.left_out if path not in hidden]
    for reason, paths in (("hidden", hidden), ("ignored", ignored)):
        if paths:
            notify(f"Left out as {reason}: {', '.join(paths)}")
    return CarrierChange.parse({**options, "files": copy.files}), str(copy.path)


def _edited(
    home: Home, baseline: "CarrierVersion", change: "CarrierChange", edit: Callable[[bytes], bytes]
) -> "CarrierChange":
    from octx_sag.knowledge.carrier_files import main_path
    from octx_sag.workflows.carriers import version_files

    main = main_path(baseline.kind, baseline.name)
    if not main:
        raise click.UsageError("A collection has no text to edit.")
    files = version_files(home, baseline) if change.files is None else change.files
    files = [file.model_copy(update={"data": edit(file.data)}) if file.path == main else file for file in files]
    return change.model_copy(update={"files": files})


def _pin(pin: "Pin") -> str:
    return f"{short_id(pin.knowledge_id)} {pin.title!r}, revision {pin.revision}"


def _before(replacement: "Replacement") -> str:
    old, new = replacement.old.revision, replacement.new.revision
    return "new labels" if old == new else f"was {old}"


def _changes(found: "CarrierPreview") -> list[str]:
    return [
        *(f"  added     {_pin(pin)}" for pin in found.added),
        *(f"  replaced  {_pin(each.new)} ({_before(each)})" for each in found.replaced),
        *(f"  removed   {_pin(pin)}" for pin in found.removed),
        *(f"  kept      {_pin(pin)}" for pin in found.kept if pin not in found.retied),
        *(f"  retied    {_pin(pin)} (its entities or relations changed)" for pin in found.retied),
        *(f"  {change:9} {path}" for path, change in found.file_changes.items()),
        *(f"warning: {warning}" for warning in found.warnings),
    ]


def _describe(found: "CarrierPreview") -> str:
    headline = f"Version {(found.baseline or 0) + 1} of {found.name}:" if found.changed else "There is nothing to save."
    return "\n".join([found.diff if found.baseline else found.text, headline, *_changes(found)]).lstrip()


def _report(version: "CarrierVersion", found: "CarrierPreview") -> None:
    saved = f"Saved version {version.number} of {version.name}."
    headline = saved if found.changed else f"Nothing has changed since version {version.number} of {version.name}."
    data = version.to_dict() | {"saved": found.changed, "warnings": found.warnings}
    emit(data, "\n".join([headline, *_changes(found)]))
