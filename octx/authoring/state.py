"""`.octx/state.json`: the producer's identity, and all that the next Release needs to know of the last."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jiter

from octx.authoring.fingerprints import Fingerprint
from octx.authoring.releases import check_version, latest_version, sorted_keys
from octx.errors import OctxError

STATE_FILE = ".octx/state.json"
STATE_VERSION = 2
_CONFLICT = rb"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?"


class Followed(NamedTuple):
    """The source folder that a workspace follows, and how.

    Attributes:
        path: From the workspace.
        digest: Of its pages and images, as they were at the last Release.
    """

    path: str
    exclude: list[str]
    include: list[str]
    images: bool = False
    includes: bool = True
    digest: str = ""


@dataclass(frozen=True)
class State:
    """The first three fields are also all that PyPI `octx` writes. From `documents` on, they are of the last Release.

    Attributes:
        asset: The manifest's `asset`.
        releases: For each version, its `status`, `created_at` and `package_digest`.
        documents: The ID of each Concept Document.
        files: The fingerprint of each file.
        capabilities: The declarations. None if they are not known.
        undeclared: The capabilities whose files were left out on request.
        manifest_fields: The manifest's other fields, which a Derived Asset inherited.
        own_pages: Whether every page is the author's own copy, since no source ever gave one.
        edited_by_hand: The pages that came from the workspace, and not from the source.
        deleted_by_hand: The text hash of each page of the source that was deleted in the workspace.
        draft_ids: The IDs of pages that are drafts for now.
        ignored: For each ignore file, a hash of each name that it left out. The names themselves may be private.
        linked_images: The attachments that the source's images became. None if that is not known.
        quoting_fields: The fields of structure records that repeat the pages word for word.
        unfinished: The hashes of files that an interrupted build may have written.
    """

    asset: dict[str, Any]
    releases: dict[str, dict[str, str]] = field(default_factory=dict)
    documents: dict[str, str] = field(default_factory=dict)
    files: dict[str, Fingerprint] = field(default_factory=dict)
    capabilities: dict[str, Any] | None = None
    undeclared: list[str] = field(default_factory=list)
    manifest_fields: dict[str, Any] = field(default_factory=dict)
    source: Followed | None = None
    own_pages: bool = False
    edited_by_hand: list[str] = field(default_factory=list)
    deleted_by_hand: dict[str, str] = field(default_factory=dict)
    draft_ids: dict[str, str] = field(default_factory=dict)
    ignored: dict[str, list[str]] = field(default_factory=dict)
    linked_images: list[str] | None = None
    quoting_fields: list[str] = field(default_factory=list)
    unfinished: dict[str, list[str]] = field(default_factory=dict)

    @property
    def ready(self) -> dict[str, dict[str, str]]:
        """The Releases that were finished."""
        return {version: release for version, release in self.releases.items() if release["status"] == "ready"}

    @property
    def latest(self) -> str | None:
        """The highest finished version."""
        return latest_version(self.ready)

    def released(self, path: str, sha256: str | None) -> bool:
        """Whether the last Release had this content at `path`."""
        return sha256 is not None and path in self.files and self.files[path].matches(sha256)

    def dumps(self) -> bytes:
        """Sorted JSON with a line for each file, so that it diffs and merges well."""
        data = vars(self) | {
            "files": {path: str(mark) for path, mark in self.files.items()},
            "source": self.source and self.source._asdict(),
            "state_version": STATE_VERSION,
        }
        kept = {key: value for key, value in data.items() if value or (value is not None and key in _KEPT_IF_EMPTY)}
        return jiter.to_json(sorted_keys(kept), indent=2) + b"\n"


_KEPT_IF_EMPTY = ("releases", "documents", "capabilities", "linked_images")


def parse_state(raw: bytes, path: str) -> State:
    """Read our state of any version, or that of PyPI `octx`.

    Raises:
        OctxError: It is damaged, or a newer release wrote it.
    """
    try:
        data = jiter.from_json(raw.removeprefix(b"\xef\xbb\xbf"), catch_duplicate_keys=True)
        version = data.get("state_version", 1)
        if version > STATE_VERSION:
            raise OctxError("a newer octx wrote this state; upgrade octx", code="OCTX_STATE_INVALID", path=path)
        if version == 1:
            data = _from_version_1(data)
        data["files"] = {name: Fingerprint(*str(mark).split(" ")) for name, mark in data.get("files", {}).items()}
        data["source"] = Followed(**data["source"]) if data.get("source") else None
        state = State(**{key: value for key, value in data.items() if key in State.__dataclass_fields__})
        _check(state)
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        cause = "it holds a merge conflict" if b"<<<<<<<" in raw else f"{type(error).__name__}: {error}"
        message = f"the state is damaged ({cause}); restore it from version control, or pass --previous"
        raise OctxError(message, code="OCTX_STATE_INVALID", path=path) from None
    return state


def salvage_state(raw: bytes, path: str) -> State | None:
    """Read a state that may hold a merge conflict. Whatever either side withheld stays withheld."""
    sides = []
    for side in (rb"\1", rb"\2"):
        with suppress(OctxError):
            sides.append(parse_state(re.sub(_CONFLICT, side, raw), path))
    if not sides:
        return None
    ours, theirs = sides[0], sides[-1]
    source = ours.source
    if source and theirs.source:
        source = source._replace(
            exclude=list(dict.fromkeys(source.exclude + theirs.source.exclude)),
            include=[glob for glob in source.include if glob in theirs.source.include],
        )
    return replace(
        ours,
        source=source,
        edited_by_hand=sorted({*ours.edited_by_hand, *theirs.edited_by_hand}),
        deleted_by_hand=theirs.deleted_by_hand | ours.deleted_by_hand,
        ignored=theirs.ignored | ours.ignored,
    )


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had one list for all that was done by hand, and no list at all if every page was."""
    files, by_hand = data.get("files", {}), data.get("by_hand")
    return data | {
        "asset": {key: value for key, value in data["asset"].items() if key in ("id", "name", "derived_from")},
        "own_pages": by_hand is None and bool(files),
        "edited_by_hand": [path for path in by_hand or () if path in files],
        "deleted_by_hand": {path: "" for path in by_hand or () if path not in files},
        "draft_ids": data.get("resting", {}),
    }


def _check(state: State) -> None:
    texts = [state.asset["id"], state.asset["name"], *state.documents.values(), *state.draft_ids.values()]
    texts += [*state.edited_by_hand, *state.deleted_by_hand.values(), *(state.linked_images or ())]
    texts += [*state.undeclared, *state.quoting_fields, *state.manifest_fields.keys()]
    texts += [release[key] for release in state.ready.values() for key in ("created_at", "package_digest")]
    texts += [digits for hashes in (*state.unfinished.values(), *state.ignored.values()) for digits in hashes]
    if state.source:
        texts += [state.source.path, *state.source.exclude, *state.source.include]
    if not all(isinstance(text, str) for text in texts) or not isinstance(state.capabilities, dict | None):
        raise TypeError("a field has the wrong type")
    for version in state.releases:
        check_version(version)
