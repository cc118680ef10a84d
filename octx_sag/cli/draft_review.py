"""`octx-sag draft review`, and how a draft under review is shown."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from octx.terminal import printable
from octx_sag.cli.common import notify, wants_json, with_home
from octx_sag.cli.editing import asked_reason, edit_content, editor
from octx_sag.cli.knowledge import describe_item, describe_source
from octx_sag.errors import NotFound, Refused
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.content import Content
    from octx_sag.knowledge.drafts import Action
    from octx_sag.workflows.review import Approval, DraftReview


_CHOICES = "[s]ave as new, [m]erge, [u]pdate, [e]dit first, [i]gnore, [n]ext, [q]uit"
_ACTIONS: dict[str, "Action"] = {"s": "save_new", "m": "merge", "u": "update"}


@click.command()
@click.option("--batch", metavar="BATCH", help="Only this batch.")
@with_home
def review(home: Home, batch: str | None) -> None:
    """Go through the pending drafts, and decide on each."""
    from octx_sag.workflows.drafts import list_drafts

    if wants_json():
        raise click.UsageError("A review asks questions. With --json, use show, approve, merge, update and ignore.")
    pending = list_drafts(home, batch=batch, limit=None).drafts
    for number, summary in enumerate(pending, 1):
        _say(f"\n--- Draft {number} of {len(pending)} ---")
        with editor(home, ".yaml") as edit:
            if not _review_one(home, summary.draft_id, edit):
                break
    left = len(list_drafts(home, batch=batch, limit=None).drafts)
    _say(f"Still pending: {left}." if left else "No drafts are pending.")


def _review_one(home: Home, draft_id: str, edit: Callable[[bytes], bytes]) -> bool:
    """Ask until the draft is settled or passed over. False to end the review."""
    from octx_sag.knowledge.editable import content_text
    from octx_sag.knowledge.pages import page
    from octx_sag.workflows.drafts import get_draft
    from octx_sag.workflows.review import ignore_draft, review_draft

    found = review_draft(home, draft_id)
    content = found.content
    _say(describe_draft(found))
    while get_draft(home, draft_id).status == "pending":
        choice = click.prompt(_CHOICES, type=click.Choice(list("smueinq"), case_sensitive=False), show_choices=False)
        try:
            if choice in "nq":
                if content == found.content or click.confirm("Drop your edit?"):
                    return bool(choice == "n")
            elif choice == "e":
                content = edit_content(edit, content_text(content))
                _say(page(content))
            elif choice == "i":
                ignore_draft(home, draft_id, expected_version=found.draft.version, reason=asked_reason(""))
            else:
                _guided_approval(home, found, content, _ACTIONS[choice])
        except (NotFound, Refused) as error:
            notify(f"error: {error.message}")
    return True


def _guided_approval(home: Home, found: "DraftReview", content: "Content", action: "Action") -> None:
    from octx_sag.knowledge.diffs import diff_content
    from octx_sag.workflows.items import get_item
    from octx_sag.workflows.review import approve_draft

    target = None
    if action != "save_new":
        likely = next((short_id(item.knowledge_id) for item in (found.target, *found.similar) if item), None)
        target = get_item(home, click.prompt("Which item", default=likely))
        _say(str(diff_content(target.head.content, content, f"revision {target.revision}", "draft")))
        if not click.confirm(printable(f"Replace the content of {target.title!r}?")):
            return
    accept, drop = ask_about_relations(found, (), ())
    approval = approve_draft(
        home,
        found.draft.draft_id,
        action,
        expected_version=found.draft.version,
        target=target.knowledge_id if target else None,
        expected_target_version=target.version if target else None,
        content=content,
        accept_relations=accept,
        drop_relations=drop,
        reason=asked_reason(""),
    )
    _say(describe_approval(approval))


def ask_about_relations(
    found: "DraftReview", accepted: Sequence[int], dropped: Sequence[int]
) -> tuple[list[int], list[int]]:
    """The relations to accept and to drop, once the person has decided on each that needs it."""
    accept, drop = list(accepted), list(dropped)
    for relation in found.relations:
        if relation.needs_decision and relation.index not in accept + drop:
            if click.confirm(printable(f"Make the relation {relation}?")):
                accept.append(relation.index)
            else:
                drop.append(relation.index)
    return accept, drop


def describe_approval(approval: "Approval") -> str:
    """What became of the draft and its relations."""
    return "\n".join([f"{approval.draft.status.capitalize()} {describe_item(approval.item)}", *approval.notes])


def describe_draft(found: "DraftReview") -> str:
    """The draft, with all that bears on a decision."""
    shown, proposal = found.draft, found.draft.bundle.resolution_proposal
    parts: dict[str, list[str]] = {
        "Sources (private)": [describe_source(source) for source in shown.bundle.sources()],
        "Relations": [
            f"{each} (needs your decision)" if each.needs_decision else str(each) for each in found.relations
        ],
        "Similar items": [f"{short_id(item.knowledge_id)} {item.title!r} ({item.status})" for item in found.similar],
        "Warnings": shown.warnings,
    }
    if proposal:
        advice = [f"{kind}: {note}" for kind, notes in proposal.change_summary for note in notes]
        based = f" of version {proposal.expected_target_version}" if proposal.expected_target_version else ""
        parts[f"The assistant proposes: {proposal.action}{based}"] = [proposal.reason, *advice]
    if target := found.target:
        title = f"Against {short_id(target.knowledge_id)} {target.title!r}, now at version {target.version}"
        parts[title] = str(found.diff).split("\n")
    return "\n".join(
        [
            f"Draft {short_id(shown.draft_id)}, version {shown.version}, {shown.status}. From {shown.provider}.",
            f"Topic: {found.topic}. Tags: {', '.join(found.tags) or 'none'}.\n",
            found.markdown,
            *(f"\n{title}:\n  " + "\n  ".join(lines) for title, lines in parts.items() if lines),
        ]
    )


def _say(text: str) -> None:
    click.echo(printable(text))
