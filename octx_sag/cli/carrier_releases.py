"""The `octx-sag carrier` commands that cross a home's edge: publishing, and using what was installed."""

from typing import TYPE_CHECKING

import click

from octx_sag.cli.common import emit, is_interactive, with_home
from octx_sag.cli.confirming import confirm_shown
from octx_sag.cli.options import yes_option
from octx_sag.cli.tables import columns
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.releases import Bump
    from octx_sag.workflows.materializing import Materialization, Origin
    from octx_sag.workflows.publishing import ReleasePreview


@click.command()
@click.argument("name", metavar="CARRIER")
@click.option("--output", "-o", metavar="PATH", help="A file or a folder. Default: <name>-<version>.octx here.")
@click.option("--version", help="The Release's version. Default: 1.0.0 for the first.")
@click.option("--bump", type=click.Choice(["major", "minor", "patch"]), help="Or raise the last Release's.")
@click.option("--number", type=int, metavar="N", help="Publish this saved version. Default: the newest.")
@click.option("--rules", type=click.Choice(["core", "sag"]), help="Default: OCTX_RULES, else core.")
@click.option("--dry-run", is_flag=True, help="Only print every file that would leave.")
@click.option("--expect", metavar="TOKEN", help="Publish only if nothing has changed since the dry run that gave it.")
@yes_option
@with_home
def publish(
    home: Home,
    name: str,
    output: str | None,
    dry_run: bool,
    expect: str | None,
    yes: bool,
    version: str | None,
    bump: "Bump | None",
    number: int | None,
    rules: str | None,
) -> None:
    """Publish a carrier as a Package. Sources, quotes, reasons and drafts stay here.

    Prose and assets can still hold secrets: --dry-run prints them all.
    """
    from octx_sag.workflows.publishing import preview_release, publish_carrier

    if dry_run:
        found = preview_release(home, name, number=number, version=version, bump=bump, rules=rules)
        hint = f"To publish exactly this, add --expect {found.token}"
        emit(found.to_dict(), "\n".join([*_contents(found), _outgoing(found), hint]))
        return
    if is_interactive() and not (yes or expect):
        found = preview_release(home, name, number=number, version=version, bump=bump, rules=rules)
        confirm_shown(_outgoing(found), "Publish these files? (--dry-run prints them)", not found.created)
        expect = found.token
    result = publish_carrier(
        home, name, output=output, number=number, version=version, bump=bump, rules=rules, expected=expect
    )
    counts = (
        ", ".join(f"{result.structure[key]} {key}" for key in ("chunks", "events", "entities"))
        if result.structure
        else ""
    )
    lines = [
        f"{'Published' if result.created else 'Unchanged:'} {result.name} {result.version}: {result.output}",
        f"  {result.package_digest}",
        *(f"  {path}" for path in result.files),
        f"Structure: {counts}." if counts else f"Documents only. {result.structure_left_out}",
        *(f"note: {note}" for note in result.notes),
    ]
    emit(result.to_dict(), "\n".join(lines))


def _contents(found: "ReleasePreview") -> list[str]:
    texts = [f"==> {file.path} <==\n{'(not shown)' if file.text is None else file.text}" for file in found.files]
    entities = found.structure["entities"] if found.structure else []
    rows = [(each["name"], each["type"], each.get("description", "")) for each in entities]
    if rows:
        table = columns(("NAME", "TYPE", "DESCRIPTION"), rows, "")
        texts.append(f"==> Entities <==\n{table}\n")
    return texts


def _outgoing(found: "ReleasePreview") -> str:
    lines = [
        f"{found.name} {found.version}, from saved version {found.carrier_version}, holds:",
        *(f"  {file.path} ({file.size} bytes)" for file in found.files),
        "  and its Chunks, Events and Entities" if found.structure else f"Documents only. {found.structure_left_out}",
        *(f"note: {note}" for note in found.notes),
    ]
    return "\n".join(lines)


@click.command()
@click.argument("name", metavar="CARRIER")
@with_home
def releases(home: Home, name: str) -> None:
    """List a carrier's Releases, and the attempts that failed."""
    from octx_sag.workflows.publishing import list_releases

    found = list_releases(home, name)
    rows = [(r.version, r.carrier_version, r.status, r.created_at, r.package_digest or r.reason or "") for r in found]
    table = columns(("RELEASE", "SAVED VERSION", "STATUS", "TIME", "DIGEST OR REASON"), rows, "It has no Releases.")
    emit({"releases": [release.to_dict() for release in found]}, table)


@click.command()
@click.argument("name", metavar="CARRIER|ASSET")
@click.argument("destination", metavar="FOLDER", type=click.Path(file_okay=False))
@click.option("--local", "origin", flag_value="local", help="The name is a carrier of this home.")
@click.option("--installed", "origin", flag_value="installed", help="The name is an Installation.")
@click.option("--number", type=int, metavar="N", help="An earlier saved version of a local carrier.")
@click.option("--dry-run", is_flag=True, help="Only show the carrier.")
@yes_option
@with_home
def materialize(
    home: Home, name: str, destination: str, origin: "Origin | None", number: int | None, dry_run: bool, yes: bool
) -> None:
    """Write a skill to FOLDER/<name>/, or a prompt to FOLDER/<name>.md. Nothing is run.

    Another version of it is replaced, unless someone has edited it.
    """
    from octx_sag.workflows.materializing import materialize_carrier

    found = materialize_carrier(home, name, destination, origin=origin, number=number, dry_run=True)
    shown = f"{found.diff or found.text}\n{_files(found, 'Would write')}"
    if dry_run:
        emit(found.to_dict(), shown)
        return
    confirm_shown(shown, "An assistant will follow this text. Write it?", yes or found.origin == "local")
    result = materialize_carrier(home, name, destination, origin=origin, number=number, expected=found.token)
    text = _files(result, "Wrote" if result.written else "Already there:")
    emit(result.to_dict(), f"{result.diff}\n{text}".lstrip())


def _files(found: "Materialization", verb: str) -> str:
    version = found.release or f"version {found.carrier_version}"
    files = []
    for file in found.files:
        executable = ", executable" if file.executable else ""
        files.append(f"  {file.path} ({file.size} bytes{executable})")
    changes = [f"  {what}: {path}" for path, what in found.changes.items()]
    return "\n".join([f"{verb} {found.name} {version}: {found.path}", *(changes or files)])


@click.command()
@click.argument("asset")
@with_home
def inspect(home: Home, asset: str) -> None:
    """List the exact revisions and the files of an installed carrier."""
    from octx_sag.workflows.installed import installed_knowledge

    found = installed_knowledge(home, asset)
    rows = [(short_id(r.knowledge_id), r.number, r.content.kind, r.content.title) for r in found.revisions]
    lines = [
        f"{found.carrier.name} {found.version}: {found.carrier.kind}. {found.carrier.description}",
        columns(("ID", "REVISION", "KIND", "TITLE"), rows, "It holds no revisions."),
        *(f"{entry.path} ({entry.size} bytes)" for entry in found.carrier.files),
    ]
    emit(found.to_dict(), "\n".join(lines))


@click.command()
@click.argument("asset")
@click.option("--name", help="The new carrier's name. Default: the installed one's.")
@with_home
def derive(home: Home, asset: str, name: str | None) -> None:
    """Copy an installed carrier into this home, to edit it and publish it as a Derived Asset."""
    from octx_sag.workflows.deriving import derive_carrier, not_derived

    version = derive_carrier(home, asset, name=name)
    lost = not_derived(home, asset)
    advice = " Its items are candidates: retain each before you publish." if version.pins else ""
    lines = [
        f"Made the carrier {version.name}.{advice}",
        *(f"  {short_id(pin.knowledge_id)} {pin.title!r}" for pin in version.pins),
        *(f"not kept: {each}" for each in lost),
    ]
    emit(version.to_dict() | {"not_kept": lost}, "\n".join(lines))
