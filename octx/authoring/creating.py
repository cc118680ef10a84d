"""`create_octx`: the one entry point for a first Release, a later one, a repack and a Derived Asset."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from octx.archiving import output_path
from octx.authoring.building import Build
from octx.authoring.releases import BUMPS, check_version
from octx.authoring.request import CreateResult, Request
from octx.authoring.state import STATE_FILE, State
from octx.authoring.workspace import Overtaken, Workspace, locked
from octx.errors import OctxIntegrityError, OctxUsageError, OutputExistsError
from octx.format import paths
from octx.format.ids import new_id
from octx.format.limits import ArchiveLimits
from octx.format.rule_sets import choose_rules
from octx.package import StrPath
from octx.payloads import Progress
from octx.validation.run import requested_rules

WORKSPACE_SUFFIX = ".octx-workspace"


def create_octx(
    workspace: StrPath | None = None,
    *,
    output: StrPath | None = None,
    source: StrPath | None = None,
    name: str | None = None,
    version: str | None = None,
    bump: str | None = None,
    derive: bool = False,
    capabilities: Mapping[str, str | Mapping[str, Any]] | None = None,
    attachments: Sequence[Mapping[str, Any]] | None = None,
    conversations: Sequence[Mapping[str, Any]] | None = None,
    exclude: Sequence[str] | None = None,
    include: Sequence[str] | None = None,
    images: bool | None = None,
    rules: str | None = None,
    dry_run: bool = False,
    limits: ArchiveLimits | None = None,
    progress: Progress | None = None,
) -> CreateResult:
    """Build a Release. The output appears whole or not at all, and the source is never changed.

    Args:
        workspace: Holds the Asset's state and the Release's files. Defaults to `./<source>.octx-workspace`.
        output: Defaults to `./<name>-<version>.octx`.
        source: A folder of Markdown to follow. The workspace remembers it, with `exclude`, `include` and
            `images`. A workspace with no source packs its own `knowledge/`, and only gains missing keys.
        name: Defaults to the last Release's, else to the folder's.
        version: SemVer. Defaults to the last Release's, for a rebuild, else to 1.0.0.
        bump: `major`, `minor` or `patch`, in place of `version`.
        derive: Make a new Asset from the unpacked Package in the workspace.
        capabilities: Such as `{"sag-structured": "0.1"}`; `{}` declares none. The default keeps the last
            Release's, and adds those whose files have appeared in the workspace.
        attachments: Each is `{source, document | document_id, name?, mime_type?}`.
        conversations: Each is `{conversation_id, name, messages, source?}`.
        exclude: Patterns, in gitignore syntax, of source files to leave out.
        include: Patterns of hidden, ignored or draft pages to pack after all.
        images: Attach the local images that pages show.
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
    if workspace is None:
        workspace = folder.name + WORKSPACE_SUFFIX if folder else "."
    request = Request(
        workspace=Path(workspace).expanduser().resolve(),
        output=output_path(output) if output is not None else None,
        source=folder,
        name=name,
        version=version,
        bump=bump,
        derive=derive,
        capabilities=capabilities,
        attachments=attachments or (),
        conversations=conversations or (),
        exclude=exclude,
        include=include,
        images=images,
        rules=rules,
        dry_run=dry_run,
        limits=limits or ArchiveLimits(),
        progress=progress,
    )
    _check(request)
    root = request.workspace
    if dry_run:
        return _create(request, Workspace(root, request.limits), nullcontext())
    try:
        fresh = None if (root / STATE_FILE).exists() else Workspace(root, request.limits)
        # A first build takes the lock late, so that a mistaken command leaves nothing behind.
        if fresh and not (root / STATE_FILE).exists():
            return _create(request, fresh, _first_lock(root))
    except (Overtaken, OutputExistsError, OctxIntegrityError):
        # Each is what another first build, running meanwhile, looks like. If there was one, follow on from it.
        if not (root / STATE_FILE).exists():
            raise
    with locked(root):
        return _create(request, Workspace(root, request.limits), nullcontext())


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
    if isinstance(request.exclude, str) or isinstance(request.include, str):
        raise OctxUsageError("`exclude` and `include` are lists of patterns")
    if request.output and (inside := request.output.resolve()).is_relative_to(request.workspace):
        name = inside.relative_to(request.workspace).as_posix()
        if name in (paths.MANIFEST, STATE_FILE) or paths.is_payload(name):
            raise OctxUsageError(f"the workspace uses {name} itself; choose another output")
    if request.workspace.exists() and not request.workspace.is_dir():
        raise OctxUsageError(f"the workspace {request.workspace} is a file, not a folder", path=str(request.workspace))


def _create(request: Request, workspace: Workspace, lock: AbstractContextManager[None]) -> CreateResult:
    state = workspace.state
    if request.derive and not (state and "derived_from" in state.asset):
        from octx.authoring.unpacked import derived_state

        state = derived_state(workspace.manifest, "") if workspace.manifest and not state else None
        if not state or "derived_from" not in state.asset:
            message = f"--derive needs an unpacked Package: a workspace with its manifest.json and no {STATE_FILE}"
            raise OctxUsageError(message, path=str(workspace.root))
        state.asset["name"] = request.name or state.asset["name"]
    elif not state and workspace.manifest:
        from octx.authoring.unpacked import repack_unchanged

        return repack_unchanged(request, workspace, workspace.manifest)
    elif not state:
        _check_has_content(request, workspace)
        folder = request.source or workspace.root
        state = State({"id": new_id(), "name": request.name or folder.name.removesuffix(WORKSPACE_SUFFIX) or "package"})
    build = Build(request, workspace, state)
    return build.rehearse() if request.dry_run else build.run(lock)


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
