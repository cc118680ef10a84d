"""`octx-sag skills`: release folders of hand-written Agent Skills."""

import click

from octx_sag.cli.common import emit, with_home
from octx_sag.storage.home import Home

_SHOWN_FILES = 20


@click.group()
def skills() -> None:
    """Pack folders of Agent Skills. A project gets them with: add SOURCE --skills DIR."""


@skills.command()
@click.argument("folder", metavar="DIR")
@click.option("--output", "-o", metavar="PATH", help="A file or a folder. Default: <name>-<version>.octx here.")
@click.option("--name", help="The Asset's name. Default: the last Release's, else the folder's.")
@click.option("--version", help="The Release's version. Default: 1.0.0 for the first.")
@click.option("--bump", type=click.Choice(["major", "minor", "patch"]), help="Or raise the last Release's.")
@click.option("--previous", metavar="SOURCE", help="The last Release: a Package or a feed. Without it, a new Asset.")
@with_home
def pack(
    _: Home,
    folder: str,
    output: str | None,
    name: str | None,
    version: str | None,
    bump: str | None,
    previous: str | None,
) -> None:
    """Make one Package of the skill in DIR, or of all below it. No home is used.

    \b
    octx-sag skills pack skills --previous feed --bump patch
    """
    from octx_sag.skills.packing import pack_skills

    packed = pack_skills(folder, output=output, name=name, version=version, bump=bump, previous=previous)
    lines = [
        f"{'Unchanged:' if packed.unchanged else 'Packed'} {packed.name} {packed.version}: {packed.output}",
        f"  {packed.package_digest}",
        *(f"  {skill} (files: {count})" for skill, count in packed.skills.items()),
        *_first([f"{what}: {path}" for path, what in packed.changes.items()]),
        *_first([f"left out: {path} ({reason})" for path, reason in packed.left_out.items()]),
        *map(str, packed.warnings),
    ]
    if packed.new_asset:
        lines.append("This is a new Asset. For its next Release, pass this one, or its feed, as --previous.")
    emit(packed.to_dict(), "\n".join(lines))


def _first(lines: list[str]) -> list[str]:
    if len(lines) <= _SHOWN_FILES:
        return lines
    return [*lines[:_SHOWN_FILES], f"and {len(lines) - _SHOWN_FILES} more, which --json lists"]
