"""A Package as a value. Each method returns a changed copy, whose hashes and Package Digest follow the change."""

import copy
import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import rfc8785

from .archive import Entry, archive

MANIFEST = "manifest.json"
ABSENT: Any = type("Absent", (), {})  # as a field's value: leave the field out. A class survives deepcopy.
Content = str | bytes


def raw(content: Content) -> bytes:
    return content.encode() if isinstance(content, str) else content


def sha256(content: Content) -> str:
    return hashlib.sha256(raw(content)).hexdigest()


def canonical_digest(value: Any) -> str:
    return "sha256:" + sha256(rfc8785.dumps(value))


def merged(base: Mapping[str, Any], **changes: Any) -> dict[str, Any]:
    return {key: value for key, value in {**base, **changes}.items() if value is not ABSENT}


def pretty(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def jsonl(*records: Any) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def swapped(text: bytes, old: Content, new: Content) -> bytes:
    """Replace the first `old`. A definition that no longer changes anything must not pass for a case."""
    if raw(old) not in text:
        raise ValueError(f"{old!r} is not in {text!r}")
    return text.replace(raw(old), raw(new), 1)


@dataclass(frozen=True)
class Package:
    """The listed files and the manifest's other fields; once stored, also the archive or directory that holds them."""

    files: Mapping[str, bytes]
    head: Mapping[str, Any]
    edits: tuple[tuple[str, Any], ...] = ()
    spelling: bytes | None = None
    stored: bytes | Mapping[str, Any] | None = None

    def put(self, path: str, content: Content) -> "Package":
        """Add or replace a listed file."""
        return replace(self, files={**self.files, path: raw(content)})

    def drop(self, *paths: str) -> "Package":
        return replace(self, files={path: data for path, data in self.files.items() if path not in paths})

    def move(self, path: str, to: str) -> "Package":
        return self.drop(path).put(to, self.files[path])

    def swap(self, path: str, old: Content, new: Content) -> "Package":
        return self.put(path, swapped(self.files[path], old, new))

    def record(self, path: str, index: int, **changes: Any) -> "Package":
        """Change fields of one JSONL record."""
        records = self.records(path)
        records[index] = merged(records[index], **changes)
        return self.put(path, jsonl(*records))

    def records(self, path: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.files[path].splitlines()]

    def append(self, path: str, *records: Any) -> "Package":
        return self.put(path, self.files[path] + jsonl(*records).encode())

    def set(self, field: str, value: Any) -> "Package":
        """Set a manifest field, named like `release.version` or `files.0.path`."""
        return replace(self, edits=(*self.edits, (field, value)))

    def respell(self, old: Content, new: Content) -> "Package":
        """Change the manifest's text after its digest was computed."""
        return self.spell(lambda text: swapped(text, old, new))

    def spell(self, change: Callable[[bytes], Content]) -> "Package":
        return replace(self, spelling=raw(change(self.tree()[MANIFEST])))

    def manifest(self) -> dict[str, Any]:
        """The manifest, with the true digest unless an edit sets another."""
        manifest = self._undigested()
        release = manifest.get("release")
        if isinstance(release, dict) and "release.package_digest" not in dict(self.edits):
            release["package_digest"] = canonical_digest(self.digested())
        return manifest

    def digested(self) -> dict[str, Any]:
        """The copy of the manifest that the Package Digest covers."""
        manifest = self._undigested()
        manifest["release"].pop("package_digest", None)
        files = manifest.get("files")
        if isinstance(files, list) and all(isinstance(file, dict) for file in files):
            files.sort(key=lambda file: str(file.get("path")).encode())
        return manifest

    @property
    def digest(self) -> str:
        return str(self.manifest()["release"]["package_digest"])

    def _undigested(self) -> dict[str, Any]:
        listed = [{"path": path, "sha256": sha256(self.files[path])} for path in sorted(self.files)]
        manifest = copy.deepcopy({**self.head, "files": listed})
        for field, value in self.edits:
            *parents, last = (int(key) if key.isdigit() else key for key in field.split("."))
            target: Any = manifest
            for key in parents:
                target = target.setdefault(key, {}) if isinstance(target, dict) else target[key]
            if value is ABSENT:
                target.pop(last, None)
            else:
                target[last] = copy.deepcopy(value)
        return manifest

    def tree(self) -> dict[str, bytes]:
        """The manifest and the listed files, as an unpacked Package holds them."""
        manifest = pretty(self.manifest()).encode() if self.spelling is None else self.spelling
        return {MANIFEST: manifest, **dict(sorted(self.files.items()))}

    def entries(self, path: str | None = None, **changes: Any) -> list[Entry]:
        """The archive's entries, with `changes` made to the one at `path`, or to all."""
        if path not in (None, *self.tree()):
            raise ValueError(f"no file {path}")
        entries = [Entry(name, data) for name, data in self.tree().items()]
        return [replace(entry, **changes) if path in (None, entry.name) else entry for entry in entries]

    def zipped(self, entries: list[Entry] | None = None, **options: Any) -> "Package":
        return replace(self, stored=archive(self.entries() if entries is None else entries, **options))

    def entry(self, path: str | None = None, **changes: Any) -> "Package":
        """Store as an archive in which the entry at `path`, or every entry, has these changes."""
        return self.zipped(self.entries(path, **changes))

    def beside(self, *unlisted: Entry) -> "Package":
        """Store as an archive with further entries."""
        return self.zipped([*self.entries(), *unlisted])

    def damaged(self, change: Callable[[bytes], bytes]) -> "Package":
        """Store as an archive whose finished bytes are changed."""
        return replace(self, stored=change(archive(self.entries())))

    def directory(self, changes: Mapping[str, Any] | None = None) -> "Package":
        """Store as a directory. A change is a file's content, `{"link": target}` or `ABSENT`."""
        return replace(self, stored=merged(self.tree(), **(changes or {})))
