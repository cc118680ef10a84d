"""`.octx/state.json`: the producer's identity, and all that the next Release needs to know of the last."""

from dataclasses import dataclass, field
from typing import Any

import jiter

from octx.authoring.fingerprints import Fingerprint
from octx.errors import OctxError

STATE_FILE = ".octx/state.json"
STATE_VERSION = 1


@dataclass
class State:
    """The first three fields are also all that PyPI `octx` writes.

    Attributes:
        asset: The manifest's `asset`.
        releases: For each version, its `status`, `created_at` and `package_digest`.
        documents: The ID of each Concept Document of the last Release.
        files: The fingerprint of each of its files.
        capabilities: Its declarations. None if that is not known.
        undeclared: The capabilities whose files it left out on request.
        source: The followed folder: its `path` from the workspace, the options, and a `digest` of its text.
        by_hand: The pages that it took from the workspace and not from a source. None means all of them.
        resting: The IDs of pages that are drafts for now.
        unfinished: The hashes of files that an interrupted build may have written.
    """

    asset: dict[str, Any]
    releases: dict[str, dict[str, str]] = field(default_factory=dict)
    documents: dict[str, str] = field(default_factory=dict)
    files: dict[str, Fingerprint] = field(default_factory=dict)
    capabilities: dict[str, Any] | None = None
    undeclared: list[str] = field(default_factory=list)
    source: dict[str, Any] = field(default_factory=dict)
    by_hand: list[str] | None = None
    resting: dict[str, str] = field(default_factory=dict)
    unfinished: dict[str, list[str]] = field(default_factory=dict)

    @property
    def ready(self) -> dict[str, dict[str, str]]:
        """The Releases that were finished."""
        return {version: release for version, release in self.releases.items() if release["status"] == "ready"}

    def dumps(self) -> bytes:
        """Sorted JSON with a line for each file, so that it diffs and merges well."""
        data = vars(self) | {
            "files": {path: str(mark) for path, mark in self.files.items()},
            "state_version": STATE_VERSION,
        }
        kept = {key: value for key, value in data.items() if value or (value is not None and key in _ALWAYS)}
        return jiter.to_json(_sorted(kept), indent=2) + b"\n"


_ALWAYS = ("releases", "documents", "capabilities", "by_hand")


def _sorted(value: dict[str, Any]) -> dict[str, Any]:
    return {key: _sorted(item) if type(item) is dict else item for key, item in sorted(value.items())}


def parse_state(raw: bytes, path: str) -> State:
    """Read our state, or that of PyPI `octx`.

    Raises:
        OctxError: It is damaged, or a newer release wrote it.
    """
    try:
        data = jiter.from_json(raw.removeprefix(b"\xef\xbb\xbf"), catch_duplicate_keys=True)
        if data.pop("state_version", STATE_VERSION) > STATE_VERSION:
            raise OctxError("a newer octx wrote this state; upgrade octx", code="OCTX_STATE_INVALID", path=path)
        state = State(**{key: value for key, value in data.items() if key in State.__dataclass_fields__})
        state.files = {name: Fingerprint(*str(mark).split(" ")) for name, mark in state.files.items()}
        _check(state)
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        cause = "it holds a merge conflict" if b"<<<<<<<" in raw else f"{type(error).__name__}: {error}"
        message = f"the state is damaged ({cause}); restore it from version control"
        raise OctxError(message, code="OCTX_STATE_INVALID", path=path) from None
    return state


def _check(state: State) -> None:
    from octx.authoring.releases import check_version

    texts = [
        state.asset["id"],
        state.asset["name"],
        *state.documents.values(),
        *(state.by_hand or ()),
        *state.undeclared,
    ]
    texts += state.resting.values()
    texts += [release[key] for release in state.ready.values() for key in ("created_at", "package_digest")]
    texts += [state.source["path"], *state.source["exclude"], *state.source["include"]] if state.source else []
    texts += [digits for hashes in state.unfinished.values() for digits in hashes]
    if not all(isinstance(text, str) for text in texts) or not isinstance(state.capabilities, dict | None):
        raise TypeError("a field has the wrong type")
    for version in state.releases:
        check_version(version)
