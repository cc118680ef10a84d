"""`octx-sag source add`, `conversations` and `learn`: the ways in from a log or a text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypedDict

import click

from octx_sag.cli.common import emit, notify, with_home
from octx_sag.cli.options import Decorator, together
from octx_sag.cli.source_common import emit_outcome, excerpts_text, lines_text
from octx_sag.cli.tables import columns
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.sources.windows import LineRange, SourceFormat, Window
    from octx_sag.workflows.sources.choosing import ConversationSummary
    from octx_sag.workflows.sources.learning import Lesson

_SHOWN_CONVERSATIONS = 20

_choice_options = together(
    click.argument("path"),
    click.option("--conversation", metavar="N|ID|TITLE", help="Which conversation or channel of an export."),
    click.option("--lines", metavar="3-10,14", help="The lines to take; in an export, the messages. Default: all."),
    click.option("--asset", help="Read PATH, or a document ID, from this installed Package."),
    click.option("--format", type=click.Choice(["text", "chat"]), help="Default: recognised from the content."),
    click.option("--limitation", "limitations", multiple=True, help="What a reader should know about these excerpts."),
)


class _Choice(TypedDict):
    """Which excerpts to take, as the workflows' keyword arguments."""

    asset: str | None
    conversation: str | None
    lines: "Sequence[LineRange]"
    format: "SourceFormat | None"
    limitations: Sequence[str]
    size: int


def _size_option(default: int) -> Decorator:
    help_text = "Split a longer source into windows of this size."
    return click.option(
        "--window-size", type=click.IntRange(1, 256), default=default, show_default=True, metavar="KIB", help=help_text
    )


@click.command()
@_choice_options
@_size_option(256)
@click.option("--dry-run", is_flag=True, help="Only show the excerpts.")
@with_home
def add(
    home: Home,
    path: str,
    conversation: str | None,
    lines: str | None,
    asset: str | None,
    format: "SourceFormat | None",
    limitations: tuple[str, ...],
    window_size: int,
    dry_run: bool,
) -> None:
    """Freeze excerpts of a text, a log or an export as a window, or as several if it is long.

    \b
    octx-sag source add incident.jsonl --lines 20-80
    octx-sag source add conversations.json --conversation "Slow build"
    """
    from octx_sag.workflows.sources.windows import add_windows, preview_windows

    choice = _Choice(
        asset=asset,
        conversation=conversation,
        lines=_line_ranges(lines),
        format=format,
        limitations=limitations,
        size=window_size * 1024,
    )
    with _listing_conversations(home, path):
        if dry_run:
            selections = preview_windows(home, path, **choice)
            data, text = [each.to_dict() for each in selections], "\n\n".join(map(excerpts_text, selections))
        else:
            windows = add_windows(home, path, **choice)
            data, text = [each.to_dict() for each in windows], "\n".join(map(_headline, windows))
    emit(data[0] if len(data) == 1 else {"windows": data}, text)


@click.command()
@click.argument("path")
@with_home
def conversations(home: Home, path: str) -> None:
    """List the conversations in an export of ChatGPT or Slack: its file, its ZIP or its folder."""
    from octx_sag.workflows.sources.windows import list_conversations

    found = list_conversations(home, path)
    emit({"conversations": [each.to_dict() for each in found]}, _table(found))


@click.command()
@_choice_options
@_size_option(24)
@click.option("--yes", "-y", is_flag=True, help="Send again although an earlier call has an unknown outcome.")
@with_home
def learn(
    home: Home,
    path: str,
    conversation: str | None,
    lines: str | None,
    asset: str | None,
    format: "SourceFormat | None",
    limitations: tuple[str, ...],
    window_size: int,
    yes: bool,
) -> None:
    """Send a log or a text to the configured model, and keep what it finds as candidates for review.

    Run it again after a failure, or once the log has grown: it sends only what is missing.

    \b
    octx-sag source learn ~/.claude/projects/shop/SESSION.jsonl
    """
    from octx_sag.workflows.sources import learning

    choice = _Choice(
        asset=asset,
        conversation=conversation,
        lines=_line_ranges(lines),
        format=format,
        limitations=limitations,
        size=window_size * 1024,
    )
    lessons = []
    with _listing_conversations(home, path):
        for lesson in learning.learn(home, path, confirm=yes, **choice):
            lessons.append(lesson)
            notify(f"Window {short_id(lesson.window.window_id)} ({lines_text(lesson.window)}): {_outcome_text(lesson)}")
    admitted = [each for each in lessons if each.extraction and each.extraction.state == "admitted"]
    items = [item for each in admitted if each.is_new and each.extraction for item in each.extraction.knowledge_ids]
    masked = sum(each.window.masked_credentials for each in lessons)
    report = [f"New candidates: {len(items)}. Windows read: {len(admitted)} of {len(lessons)}."]
    if masked:
        report.append(f"Credentials were masked: {masked}.")
    if items:
        report.append("Review them with: knowledge list --status candidate")
    if len(admitted) < len(lessons):
        report.append("Run this command again to retry the other windows.")
    windows = [
        {"window_id": each.window.window_id, **each.model_dump(mode="json", exclude={"window"})} for each in lessons
    ]
    data = {"knowledge_ids": items, "masked_credentials": masked, "windows": windows}
    emit_outcome(data, "\n".join(report), len(admitted) < len(lessons))


def _line_ranges(lines: str | None) -> "Sequence[LineRange]":
    from octx_sag.knowledge.sources.excerpts import parse_lines

    return () if lines is None else parse_lines(lines)


@contextmanager
def _listing_conversations(home: Home, path: str) -> Iterator[None]:
    """Show what there is to choose from, if a conversation must be chosen."""
    from octx_sag.workflows.sources.choosing import ConversationRequired, list_conversations

    try:
        yield
    except ConversationRequired as error:
        found = list_conversations(home, path)
        lines = [f"{error.message.removesuffix('.')} with --conversation:", _table(found[:_SHOWN_CONVERSATIONS])]
        if len(found) > _SHOWN_CONVERSATIONS:
            lines.append("List them all with: source conversations FILE")
        raise ConversationRequired("\n".join(lines), path=error.path) from None


def _table(found: "list[ConversationSummary]") -> str:
    rows = [(each.number, each.started_at or "-", each.messages, each.title or each.conversation_id) for each in found]
    return columns(("N", "STARTED", "MESSAGES", "TITLE"), rows, "It is a text, and has no conversations.")


def _headline(window: "Window") -> str:
    headline = f"Window {short_id(window.window_id)}: {len(window.excerpts)} excerpts of {window.origin.label}."
    return "\n".join([headline, *window.limitations])


def _outcome_text(lesson: "Lesson") -> str:
    extraction = lesson.extraction
    if not extraction:
        return "not sent, because the endpoint is failing."
    if extraction.state == "unknown":
        return f"{extraction.detail} To send it again, add --yes."
    if extraction.state != "admitted":
        return f"{extraction.state}. {extraction.detail}".rstrip()
    if not lesson.is_new:
        return "read before."
    return (
        extraction.detail
        or f"candidates: {len(extraction.knowledge_ids)}, rejected parts: {len(extraction.rejections)}."
    )
