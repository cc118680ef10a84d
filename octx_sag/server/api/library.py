"""Library objects. A write's `expected_version` is the object's head revision."""

from octx_sag.knowledge.sources.library import LibraryObject
from octx_sag.server.api.common import AtHome, Limit, Offset, Versioned, routes
from octx_sag.workflows.sources import library
from octx_sag.workflows.sources.pages import Page

router = routes("Library", "/api/library")


class Describe(Versioned):
    """A field that is left out stays as it is."""

    label: str | None = None
    description: str | None = None


@router.get("")
def list_objects(home: AtHome, q: str = "", limit: Limit = 50, offset: Offset = 0) -> Page[LibraryObject]:
    """The objects that have `q` in their label, newest first."""
    return library.list_objects(home, q, limit=limit, offset=offset)


@router.get("/{object_id}")
def get_object(home: AtHome, object_id: str) -> library.ObjectDetail:
    """An object with its members and their knowledge."""
    return library.get_object(home, object_id)


@router.patch("/{object_id}")
def describe_object(home: AtHome, object_id: str, body: Describe) -> LibraryObject:
    """Change an object's label or description."""
    return library.describe_object(
        home,
        object_id,
        label=body.label,
        description=body.description,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.get("/{object_id}/history")
def object_history(home: AtHome, object_id: str) -> list[LibraryObject]:
    """Every revision of an object, oldest first."""
    return library.object_history(home, object_id)


@router.post("/{object_id}/members/{entity}/unlink")
def unlink_member(home: AtHome, object_id: str, entity: str, body: Versioned) -> LibraryObject:
    """Take an entity out of an object. Nothing is deleted."""
    return library.unlink_member(
        home,
        object_id,
        entity,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.post("/{object_id}/members/{entity}/confirm")
def confirm_member(home: AtHome, object_id: str, entity: str, body: Versioned) -> LibraryObject:
    """Confirm that a member which was corrected is still this object."""
    return library.confirm_member(
        home,
        object_id,
        entity,
        expected_version=body.expected_version,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )
