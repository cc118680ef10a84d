"""Follow the feeds and URLs that Installations came from. A request names no address, and only these routes fetch."""

from octx_sag.errors import Conflict
from octx_sag.installation import updates
from octx_sag.installation.catalog import get_installation
from octx_sag.installation.fetching import Fetching
from octx_sag.server.api.common import NO_BODY, AtHome, Once, Repeatable, routes
from octx_sag.server.api.installation_results import InstallResult
from octx_sag.server.api.installing import Confirmations
from octx_sag.storage.home import Home

router = routes("Installations")


class Update(Repeatable):
    """With `version`, it is refused if the source's highest is another by now. `confirm` is as for an upload."""

    version: str | None = None
    confirm: Confirmations = ()
    embed: bool = True


@router.post("/updates")
def check_for_updates(home: AtHome, once: Once, body: Repeatable = NO_BODY) -> list[updates.Availability]:
    """Ask each Installation's source what it has. A project's Installations are left to its commands."""
    return once(body, lambda: updates.check_for_updates(home))


@router.post("/installations/{asset}/update")
def update_installation(home: AtHome, once: Once, asset: str, body: Update) -> InstallResult:
    """Install the highest Release of its source. If that needs a confirmation, the answer is 409 with the plan."""

    def work() -> InstallResult:
        if body.version:
            _require_on_offer(home, asset, body.version)
        result = updates.update_installation(home, asset, confirm=body.confirm, embed=body.embed)
        return InstallResult.model_validate(result.to_dict())

    return once(body, work)


def _require_on_offer(home: Home, asset: str, version: str) -> None:
    found = get_installation(home, asset)
    if found.role != "own" or not found.release.source:
        return  # The update itself refuses, and says why.
    offered = updates.availability(Fetching(), found.name, found.release.source, found.release).wanted
    if offered not in (None, version):
        updates.check_for_updates(home)
        raise Conflict(f"Its source now has {offered}, not {version}.")
