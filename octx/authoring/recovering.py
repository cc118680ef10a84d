"""`recover_octx`: save the readable Markdown of an invalid Package as a Derived Asset."""

import os
import shutil
import sys
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from octx.authoring.conversion import convert_page, make_pages, settle_paths
from octx.authoring.creating import create_octx
from octx.authoring.links import follow_links
from octx.authoring.origins import derived_state, fields_not_kept
from octx.authoring.request import CreateResult
from octx.authoring.state import STATE_FILE
from octx.authoring.workspace import sha256_of
from octx.container import open_container
from octx.container.base import Container
from octx.errors import OctxError, OctxValidationError
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.ids import new_id
from octx.format.limits import ArchiveLimits
from octx.format.manifest import Manifest
from octx.format.report import Findings, ValidationIssue, warning
from octx.payloads import Payloads
from octx.staging import staged_directory
from octx.validation.run import report_of


def recover_octx(
    source: str | os.PathLike[str],
    workspace: str | os.PathLike[str],
    *,
    output: str | os.PathLike[str] | None = None,
    name: str | None = None,
    limits: ArchiveLimits | None = None,
) -> CreateResult:
    """Make a new Asset, with new document IDs, from the pages that can still be read.

    No unsafe entry is read. Structure, vectors and extensions are left out, since they name the old IDs.

    Args:
        workspace: A new or empty folder, in which the pages can then be edited.

    Raises:
        OctxOpenError: The archive itself is malformed.
        OctxValidationError: No page can be read.
        FileExistsError: The workspace is not empty.
    """
    limits, root, found = limits or ArchiveLimits(), Path(workspace), Findings(sys.maxsize)
    with closing(open_container(Path(source), limits, mend=True)) as container:
        manifest = Manifest({})
        with suppress(OctxError):
            manifest = Payloads(container, limits).manifest
        files, left_out, notes = _readable_pages(container, manifest, limits)
    pages = make_pages(files, partial(convert_page, limits=limits, salvage=True), found)
    settle_paths(pages)
    left_out |= {f"{paths.KNOWLEDGE}{issue.path}": issue.message for issue in found.errors}
    if not any(page.head for page in pages):
        found.error(Code.CONCEPT_REQUIRED, "it holds no page that can be read")
        raise OctxValidationError(f"nothing can be recovered from {source}", report_of(found), path=str(source))
    pages = follow_links(pages).pages
    state = derived_state(manifest, Path(source).stem)
    notes += fields_not_kept(manifest)
    if "derived_from" not in state.asset:
        notes.append(
            warning(Code.ORIGIN_UNKNOWN, "it names no Release, so the new Asset records no origin", paths.MANIFEST)
        )
    existed = root.exists()
    with staged_directory(root) as stage:
        for path, raw in {STATE_FILE: state.dumps(), **{page.path: page.packed(new_id()) for page in pages}}.items():
            (stage / path).parent.mkdir(parents=True, exist_ok=True)
            with open(stage / path, "xb") as file:
                file.write(raw)
    try:
        result = create_octx(root, output=output, name=name, limits=limits)
    except BaseException:
        shutil.rmtree(root, ignore_errors=True)
        if existed:
            root.mkdir(exist_ok=True)
        raise
    result.summary.left_out = dict(sorted(left_out.items()))
    result.summary.converted = {paths.KNOWLEDGE + page.name: page.converted for page in pages if page.converted}
    return replace(result, notes=(*notes, *result.notes))


def _readable_pages(
    container: Container, manifest: Manifest, limits: ArchiveLimits
) -> tuple[dict[str, bytes], dict[str, str], list[ValidationIssue]]:
    """The pages by their name below knowledge/, why each other file is left out, and which pages were altered."""
    files, notes = {}, []
    left_out = dict.fromkeys(manifest.hashes.keys() - container.sizes.keys(), "missing") | container.set_aside
    for path, size in container.sizes.items():
        if path == paths.MANIFEST:
            continue
        if manifest.hashes and path not in manifest.hashes:
            left_out[path] = "not listed in the manifest"
        elif not paths.is_markdown(path) or size > limits.max_document_size:
            left_out[path] = "too large" if paths.is_markdown(path) else "not Markdown"
        else:
            try:
                files[path.removeprefix(paths.KNOWLEDGE)] = raw = container.read(path)
            except OctxError as error:
                left_out[path] = error.message
                continue
            if manifest.hashes and sha256_of(raw) != manifest.hashes[path]:
                notes.append(warning(Code.PAGE_UNVERIFIED, "it was changed after the Release", path))
    return files, left_out, notes
