"""The workspace for a source when none is named. Two folders of one name must not become one Asset."""

from pathlib import Path
from typing import NamedTuple

import jiter

from octx.authoring.fingerprints import resembles
from octx.authoring.source import Source, folder_of
from octx.authoring.state import STATE_FILE, State
from octx.errors import OctxUsageError

WORKSPACE_SUFFIX = ".octx-workspace"


class _Claim(NamedTuple):
    source: Path
    name: str


def default_workspace(source: Path, name: str | None, *, has_previous: bool) -> Path:
    """`./docs.octx-workspace` for `p2/docs`; or `./p2-docs.octx-workspace`, if that one is clearly another Asset's.

    Raises:
        OctxUsageError: It follows another folder, and nothing says whether this one is the same Asset.
    """
    plain = Path(source.name + WORKSPACE_SUFFIX).resolve()
    qualified = Path(f"{source.parent.name}-{source.name}{WORKSPACE_SUFFIX}").resolve()
    claim = _claim_on(plain)
    if claim and claim.source == source:
        return plain
    second_claim = _claim_on(qualified)
    if second_claim and second_claim.source == source:
        return qualified
    if not claim:
        return plain
    is_renamed = name not in (None, claim.name)
    if not claim.source.exists() and not is_renamed:
        return plain  # the source may have moved, which `check_moved_source` settles
    if (is_renamed or has_previous) and not qualified.exists():
        return qualified
    raise _taken(plain, claim.source)


def check_moved_source(source: Source, state: State, workspace: Path) -> None:
    """Raise `OctxUsageError` if a default workspace gets another source that has none of its pages."""
    if not state.source or not state.files or state.source.path == source.followed.path:
        return
    if not {mark.text for mark in state.files.values()}.isdisjoint(source.texts.values()):
        return
    if not any(page.path in state.files and resembles(state.files[page.path], page.raw) for page in source.pages):
        raise _taken(workspace, folder_of(state.source, workspace))


def _claim_on(workspace: Path) -> _Claim | None:
    try:
        state = jiter.from_json((workspace / STATE_FILE).read_bytes().removeprefix(b"\xef\xbb\xbf"))
        return _Claim((workspace / state["source"]["path"]).resolve(), state["asset"]["name"])
    except (OSError, ValueError, KeyError, TypeError):
        return None  # opening the workspace says what is wrong with its state


def _taken(workspace: Path, followed: Path) -> OctxUsageError:
    message = (
        f"{workspace.name} holds the Asset of {followed}. If this folder is the same Asset, name that workspace: "
        f"octx create {workspace.name} --from FOLDER. If it is another, give it a --name or a workspace of its own"
    )
    return OctxUsageError(message, code="OCTX_WORKSPACE_INVALID", path=str(workspace))
