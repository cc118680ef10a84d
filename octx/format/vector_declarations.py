"""The two ways in which a Package declares its vectors: one shared configuration, or role profiles."""

import re
from collections.abc import Callable, Container, Iterator, Set
from typing import Any, NamedTuple

from octx.format import schemas
from octx.format.catalogue import Code
from octx.format.digests import vector_config_fingerprint, vector_profile_fingerprint
from octx.format.paths import ROLES, SHARED_TARGETS, VECTOR_CONFIG, VECTOR_PROFILES, vector_path
from octx.format.report import Findings

MODEL_FIELDS = ("model", "normalized", "fingerprint", "revision", "model_fingerprint", "provider")
_FORBIDDEN_WORDS = {
    *("api", "auth", "authorization", "credential", "credentials", "distance", "endpoint", "header", "headers"),
    *("host", "key", "metric", "normalization", "normalize", "password", "secret", "token", "url"),
}


class VectorFile(NamedTuple):
    """What a declaration promises about one Arrow file. `layout` names its schema in `schemas/arrow/`."""

    path: str
    layout: str
    kind: str
    dimensions: int
    complete: bool


def check_config(config: Any, listed: Container[str], found: Findings) -> list[VectorFile]:
    """Check `vectors/config.json`, and return the files that it declares."""
    for role in ROLES:
        if vector_path(role) in listed:
            found.error(Code.VECTOR_ROLE_PROFILE_REQUIRED, "a role's file needs a profile", vector_path(role))
    targets = {path: kind for target, kind in SHARED_TARGETS.items() if (path := vector_path(target)) in listed}
    if not targets:
        found.error(Code.VECTOR_TARGET_REQUIRED, "the configuration has no Arrow file", VECTOR_CONFIG)
    if not _check_shape("vector-config", config, VECTOR_CONFIG, found):
        return []
    _check_fingerprint(config, vector_config_fingerprint, VECTOR_CONFIG, found)
    return [VectorFile(path, "shared", kind, int(config["dimensions"]), True) for path, kind in targets.items()]


def check_profiles(declaration: Any, listed: Container[str], found: Findings) -> list[VectorFile]:
    """Check `vectors/profiles.json`, and return the files that it declares."""
    if not _check_shape("vector-profiles", declaration, VECTOR_PROFILES, found):
        return []
    files: dict[str, VectorFile] = {}
    for profile in declaration["profiles"]:
        role, path = profile["role"], vector_path(profile["role"])
        if "fingerprint" in profile:
            _check_fingerprint(profile, vector_profile_fingerprint, VECTOR_PROFILES, found)
        if path in files:
            found.error(Code.VECTOR_ROLE_DUPLICATE, f"the role {role} has two profiles", VECTOR_PROFILES)
        elif path not in listed:
            found.error(Code.VECTOR_ROLE_FILE_REQUIRED, f"the role {role} has no file {path}", VECTOR_PROFILES)
        else:
            complete = profile["coverage"] == "complete"
            files[path] = VectorFile(path, "role", ROLES[role], int(profile["dimensions"]), complete)
    for path in map(vector_path, [*ROLES, *SHARED_TARGETS]):
        if path in listed and path not in files:
            found.error(Code.VECTOR_ROLE_PROFILE_REQUIRED, "no profile declares this file", path)
    return list(files.values())


def _check_shape(schema: str, declaration: Any, path: str, found: Findings) -> bool:
    for message in forbidden(declaration):
        found.error(Code.VECTOR_CONFIG_FORBIDDEN, message, path)
    problems = [message for _, message in schemas.problems(schema, declaration)]
    for message in problems:
        found.error(Code.VECTOR_CONFIG_INVALID, message, path)
    return not problems


def _check_fingerprint(declaration: Any, compute: Callable[[Any], str], path: str, found: Findings) -> None:
    try:
        computed = compute(declaration)
    except ValueError as error:
        found.error(Code.VECTOR_CONFIG_INVALID, f"RFC 8785 cannot encode it: {error}"[:200], path)
        return
    if computed != declaration["fingerprint"]:
        subject = declaration["role"] if path == VECTOR_PROFILES else "the configuration"
        found.error(Code.VECTOR_FINGERPRINT_MISMATCH, f"the fingerprint of {subject} is {computed}", path)


def forbidden(value: Any, field: str = "") -> Iterator[str]:
    """Each endpoint, credential or metric in a declaration. Values are never quoted: they may be secrets."""
    if isinstance(value, str) and re.match("[A-Za-z][A-Za-z0-9+.-]*://", value):
        yield f"`{field}` holds a URL"
    elif isinstance(value, list):
        for item in value:
            yield from forbidden(item, field)
    elif isinstance(value, dict):
        for key, item in value.items():
            words = re.findall("[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+", key)
            if not _FORBIDDEN_WORDS.isdisjoint(map(str.lower, words)):
                yield f"`{key[:60]}` names an endpoint, a credential or a distance metric"
            elif key != "recipe":
                yield from forbidden(item, key[:60])


def without_unusable_model(profile: dict[str, Any]) -> dict[str, Any]:
    """Mark a profile `rebuild_required` if it cannot say which embedding space its vectors are in."""
    model, dimensions = profile.get("model"), profile.get("dimensions")
    if isinstance(model, str) and model.strip() and type(dimensions) is int and dimensions > 0:
        return profile
    kept = {key: value for key, value in profile.items() if key not in MODEL_FIELDS}
    return kept | {"reuse_policy": "rebuild_required"}


def check_coverage(identities: set[str], known: Set[str], declared: VectorFile, found: Findings) -> None:
    """Check that the rows name the target's records, all or some as declared, and nothing else."""
    if identities and identities == known:
        return
    if unknown := identities - known:
        message = f"{len(unknown):,} of its rows name no {declared.kind} record"
        found.error(Code.VECTOR_COVERAGE, message, declared.path, None, min(unknown))
    if declared.complete and (missing := known - identities):
        message = f"{len(missing):,} of the {declared.kind} records have no vector"
        found.error(Code.VECTOR_COVERAGE, message, declared.path, None, min(missing))
    if not declared.complete and not identities:
        found.error(Code.VECTOR_COVERAGE, "partial coverage needs at least one row", declared.path)
