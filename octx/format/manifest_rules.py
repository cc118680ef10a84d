"""The rules that need nothing but the manifest."""

from collections.abc import Mapping

from octx.format import paths, schemas
from octx.format.catalogue import Code
from octx.format.digests import package_digest
from octx.format.manifest import Manifest
from octx.format.paths import MANIFEST
from octx.format.report import Findings


def check_manifest(manifest: Manifest, found: Findings, layers: Mapping[str, Findings]) -> list[str]:
    """Apply the manifest's rules. A bad declaration counts against that capability's entry in `layers`.

    Returns:
        The listed paths that are safe to read.
    """
    if _check_shape(manifest, found, layers):
        _check_digest(manifest, found)
    created_at = manifest.text("release", "created_at")
    if created_at and not is_real_date(created_at[:10]):
        found.error(Code.RELEASE_CREATED_AT_INVALID, f"{created_at[:40]!r} does not start with a real date", MANIFEST)
    asset_id = manifest.text("asset", "id")
    if asset_id and asset_id == manifest.text("asset", "derived_from", "asset_id"):
        found.error(Code.ASSET_DERIVED_FROM_SELF, "the Asset is derived from itself", MANIFEST)
    return _check_paths(manifest, found)


def is_real_date(text: str) -> bool:
    """Whether `YYYY-MM-DD` names a day of the calendar."""
    from datetime import date

    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return True


def _check_shape(manifest: Manifest, found: Findings, layers: Mapping[str, Findings]) -> bool:
    """Returns whether the parts that the Package Digest needs are sound."""
    digestible = True
    for location, message in schemas.problems("manifest", manifest.data):
        if location[:1] == ["capabilities"] and len(location) > 1:
            layer = layers.get(str(location[1]), found)
            layer.error(Code.SCHEMA_VALIDATION, message, MANIFEST)
            layer.error(Code.CAPABILITY_DECLARATION_INVALID, "the declaration has no major.minor version", MANIFEST)
            continue
        found.error(Code.SCHEMA_VALIDATION, message, MANIFEST)
        if location == ["release", "created_at"]:
            found.error(Code.RELEASE_CREATED_AT_INVALID, "`release.created_at` is not a UTC instant", MANIFEST)
        if location in ([], ["release"]) or location[0] == "files":
            digestible = False
        if found.overflowed:
            return False
    return digestible


def _check_digest(manifest: Manifest, found: Findings) -> None:
    try:
        computed = package_digest(manifest.data)
    except ValueError as error:
        found.error(Code.PACKAGE_DIGEST_INVALID, f"RFC 8785 cannot encode the manifest: {error}"[:200], MANIFEST)
        return
    if computed != manifest.text("release", "package_digest"):
        message = f"the manifest was changed after the Release: its digest is {computed}, not the one it declares"
        found.error(Code.PACKAGE_DIGEST_MISMATCH, message, MANIFEST)


def _check_paths(manifest: Manifest, found: Findings) -> list[str]:
    declared = manifest.capabilities
    readable: dict[str, None] = {}
    for path, _ in manifest.entries:
        if reason := paths.unsafe_reason(path):
            found.error(Code.SECURITY_ERROR, f"the listed path {reason}", path)
        elif path != paths.nfc(path):
            found.error(Code.SECURITY_ERROR, "the listed path is not in Unicode form NFC", path)
        elif path == MANIFEST:
            found.error(Code.MANIFEST_SELF_LISTED, "the manifest lists itself", path)
        elif path in readable:
            found.error(Code.FILE_PATH_DUPLICATE, "the manifest lists this path twice", path)
        else:
            readable[path] = None
            if not paths.is_payload(path):
                found.error(Code.PAYLOAD_PATH_UNSUPPORTED, "OCTX 0.1 has no place for this path", path)
            elif (owner := paths.CAPABILITY_OF.get(path)) and owner not in declared:
                found.error(Code.STANDARD_PATH_UNDECLARED, f"it belongs to {owner}, which is not declared", path)
    for path in paths.parents_among(readable):
        found.error(Code.SECURITY_ERROR, "it is listed as a file and as the parent of another", path)
    return list(readable)
