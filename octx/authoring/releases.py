"""Which version a build gets, and the manifest that it then has. One version never has two digests."""

import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from octx.errors import OctxUsageError, ReleaseVersionError
from octx.format import schemas
from octx.format.digests import package_digest
from octx.format.manifest import FORMAT

FIRST_VERSION = "1.0.0"
BUMPS = ("major", "minor", "patch")


def _is_version(text: str) -> bool:
    return re.fullmatch(schemas.load("manifest.schema.json")["$defs"]["semver"]["pattern"], text) is not None


def check_version(text: str) -> None:
    """Raise `OctxUsageError`, with the likely spelling, unless `text` is SemVer."""
    if _is_version(text):
        return
    numbers = re.fullmatch(r"(?s)[vV]?([0-9]{1,18})(?:\.([0-9]{1,18}))?(?:\.([0-9]{1,18}))?([-+].*)?", text.strip())
    guess = ".".join(str(int(part or 0)) for part in numbers.groups()[:3]) + (numbers[4] or "") if numbers else ""
    advice = f"write {guess}" if _is_version(guess) else "write MAJOR.MINOR.PATCH, such as 1.2.0"
    raise OctxUsageError(f"{text!r} is not a SemVer version: {advice}", code="OCTX_VERSION_INVALID")


def latest_version(ready: Mapping[str, object]) -> str | None:
    """The highest finished version."""
    if len(ready) < 2:
        return next(iter(ready), None)
    from semver import Version

    return max(ready, key=Version.parse)


def choose_version(ready: Mapping[str, object], version: str | None, bump: str | None) -> str:
    """The version asked for; else the latest, for a rebuild.

    Raises:
        ReleaseVersionError: It is new, but not higher than the latest.
    """
    latest = latest_version(ready)
    if not latest or version in ready or not (version or bump):
        return version or latest or FIRST_VERSION
    from semver import Version

    if not version:
        return str(Version.parse(latest).next_version(bump or ""))
    if Version.parse(version) <= Version.parse(latest):
        raise ReleaseVersionError(f"a new Release needs a version above {latest}, and {version} is not")
    return version


def release_time() -> str:
    """The `created_at` of a new Release: `SOURCE_DATE_EPOCH`, else now."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise OctxUsageError(f"SOURCE_DATE_EPOCH must be a number of seconds, not {epoch!r}") from None
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def build_manifest(
    asset: Mapping[str, Any],
    version: str,
    created_at: str,
    capabilities: Mapping[str, Any],
    hashes: Mapping[str, str],
    other_fields: Mapping[str, Any],
) -> dict[str, Any]:
    """A manifest with its Package Digest."""
    manifest: dict[str, Any] = {
        **FORMAT,
        "asset": {"id": asset["id"], "name": asset["name"]} | sorted_keys(asset),
        "release": {"version": version, "created_at": created_at},
        **sorted_keys(other_fields),
    }
    if capabilities:
        manifest["capabilities"] = dict(sorted(capabilities.items()))
    manifest["files"] = [{"path": path, "sha256": sha256} for path, sha256 in sorted(hashes.items())]
    try:
        manifest["release"]["package_digest"] = package_digest(manifest)
    except ValueError as error:
        raise OctxUsageError(f"the name or a capability cannot be written as canonical JSON: {error}") from None
    return manifest


def sorted_keys(value: Mapping[str, Any]) -> dict[str, Any]:
    """The same JSON object, with its keys in order at every depth."""
    return {key: sorted_keys(item) if type(item) is dict else item for key, item in sorted(value.items())}
