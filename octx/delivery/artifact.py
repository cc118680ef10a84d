"""A Release as an OCI 1.1 artifact: its tag and its manifest."""

import hashlib
import json
from collections.abc import Mapping

from semver import Version

from octx.delivery.feed_index import parse_document
from octx.delivery.releases import PACKAGE, SIGNATURE, VECTORS, ListedFile, Listing, Release
from octx.errors import SourceRefusedError

MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"
MAX_MANIFEST_SIZE = 4 * 2**20
EMPTY_CONFIG = b"{}"
EMPTY_CONFIG_DIGEST = f"sha256:{hashlib.sha256(EMPTY_CONFIG).hexdigest()}"

_LAYER_TYPES = {
    PACKAGE: "application/vnd.octx.package.v1+zip",
    SIGNATURE: "application/vnd.octx.signature.v1+sshsig",
    VECTORS: "application/vnd.octx.vectors.v1+arrow",
}
_TITLE = "org.opencontainers.image.title"
_VERSION = "org.opencontainers.image.version"


def tag_of(version: str) -> str:
    """A tag cannot hold a `+`, and a version cannot hold a `_`."""
    return version.replace("+", "_")


def versions_in(tags: list[str]) -> set[str]:
    """The versions that these tags name. Others, such as `latest`, are not ours."""
    return set(filter(Version.is_valid, (tag.replace("_", "+") for tag in tags)))


def manifest_bytes(release: Release, created_at: str, files: Mapping[str, ListedFile]) -> bytes:
    """The artifact's manifest. The same Release and files give the same bytes."""
    layers = [
        {"mediaType": media_type, "digest": file.digest, "size": file.size, "annotations": {_TITLE: file.name}}
        for kind, media_type in _LAYER_TYPES.items()
        if (file := files.get(kind))
    ]
    config = {"mediaType": "application/vnd.oci.empty.v1+json", "digest": EMPTY_CONFIG_DIGEST, "size": 2}
    manifest = {
        "schemaVersion": 2,
        "mediaType": MANIFEST_TYPE,
        "artifactType": "application/vnd.octx.release.v1",
        "config": config,
        "layers": layers,
        "annotations": {
            "org.opencontainers.image.created": created_at,
            _VERSION: release.version,
            "org.octx.asset.id": release.asset_id,
            "org.octx.asset.name": release.name,
            "org.octx.package.digest": release.package_digest,
        },
    }
    return json.dumps(manifest).encode()


def parse_manifest(raw: bytes, version: str, location: str) -> Listing:
    """What the manifest under a version's tag lists.

    Raises:
        SourceError: It is not the manifest of a Release.
        SourceRefusedError: It is that of another version.
    """
    manifest = parse_document(raw, "oci-artifact", f"tag {tag_of(version)}", location)
    notes = manifest["annotations"]
    if notes[_VERSION] != version:
        raise SourceRefusedError(f"it serves version {notes[_VERSION]} as {version}", path=location)
    release = Release(
        notes["org.octx.asset.id"], notes["org.octx.asset.name"], version, notes["org.octx.package.digest"]
    )
    kinds = {media_type: kind for kind, media_type in _LAYER_TYPES.items()}
    files = {
        kinds[layer["mediaType"]]: ListedFile(layer["annotations"][_TITLE], layer["size"], layer["digest"])
        for layer in manifest["layers"]
        if layer["mediaType"] in kinds
    }
    return Listing(release, files)
