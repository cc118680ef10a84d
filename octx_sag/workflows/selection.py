"""Choose the items for a carrier's next version."""

from octx_sag.errors import NotFound, Refused
from octx_sag.knowledge.carriers import MAX_GENERATED_ITEMS, CarrierChange, Kind, Pin
from octx_sag.knowledge.items import Item
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.storage.items import item_id, load_item
from octx_sag.workflows.items import binding_is_stale, list_items
from octx_sag.workflows.sources.library import get_object

_STALE = "names an entity that has been corrected since"


def select_items(
    home: Home, kind: Kind, baseline: list[Pin], change: CarrierChange, *, has_own_files: bool
) -> tuple[list[Item], list[str]]:
    """The items after `change`, at their head revisions, with warnings about them.

    Raises:
        Refused: There are too many, or none where some are needed, or one is not retained.
    """
    with home.read() as db:
        named = [pin.knowledge_id for pin in baseline] if change.items is None else change.items
        chosen = dict.fromkeys(item_id(db, given) for given in [*named, *change.add])
        matching = _matching(home, change) | _about_objects(home, change.objects)
        removed = {item_id(db, given): given for given in change.remove}
        for key, given in removed.items():
            if key not in chosen and key not in matching:
                raise NotFound(f"The item {given} is not in the carrier.")
        items: list[Item] = []
        warnings = []
        for key in chosen | matching:
            if key in removed:
                continue
            item = load_item(db, key)
            name = f"{item.title!r} ({short_id(key)})"
            if item.status != "retained":
                state = "was discarded" if item.status == "discarded" else "awaits a decision"
                raise Refused(f"Revision {item.revision} of {name} {state}. Retain it, or leave the item out.")
            stale = binding_is_stale(home, item.head)
            if stale:
                warnings.append(f"{name} {_STALE}." if key in chosen else f"{name} was left out: it {_STALE}.")
            if key in chosen or not stale:
                items.append(item)
            if kind != "collection" and len(items) > MAX_GENERATED_ITEMS:
                raise Refused(
                    f"A {kind} holds at most {MAX_GENERATED_ITEMS} items. Choose fewer, or make a collection."
                )
    # A skill that has had items has a managed section, which would keep their text.
    may_be_adopted = kind == "skill" and has_own_files and not baseline and not matching
    if not items and not may_be_adopted:
        other_way = ", or a skill's folder to adopt" if kind == "skill" and not has_own_files else ""
        raise Refused(" ".join([f"A carrier needs at least one retained item{other_way}.", *warnings]))
    return items, warnings


def _about_objects(home: Home, objects: list[str]) -> dict[str, None]:
    found: dict[str, None] = {}
    for given in objects:
        if not (selection := get_object(home, given).selection):
            raise Refused(f"The library object {given} has no item that is retained and up to date.")
        found |= dict.fromkeys(selection)
    return found


def _matching(home: Home, change: CarrierChange) -> dict[str, None]:
    if change.topic is None and not change.tags:
        return {}
    found = list_items(home, status="retained", topic=change.topic, tags=change.tags, limit=None).items
    if not found:
        wanted = [f"the tag {tag!r}" for tag in change.tags]
        if change.topic is not None:
            wanted.insert(0, f"the topic {change.topic!r}")
        raise Refused(f"No retained item has {' and '.join(wanted)}.")
    return dict.fromkeys(item.knowledge_id for item in reversed(found))
