"""Tell a carrier's keeper where knowledge has moved on. Reminders are computed on each read, and rewrite nothing."""

import functools
from collections.abc import Callable, Iterator
from contextlib import suppress

from octx_sag.errors import NotFound, Unreadable
from octx_sag.knowledge.carriers import CarrierReminders, CarrierVersion, Pin, Reminder, ReminderCode
from octx_sag.storage.home import Home
from octx_sag.workflows.carrier_copies import edited_copies
from octx_sag.workflows.carriers import get_version
from octx_sag.workflows.items import binding_is_stale, get_item, get_revision
from octx_sag.workflows.pinning import present_ties, ties_of
from octx_sag.workflows.sources.lookup import source_status

_STATES = {"retained": "is retained", "candidate": "awaits a decision", "discarded": "was discarded"}


def carrier_reminders(home: Home, carrier: str, number: int | None = None) -> CarrierReminders:
    """The reminders for a carrier's version with this number, else for its newest."""
    status_of = functools.cache(functools.partial(source_status, home))
    with home.read():
        version = get_version(home, carrier, number)
        reminders = [
            Reminder(code=code, knowledge_id=pin.knowledge_id, title=pin.title, message=message)
            for pin in version.pins
            for code, message in _reminders(home, pin, status_of)
        ]
        # What cannot be read has its reminder already.
        with suppress(NotFound, Unreadable):
            reminders += _tie_reminders(home, version)
    return CarrierReminders(
        carrier_id=version.carrier_id,
        name=version.name,
        version=version.number,
        reminders=reminders,
        edited_copies=edited_copies(home, version.carrier_id, version.kind, version.name),
    )


def _tie_reminders(home: Home, version: CarrierVersion) -> Iterator[Reminder]:
    held, present = ties_of(home, version), present_ties(home, version.pins)
    related = {each.source_id for each in set(held.relations) ^ set(present.relations)}
    for pin in version.pins:
        key = pin.knowledge_id
        before, after = held.entities.get(key, {}), present.entities.get(key, {})
        for local_id, old in before.items():
            if (new := after.get(local_id)) != old:
                what = f"is now called {new.label!r}" if new and new.label != old.label else "has changed"
                message = f"It names {old.label!r}, which {what} in the library."
                yield Reminder(code="entities_changed", knowledge_id=key, title=pin.title, message=message)
        if key in related:
            message = "Its relations to other items of the carrier have changed."
            yield Reminder(code="relations_changed", knowledge_id=key, title=pin.title, message=message)


def _reminders(home: Home, pin: Pin, status_of: Callable[[str], str]) -> Iterator[tuple[ReminderCode, str]]:
    try:
        item = get_item(home, pin.knowledge_id)
    except (NotFound, Unreadable):
        item = None
        yield "current_unavailable", "Its newest revision cannot be read."
    if item and item.revision != pin.revision:
        newest = f"revision {item.revision} {_STATES[item.status]}"
        yield "revision_changed", f"The carrier holds revision {pin.revision}, and {newest}."
    if item and (item.topic, item.tags) != (pin.topic, pin.tags):
        yield "labels_changed", "Its topic or tags have changed."
    try:
        held = (
            item.head if item and item.revision == pin.revision else get_revision(home, pin.knowledge_id, pin.revision)
        )
    except (NotFound, Unreadable):
        yield "incorporated_unavailable", f"Revision {pin.revision}, which the carrier holds, cannot be read."
        return
    if held.status != "retained":
        yield "not_retained", f"Revision {held.number}, which the carrier holds, {_STATES[held.status]}."
    if analysis := held.grounding.analysis:
        if (status := status_of(analysis.window_id)) != "available":
            yield "source_unavailable", f"Its source cannot be checked: {status.replace('_', ' ')}."
        try:
            if binding_is_stale(home, held):
                yield "binding_stale", "It names an entity that has been corrected since."
        except (NotFound, Unreadable):
            yield "source_unavailable", "Its entities cannot be read."
