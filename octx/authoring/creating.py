"""`create_octx`: the one entry point for a first Release, a later one, a repack and a Derived Asset."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from octx.archiving import output_path
from octx.authoring import origins
from octx.authoring.building import build_release
from octx.authoring.default_workspace import WORKSPACE_SUFFIX, default_workspace
from octx.authoring.releases import BUMPS, check_version
from octx.authoring.request import CreateResult, Request
from octx.authoring.state import STATE_FILE, State
from octx.authoring.workspace import Overtaken, Workspace, locked, open_workspace
from octx.errors import OctxIntegrityError, OctxUsageError, OutputExistsError
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.limits import ArchiveLimits
from octx.format.report import warning
from octx.format.rule_sets import choose_rules
from octx.package import StrPath
from octx.payloads import Progress
from octx.validation.run import requested_rules

_SITE_URL = r"https?://[^\s/?#@]+(?:/[^\s?#]*)?"


def create_octx(
    workspace: StrPath | None = None,
    *,
    output: StrPath | None = None,
    source: StrPath | None = None,
    previous: StrPath | None = None,
    name: str | None = None,
    description: str | None = None,
    site_url: str | None = None,
    version: str | None = None,
    bump: str | None = None,
    derive: bool = False,
    capabilities: Mapping[str, str | Mapping[str, Any]] | None = None,
    attachments: Sequence[Mapping[str, Any]] | None = None,
    conversations: Sequence[Mapping[str, Any]] | None = None,
    exclude: Sequence[str] | None = None,
    unexclude: Sequence[str] | None = None,
    include: Sequence[str] | None = None,
    images: bool | None = None,
    includes: bool | None = None,
    keep_structure: bool = False,
    discard: Sequence[str] | None = None,
    strict: bool = False,
    rules: str | None = None,
    dry_run: bool = False,
    limits: ArchiveLimits | None = None,
    progress: Progress | None = None,
) -> CreateResult:
    """Build a Release. The output appears whole or not at all, and the source is never changed.

    Args:
        workspace: Holds the Asset's state and the Release's files. Defaults to `./<source>.octx-workspace`.
        output: Defaults to `./<name>-<version>.octx`.
        source: A folder of Markdown to follow. The workspace remembers it, with `exclude`, `include`, `images`
            and `includes`. A workspace with no source packs its own `knowledge/`, and only gains missing keys.
        previous: A Package's file or URL, or a feed. Its last Release gives the Asset, the version and the IDs,
            so no state is needed. If nothing changed, `bump` makes no new Release.
        name: Defaults to the last Release's, else to the folder's.
        description: What the Asset is about. It is remembered; an empty one removes it.
        site_url: Where the pages are published. It is remembered likewise.
        version: SemVer. Defaults to the last Release's, for a rebuild, else to 1.0.0.
        bump: `major`, `minor` or `patch`, in place of `version`.
        derive: Make a new Asset from the unpacked Package in the workspace.
        capabilities: Such as `{"sag-structured": "0.1"}`; `{}` declares none. The default keeps the last
            Release's, and adds those whose files have appeared in the workspace.
        attachments: Each is `{source, document | document_id, name?, mime_type?}`.
        conversations: Each is `{conversation_id, name, messages, source?}`.
        exclude: Patterns, in gitignore syntax, of source files to leave out. They add to the remembered ones.
        unexclude: Remembered patterns to take back.
        include: Patterns of hidden, ignored or draft pages to pack after all.
        images: Attach the local images that pages show.
        includes: Expand what pages include from other files. At first they are.
        keep_structure: The structure and vectors hold for the pages as they are now, though some changed.
        discard: Paths at which to give up what the last Release took from a workspace: an edit or a deletion by
            hand, or an extension's files.
        strict: Stop for a warning about the pages, as for an error.
        rules: The rule set to validate with, as for `open_octx`.
        dry_run: Check and report everything, and write nothing.

    Raises:
        OctxValidationError: Pages cannot be packed, or the Package would be invalid.
        ReleaseVersionError: The content needs a higher version.
        DerivationRequired: The workspace is an unpacked Package that has been changed.
        OutputExistsError: The output holds something else.
        OctxUsageError: An argument cannot be used.
    """
    folder = Path(source).expanduser().resolve() if source is not None else None
    if workspace is not None:
        root = Path(workspace).expanduser().resolve()
    else:
        root = default_workspace(folder, name, has_previous=previous is not None) if folder else Path.cwd()
    request = Request(
        workspace=root,
        is_workspace_named=workspace is not None,
        output=output_path(output) if output is not None else None,
        source=folder,
        previous=os.fspath(previous) if previous is not None else None,
        name=name,
        description=description and description.strip(),
        site_url=site_url and site_url.strip(),
        version=version,
        bump=bump,
        derive=derive,
        capabilities=capabilities,
        attachments=attachments or (),
        conversations=conversations or (),
        exclude=exclude or (),
        unexclude=unexclude or (),
        include=include,
        images=images,
        includes=includes,
        keep_structure=keep_structure,
        discard=discard or (),
        strict=strict,
        rules=rules,
        dry_run=dry_run,
        limits=limits or ArchiveLimits(),
        progress=progress,
    )
    _check(request)
    if dry_run:
        return _create(request, _open(request), nullcontext())
    try:
        fresh = None if (root / STATE_FILE).exists() else _open(request)
        # A first build takes the lock late, so that a mistaken command leaves nothing behind.
        if fresh and not (root / STATE_FILE).exists():
            return _create(request, fresh, _first_lock(root))
    except (Overtaken, OutputExistsError, OctxIntegrityError):
        # Each is what another first build, running meanwhile, looks like. If there was one, follow on from it.
        if not (root / STATE_FILE).exists():
            raise
    with locked(root):
        return _create(request, _open(request), nullcontext())


def _open(request: Request) -> Workspace:
    return open_workspace(request.workspace, request.limits, salvage=request.previous is not None)


@contextmanager
def _first_lock(root: Path) -> Iterator[None]:
    with locked(root):
        if (root / STATE_FILE).exists():
            raise Overtaken
        yield


def _check(request: Request) -> None:
    choose_rules(requested_rules(request.rules))
    if request.version is not None:
        check_version(request.version)
    if request.bump is not None and (request.bump not in BUMPS or request.version):
        raise OctxUsageError("give either a version, or a bump of major, minor or patch")
    if request.name is not None and not request.name.strip():
        raise OctxUsageError("the name must not be empty")
    if any(isinstance(given, str) for given in (request.exclude, request.unexclude, request.include, request.discard)):
        raise OctxUsageError("`exclude`, `unexclude`, `include` and `discard` are lists")
    if request.previous == "":
        raise OctxUsageError("--previous is empty")
    if request.previous and request.derive:
        raise OctxUsageError("--derive starts a new Asset, and --previous continues one; give only one of them")
    if request.site_url and not re.fullmatch(_SITE_URL, request.site_url):
        raise OctxUsageError("the site URL must be an http or https address with no password, query or fragment")
    if request.output and (inside := request.output.resolve()).is_relative_to(request.workspace):
        name = inside.relative_to(request.workspace).as_posix()
        if name in (paths.MANIFEST, STATE_FILE) or paths.is_payload(name):
            raise OctxUsageError(f"the workspace uses {name} itself; choose another output")
    if request.workspace.exists() and not request.workspace.is_dir():
        raise OctxUsageError(f"the workspace {request.workspace} is a file, not a folder", path=str(request.workspace))


def _create(request: Request, workspace: Workspace, lock: AbstractContextManager[None]) -> CreateResult:
    """Find the state to start from, and build on it."""
    state, notes = workspace.state, []
    if request.previous:
        state = origins.state_after_previous(request, state) or state
        if workspace.manifest and not workspace.state:
            notes = [warning(Code.STATE_LOST, "the state is lost, and with it any exclusions", STATE_FILE)]
    elif request.derive and not (state and "derived_from" in state.asset):
        state = _derived_state(workspace)
        notes = list(origins.fields_not_kept(workspace.manifest)) if workspace.manifest else []
    elif not state and workspace.manifest:
        from octx.authoring.unpacked import repack_unchanged

        return repack_unchanged(request, workspace, workspace.manifest)
    if not workspace.state and not request.derive:
        _check_has_content(request, workspace)
    if not state:
        folder = request.source or workspace.root
        # A new Asset gets its ID when its pages do.
        state = State({"id": "", "name": folder.name.removesuffix(WORKSPACE_SUFFIX) or "package"})
    with workspace.hashing_data():
        return build_release(request, workspace, origins.with_fingerprints(state, workspace), lock, notes)


def _derived_state(workspace: Workspace) -> State:
    state = origins.derived_state(workspace.manifest, "") if workspace.manifest and not workspace.state else None
    if not state or "derived_from" not in state.asset:
        message = f"--derive needs an unpacked Package: a workspace with its manifest.json and no {STATE_FILE}"
        raise OctxUsageError(message, path=str(workspace.root))
    return state


def _check_has_content(request: Request, workspace: Workspace) -> None:
    if request.source or request.conversations or (workspace.root / "knowledge").is_dir():
        return
    import shlex

    root = workspace.root
    shown = shlex.quote(str(root.relative_to(Path.cwd()) if root.is_relative_to(Path.cwd()) else root))
    message = f"{shown} is not a workspace. To pack the Markdown in it, run: octx create --from {shown}"
    if not workspace.existed:
        message = f"there is no workspace {shown}. To start one, run: octx create {shown} --from FOLDER"
    raise OctxUsageError(message, code="OCTX_WORKSPACE_INVALID", path=str(root))
