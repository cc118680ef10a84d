"""Which capabilities a build declares, and so which of the workspace's data files it packs."""

from collections.abc import Container, Mapping
from functools import partial
from typing import Any

import jiter

from octx.authoring.state import State
from octx.authoring.workspace import Workspace
from octx.container.loose_files import Content, content_blocks, size_of
from octx.errors import OctxError
from octx.format import paths
from octx.format.manifest import KNOWN_CAPABILITIES
from octx.format.strict_json import parse_json


def present_capabilities(workspace: Workspace) -> set[str]:
    """The capabilities of which the workspace has a file."""
    return {name for path, name in paths.CAPABILITY_OF.items() if path in workspace.files}


def choose_capabilities(asked: Mapping[str, Any] | None, workspace: Workspace, state: State) -> dict[str, Any]:
    """The declarations: those asked for; else the last Release's, and those whose files have appeared since."""
    if asked is not None:
        return {
            name: dict(value) if isinstance(value, Mapping) else {"version": value} for name, value in asked.items()
        }
    last = state.capabilities
    if last is None:
        versions = workspace.manifest.capabilities if workspace.manifest else {}
        last = {name: {"version": version} for name, version in versions.items()}
    appeared = present_capabilities(workspace) - set(state.undeclared)
    return {name: {"version": KNOWN_CAPABILITIES[name]} for name in appeared} | last


def data_files(workspace: Workspace, undeclared: Container[str]) -> dict[str, Content]:
    """The workspace's extension files, and those of each capability that is declared."""
    files: dict[str, Content] = {
        path: file
        for path, file in workspace.files.items()
        if not paths.is_markdown(path) and paths.CAPABILITY_OF.get(path) not in undeclared
    }
    if paths.VECTOR_PROFILES in files:
        files |= _mended_profiles(workspace)
    return files


def _mended_profiles(workspace: Workspace) -> dict[str, Content]:
    """A replacement for `vectors/profiles.json`, if a profile has no usable model or dimensions."""
    from octx.format.vector_declarations import without_unusable_model

    file = workspace.files[paths.VECTOR_PROFILES]
    if size_of(file) > workspace.limits.max_declaration_size:
        return {}
    try:
        declaration = parse_json(b"".join(content_blocks(file)), paths.VECTOR_PROFILES, workspace.limits)
        profiles = [without_unusable_model(profile) for profile in declaration["profiles"]]
        for profile in profiles:
            if type(profile.get("dimensions")) is not int or profile["dimensions"] < 1:
                profile["dimensions"] = _dimensions(workspace, paths.vector_path(profile["role"]))
    except (OctxError, AttributeError, KeyError, TypeError):
        return {}  # validation says what is wrong with it
    if profiles == declaration["profiles"]:
        return {}
    return {paths.VECTOR_PROFILES: jiter.to_json(declaration | {"profiles": profiles}, indent=2) + b"\n"}


def _dimensions(workspace: Workspace, path: str) -> int:
    from octx.format.arrow_framing import ArrowFile

    file = workspace.files[path]
    reread = partial(content_blocks, file)
    arrow = ArrowFile(reread(), size_of(file), path, workspace.limits, reread)
    size: int = arrow.schema.field("vector").type.list_size
    return size
