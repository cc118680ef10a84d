"""Digests over RFC 8785 canonical JSON: the Package Digest and the two vector fingerprints."""

import hashlib
from collections.abc import Mapping
from typing import Any

import jiter
import rfc8785


def _digest(value: Mapping[str, Any], without: tuple[str, ...] = ()) -> str:
    keys = sorted(value.keys() - without, key=lambda key: key.encode("utf-16-be"))  # RFC 8785, 3.2.3
    members = (rfc8785.dumps(key) + b":" + _canonical(value[key]) for key in keys)
    return "sha256:" + hashlib.sha256(b"{" + b",".join(members) + b"}").hexdigest()


def _canonical(value: Any) -> bytes:
    # rfc8785 is pure Python, and a manifest lists up to half a million files. Entries that hold
    # just two strings, with their keys in order, come out the same from the much faster jiter.
    is_plain = type(value) is list and all(
        type(entry) is dict
        and tuple(entry) == ("path", "sha256")
        and type(entry["path"]) is type(entry["sha256"]) is str
        for entry in value
    )
    return jiter.to_json(value) if is_plain else rfc8785.dumps(value)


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
