"""Delete a window, so that its text is in no file of the home.

What was admitted from it stays: knowledge and entities, with the quotes that are their evidence. Those quotes can be
removed too, at once or later.
"""

import sqlite3
from typing import Literal

from pydantic import Field

from octx_sag.errors import ConfirmationRequired
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.windows import REMOVED_QUOTE, Window
from octx_sag.storage import erasing, source_copies
from octx_sag.storage import sources as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.workflows.writes import erase_receipts, replayable


class Quoter(Model):
    """A knowledge item or an entity that keeps quotes of a window as its evidence."""

    kind: Literal["knowledge", "entity"]
    id: str
    title: str


class DeletedWindow(Window):
    """A window that has no excerpts any more, and what still holds words of its source.

    Attributes:
        other_windows: The IDs of the windows that were made from the same source, and are not deleted.
    """

    quoted_by: list[Quoter] = Field(default=[])
    other_windows: list[str] = Field(default=[])


@replayable("delete_window")
def delete_window(
    home: Home, window: str, *, quotes: bool = False, confirm: bool = False, request_id: str | None = None
) -> DeletedWindow:
    """Erase a window's excerpts, and their copies in archived calls, link reviews and receipts.

    Args:
        quotes: Also remove the quotes from the knowledge and the entities that were admitted from it.

    Raises:
        ConfirmationRequired: Without `confirm`. Its plan says what quotes the window.
    """
    with home.write() as db:
        found = store.load_window(db, window)
        quoters = _quoters(db, found.window_id)
        if not confirm:
            plan = {"window_id": found.window_id, "excerpt_count": len(found.excerpts)}
            raise ConfirmationRequired(
                _warning(found, quoters, quotes), plan | {"quoted_by": [each.to_dict() for each in quoters]}
            )
        deleted = found.model_copy(update={"excerpts": [], "deleted_at": found.deleted_at or now()})
        store.put_window(db, deleted)
        source_copies.erase_excerpts(db, found.window_id)
        if quotes:
            source_copies.erase_quotes(db, found.window_id)
        erase_receipts(db, found.window_id)
        erasing.request(db)
        return DeletedWindow(
            **dict(deleted),
            quoted_by=[] if quotes else quoters,
            other_windows=[each.window_id for each in store.windows_of_source(db, found.origin)],
        )


def _quoters(db: sqlite3.Connection, window_id: str) -> list[Quoter]:
    items = source_copies.quoting_items(db, window_id)
    quoters = [Quoter(kind="knowledge", id=knowledge_id, title=title) for knowledge_id, title in items.items()]
    if analysis_id := store.analysis_of_window(db, window_id):
        quoters += [
            Quoter(kind="entity", id=entity.entity_id, title=entity.label)
            for entity in store.load_analysis(db, analysis_id).entities
            if any(mention.span.quote != REMOVED_QUOTE for mention in entity.mentions)
        ]
    return quoters


def _warning(window: Window, quoters: list[Quoter], quotes: bool) -> str:
    text = f"This erases the excerpts of {window.origin.label} for good, with the archived calls that hold them."
    if not quoters:
        return text
    items = sum(each.kind == "knowledge" for each in quoters)
    holders = f"knowledge items ({items}) and entities ({len(quoters) - items})"
    return f"{text} Its {holders} stay, and {'lose' if quotes else 'keep'} the quotes that are their evidence."
