"""`octx-sag draft`: submit an assistant's drafts, and review them."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict, Unpack

import click

from octx_sag.cli.common import emit, is_interactive, notify, with_home
from octx_sag.cli.draft_review import ask_about_relations, describe_approval, describe_draft, review
from octx_sag.cli.editing import asked_reason, edit_content, editor, read_content
from octx_sag.cli.knowledge import describe_item
from octx_sag.cli.options import EXISTING_FILE, paging_options, reason_option, together, version_option
from octx_sag.cli.tables import columns
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.drafts import Action, DraftSummary
    from octx_sag.workflows.review import DraftReview


@click.group(commands=[review])
def draft() -> None:
    """Submit and review an assistant's drafts of knowledge.

    A DRAFT or a BATCH is the short ID that lists show, or the start of the full ID.
    """


@draft.command()
@click.argument("file", type=EXISTING_FILE)
@with_home
def submit(home: Home, file: str) -> None:
    """Make pending drafts from a request in JSON. Submitting it again changes nothing."""
    from octx_sag.knowledge.draft_rules import MAX_REQUEST_BYTES
    from octx_sag.workflows.drafts import submit_drafts

    with click.open_file(file, "rb") as stream:
        data = stream.read(MAX_REQUEST_BYTES + 1)
    result = submit_drafts(home, data, source="standard input" if file == "-" else file)
    lines = [
        f"Batch {short_id(result.batch_id)}" + (":" if result.created else " was submitted before:"),
        _table(result.drafts),
        *(f"warning: {each.title!r}: {warning}" for each in result.drafts for warning in each.warnings),
    ]
    if any(each.status == "pending" for each in result.drafts):
        lines.append("Next: octx-sag draft review")
    emit(result.to_dict(), "\n".join(lines))


@draft.command()
@with_home
def schema(home: Home) -> None:
    """Print the JSON Schema of a request, to give to an assistant."""
    from octx_sag.knowledge.schemas import draft_schema

    emit(draft_schema(), json.dumps(draft_schema(), indent=2))


@draft.command("list")
@click.option("--all", "everything", is_flag=True, help="Include the drafts that have been reviewed.")
@click.option("--batch", metavar="BATCH", help="Only the drafts of this batch.")
@paging_options
@with_home
def list_command(home: Home, everything: bool, batch: str | None, limit: int, offset: int) -> None:
    """List pending drafts, oldest first."""
    from octx_sag.workflows.drafts import list_drafts

    page = list_drafts(home, status=None if everything else "pending", batch=batch, limit=limit, offset=offset)
    emit(page.to_dict(), _table(page.drafts, page.next_offset))


@draft.command()
@click.argument("batch")
@with_home
def status(home: Home, batch: str) -> None:
    """Show how far the review of a batch has come."""
    from octx_sag.workflows.drafts import get_draft_batch_status

    found = get_draft_batch_status(home, batch)
    counts = ", ".join(f"{count} {name}" for name, count in found.counts.items() if count)
    emit(found.to_dict(), f"{_table(found.drafts)}\n{counts}")


@draft.command()
@click.argument("draft_id", metavar="DRAFT")
@click.option("--target", metavar="ITEM", help="Compare it with this item. Default: the one it proposes.")
@with_home
def show(home: Home, draft_id: str, target: str | None) -> None:
    """Show a draft, its proposal, and what it would change."""
    from octx_sag.workflows.review import review_draft

    found = review_draft(home, draft_id, target)
    emit(found.to_dict(), describe_draft(found))


class _ApprovalOptions(TypedDict):
    """The options that apply to one draft, and not to a batch."""

    edit: bool
    file: str | None
    accept_relations: Sequence[int]
    drop_relations: Sequence[int]
    expect_version: int | None


_approval_options = together(
    click.option("--edit", is_flag=True, help="Change the content in your editor first."),
    click.option("--file", type=EXISTING_FILE, help="Store this YAML or JSON content in place of the draft's."),
    click.option(
        "--accept-relation",
        "accept_relations",
        type=int,
        multiple=True,
        metavar="N",
        help="Make a causal or superseding one.",
    ),
    click.option("--drop-relation", "drop_relations", type=int, multiple=True, metavar="N", help="Leave it out."),
    reason_option,
    version_option,
)


@draft.command()
@click.argument("draft_id", metavar="[DRAFT]", required=False)
@click.option("--batch", metavar="BATCH", help="Approve each draft of a batch that needs no decision of its own.")
@_approval_options
@with_home
def approve(
    home: Home, draft_id: str | None, batch: str | None, reason: str, **options: Unpack[_ApprovalOptions]
) -> None:
    """Save a draft as a new, retained item."""
    from octx_sag.workflows.review import approve_batch

    if draft_id and not batch:
        _approve(home, draft_id, "save_new", reason=reason, **options)
    elif batch and not draft_id and not any(options.values()):
        result = approve_batch(home, batch, reason=asked_reason(reason))
        lines = [describe_item(approval.item) for approval in result.approved]
        if result.left:
            lines += ["These need a review of their own:", _table(result.left)]
        emit(result.to_dict(), "\n".join(lines) or "The batch has no pending drafts.")
    else:
        raise click.UsageError("Give one DRAFT, or --batch with no other option than --reason.")


def _targeted_command(action: "Action", summary: str) -> None:
    @draft.command(action, help=summary)
    @click.argument("draft_id", metavar="DRAFT")
    @click.argument("target", metavar="[ITEM]", required=False)
    @click.option(
        "--expect-target-version",
        "expected_target_version",
        type=int,
        metavar="N",
        help="The version of ITEM that you reviewed. Default: the one in the draft's proposal, else the present one.",
    )
    @_approval_options
    @with_home
    def run(
        home: Home,
        draft_id: str,
        target: str | None,
        expected_target_version: int | None,
        reason: str,
        **options: Unpack[_ApprovalOptions],
    ) -> None:
        _approve(
            home,
            draft_id,
            action,
            target=target,
            expected_target_version=expected_target_version,
            reason=reason,
            **options,
        )


_targeted_command(
    "merge",
    "Make a draft ITEM's next revision, keeping ITEM's topic and tags.\n\n"
    "The content is replaced whole: use --edit to carry text over. ITEM defaults to the one that the draft proposes.",
)
_targeted_command(
    "update",
    "Make a draft ITEM's next revision, with the draft's topic and tags.\n\n"
    "ITEM defaults to the one that the draft proposes.",
)


@draft.command()
@click.argument("draft_id", metavar="DRAFT")
@reason_option
@version_option
@with_home
def ignore(home: Home, draft_id: str, reason: str, expect_version: int | None) -> None:
    """Close a draft without keeping it."""
    from octx_sag.workflows.drafts import get_draft
    from octx_sag.workflows.review import ignore_draft

    version = get_draft(home, draft_id).version if expect_version is None else expect_version
    result = ignore_draft(home, draft_id, expected_version=version, reason=asked_reason(reason))
    emit(result.to_dict(), f"Ignored {result.title!r}. To take that back: draft reopen {short_id(result.draft_id)}")


@draft.command()
@click.argument("draft_id", metavar="DRAFT")
@reason_option
@version_option
@with_home
def reopen(home: Home, draft_id: str, reason: str, expect_version: int | None) -> None:
    """Make an ignored draft pending again."""
    from octx_sag.workflows.drafts import get_draft
    from octx_sag.workflows.review import reopen_draft

    version = get_draft(home, draft_id).version if expect_version is None else expect_version
    result = reopen_draft(home, draft_id, expected_version=version, reason=reason)
    emit(result.to_dict(), f"{result.title!r} is pending again.")


def _approve(
    home: Home,
    draft_id: str,
    action: "Action",
    *,
    edit: bool,
    file: str | None,
    expect_version: int | None,
    accept_relations: Sequence[int],
    drop_relations: Sequence[int],
    reason: str,
    target: str | None = None,
    expected_target_version: int | None = None,
) -> None:
    from octx_sag.knowledge.editable import content_text
    from octx_sag.workflows.items import diff_revisions
    from octx_sag.workflows.review import approve_draft, review_draft

    found = review_draft(home, draft_id, target)
    if action != "save_new" and expected_target_version is None:
        expected_target_version = _reviewed_version(found)
    if is_interactive():
        accept_relations, drop_relations = ask_about_relations(found, accept_relations, drop_relations)
    with editor(home, ".yaml") as open_editor:
        content = read_content(file) if file else found.content
        approval = approve_draft(
            home,
            found.draft.draft_id,
            action,
            expected_version=found.draft.version if expect_version is None else expect_version,
            target=target,
            expected_target_version=expected_target_version,
            content=edit_content(open_editor, content_text(content)) if edit else content,
            accept_relations=accept_relations,
            drop_relations=drop_relations,
            reason=asked_reason(reason),
        )
    changes = "" if action == "save_new" else f"{diff_revisions(home, approval.item.knowledge_id)}\n"
    emit(approval.to_dict(), changes + describe_approval(approval))


def _reviewed_version(found: "DraftReview") -> int | None:
    """The target's version that the assistant saw, if it proposed this target. Otherwise the present one."""
    proposal, target = found.draft.bundle.resolution_proposal, found.target
    if not (
        target and proposal and proposal.expected_target_version and proposal.target_item_id == target.knowledge_id
    ):
        return target.version if target else None
    if found.draft.status == "pending" and proposal.expected_target_version != target.version:
        notify(f"The proposal is stale. Read draft show, and to go ahead add --expect-target-version {target.version}")
    return proposal.expected_target_version


def _table(drafts: Sequence["DraftSummary"], next_offset: int | None = None) -> str:
    rows = [(short_id(d.draft_id), short_id(d.batch_id), d.status, d.knowledge_type, d.topic, d.title) for d in drafts]
    return columns(("ID", "BATCH", "STATUS", "KIND", "TOPIC", "TITLE"), rows, "No drafts found.", next_offset)
