"""`octx-sag source`: freeze excerpts as windows, and extract entities and knowledge from them."""

from typing import TYPE_CHECKING

import click

from octx_sag.cli import source_intake
from octx_sag.cli.common import emit, with_home
from octx_sag.cli.confirming import confirmed
from octx_sag.cli.options import EXISTING_FILE, answerer_option, paging_options, yes_option
from octx_sag.cli.source_common import (
    confirm_hint,
    emit_call,
    emit_outcome,
    emit_page,
    excerpts_text,
    in_context,
    read_answer,
    source_line,
)
from octx_sag.cli.tables import columns
from octx_sag.errors import Refused
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.sources.admission import Rejection
    from octx_sag.knowledge.sources.extractions import Extraction
    from octx_sag.workflows.sources.windows import WindowSummary


@click.group()
def source() -> None:
    """Choose excerpts from sources, and extract knowledge from them.

    A WINDOW or an EXTRACTION is the short ID that is shown, or the start of the full ID.
    """


source.add_command(source_intake.add)
source.add_command(source_intake.conversations)
source.add_command(source_intake.learn)


@source.command("list")
@paging_options
@with_home
def list_command(home: Home, limit: int, offset: int) -> None:
    """List windows, newest first, and check their sources."""
    from octx_sag.workflows.sources.windows import list_windows

    def row(window: "WindowSummary") -> tuple[object, ...]:
        lines = ",".join(f"{first}-{last}" for first, last in window.lines)
        extracted = "yes" if window.analysis_id else "no"
        return short_id(window.window_id), window.source.status, extracted, lines, window.source_name

    header = ("ID", "SOURCE", "EXTRACTED", "LINES", "NAME")
    emit_page(list_windows(home, limit=limit, offset=offset), header, row, "No windows. Add one with: source add FILE")


@source.command()
@click.argument("window")
@with_home
def show(home: Home, window: str) -> None:
    """Show a window's excerpts and extractions."""
    from octx_sag.workflows.sources.extraction import list_extractions
    from octx_sag.workflows.sources.windows import get_window

    found, extractions = get_window(home, window), list_extractions(home, window)
    rows = [(short_id(each.extraction_id), each.state, each.model, each.detail) for each in extractions]
    table = columns(("EXTRACTION", "STATE", "MODEL", "DETAIL"), rows, "Not extracted.")
    emit(
        found.to_dict() | {"extractions": [each.to_dict() for each in extractions]},
        "\n".join([found.window_id, source_line(found.origin.path, found.source), excerpts_text(found), "", table]),
    )


@source.command()
@click.argument("window")
@click.argument("path")
@with_home
def relocate(home: Home, window: str, path: str) -> None:
    """Tell a window that its file is now at PATH."""
    from octx_sag.workflows.sources.windows import relocate_window

    moved = relocate_window(home, window, path)
    emit(moved.to_dict(), f"The source is now {moved.origin.path}.")


@source.command()
@click.argument("window")
@click.option("--quotes", is_flag=True, help="Also remove its quotes from the knowledge and entities that stay.")
@yes_option
@with_home
def delete(home: Home, window: str, quotes: bool, yes: bool) -> None:
    """Erase a window's text from this home. Its entities and knowledge stay, with the quotes that they rest on."""
    from octx_sag.workflows.sources.windows import delete_window

    deleted = confirmed(lambda confirm: delete_window(home, window, quotes=quotes, confirm=confirm), yes)
    name = short_id(deleted.window_id)
    lines = [f"Erased the excerpts of {name}{' and their quotes' if quotes else ''}."]
    if deleted.quoted_by:
        rows = [(each.kind, short_id(each.id), each.title) for each in deleted.quoted_by]
        lines += ["These keep quotes of it as their evidence:", columns(("KIND", "ID", "TITLE"), rows, "")]
        lines.append(f"To remove those too: source delete {name} --quotes")
    if deleted.other_windows:
        lines.append(f"Other windows hold text of the same source: {', '.join(map(short_id, deleted.other_windows))}")
    emit(deleted.to_dict(), "\n".join(lines))


@source.command()
@click.argument("window")
@click.option("--yes", "-y", is_flag=True, help="Send again although an earlier call has an unknown outcome.")
@with_home
def extract(home: Home, window: str, yes: bool) -> None:
    """Send a window to the configured model, once, and admit its answer.

    With no endpoint, use prompt and admit.
    """
    from octx_sag.workflows.sources import extraction as workflow

    _report(confirmed(lambda confirm: workflow.extract(home, window, confirm=confirm), yes))


@source.command()
@click.argument("window")
@with_home
def prompt(home: Home, window: str) -> None:
    """Print what extract would send, to give to your own assistant."""
    from octx_sag.workflows.sources.answers import as_prompt
    from octx_sag.workflows.sources.extraction import preview_extraction

    request = preview_extraction(home, window)
    emit(request.to_dict(), as_prompt(request))


@source.command()
@click.argument("window")
@click.argument("file", type=EXISTING_FILE)
@answerer_option
@click.option("--dry-run", is_flag=True, help="Only show what would be admitted and rejected.")
@with_home
def admit(home: Home, window: str, file: str, model: str, dry_run: bool) -> None:
    """Admit your own assistant's answer to the window's prompt."""
    from octx_sag.workflows.sources.extraction import NOTHING_FOUND, NOTHING_KEPT, admit_answer, preview_admission

    if not dry_run:
        _report(admit_answer(home, window, read_answer(file), model=model), file)
        return
    text = read_answer(file)
    try:
        admission = preview_admission(home, window, text)
    except Refused as error:
        raise Refused(f"{file}: {error.message}", code=error.code, path=file) from None
    tally = _tally(len(admission.entities), len(admission.knowledge), admission.rejections)
    if not admission.is_empty:
        emit(admission.to_dict(), f"Would admit {tally}")
    elif admission.rejections:
        emit_outcome(admission.to_dict(), f"{NOTHING_KEPT}{_rejected(admission.rejections)}", True, file)
    else:
        emit(admission.to_dict(), NOTHING_FOUND)


@source.command("extraction")
@click.argument("extraction")
@click.option("--call", is_flag=True, help="Show the archived request and outcome instead.")
@with_home
def extraction_command(home: Home, extraction: str, call: bool) -> None:
    """Show what an extraction admitted and rejected."""
    from octx_sag.workflows.sources.extraction import extraction_call, get_extraction

    if call:
        emit_call(extraction_call(home, extraction))
        return
    found = get_extraction(home, extraction)
    emit(found.to_dict(), _describe(found))


@source.command()
@click.argument("extraction")
@with_home
def resume(home: Home, extraction: str) -> None:
    """Admit an outcome that was archived before its process died. It sends nothing."""
    from octx_sag.workflows.sources.extraction import resume_extraction

    _report(resume_extraction(home, extraction))


@source.command()
@click.argument("extraction")
@with_home
def cancel(home: Home, extraction: str) -> None:
    """Give up on a running or unknown extraction. A late answer is archived, never admitted."""
    from octx_sag.workflows.sources.extraction import cancel_extraction

    cancelled = cancel_extraction(home, extraction)
    emit(cancelled.to_dict(), _describe(cancelled))


@source.command()
@click.argument("item")
@click.option("--revision", type=int, help="An earlier revision, by its number.")
@with_home
def evidence(home: Home, item: str, revision: int | None) -> None:
    """Show the evidence of a knowledge item in its source."""
    from octx_sag.workflows.sources.bindings import item_source

    found = item_source(home, item, revision)
    lines = [source_line(found.source_name, found.source), *found.limitations]
    for entity in found.entities:
        stale = ", stale" if entity.entity_id in found.stale_entity_ids else ""
        lines.append(f"Entity {short_id(entity.entity_id)}: {entity.label} ({entity.level}{stale})")
    if found.has_correction:
        lines.append(f"To take in the correction: entity apply {short_id(found.knowledge_id)}")
    lines += map(confirm_hint, found.needs_confirm)
    for each in found.evidence:
        lines.append(f"{each.stance} {', '.join(each.statement_ids) or 'the item'} ({each.basis})")
        lines.append("  " + (in_context(each.passage) if each.passage else f"{each.span.ref}: «{each.span.quote}»"))
    emit(found.to_dict(), "\n".join(lines))


def _report(extraction: "Extraction", file: str | None = None) -> None:
    emit_outcome(extraction.to_dict(), _describe(extraction), extraction.state != "admitted", file)


def _describe(extraction: "Extraction") -> str:
    headline = f"Extraction {short_id(extraction.extraction_id)} ({extraction.model}):"
    if extraction.state != "admitted":
        return f"{headline} {extraction.state}. {extraction.detail}".rstrip() + _rejected(extraction.rejections)
    if extraction.detail:
        return f"{headline} {extraction.detail} The window stays open for another answer."
    tally = _tally(len(extraction.entity_ids), len(extraction.knowledge_ids), extraction.rejections)
    hint = "\nReview them with: knowledge list --status candidate" if extraction.knowledge_ids else ""
    return f"{headline} admitted {tally}{hint}"


def _tally(entities: int, items: int, rejections: "list[Rejection]") -> str:
    return f"entities: {entities}, knowledge items: {items}. Rejected parts: {len(rejections)}.{_rejected(rejections)}"


def _rejected(rejections: "list[Rejection]") -> str:
    lines = []
    for each in rejections:
        place = f"{each.path} ({each.about})" if each.about else each.path
        lines.append(f"\n  {place}: {each.reason}. {each.detail}")
    return "".join(lines)
