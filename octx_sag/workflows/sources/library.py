"""Read and organise the library. Only an accepted link review adds members, and nothing here deletes anything.

`expected_version` is the object's head revision. A stale one raises `Conflict`.
"""

import sqlite3

from octx import new_id
from octx_sag.errors import NotFound, Refused, Unreadable
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.entities import Correction
from octx_sag.knowledge.sources.library import LibraryObject, Member, MemberState, as_member, membership_obstacle
from octx_sag.knowledge.sources.links import LinkReview, recall_key
from octx_sag.storage import library as store
from octx_sag.storage import sources
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.workflows.sources.bindings import BoundItem, knowledge_about
from octx_sag.workflows.sources.catalog import Catalog, CatalogEntry
from octx_sag.workflows.sources.origins import require_source
from octx_sag.workflows.sources.pages import Page, read_page
from octx_sag.workflows.writes import actor_or_user, check_version, replayable


class MemberDetail(Member):
    """A member, and its entity as the catalog has it now, if it does."""

    state: MemberState
    entry: CatalogEntry | None


class ObjectDetail(Model):
    """An object's head, and the knowledge about its members.

    Attributes:
        selection: The IDs of the items that are retained and not stale: the default choice for a carrier.
    """

    head: LibraryObject
    members: list[MemberDetail]
    knowledge: list[BoundItem]
    selection: list[str]
    unreadable: list[str]


def list_objects(home: Home, query: str = "", *, limit: int | None = 50, offset: int = 0) -> Page[LibraryObject]:
    """The heads of the objects that have `query` in their label, newest first."""
    with home.read() as db:
        return read_page(
            store.object_ids(db, recall_key(query)), lambda each: store.load_object(db, each), limit, offset
        )


def get_object(home: Home, library_object: str) -> ObjectDetail:
    """An object with its members and their knowledge."""
    with home.read() as db:
        head = store.load_object(db, library_object)
        catalog = Catalog(home, db)
        knowledge = knowledge_about(home, *(member.entity_id for member in head.members))
        current = [item for item in knowledge.items if item.status == "retained" and not item.stale_entity_ids]
        return ObjectDetail(
            head=head,
            members=[_detail(catalog, member) for member in head.members],
            knowledge=knowledge.items,
            selection=[item.knowledge_id for item in current],
            unreadable=knowledge.unreadable,
        )


def object_history(home: Home, library_object: str) -> list[LibraryObject]:
    """Every revision of an object, oldest first."""
    with home.read() as db:
        head = store.load_object(db, library_object)
        return [store.load_object(db, head.object_id, number + 1) for number in range(head.revision)]


@replayable("describe_object")
def describe_object(
    home: Home,
    library_object: str,
    *,
    expected_version: int,
    label: str | None = None,
    description: str | None = None,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> LibraryObject:
    """Change an object's label or description, which published Packages use."""
    changes = Correction.parse({"label": label, "description": description})
    with home.write() as db:
        head = _load_for_write(db, library_object, expected_version)
        return _revise(db, head, reason, actor, **changes.model_dump(exclude_none=True, exclude={"take"}))


@replayable("unlink_member")
def unlink_member(
    home: Home,
    library_object: str,
    entity: str,
    *,
    expected_version: int,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> LibraryObject:
    """Take an entity out of an object. The entity, its knowledge and the object's history all stay."""
    with home.write() as db:
        head = _load_for_write(db, library_object, expected_version)
        leaving = head.member(sources.locate_entity(db, entity)[0])
        return _revise(db, head, reason, actor, members=[member for member in head.members if member != leaving])


@replayable("confirm_member")
def confirm_member(
    home: Home,
    library_object: str,
    entity: str,
    *,
    expected_version: int,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> LibraryObject:
    """Confirm that a member which was corrected is still this object, and hold it at its present revision.

    Raises:
        Refused: It is now unresolved or at another level, or its source is unavailable.
    """
    with home.write() as db:
        head = _load_for_write(db, library_object, expected_version)
        catalog = Catalog(home, db)
        analysis, current = catalog.locate(entity)
        held = head.member(current.entity_id)
        if held.entity_revision == current.revision:
            return head
        if obstacle := membership_obstacle(current, head.level):
            raise Refused(f"{obstacle} Correct it, or unlink it.")
        require_source(home, catalog.window(analysis.window_id))
        renewed = as_member(analysis.analysis_id, current, reason or held.rationale)
        return _revise(db, head, reason, actor, members=[renewed if each == held else each for each in head.members])


def join_reviewed(db: sqlite3.Connection, review: LinkReview) -> LibraryObject:
    """For `links.resume_link`: add the revision that an accepted review asks for. Its pins must hold."""
    decision, sides = review.journal[-1], (review.left, review.right)
    joining = [as_member(side.analysis_id, side.entity, decision.note) for side in sides if not side.owner]
    if owner := review.left.owner or review.right.owner:
        head = store.load_object(db, owner.object_id)
    else:
        head = LibraryObject(
            **review.left.entity.model_dump(include={"level", "label", "description"}),
            object_id=new_id(),
            revision=0,
            members=[],
            review_id=None,
            reason="",
            actor="",
            created_at="",
        )
    changes = {"label": review.object_label or head.label, "members": head.members + joining}
    return _revise(db, head, decision.note, decision.actor, review_id=review.review_id, **changes)


def _detail(catalog: Catalog, member: Member) -> MemberDetail:
    try:
        entry = catalog.entry(member.entity_id)
    except NotFound:
        return MemberDetail(**dict(member), state="merged_away", entry=None)
    except Unreadable:
        return MemberDetail(**dict(member), state="unreadable", entry=None)
    unchanged = entry.entity.revision == member.entity_revision
    return MemberDetail(**dict(member), state="current" if unchanged else "corrected", entry=entry)


def _load_for_write(db: sqlite3.Connection, library_object: str, expected_version: int) -> LibraryObject:
    head = store.load_object(db, library_object)
    check_version(f"The library object {short_id(head.object_id)}", expected_version, head.revision)
    return head


def _revise(
    db: sqlite3.Connection, head: LibraryObject, reason: str, actor: str | None, **changes: object
) -> LibraryObject:
    if head.model_copy(update=changes) == head:
        return head
    stamp = {"revision": head.revision + 1, "reason": reason, "actor": actor_or_user(actor), "created_at": now()}
    revision = head.model_copy(update={"review_id": None, **stamp, **changes})
    store.add_revision(db, revision)
    return revision
