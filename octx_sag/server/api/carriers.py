"""Carriers: preview, save and publish."""

from tempfile import TemporaryDirectory

from fastapi import Response

from octx_sag.errors import NotFound
from octx_sag.knowledge.carriers import (
    Carrier,
    CarrierChange,
    CarrierFile,
    CarrierPreview,
    CarrierReminders,
    CarrierVersion,
    Kind,
    Release,
)
from octx_sag.knowledge.releases import Bump
from octx_sag.server.api.common import GIVES_PACKAGE, AtHome, Body, Repeatable, Rules, Write, routes
from octx_sag.storage.releases import package_bytes
from octx_sag.workflows import carriers, publishing
from octx_sag.workflows.reminders import carrier_reminders

router = routes("Carriers", "/api/carriers")


class CarrierPlan(Body):
    """A carrier that does not exist yet."""

    name: str
    kind: Kind
    change: CarrierChange


class NewCarrier(CarrierPlan, Write):
    """`expected` is the `token` of its preview."""

    expected: str | None = None


class VersionPlan(Body):
    """With no change, the items move on to their newest revisions."""

    change: CarrierChange | None = None


class Save(VersionPlan, Write):
    """`expected` is the `token` of the change's preview, and `expected_version` the version that the edit began on."""

    expected: str
    expected_version: int | None = None


class ReleasePlan(Body):
    """The carrier version `number`, the newest by default. Changed content needs a higher `version`, or a `bump`."""

    number: int | None = None
    version: str | None = None
    bump: Bump | None = None
    rules: Rules = None


class Publish(ReleasePlan, Repeatable):
    """`expected` is the `token` of the Release's preview."""

    expected: str | None = None


@router.get("")
def list_carriers(home: AtHome) -> list[Carrier]:
    """Every carrier, by name."""
    return carriers.list_carriers(home)


@router.post("/preview")
def preview_new_carrier(home: AtHome, body: CarrierPlan) -> CarrierPreview:
    """What a new carrier would hold."""
    return carriers.preview_new_carrier(home, name=body.name, kind=body.kind, change=body.change)


@router.post("")
def create_carrier(home: AtHome, body: NewCarrier) -> CarrierVersion:
    """Save version 1 of a carrier."""
    return carriers.create_carrier(
        home,
        name=body.name,
        kind=body.kind,
        change=body.change,
        expected=body.expected,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.get("/{carrier}")
def get_version(home: AtHome, carrier: str, number: int | None = None) -> CarrierVersion:
    """The version with this number, else the newest."""
    return carriers.get_version(home, carrier, number)


@router.get("/{carrier}/files")
def version_files(home: AtHome, carrier: str, number: int | None = None) -> list[CarrierFile]:
    """A version's files, in Base64."""
    return carriers.version_files(home, carriers.get_version(home, carrier, number))


@router.get("/{carrier}/reminders")
def reminders(home: AtHome, carrier: str, number: int | None = None) -> CarrierReminders:
    """Where knowledge has moved on since a version was saved."""
    return carrier_reminders(home, carrier, number)


@router.post("/{carrier}/preview")
def preview_carrier(home: AtHome, carrier: str, body: VersionPlan) -> CarrierPreview:
    """What saving a change would do."""
    return carriers.preview_carrier(home, carrier, body.change)


@router.post("/{carrier}/versions")
def save_carrier(home: AtHome, carrier: str, body: Save) -> CarrierVersion:
    """Save a previewed change as the next version."""
    return carriers.save_carrier(
        home,
        carrier,
        change=body.change,
        expected=body.expected,
        expected_version=body.expected_version,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.get("/{carrier}/releases")
def list_releases(home: AtHome, carrier: str) -> list[Release]:
    """Every attempt to publish the carrier, oldest first."""
    return publishing.list_releases(home, carrier)


@router.post("/{carrier}/releases/preview")
def preview_release(home: AtHome, carrier: str, body: ReleasePlan) -> publishing.ReleasePreview:
    """Every file that publishing would put in the Package."""
    return publishing.preview_release(
        home, carrier, number=body.number, version=body.version, bump=body.bump, rules=body.rules
    )


@router.post("/{carrier}/releases", response_model_exclude={"output"})
def publish_carrier(home: AtHome, carrier: str, body: Publish) -> publishing.Publication:
    """Publish a version as a Release. The home keeps its Package, to download."""
    with TemporaryDirectory(prefix="octx-publish-") as folder:
        return publishing.publish_carrier(
            home,
            carrier,
            output=f"{folder}/release.octx",
            number=body.number,
            version=body.version,
            bump=body.bump,
            rules=body.rules,
            expected=body.expected,
            request_id=body.request_id,
        )


@router.get("/{carrier}/releases/{version}/package", response_class=Response, responses=GIVES_PACKAGE)
def download_release(home: AtHome, carrier: str, version: str) -> Response:
    """Download a Release's Package."""
    with home.read() as db:
        found = carriers.get_carrier(home, carrier)
        if not any((each.version, each.status) == (version, "ready") for each in list_releases(home, carrier)):
            raise NotFound(f"{found.name} has no Release {version!r}.")
        package = package_bytes(db, found.carrier_id, version)
    # Neither a carrier's name nor a SemVer can hold a quote or a line end.
    headers = {"Content-Disposition": f'attachment; filename="{found.name}-{version}.octx"'}
    return Response(package, media_type="application/octet-stream", headers=headers)
