"""Record that a carrier version was put to use. That is a fact of its own, and says nothing of its effect."""

from octx_sag.knowledge.carriers import Use
from octx_sag.storage import carriers as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.workflows.carriers import named_version
from octx_sag.workflows.writes import actor_or_user, replayable


@replayable("record_use")
def record_use(
    home: Home,
    version: str,
    *,
    where: str = "",
    note: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> Use:
    """Record a person's word that `CARRIER@NUMBER`, or the newest version of `CARRIER`, was used."""
    found = named_version(home, version)
    use = Use(
        carrier_id=found.carrier_id,
        number=found.number,
        how="reported",
        where=where.strip(),
        note=note.strip(),
        actor=actor_or_user(actor),
        used_at=now(),
    )
    with home.write() as db:
        store.add_use(db, use)
    return use


def list_uses(home: Home, carrier: str) -> list[Use]:
    """Every use of a carrier's versions, oldest first."""
    with home.read() as db:
        return store.uses(db, store.carrier_id(db, carrier))
