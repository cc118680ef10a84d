"""Digests over RFC 8785 canonical JSON: the Package Digest and the two vector fingerprints."""

import hashlib
from collections.abc import Mapping
from typing import Any

import rfc8785


def _digest(value: Mapping[str, Any], without: tuple[str, ...] = ()) -> str:
    kept = {key: item for key, item in value.items() if key not in without}
    return "sha256:" + hashlib.sha256(rfc8785.dumps(kept)).hexdigest()


def package_digest(manifest: Mapping[str, Any]) -> str:
    """Compute the Package Digest of a manifest. The digest that it declares plays no part.

    Raises:
        ValueError: RFC 8785 cannot encode the manifest.
    """
    release = {key: value for key, value in manifest["release"].items() if key != "package_digest"}
    # Code points sort as their UTF-8 bytes do.
    files = sorted(manifest["files"], key=lambda entry: entry["path"])
    return _digest({**manifest, "release": release, "files": files})


def vector_config_fingerprint(config: Mapping[str, Any]) -> str:
    """Compute the fingerprint of a shared Vector Configuration."""
    return _digest(config, without=("fingerprint",))


def vector_profile_fingerprint(profile: Mapping[str, Any]) -> str:
    """Compute the fingerprint of a role profile."""
    return _digest(profile, without=("fingerprint", "provider", "coverage", "reuse_policy"))
