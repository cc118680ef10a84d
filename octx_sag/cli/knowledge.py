"""`octx-sag knowledge`: items, their revisions, decisions, tags and relations."""

from typing import TYPE_CHECKING, TypedDict, Unpack

import click

from octx_sag.cli.common import emit, with_home
from octx_sag.cli.editing import asked_reason, edit_content, editor, read_content
from octx_sag.cli.options import EXISTING_FILE, paging_options, reason_option, together, version_option
from octx_sag.cli.tables import columns
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.content import EvidenceSource
    from octx_sag.knowledge.items import Item, ItemSummary, Relation, RelationType, Status, Verdict
    from octx_sag.workflows.context import Format

# Spelled out so that --help loads no models. A test holds it to the forms.
KINDS = "concept procedure comparison mechanism structure claim_evidence question decision event expression statements"
_KIND = click.Choice(KINDS.split())
_STALE = "It is stale: it names an entity that has been corrected since. See octx-sag entity apply."
_retain_option = click.option("--retain", is_flag=True, help="Retain the revision at once.")
_file_option = click.option("--file", type=EXISTING_FILE, help="Take the content from YAML or JSON, not the editor.")


@click.group()
def knowledge() -> None:
    """Read and maintain knowledge items.

    An ITEM is the short ID that lists show, or the start of the full ID.
    """


class _Filters(TypedDict):
    """The options of `list` and `search`, as `list_items` takes them."""

    status: "Status | None"
    kind: str | None
    topic: str | None
    tags: tuple[str, ...]
    stale: bool
    limit: int
    offset: int


_filters = together(
    click.option(
        "--status", type=click.Choice(["candidate", "retained", "discarded"]), help="Only items with this status."
    ),
    click.option("--kind", type=_KIND, help="Only items of this kind."),
    click.option("--topic", help="Only items of this topic."),
    click.option("--tag", "tags", multiple=True, help="With this tag, or one nested under it."),
    click.option("--stale", is_flag=True, help="Only those that name an entity that has been corrected since."),
)


@knowledge.command("list")
@_filters
@paging_options
@with_home
def list_command(home: Home, **filters: Unpack[_Filters]) -> None:
    """List items, the last changed first."""
    _list(home, "", filters)


@knowledge.command()
@click.argument("words", nargs=-1, required=True)
@_filters
@paging_options
@with_home
def search(home: Home, words: tuple[str, ...], **filters: Unpack[_Filters]) -> None:
    """Find the items that hold all the WORDS. Title matches come first."""
    _list(home, " ".join(words), filters)


def _list(home: Home, query: str, filters: _Filters) -> None:
    from octx_sag.workflows.items import list_items

    page = list_items(home, query, **filters)
    rows = [(short_id(i.knowledge_id), i.version, _status(i), i.kind, i.topic or "-", i.title) for i in page.items]
    header = ("ID", "VERSION", "STATUS", "KIND", "TOPIC", "TITLE")
    emit(page.to_dict(), columns(header, rows, "No items found.", page.next_offset))


@knowledge.command()
@click.argument("item")
@click.option("--revision", type=int, help="An earlier revision, by its number.")
@click.option("--yaml", "as_yaml", is_flag=True, help="Print only the content, as edit --file takes it.")
@with_home
def show(home: Home, item: str, revision: int | None, as_yaml: bool) -> None:
    """Show an item, with its evidence and relations."""
    from octx_sag.knowledge.editable import content_text
    from octx_sag.knowledge.pages import page
    from octx_sag.workflows.items import get_item, get_revision
    from octx_sag.workflows.relations import list_relations

    with home.read():
        found, relations = get_item(home, item), list_relations(home, item)
        shown = found.head if revision is None else get_revision(home, item, revision)
    lines = [f"{found.knowledge_id}, version {found.version}. Revision {shown.number}: {shown.status}."]
    if found.stale:
        lines.append(_STALE)
    lines += [f"Topic: {found.topic or 'none'}. Tags: {', '.join(found.tags) or 'none'}.\n", page(shown.content)]
    if shown.grounding.evidence:
        lines.append("\nSources (private):")
        lines += [f"  {describe_source(source)}" for source in shown.grounding.evidence]
    if relations:
        lines += ["\nRelations:", _relation_lines(relations)]
    extra = {"shown": shown.to_dict()} if revision is not None else {}
    emit(
        found.to_dict() | extra | {"relations": [relation.to_dict() for relation in relations]},
        content_text(shown.content).removesuffix("\n") if as_yaml else "\n".join(lines),
    )


def describe_source(source: "EvidenceSource") -> str:
    """One line on where evidence points. A selector is never shown as a quote, since nothing checked it."""
    places = [f"quote {source.span.quote!r} in {source.span.ref}"] if source.span else []
    if source.selector:
        place = source.selector.model_dump(exclude={"selector_type", "polarity", "quality", "relation_origin"})
        places.append(", ".join(f"{key} {value}" for key, value in place.items()) + " (as reported, not checked)")
    return f"{source.evidence_id}: " + "; ".join(filter(None, [*places, source.interpretation]))


@knowledge.command()
@click.option("--kind", type=_KIND, default="concept", show_default=True, help="The blank to fill in.")
@_file_option
@click.option("--topic", help="The topic to file it under.")
@click.option("--tag", "tags", multiple=True, help="A tag to give it.")
@_retain_option
@reason_option
@with_home
def add(
    home: Home, kind: str, file: str | None, topic: str | None, tags: tuple[str, ...], retain: bool, reason: str
) -> None:
    """Write a new item in your editor."""
    from octx_sag.knowledge.editable import blank_text
    from octx_sag.workflows.items import create_item

    with editor(home, ".yaml") as edit:
        content = read_content(file) if file else edit_content(edit, blank_text(kind))
        reason = asked_reason(reason) if retain else reason
        _report(create_item(home, content, topic=topic, tags=tags, retain=retain, reason=reason))


@knowledge.command("edit")
@click.argument("item")
@_file_option
@_retain_option
@reason_option
@version_option
@with_home
def edit_command(
    home: Home, item: str, file: str | None, expect_version: int | None, retain: bool, reason: str
) -> None:
    """Revise an item in your editor. The new revision awaits a decision, unless you --retain it."""
    from octx_sag.knowledge.diffs import diff_content
    from octx_sag.knowledge.editable import content_text
    from octx_sag.workflows.items import get_item, revise_item

    before = get_item(home, item)
    with editor(home, ".yaml") as edit:
        content = read_content(file) if file else edit_content(edit, content_text(before.head.content))
        version = before.version if expect_version is None else expect_version
        reason = asked_reason(reason) if retain else reason
        after = revise_item(home, before.knowledge_id, content, expected_version=version, retain=retain, reason=reason)
    _report(after, f"{diff_content(before.head.content, content, 'before', 'after')}\n")


def _decision_command(verdict: "Verdict", summary: str) -> None:
    @knowledge.command(verdict, help=summary)
    @click.argument("item")
    @click.option("--revision", type=int, help="The revision's number. Default: the item's head.")
    @reason_option
    @version_option
    @with_home
    def decide(home: Home, item: str, revision: int | None, reason: str, expect_version: int | None) -> None:
        from octx_sag.workflows.items import decide_revision, get_item

        before = get_item(home, item)
        number = before.revision if revision is None else revision
        version = before.version if expect_version is None else expect_version
        after = decide_revision(
            home, item, verdict, expected_version=version, revision=number, reason=asked_reason(reason)
        )
        note = f"Revision {number} is {verdict}ed, and revision {after.revision} stands for the item.\n"
        _report(after, note if number != after.revision else "")


_decision_command("retain", "Keep one exact revision, so that carriers and assistants can use it.")
_decision_command(
    "discard",
    "Set one exact revision aside. Nothing is deleted.\n\n"
    "If it is a candidate and an earlier revision is retained, that one stays in use.",
)


@knowledge.command()
@click.argument("item")
@click.option("--revision", type=int, help="The revision's number. Default: the one last decided on.")
@reason_option
@version_option
@with_home
def undo(home: Home, item: str, revision: int | None, reason: str, expect_version: int | None) -> None:
    """Take back the last retain or discard."""
    from octx_sag.workflows.items import undo_decision

    version = _version(home, item, expect_version)
    _report(undo_decision(home, item, expected_version=version, revision=revision, reason=reason))


@knowledge.command()
@click.argument("item")
@click.argument("add", metavar="[TAG]...", nargs=-1)
@click.option("--remove", metavar="TAG", multiple=True, help="Take this tag off.")
@click.option("--topic", help='Move the item to this topic, or to none with "".')
@version_option
@with_home
def tag(
    home: Home, item: str, add: tuple[str, ...], remove: tuple[str, ...], topic: str | None, expect_version: int | None
) -> None:
    """Add or remove tags, or change the topic. A slash nests tags: http/retries."""
    from octx_sag.workflows.items import label_item

    version = _version(home, item, expect_version)
    after = label_item(home, item, expected_version=version, add=add, remove=remove, topic=topic)
    _report(after, f"Topic: {after.topic or 'none'}. Tags: {', '.join(after.tags) or 'none'}.\n")


@knowledge.command()
@with_home
def labels(home: Home) -> None:
    """List the topics and tags."""
    from octx_sag.workflows.items import list_labels

    topics, tags = list_labels(home, "topic"), list_labels(home, "tag")
    rows = [(kind, label.id, label.name) for kind, found in (("topic", topics), ("tag", tags)) for label in found]
    data = {"topics": [label.to_dict() for label in topics], "tags": [label.to_dict() for label in tags]}
    emit(data, columns(("KIND", "ID", "NAME"), rows, "There are no topics or tags."))


@knowledge.command()
@click.argument("item")
@with_home
def history(home: Home, item: str) -> None:
    """List an item's revisions, decisions and changes of tags."""
    from octx_sag.workflows.items import item_history

    found = item_history(home, item)
    rows = []
    for revision in found.revisions:
        rows.append((revision.created_at, revision.actor, f"revision {revision.number}", revision.reason))
        rows += [
            (d.decided_at, d.actor, f"{d.verdict} revision {revision.number}", d.reason) for d in revision.decisions
        ]
    for change in found.labels:
        rows.append((change.changed_at, change.actor, "labels", f"{change.topic or '-'}: {', '.join(change.tags)}"))
    table = columns(("TIME", "BY", "WHAT", "DETAIL"), sorted(rows, key=lambda row: row[0]), "")
    emit(found.to_dict(), f"{table}\nTimes given to an assistant: {found.reuses}")


@knowledge.command()
@click.argument("item")
@click.argument("old", type=int, required=False)
@click.argument("new", type=int, required=False)
@with_home
def diff(home: Home, item: str, old: int | None, new: int | None) -> None:
    """Compare two revisions by number. Default: the head with the one that it was made from."""
    from octx_sag.workflows.items import diff_revisions

    found = diff_revisions(home, item, old, new)
    emit(found.to_dict(), str(found))


@knowledge.command()
@click.argument("source")
@click.argument("relation", metavar="TYPE")
@click.argument("target")
@click.option("--weight", type=float, help="Above 0, up to 1.")
@click.option("--evidence", default="", help="Needed for causes, contributes_to, enables and inhibits.")
@click.option("--remove", is_flag=True, help="Remove the relation instead.")
@with_home
def relate(
    home: Home, source: str, relation: "RelationType", target: str, weight: float | None, evidence: str, remove: bool
) -> None:
    """Link two items.

    TYPE is related, prerequisite, generalizes, derived_from, equivalent_to, supersedes, answers, supports,
    contradicts, causes, contributes_to, enables or inhibits.
    """
    from octx_sag.workflows.relations import relate_items, unrelate_items

    if remove:
        relations = unrelate_items(home, source, relation, target)
    else:
        relations = relate_items(home, source, relation, target, weight=weight, evidence=evidence)
    emit({"relations": [each.to_dict() for each in relations]}, _relation_lines(relations) or "It has no relations.")


@knowledge.command()
@click.argument("topic")
@click.option("--item", "item_ids", multiple=True, help="Give exactly these items, up to 100.")
@click.option("--recent", type=int, help="Or this many of the last changed, up to 50. Default: 10.")
@click.option(
    "--format",
    type=click.Choice(["markdown", "json", "yaml"]),
    default="markdown",
    show_default=True,
    help="The form of the text.",
)
@click.option("--include-candidates", is_flag=True, help="Also give items that await a decision.")
@with_home
def context(
    home: Home, topic: str, item_ids: tuple[str, ...], recent: int | None, format: "Format", include_candidates: bool
) -> None:
    """Print a topic's retained knowledge, to give to an assistant."""
    from octx_sag.workflows.context import get_topic_context

    found = get_topic_context(
        home, topic, item_ids=item_ids or None, recent=recent, format=format, include_candidates=include_candidates
    )
    emit(found.to_dict(), found.text.removesuffix("\n"))


def _version(home: Home, item: str, expected: int | None) -> int:
    from octx_sag.workflows.items import get_item

    return get_item(home, item).version if expected is None else expected


def describe_item(item: "Item") -> str:
    """One line on an item's state."""
    state = f"revision {item.revision}, {item.status}, version {item.version}"
    return f"{short_id(item.knowledge_id)} {item.title!r}: {state}."


def _status(item: "ItemSummary") -> str:
    return f"{item.status}, stale" if item.stale else item.status


def _report(item: "Item", before: str = "") -> None:
    emit(item.to_dict(), before + describe_item(item))


def _relation_lines(relations: list["Relation"]) -> str:
    return "\n".join(
        f"  {short_id(r.source_id)} {r.source_title!r} --{r.type}--> {short_id(r.target_id)} {r.target_title!r}"
        for r in relations
    )
