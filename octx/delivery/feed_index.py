"""A feed's `index.json`: read it, and add to it. Fields that we do not know survive a rewrite."""

import json
from typing import Any

import jiter
from semver import Version

from octx.delivery.releases import SUFFIXES, ListedFile, Listing, Release
from octx.errors import SourceError
from octx.format import schemas

INDEX = "index.json"
MAX_INDEX_SIZE = 16 * 2**20

Index = dict[str, Any]


def empty_index() -> Index:
    """The index of a feed with no Release yet."""
    return {"format": "octx-feed", "format_version": "1", "releases": []}


def parse_index(raw: bytes, location: str) -> Index:
    """Raises `SourceError` unless `raw` is a feed's index."""
    index = parse_document(raw, "feed-index", INDEX, location)
    versions = {Version.parse(entry["version"]) for entry in index["releases"]}
    if len(versions) < len(index["releases"]):
        raise SourceError(f"its {INDEX} lists a version twice", code="OCTX_FEED_INVALID", path=location)
    return index


def parse_document(raw: bytes, schema: str, name: str, location: str) -> dict[str, Any]:
    """JSON from a feed that must fit a schema. Raises `SourceError` if it does not."""
    try:
        document: dict[str, Any] = jiter.from_json(raw, catch_duplicate_keys=True, allow_inf_nan=False)
    except ValueError as error:
        cause = "a web page, such as one to sign in on" if raw.lstrip().startswith(b"<") else f"not JSON: {error}"
        raise SourceError(f"its {name} is {cause}", code="OCTX_FEED_INVALID", path=location) from None
    problem = next(schemas.problems(schema, document), None)
    if problem:
        message = f"its {name} is not that of an OCTX feed: {problem[1]}"
        raise SourceError(message, code="OCTX_FEED_INVALID", path=location)
    return document


def listings_of(index: Index) -> dict[str, Listing]:
    """Each Release of an index, by version."""
    listings = {}
    for entry in index["releases"]:
        release = Release(index["asset_id"], entry["name"], entry["version"], entry["package_digest"])
        files = {kind: file for kind, file in entry["files"].items() if kind in SUFFIXES}
        listed = {kind: ListedFile(file["name"], file["size"], file["digest"]) for kind, file in files.items()}
        listings[release.version] = Listing(release, listed)
    return listings


def with_listing(index: Index, listing: Listing) -> Index:
    """The index with a new Release, or with more files for one that it has."""
    release = listing.release
    entries = {entry["version"]: entry for entry in index["releases"]}
    fresh = {"version": release.version, "name": release.name, "package_digest": release.package_digest, "files": {}}
    entry = entries.get(release.version, fresh)
    files = {kind: vars(file) for kind, file in listing.files.items()}
    entries[release.version] = entry | {"files": entry["files"] | files}
    head = {key: value for key, value in index.items() if key != "releases"}
    ordered = [entries[version] for version in sorted(entries, key=Version.parse)]
    return head | {"asset_id": release.asset_id, "releases": ordered}


def index_bytes(index: Index) -> bytes:
    """The file's content."""
    return json.dumps(index, indent=2, ensure_ascii=False).encode() + b"\n"
