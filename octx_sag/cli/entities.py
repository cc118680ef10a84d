"""`octx-sag entity`: the catalog of window entities, and corrections."""

from typing import TYPE_CHECKING

import click

from octx_sag.cli.common import emit, with_home
from octx_sag.cli.options import paging_options, reason_option, version_option
from octx_sag.cli.source_common import (
    ITEM_HEADER,
    asked_reason,
    confirm_hint,
    emit_page,
    in_context,
    item_row,
    source_line,
)
from octx_sag.cli.tables import columns
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.sources.entities import Entity, EntityStatus, Level
    from octx_sag.workflows.sources.catalog import CatalogEntry

# Spelled out so that --help loads no models.
_LEVEL = click.Choice(["object", "component", "instance", "version", "collection", "plan", "activity"])
_STATUS = click.Choice(["proposed", "unresolved"])


@click.group()
def entity() -> None:
    """Look up and correct the entities that extraction found.

    An ENTITY or a MENTION is the short ID that is shown.
    """


@entity.command("list")
@click.argument("query", default="")
@click.option("--window", help="Only those of this window.")
@click.option("--level", type=_LEVEL, help="Only entities of this level.")
@click.option("--status", type=_STATUS, help="Only entities with this status.")
@paging_options
@with_home
def list_command(
    home: Home,
    query: str,
    window: str | None,
    level: "Level | None",
    status: "EntityStatus | None",
    limit: int,
    offset: int,
) -> None:
    """List entities, or those with QUERY in their label or a mention."""
    from octx_sag.workflows.sources.catalog import list_entities

    def row(entry: "CatalogEntry") -> tuple[object, ...]:
        found, owner = entry.entity, short_id(entry.owner.object_id) if entry.owner else "-"
        source = entry.source_name
        if entry.source.status != "available":
            source += f" ({entry.source.status})"
        return short_id(found.entity_id), found.level, found.status, owner, source, found.label

    header = ("ID", "LEVEL", "STATUS", "OBJECT", "SOURCE", "LABEL")
    page = list_entities(home, query, window=window, level=level, status=status, limit=limit, offset=offset)
    emit_page(page, header, row, "No entities found.")


@entity.command()
@click.argument("name", metavar="ENTITY")
@with_home
def show(home: Home, name: str) -> None:
    """Show an entity, its mentions and the knowledge that names it."""
    from octx_sag.workflows.sources.bindings import knowledge_about
    from octx_sag.workflows.sources.catalog import get_entity

    found, knowledge = get_entity(home, name), knowledge_about(home, name)
    lines = [f"{found.entity.entity_id}, in version {found.analysis_revision} of its analysis", *traits(found.entity)]
    lines.append(source_line(found.source_name, found.source))
    if found.owner:
        lines.append(f"Library object: {short_id(found.owner.object_id)} {found.owner.label}")
    lines.append("\nMentions:")
    for mention in found.entity.mentions:
        passage = found.passages[mention.mention_id]
        shown = in_context(passage) if passage else f"{mention.span.ref}: «{mention.span.quote}»"
        lines.append(f"  {short_id(mention.mention_id)}  {shown}")
    lines += ["", columns(ITEM_HEADER, list(map(item_row, knowledge.items)), "No knowledge names it.")]
    emit(found.to_dict() | {"knowledge": knowledge.to_dict()}, "\n".join(lines + knowledge.unreadable))


def traits(found: "Entity") -> list[str]:
    """What is said about an entity, a line each."""
    facts = {
        "Description": found.description,
        "Qualifiers": "; ".join(found.qualifiers),
        "Uncertain": "; ".join(found.uncertainties),
        "Unresolved": found.unresolved_reason,
        "Candidates": ", ".join(map(short_id, found.candidates)),
        "Component": short_id(found.component or ""),
        "Members": ", ".join(map(short_id, found.members)),
    }
    return [f"{found.label} ({found.level})", *(f"{name}: {value}" for name, value in facts.items() if value)]


@entity.command()
@click.argument("name", metavar="ENTITY")
@with_home
def history(home: Home, name: str) -> None:
    """List the corrections to an entity."""
    from octx_sag.workflows.sources.catalog import entity_history

    changes = entity_history(home, name)
    rows = [(c.revision, c.created_at, c.actor, c.entity.label if c.entity else "(merged)", c.reason) for c in changes]
    emit(
        {"changes": [each.to_dict() for each in changes]}, columns(("VERSION", "WHEN", "WHO", "LABEL", "WHY"), rows, "")
    )


@entity.command()
@click.argument("name", metavar="ENTITY")
@click.option("--label", help="Its new label.")
@click.option("--level", type=_LEVEL, help="Its new level.")
@click.option("--description", help="Its new description.")
@click.option("--qualifier", "qualifiers", multiple=True, help='Repeat it to give the whole list. "" empties it.')
@click.option("--uncertainty", "uncertainties", multiple=True, help="Likewise.")
@click.option("--status", type=_STATUS, help="Whether it is known what the entity is.")
@click.option("--unresolved-reason", help="What the source leaves open.")
@click.option("--candidate", "candidates", multiple=True, metavar="ENTITY", help="What an unresolved one might be.")
@click.option("--component", metavar="ENTITY", help='Of an instance or a version. "" clears it.')
@click.option("--member", "members", multiple=True, metavar="ENTITY", help="Of a collection.")
@click.option("--take", multiple=True, metavar="MENTION", help="Take this mention from another entity.")
@reason_option
@version_option
@with_home
def correct(
    home: Home, name: str, reason: str, expect_version: int | None, **fields: str | tuple[str, ...] | None
) -> None:
    """Correct an entity. Its knowledge is flagged, and changes only through apply."""
    from octx_sag.knowledge.sources.entities import Correction
    from octx_sag.workflows.sources.corrections import correct_entity

    changes = {
        field: [each for each in value if each] if isinstance(value, tuple) else value
        for field, value in fields.items()
        if value not in (None, ())
    }
    version = _version(home, name, expect_version)
    _report(
        home,
        correct_entity(home, name, Correction.parse(changes), expected_version=version, reason=asked_reason(reason)),
    )


@entity.command()
@click.argument("name", metavar="ENTITY")
@click.argument("mentions", metavar="MENTION...", nargs=-1, required=True)
@click.option("--label", required=True, help="Of the new entity.")
@reason_option
@version_option
@with_home
def split(
    home: Home, name: str, mentions: tuple[str, ...], label: str, reason: str, expect_version: int | None
) -> None:
    """Hand some of an entity's mentions to a new entity."""
    from octx_sag.workflows.sources.corrections import split_entity

    version = _version(home, name, expect_version)
    _report(home, split_entity(home, name, mentions, label, expected_version=version, reason=asked_reason(reason)))


@entity.command()
@click.argument("name", metavar="ENTITY")
@click.argument("into")
@reason_option
@version_option
@with_home
def merge(home: Home, name: str, into: str, reason: str, expect_version: int | None) -> None:
    """Merge an entity INTO another of the same window."""
    from octx_sag.workflows.sources.corrections import merge_entity

    version = _version(home, name, expect_version)
    _report(home, merge_entity(home, name, into, expected_version=version, reason=asked_reason(reason)))


@entity.command()
@click.option("--window", help="Only that of this window.")
@with_home
def stale(home: Home, window: str | None) -> None:
    """List the knowledge that disagrees with the catalog or the library about an entity."""
    from octx_sag.workflows.sources.bindings import stale_knowledge

    emit_page(stale_knowledge(home, window), ITEM_HEADER, item_row, "No knowledge is stale.")


@entity.command()
@click.argument("item")
@click.option("--revision", type=int, help="The version of the analysis to apply. Default: the newest.")
@click.option("--replace", nargs=2, multiple=True, metavar="OLD NEW", help="Name the entity NEW in place of OLD.")
@reason_option
@version_option
@with_home
def apply(
    home: Home,
    item: str,
    revision: int | None,
    replace: tuple[tuple[str, str], ...],
    reason: str,
    expect_version: int | None,
) -> None:
    """Apply entity corrections to a knowledge ITEM, as a new revision that awaits a decision."""
    from octx_sag.workflows.items import get_item
    from octx_sag.workflows.sources.bindings import apply_correction, item_source

    version = get_item(home, item).version if expect_version is None else expect_version
    revised = apply_correction(
        home, item, revision, expected_version=version, replace=dict(replace), reason=asked_reason(reason)
    )
    hints = map(confirm_hint, item_source(home, item).needs_confirm)
    headline = f"{short_id(revised.knowledge_id)} is at revision {revised.revision}, a candidate."
    emit(revised.to_dict(), "\n".join([headline, *hints]))


def _version(home: Home, name: str, expected: int | None) -> int:
    from octx_sag.workflows.sources.catalog import get_entity

    return get_entity(home, name).analysis_revision if expected is None else expected


def _report(home: Home, entry: "CatalogEntry") -> None:
    from octx_sag.workflows.sources.bindings import stale_knowledge

    flagged = stale_knowledge(home, entry.window_id)
    lines = [f"{short_id(entry.entity.entity_id)} {entry.entity.label}: version {entry.analysis_revision}."]
    if flagged.items:
        table = columns(ITEM_HEADER, list(map(item_row, flagged.items)), "")
        lines += ["This knowledge stays as it was until you run: entity apply ITEM", table]
    if entry.owner and entry.owner.entity_revision != entry.entity.revision:
        ids = f"{short_id(entry.owner.object_id)} {short_id(entry.entity.entity_id)}"
        lines.append(f"The library holds the earlier version until you run: library confirm {ids}")
    emit(entry.to_dict() | {"stale": flagged.to_dict()}, "\n".join(lines))
