"""What the commands from source to library, and evaluation, share."""

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from octx_sag.cli.common import emit, is_interactive
from octx_sag.cli.tables import columns
from octx_sag.errors import Refused
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.sources.windows import Passage, Selection, SourceState
    from octx_sag.storage.calls import Call
    from octx_sag.workflows.sources.bindings import BoundItem, UnconfirmedMember
    from octx_sag.workflows.sources.pages import Page

_CONTEXT = 60
ITEM_HEADER = ("ITEM", "STATUS", "BINDING", "TITLE")


def read_answer(path: str) -> str:
    """The text of a file, or of standard input for `-`."""
    from octx_sag.knowledge.base import decode_text
    from octx_sag.workflows.sources.answers import MAX_ANSWER_BYTES

    with click.open_file(path, "rb") as file:
        data = file.read(MAX_ANSWER_BYTES + 1)
    if len(data) > MAX_ANSWER_BYTES:
        raise Refused(f"{path} is larger than {MAX_ANSWER_BYTES // 2**20} MiB.", path=path)
    return decode_text(data, path)


def emit_outcome(data: object, text: str, failed: bool, file: str | None = None) -> None:
    """Print a record that was stored either way. If it tells of a failure, name any handed-in `file` and exit 1."""
    emit(data, f"{file}: {text}" if failed and file else text)
    if failed:
        sys.exit(1)


def emit_page(page: "Page[Any]", header: Sequence[str], row: Callable[[Any], Sequence[object]], empty: str) -> None:
    """Print a list, and name its damaged records."""
    table = columns(header, list(map(row, page.items)), "" if page.unreadable else empty, page.next_offset)
    emit(page.to_dict(), "\n".join(filter(None, [table, *page.unreadable])))


def emit_call(call: "Call") -> None:
    """Print an archived request and outcome."""
    from octx_sag.workflows.sources.answers import as_prompt

    sent = f"sent to {call.model}" if call.model else "not sent"
    lines = [f"Request, {sent}:", as_prompt(call.request), ""]
    if outcome := call.outcome:
        lines += [f"Outcome: {outcome.describe()}.", outcome.text or outcome.raw or ""]
    else:
        lines.append("No outcome is archived.")
    emit(call.to_dict(), "\n".join(lines))


def asked_reason(reason: str, *, required: bool = False) -> str:
    """The reason for a decision: `--reason`, else what a person at a terminal says.

    Raises:
        click.UsageError: One is required, and there is nobody to ask.
    """
    if reason.strip():
        return reason
    if is_interactive():
        return str(click.prompt("Reason", default=None if required else "", show_default=False, err=True))
    if required:
        raise click.UsageError("Missing option '--reason'.")
    return reason


def excerpts_text(selection: "Selection") -> str:
    """A window's limitations and excerpts."""
    blocks = [
        f"\n[{' '.join(filter(None, (each.ref, each.role, each.timestamp)))}]\n{each.text}"
        for each in selection.excerpts
    ]
    return "\n".join([*selection.limitations, *blocks])


def lines_text(selection: "Selection") -> str:
    """Where a window's excerpts stand in its source."""
    return f"{selection.excerpts[0].ref} to {selection.excerpts[-1].ref}"


def confirm_hint(member: "UnconfirmedMember") -> str:
    """The command that has the library take in a correction."""
    ids = f"{short_id(member.object_id)} {short_id(member.entity_id)}"
    return f"The item stays stale until you confirm that {member.label!r} is still that object: library confirm {ids}"


def source_line(name: str, state: "SourceState") -> str:
    """How a source stands."""
    return f"Source: {name}, {state.status}. {state.detail}".rstrip()


def in_context(passage: "Passage") -> str:
    """One line with the quote marked among the words around it."""
    before, after = passage.before, passage.after
    if len(before) > _CONTEXT:
        before = "…" + before[-_CONTEXT:]
    if len(after) > _CONTEXT:
        after = after[:_CONTEXT] + "…"
    place = f"{passage.span.ref} {passage.role or ''}".rstrip()
    return " ".join(f"{place}: {before}«{passage.span.quote}»{after}".split())


def item_row(item: "BoundItem") -> Sequence[object]:
    """A row under `ITEM_HEADER`."""
    return short_id(item.knowledge_id), item.status, "stale" if item.stale_entity_ids else "current", item.title
