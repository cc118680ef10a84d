"""`octx-sag library`: objects that gather the entities of different windows."""

from typing import TYPE_CHECKING

import click

from octx_sag.cli.common import emit, with_home
from octx_sag.cli.options import paging_options, reason_option, version_option
from octx_sag.cli.source_common import ITEM_HEADER, asked_reason, emit_page, item_row
from octx_sag.cli.tables import columns
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.sources.library import LibraryObject
    from octx_sag.workflows.sources.library import MemberDetail

_object_argument = click.argument("name", metavar="OBJECT")


@click.group()
def library() -> None:
    """Read and organise the objects that accepted links have made.

    An OBJECT is the short ID that lists show, or the start of the full ID.
    """


@library.command("list")
@click.argument("query", default="")
@paging_options
@with_home
def list_command(home: Home, query: str, limit: int, offset: int) -> None:
    """List objects, or those with QUERY in their label."""
    from octx_sag.workflows.sources.library import list_objects

    emit_page(
        list_objects(home, query, limit=limit, offset=offset),
        ("ID", "VERSION", "LEVEL", "MEMBERS", "LABEL"),
        lambda each: (short_id(each.object_id), each.revision, each.level, len(each.members), each.label),
        "No objects found. An accepted link makes one: see link recall.",
    )


@library.command()
@_object_argument
@with_home
def show(home: Home, name: str) -> None:
    """Show an object, its members and their knowledge."""
    from octx_sag.workflows.sources.library import get_object

    def row(member: "MemberDetail") -> tuple[object, ...]:
        entry = member.entry
        now = (entry.entity.label, f"{entry.source_name} ({entry.source.status})") if entry else ("-", "-")
        return short_id(member.entity_id), member.state, *now, member.rationale

    found = get_object(home, name)
    blocks = [
        f"{_describe(found.head)}\n{found.head.description}".rstrip(),
        columns(("ENTITY", "STATE", "LABEL", "SOURCE", "WHY"), list(map(row, found.members)), "No members."),
        columns(ITEM_HEADER, list(map(item_row, found.knowledge)), "No knowledge names its members."),
    ]
    emit(found.to_dict(), "\n\n".join(blocks + found.unreadable))


@library.command()
@_object_argument
@with_home
def history(home: Home, name: str) -> None:
    """List an object's revisions."""
    from octx_sag.workflows.sources.library import object_history

    revisions = object_history(home, name)
    rows = [
        (r.revision, r.created_at, r.actor, r.label, ",".join(short_id(m.entity_id) for m in r.members), r.reason)
        for r in revisions
    ]
    table = columns(("VERSION", "WHEN", "WHO", "LABEL", "MEMBERS", "WHY"), rows, "")
    emit({"revisions": [each.to_dict() for each in revisions]}, table)


@library.command()
@_object_argument
@click.option("--label", help="Its new name.")
@click.option("--description", help="Its new description.")
@reason_option
@version_option
@with_home
def describe(
    home: Home, name: str, label: str | None, description: str | None, reason: str, expect_version: int | None
) -> None:
    """Change the label or the description, which published Packages use."""
    from octx_sag.workflows.sources.library import describe_object

    version = _version(home, name, expect_version)
    _report(describe_object(home, name, expected_version=version, label=label, description=description, reason=reason))


@library.command()
@_object_argument
@click.argument("entity")
@reason_option
@version_option
@with_home
def unlink(home: Home, name: str, entity: str, reason: str, expect_version: int | None) -> None:
    """Take an entity out of an object. Nothing is deleted."""
    from octx_sag.workflows.sources.library import unlink_member

    reason = asked_reason(reason)
    _report(unlink_member(home, name, entity, expected_version=_version(home, name, expect_version), reason=reason))


@library.command()
@_object_argument
@click.argument("entity")
@reason_option
@version_option
@with_home
def confirm(home: Home, name: str, entity: str, reason: str, expect_version: int | None) -> None:
    """Confirm that a member which was corrected is still this object."""
    from octx_sag.workflows.sources.library import confirm_member

    reason = asked_reason(reason)
    _report(confirm_member(home, name, entity, expected_version=_version(home, name, expect_version), reason=reason))


def _version(home: Home, name: str, expected: int | None) -> int:
    from octx_sag.workflows.sources.library import get_object

    return get_object(home, name).head.revision if expected is None else expected


def _report(head: "LibraryObject") -> None:
    emit(head.to_dict(), _describe(head))


def _describe(head: "LibraryObject") -> str:
    name = f"{short_id(head.object_id)} {head.label} ({head.level})"
    return f"{name}: version {head.revision}, members: {len(head.members)}."
