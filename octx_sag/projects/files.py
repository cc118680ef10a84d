"""`octx.toml`, which people write, and `octx.lock`, which records what was chosen for it."""

import json
import os
import re
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import octx
from octx.staging import staged_file
from octx_sag.errors import NotFound, Refused, SagError
from octx_sag.projects.finding import LOCK_FILE, PROJECT_FILE, no_project

_LOCK_VERSION = 1
_LOCK_HEADER = "# Written by octx-sag. Commit it, and change it with `octx-sag add`, `update` or `remove`.\n"


@dataclass(frozen=True)
class Dependency:
    """What a project asks for. A relative path starts at the project's folder.

    Attributes:
        version: A range. None takes any Release.
        signers: An `allowed_signers` file.
        skills: The folders that its skills are written to.
    """

    source: str
    version: str | None = None
    signers: str | None = None
    skills: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Locked:
    """The Release that was chosen for a Dependency. `signer` is a key's fingerprint."""

    source: str
    asset_id: str
    version: str
    package_digest: str
    signer: str | None = None


@dataclass(frozen=True)
class Project:
    """The two files of the folder `root`. Both are keyed by the name that the project knows a Package by."""

    root: Path
    dependencies: dict[str, Dependency]
    locked: dict[str, Locked]

    def path_of(self, given: str) -> str:
        """A source or a file as `octx.toml` gives it, in a form that works from any folder."""
        return given if octx.is_remote(given) else os.path.abspath(self.root / os.path.expanduser(given))

    def name_of(self, asked: str) -> str:
        """The name of the Package with this name, in any case, or with this Asset ID.

        Raises:
            NotFound: The project has none.
        """
        names = list(self.dependencies | self.locked)
        by_case = [name for name in names if name.casefold() == asked.casefold()]
        by_id = [name for name, locked in self.locked.items() if locked.asset_id == asked.lower()]
        if asked in names:
            return asked
        if by_case or by_id:
            return (by_case or by_id)[0]
        raise NotFound(f"{PROJECT_FILE} has no Package named {asked!r}. It has: {', '.join(names) or 'none'}.")

    def fits(self, name: str) -> bool:
        """Whether the lock has a Release that answers what `octx.toml` asks under this name."""
        return self._misfit(name) is None

    def check_lock(self) -> None:
        """Raise `Refused` unless the lock answers exactly what `octx.toml` asks."""
        if misfits := [misfit for name in self.dependencies | self.locked if (misfit := self._misfit(name))]:
            message = f"{LOCK_FILE} is out of date: {'; '.join(misfits)}. Run `octx-sag update`."
            raise Refused(message, code="OCTX_SAG_LOCK_OUTDATED", path=str(self.root / LOCK_FILE))
        asset_ids = [locked.asset_id for locked in self.locked.values()]
        if twice := [name for name, locked in self.locked.items() if asset_ids.count(locked.asset_id) > 1]:
            raise Refused(f"{' and '.join(twice)} are one Asset, and a project has one Release of each. Remove one.")

    def _misfit(self, name: str) -> str | None:
        wanted, locked = self.dependencies.get(name), self.locked.get(name)
        if not locked:
            return f"it lacks {name}"
        if not wanted:
            return f"{name} is no longer in {PROJECT_FILE}"
        if octx.public_location(wanted.source) != locked.source:
            return f"{name} has another source"
        if wanted.version and not octx.in_range(locked.version, wanted.version):
            return f"{name} {locked.version} is not in the range {wanted.version}"
        return None


def read_project(root: Path | None, *, may_be_new: bool = False) -> Project:
    """Read both files. A missing lock counts as empty.

    Raises:
        NotFound: There is no `octx.toml`, and the project may not be new.
        SagError: A file is malformed. The message names it, and the key.
    """
    if root is None or not (may_be_new or (root / PROJECT_FILE).is_file()):
        raise no_project(root)
    wanted, lock = _read_toml(root / PROJECT_FILE), _read_toml(root / LOCK_FILE)
    if lock.pop("version", _LOCK_VERSION) != _LOCK_VERSION:
        raise SagError(f"A newer release wrote {root / LOCK_FILE}. Upgrade octx.", path=str(root / LOCK_FILE))
    dependencies = {
        name: Dependency(**entry)
        for name, entry in _entries(root / PROJECT_FILE, wanted, Dependency, ["source"]).items()
    }
    required = ["source", "asset_id", "version", "package_digest"]
    locked = {name: Locked(**entry) for name, entry in _entries(root / LOCK_FILE, lock, Locked, required).items()}
    for name, each in locked.items():
        if not re.fullmatch("sha256:[0-9a-f]{64}", each.package_digest) or not _is_version(each.version):
            raise _malformed(root / LOCK_FILE, f"the version or the package_digest of {name} is not one")
    for name, dependency in dependencies.items():
        try:
            octx.in_range("1.0.0", dependency.version or "*")
        except octx.OctxUsageError as error:
            raise _malformed(root / PROJECT_FILE, f"version of {name}: {error}") from None
    return Project(root, dependencies, locked)


def write_project(project: Project, before: Project) -> None:
    """Save what differs from `before`. The comments and the layout of `octx.toml` stay."""
    path = project.root / PROJECT_FILE
    if project.dependencies != before.dependencies:
        _write(path, _edited(_read_text(path), project.dependencies, before.dependencies))
    if project.locked != before.locked:
        _write(project.root / LOCK_FILE, _lock_text(project.locked))


def _edited(text: str, dependencies: dict[str, Dependency], before: dict[str, Dependency]) -> str:
    import tomlkit

    document = tomlkit.parse(text.replace("\r\n", "\n"))
    table = document.setdefault("packages", tomlkit.table(is_super_table=True))
    for name in before.keys() - dependencies.keys():
        del table[name]
    for name, dependency in dependencies.items():
        if name not in before:
            table[name] = {key: value for key, value in vars(dependency).items() if value}
            continue
        for key, value in vars(dependency).items():
            if value != getattr(before[name], key):
                table[name][key] = value
    edited = tomlkit.dumps(document)
    return edited.replace("\n", "\r\n") if "\r\n" in text else edited


def _lock_text(locked: dict[str, Locked]) -> str:
    import tomlkit

    entries = {name: {key: value for key, value in vars(locked[name]).items() if value} for name in sorted(locked)}
    return _LOCK_HEADER + tomlkit.dumps({"version": _LOCK_VERSION} | ({"packages": entries} if entries else {}))


def _write(path: Path, text: str) -> None:
    with staged_file(path) as file:
        file.write(text.encode())


def _read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise _malformed(path, "it is not UTF-8; save it as UTF-8") from None


def _read_toml(path: Path) -> dict[str, Any]:
    text = _read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if re.search("^<{7} ", text, re.MULTILINE):
            raise _malformed(path, "it has a merge conflict; keep either side, then run `octx-sag update`") from None
        raise _malformed(path, f"it is not TOML: {error}") from None


def _entries(path: Path, data: dict[str, Any], kind: type, required: list[str]) -> dict[str, dict[str, Any]]:
    """The tables under `packages`. An unknown key is refused: a misspelt `signers` would otherwise check nothing."""
    entries = data.pop("packages", {})
    if data or not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        unknown = f"{next(iter(data))!r} is not a key of this file; " if data else ""
        raise _malformed(path, f"{unknown}each Package is a table [packages.NAME]")
    known = [each.name for each in fields(kind)]
    for name, entry in entries.items():
        if missing := [key for key in required if key not in entry]:
            raise _malformed(path, f"{name} has no {missing[0]}")
        for key, value in entry.items():
            if key not in known:
                raise _malformed(path, f"{name} has the unknown key {key!r}; the keys are {', '.join(known)}")
            if key == "skills" and not (isinstance(value, list) and all(map(_is_text, value))):
                raise _malformed(path, f"skills of {name} must be a list of folders, such as {json.dumps(['skills'])}")
            if key != "skills" and not _is_text(value):
                raise _malformed(path, f"{key} of {name} must be text in quotes, and not empty")
    return entries


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value


def _is_version(text: str) -> bool:
    import semver

    return semver.Version.is_valid(text)


def _malformed(path: Path, cause: str) -> SagError:
    return SagError(f"{path}: {cause}.", code="OCTX_SAG_PROJECT_INVALID", path=str(path))
