"""The manifest's own fields."""

from dataclasses import replace

from ..case import invalid, valid
from ..package import ABSENT, MANIFEST, Package, sha256
from ..samples import ASSET, BAD_IDS, DERIVED, ORIGIN, OTHER_ASSET, PAGE, PLAIN, STRUCTURED


def asset_id(value: object) -> Package:
    return PLAIN.set("asset.id", value)


def version(value: object) -> Package:
    return PLAIN.set("release.version", value)


def created(value: object) -> Package:
    return PLAIN.set("release.created_at", value)


def origin(field: str, value: object) -> Package:
    return DERIVED.set(f"asset.derived_from.{field}", value)


PAGE_HASH = sha256(PLAIN.files[PAGE])
[LISTED] = PLAIN.manifest()["files"]
BAD_DIGESTS = {
    "with no prefix": PAGE_HASH,
    "after a space": f" sha256:{PAGE_HASH}",
    "in capitals": f"sha256:{PAGE_HASH.upper()}",
    "of 63 digits": f"sha256:{PAGE_HASH[1:]}",
}
IN_A_FOLDER = [replace(entry, name=f"tea/{entry.name!s}") for entry in PLAIN.entries()]

CASES = [
    invalid("MAN-1", "no manifest", PLAIN.zipped(PLAIN.entries()[1:])),
    invalid("MAN-1", "archive with no entries", PLAIN.zipped([])),
    invalid("MAN-1", "everything inside one folder", PLAIN.zipped(IN_A_FOLDER)),
    invalid("MAN-1", "manifest name in another case", PLAIN.entry(MANIFEST, name="Manifest.json")),
    invalid("MAN-1", "manifest inside an array", PLAIN.spell(lambda text: b"[" + text + b"]")),
    invalid("MAN-2", "format in capitals", PLAIN.set("format", "OCTX")),
    invalid("MAN-3 MAN-2", "no format", PLAIN.set("format", ABSENT), also="MAN-2"),
    invalid("MAN-3 MAN-2", "no format version", PLAIN.set("format_version", ABSENT), also="MAN-2"),
    invalid("MAN-3", "asset as a string", PLAIN.set("asset", ASSET)),
    invalid("MAN-3", "no release", PLAIN.set("release.package_digest", ABSENT).set("release", ABSENT), also="DIGEST-1"),
    invalid("MAN-3", "asset ID as a number", asset_id(7)),
    invalid("MAN-3", "version as a number", version(1)),
    invalid("MAN-3", "time as a number", created(1767225600), also="MAN-5"),
    invalid(
        "MAN-3",
        "path as a number",
        PLAIN.set("files", [LISTED, {"path": 7, "sha256": PAGE_HASH}]),
        also="FILE-3 FILE-5",
    ),
    *(invalid("MAN-3", f"origin {field} as a number", origin(field, 7)) for field in ORIGIN),
    *(invalid("MAN-3", f"origin digest {fault}", origin("package_digest", bad)) for fault, bad in BAD_DIGESTS.items()),
    invalid("MAN-2", "later format version", PLAIN.set("format_version", "0.2")),
    invalid("MAN-2", "format version with a patch number", PLAIN.set("format_version", "0.1.0")),
    invalid("MAN-2", "format version as a number", PLAIN.set("format_version", 0.1)),
    invalid("MAN-3", "no asset", PLAIN.set("asset", ABSENT)),
    invalid("MAN-3", "no asset ID", PLAIN.set("asset.id", ABSENT)),
    invalid("MAN-3", "no name", PLAIN.set("asset.name", ABSENT)),
    invalid("MAN-3", "empty name", PLAIN.set("asset.name", "")),
    invalid("MAN-3", "name as a number", PLAIN.set("asset.name", 7)),
    valid("MAN-3", "name that is no file name", PLAIN.set("asset.name", "../茶: tea/cake?")),
    invalid("MAN-3", "release as a string", PLAIN.set("release.package_digest", ABSENT).set("release", "1.0.0")),
    invalid("MAN-3", "no version", version(ABSENT)),
    invalid("MAN-3", "no creation time", PLAIN.set("release.created_at", ABSENT)),
    invalid("MAN-3", "no digest", PLAIN.set("release.package_digest", ABSENT), also="DIGEST-1"),
    invalid("MAN-3", "digest with no prefix", PLAIN.respell("sha256:", ""), also="DIGEST-1"),
    invalid("MAN-3", "digest in capitals", PLAIN.respell(PLAIN.digest[7:], PLAIN.digest[7:].upper()), also="DIGEST-1"),
    invalid("MAN-3", "no files field", PLAIN.set("files", ABSENT), also="DOC-1"),
    invalid("MAN-3", "files as an object", PLAIN.set("files", {PAGE: PAGE_HASH}), also="DOC-1"),
    invalid("MAN-3", "file as a string", PLAIN.set("files.0", PAGE), also="DOC-1"),
    invalid("MAN-3", "file with no path", PLAIN.set("files.0.path", ABSENT), also="DOC-1"),
    invalid("MAN-3", "file with no hash", PLAIN.set("files.0.sha256", ABSENT), also="FILE-4"),
    invalid("MAN-3", "file hash in capitals", PLAIN.set("files.0.sha256", PAGE_HASH.upper()), also="FILE-4"),
    invalid("MAN-3", "file hash with a prefix", PLAIN.set("files.0.sha256", f"sha256:{PAGE_HASH}"), also="FILE-4"),
    invalid("MAN-3", "empty capabilities", PLAIN.set("capabilities", {})),
    invalid("MAN-3", "null capabilities", PLAIN.set("capabilities", None)),
    invalid("MAN-3", "capabilities as an array", PLAIN.set("capabilities", ["sag-structured"])),
    valid("MAN-3 MAN-6", "Derived Asset", DERIVED),
    invalid("MAN-3", "null origin", PLAIN.set("asset.derived_from", None)),
    invalid("MAN-3", "origin with no asset ID", origin("asset_id", ABSENT)),
    invalid("MAN-3", "origin with no version", origin("version", ABSENT)),
    invalid("MAN-3", "origin with no digest", origin("package_digest", ABSENT)),
    invalid("MAN-3", "origin digest with a trailing newline", origin("package_digest", PLAIN.digest + "\n")),
    invalid("ID-1", "asset ID in capitals", asset_id(ASSET.upper())),
    invalid("ID-1", "asset ID of UUID version 4", asset_id(ASSET.replace("-7000-", "-4000-"))),
    invalid("ID-1", "asset ID of another variant", asset_id(ASSET.replace("-8000-", "-c000-"))),
    invalid("ID-1", "asset ID with no hyphens", asset_id(ASSET.replace("-", ""))),
    invalid("ID-1", "asset ID as a URN", asset_id(f"urn:uuid:{ASSET}")),
    *(invalid("ID-1", f"asset ID with {fault}", asset_id(bad)) for fault, bad in BAD_IDS.items()),
    invalid("ID-1", "asset ID with a trailing newline", asset_id(ASSET + "\n")),
    invalid("ID-1", "origin ID that is no UUID", origin("asset_id", "tea")),
    valid("ID-1", "asset ID dated in the far future", asset_id("ffffffff-ffff-7fff-bfff-ffffffffffff")),
    valid("MAN-4", "version zero", version("0.0.0")),
    valid("MAN-4", "version with a pre-release", version("2.0.0-rc.1.0a-b")),
    valid("MAN-4", "version with build metadata", version("1.0.0+007.x-y")),
    valid("MAN-4", "version beyond 64 bits", version("18446744073709551616.0.0")),
    invalid("MAN-4", "version of two parts", version("1.0")),
    invalid("MAN-4", "version with a v", version("v1.0.0")),
    invalid("MAN-4", "version with a leading zero", version("1.01.0")),
    invalid("MAN-4", "pre-release with a leading zero", version("1.0.0-01")),
    invalid("MAN-4", "pre-release with an empty part", version("1.0.0-rc..1")),
    invalid("MAN-4", "version in Python style", version("1.0.0rc1")),
    invalid("MAN-4", "version with empty build metadata", version("1.0.0+")),
    invalid("MAN-4", "version with an Arabic digit", version("1.0.1\u0663")),
    invalid("MAN-4", "version with a trailing newline", version("1.0.0\n")),
    invalid("MAN-4", "origin version that is not SemVer", origin("version", "latest")),
    valid("MAN-5", "time with nanoseconds", created("2026-01-01T00:00:00.123456789Z")),
    valid("MAN-5", "time on a leap day", created("2000-02-29T23:59:59Z")),
    valid("MAN-5", "time in the far future", created("9999-12-31T23:59:59Z")),
    invalid("MAN-5", "leap day in a common year", created("2100-02-29T00:00:00Z")),
    invalid("MAN-5", "leap second", created("2016-12-31T23:59:60Z")),
    invalid("MAN-5", "hour 24", created("2026-01-01T24:00:00Z")),
    invalid("MAN-5", "year zero", created("0000-01-01T00:00:00Z")),
    invalid("MAN-5", "time with a zero offset", created("2026-01-01T00:00:00+00:00")),
    invalid("MAN-5", "time with no zone", created("2026-01-01T00:00:00")),
    invalid("MAN-5", "time with a lowercase z", created("2026-01-01T00:00:00z")),
    invalid("MAN-5", "time with a space for the T", created("2026-01-01 00:00:00Z")),
    invalid("MAN-5", "time with no seconds", created("2026-01-01T00:00Z")),
    invalid("MAN-5", "time with an empty fraction", created("2026-01-01T00:00:00.Z")),
    invalid("MAN-5", "time with a comma before its fraction", created("2026-01-01T00:00:00,5Z")),
    invalid("MAN-5", "time with dots for colons", created("2026-01-01T00.00.00Z")),
    invalid("MAN-5", "time with an Arabic digit", created("2026-01-01T00:00:0\u0663Z")),
    invalid("MAN-5", "time followed by a zone name", created("2026-01-01T00:00:00Z[UTC]")),
    invalid("MAN-5", "date with no hyphens", created("20260101T00:00:00Z")),
    invalid("MAN-5", "hour 30", created("2026-01-01T30:00:00Z")),
    invalid("MAN-6", "derived from itself", origin("asset_id", OTHER_ASSET).set("release.version", "2.0.0")),
    valid("MAN-7", "unknown field at the top", PLAIN.set("publisher", {"name": "Tea House", "tags": [1, None]})),
    valid("MAN-7", "unknown field in the asset", PLAIN.set("asset.language", "en")),
    valid("MAN-7", "unknown field in the origin", origin("note", "Adds coffee")),
    valid("MAN-7", "unknown field in the release", PLAIN.set("release.channel", "stable")),
    valid("MAN-7", "unknown size field on a file is not checked", PLAIN.set("files.0.size", 1)),
    valid("MAN-7", "unknown field in a declaration", STRUCTURED.set("capabilities.sag-structured.producer", "x")),
]
