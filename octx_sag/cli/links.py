"""`octx-sag link`: review whether entities of two windows are one object."""

from typing import TYPE_CHECKING

import click

from octx_sag.cli.common import emit, with_home
from octx_sag.cli.confirming import confirmed
from octx_sag.cli.entities import traits
from octx_sag.cli.options import (
    EXISTING_FILE,
    answerer_option,
    paging_options,
    reason_option,
    yes_option,
)
from octx_sag.cli.source_common import asked_reason, emit_call, emit_outcome, emit_page, in_context, read_answer
from octx_sag.cli.tables import columns
from octx_sag.errors import Conflict, Refused
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.sources.links import LinkReview, LinkState, Side
    from octx_sag.workflows.sources.recall import Pair

# Each state, and what a person can do in it.
_NEXT = {
    "prepared": "Next: link run {0}. With your own assistant: link prompt {0}, then link answer {0} FILE.",
    "cancelled_before_start": "",
    "running": "Wait, or give it up with: link terminate {0}",
    "awaiting_review": "Next: link accept {0} --reason TEXT, or link reject {0} --reason TEXT",
    "execution_failed": "Prepare the pair again to retry, or: link reject {0} --reason TEXT",
    "execution_unknown": "link resume {0} admits an archived outcome, and link answer {0} FILE a recovered one.",
    "execution_terminated": "",
    "rejected": "",
    "accepted_pending_application": "Next: link resume {0}",
    "applied": "",
    "accepted_conflict": "",
}
_mention_option = click.option(
    "--mention", "mentions", multiple=True, help="Show only these mentions of their side. Default: all."
)


@click.group()
def link() -> None:
    """Decide whether entities of two windows are one object.

    The steps are recall, preview, prepare, run or answer, then accept or reject.
    """


@link.command()
@click.argument("entity", required=False)
@click.option("--name", help="With ENTITY: look for this name instead of the entity's own.")
@paging_options
@with_home
def recall(home: Home, entity: str | None, name: str | None, limit: int, offset: int) -> None:
    """List the entities of other windows that share a name with ENTITY, or every such pair."""
    from octx_sag.workflows.sources import recall as workflow

    def row(pair: "Pair") -> tuple[object, ...]:
        left, right = (
            f"{short_id(e.entity.entity_id)} {e.entity.label} ({e.source_name})" for e in (pair.left, pair.right)
        )
        reviews = ", ".join(f"{short_id(review)} {state}" for review, state in pair.reviews.items())
        return left, right, pair.obstacle or reviews

    if name and not entity:
        raise click.UsageError("--name needs an ENTITY.")
    page = workflow.recall(home, entity, name=name) if entity else workflow.list_pairs(home, limit=limit, offset=offset)
    emit_page(page, ("LEFT", "RIGHT", "NOTE"), row, "No pairs to review.")


@link.command()
@click.argument("left")
@click.argument("right")
@_mention_option
@with_home
def preview(home: Home, left: str, right: str, mentions: tuple[str, ...]) -> None:
    """Show two entities as a review would pin them. Nothing is stored or sent."""
    from octx_sag.workflows.sources.links import preview_link

    found = preview_link(home, left, right, mentions=mentions)
    hint = f"To review exactly this, run prepare with the same arguments and --expect {found.digest}"
    emit(found.to_dict(), f"{_sides(found.left, found.right)}\n\n{hint}")


@link.command()
@click.argument("left")
@click.argument("right")
@_mention_option
@click.option("--expect", metavar="DIGEST", help="Only if nothing has changed since the preview that gave it.")
@click.option("--yes", "-y", is_flag=True, help="Retry a pair whose last review failed, was lost or was terminated.")
@with_home
def prepare(home: Home, left: str, right: str, mentions: tuple[str, ...], expect: str | None, yes: bool) -> None:
    """Start a review of two entities. Nothing is sent yet."""
    from octx_sag.workflows.sources.links import prepare_link

    _report(
        confirmed(
            lambda ok: prepare_link(home, left, right, mentions=mentions, expected_digest=expect, confirm=ok), yes
        )
    )


@link.command()
@click.argument("review")
@with_home
def run(home: Home, review: str) -> None:
    """Ask the configured model for a suggestion, once."""
    from octx_sag.workflows.sources.links import run_link

    _report(run_link(home, review), "awaiting_review")


@link.command()
@click.argument("review")
@with_home
def prompt(home: Home, review: str) -> None:
    """Print a review's request, to give to your own assistant."""
    from octx_sag.workflows.sources.answers import as_prompt
    from octx_sag.workflows.sources.links import link_call

    request = link_call(home, review).request
    emit(request.to_dict(), as_prompt(request))


@link.command()
@click.argument("review")
@click.argument("file", type=EXISTING_FILE)
@answerer_option
@with_home
def answer(home: Home, review: str, file: str, model: str) -> None:
    """Hand in your own assistant's suggestion, or one recovered after a crash."""
    from octx_sag.workflows.sources.links import answer_link

    text = read_answer(file)
    try:
        answered = answer_link(home, review, text, model=model)
    except Conflict:
        raise
    except Refused as error:
        message = f"{file}: {error.message}\nThe review stays open for another answer."
        raise Refused(message, code=error.code, path=file) from None
    _report(answered, "awaiting_review", file=file)


@link.command()
@click.argument("review")
@reason_option
@click.option("--label", help="For the library object. Default: its own, else the left entity's.")
@click.option("--overrule-rejections", is_flag=True, help="Accept although it joins a pair that was rejected.")
@yes_option
@with_home
def accept(home: Home, review: str, reason: str, label: str | None, overrule_rejections: bool, yes: bool) -> None:
    """Decide that the two are one object, and put them in the library."""
    from octx_sag.workflows.sources.links import UNDOES_REJECTION, accept_link

    reason = asked_reason(reason, required=True)
    # Without --yes, a person reads which rejections it undoes before they agree.
    overrule = overrule_rejections or not yes

    def step(confirm: bool) -> "LinkReview":
        return accept_link(home, review, reason=reason, label=label, confirm=confirm, overrule_rejections=overrule)

    try:
        _report(confirmed(step, yes), "applied")
    except Conflict as error:
        if error.code != UNDOES_REJECTION:
            raise
        raise Conflict(f"{error.message}\nTo go on, add --overrule-rejections.", code=error.code) from None


@link.command()
@click.argument("review")
@reason_option
@with_home
def reject(home: Home, review: str, reason: str) -> None:
    """Decide against the link. This exact pair is not offered again."""
    from octx_sag.workflows.sources.links import reject_link

    _report(reject_link(home, review, reason=asked_reason(reason, required=True)))


@link.command()
@click.argument("review")
@reason_option
@with_home
def cancel(home: Home, review: str, reason: str) -> None:
    """Close a prepared review before anything is sent."""
    from octx_sag.workflows.sources.links import cancel_link

    _report(cancel_link(home, review, reason=asked_reason(reason)))


@link.command()
@click.argument("review")
@reason_option
@with_home
def terminate(home: Home, review: str, reason: str) -> None:
    """Give up on a running or unknown review. Late output is archived, never admitted."""
    from octx_sag.workflows.sources.links import terminate_link

    _report(terminate_link(home, review, reason=asked_reason(reason)))


@link.command()
@click.argument("review")
@with_home
def resume(home: Home, review: str) -> None:
    """Admit an archived outcome, or apply an acceptance. It sends nothing."""
    from octx_sag.workflows.sources.links import resume_link

    _report(resume_link(home, review), "awaiting_review", "applied")


@link.command("list")
@click.option("--state", type=click.Choice(list(_NEXT)), help="Only reviews in this state.")
@paging_options
@with_home
def list_command(home: Home, state: "LinkState | None", limit: int, offset: int) -> None:
    """List reviews, newest first."""
    from octx_sag.workflows.sources.links import list_links

    def row(review: "LinkReview") -> tuple[object, ...]:
        verdict = review.suggestion.verdict if review.suggestion else "-"
        shown_state = "applied, then unlinked" if review.unlinked else review.state
        return short_id(review.review_id), shown_state, verdict, review.left.entity.label, review.right.entity.label

    page = list_links(home, state=state, limit=limit, offset=offset)
    emit_page(page, ("ID", "STATE", "SUGGESTION", "LEFT", "RIGHT"), row, "No reviews found.")


@link.command()
@click.argument("review")
@click.option("--call", is_flag=True, help="Show the archived request and outcome instead.")
@with_home
def show(home: Home, review: str, call: bool) -> None:
    """Show both sides of a review, and its journal."""
    from octx_sag.workflows.sources.links import get_link, link_call

    if call:
        emit_call(link_call(home, review))
        return
    found = get_link(home, review)
    rows = [(entry.at, entry.state, entry.actor or "-", entry.note) for entry in found.journal]
    journal = columns(("WHEN", "STATE", "WHO", "NOTE"), rows, "")
    emit(found.to_dict(), "\n\n".join([_sides(found.left, found.right), journal, _describe(found)]))


def _sides(left: "Side", right: "Side") -> str:
    from octx_sag.knowledge.sources.windows import passage

    blocks = []
    for letter, side in (("a", left), ("b", right)):
        lines = traits(side.entity) + ([f"Library object: {side.owner.label}"] if side.owner else [])
        for number, mention in enumerate(side.entity.mentions, 1):
            if found := passage(side.excerpts, mention.span):
                lines.append(f"{letter}{number} {short_id(mention.mention_id)}  {in_context(found)}")
        blocks.append(
            "\n  ".join([f"{letter.upper()}: {short_id(side.entity.entity_id)} in {side.source_name}", *lines])
        )
    return "\n\n".join(blocks)


def _report(review: "LinkReview", *hoped_for: str, file: str | None = None) -> None:
    emit_outcome(review.to_dict(), _describe(review), bool(hoped_for) and review.state not in hoped_for, file)


def _describe(review: "LinkReview") -> str:
    name = short_id(review.review_id)
    lines = [f"Review {name}: {review.state}. {review.journal[-1].note}".rstrip()]
    if review.retry_of:
        lines.append(f"It retries {short_id(review.retry_of)}.")
    if review.suggestion:
        lines.append(f"Suggestion: {review.suggestion.verdict}. {review.suggestion.rationale}")
    if review.object_id:
        lines.append(f"Library object: {short_id(review.object_id)}")
    if review.unlinked:
        lines.append("The two were unlinked since, and can be reviewed again.")
    for each in review.contradicts:
        lines.append(f"Accepting it joins {each.left} and {each.right}, which were rejected as one: {each.reason}")
    if next_step := _NEXT[review.state]:
        lines.append(next_step.format(name))
    return "\n".join(lines)
