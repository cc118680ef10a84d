"""Work out everything that a Release will hold. Nothing here writes."""

import os
import sys
from dataclasses import replace
from functools import partial

from octx.authoring import capabilities, extras
from octx.authoring.conversion import complete_in_place
from octx.authoring.fingerprints import Fingerprint, of_page, plain_crc, short, text_hash
from octx.authoring.following import Source, hand_edits, stale_files
from octx.authoring.identity import assign_ids
from octx.authoring.pages import Page
from octx.authoring.patterns import relative_to_source
from octx.authoring.request import Request
from octx.authoring.state import STATE_FILE, State
from octx.authoring.summary import compare
from octx.authoring.workspace import Workspace, sha256_of
from octx.background import Task
from octx.container.loose_files import Content
from octx.errors import OctxUsageError, OctxValidationError
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.extensions import ATTACHMENT_INDEX
from octx.format.report import Findings, summarize, warning
from octx.validation.run import report_of


class Plan:
    """The content of the next Release.

    Attributes:
        contents: Every file but the manifest.
        hashes: Their SHA-256.
        state: The state to save once the Release is ready, except for the Release's own entry.
        source: The source that was followed; None if the workspace's own pages are packed.
        found: The warnings.

    Raises:
        OctxValidationError: Some pages cannot be packed. Its report names them all.
    """

    def __init__(self, request: Request, workspace: Workspace, state: State) -> None:
        self._request, self._workspace, self._before = request, workspace, state
        self.found = Findings(sys.maxsize)
        self._by_hand: list[str] | None = []
        self._chats = extras.conversation_pages(workspace) & workspace.files.keys()
        declared = capabilities.choose_capabilities(request.capabilities, workspace, state)
        undeclared = sorted(capabilities.present_capabilities(workspace) - declared.keys())
        self.contents = self._data_files(undeclared)
        large = self.contents.keys() & paths.CAPABILITY_OF.keys()
        hashing = [Task(partial(workspace.sha256, path)) for path in large]
        self.source = self._follow()
        generated = extras.conversation_files(workspace, request.conversations) if request.conversations else {}
        pages = self._pages({path: raw for path, raw in generated.items() if paths.is_markdown(path)})
        known = self.source.texts if self.source else {}
        texts = {page.path: known.get(page.path) or text_hash(page.raw) for page in pages}
        earlier = workspace.last_files(state)
        ids = assign_ids(pages, texts, state.resting | state.documents, earlier, self.found)
        self._require_packable(ids)

        self.contents |= generated | {page.path: page.packed(ids.get(page.path)) for page in pages}
        self._attach(pages, ids)
        for task in hashing:
            task.result()
        self.hashes = {
            path: workspace.sha256(path) if workspace.holds(path, content) else sha256_of(content)
            for path, content in self.contents.items()
        }
        marks = self._fingerprints(pages, texts, earlier)

        self.summary = compare(earlier, state.documents, marks, ids)
        self._require_current_data(marks, earlier, ids)
        self.summary.new_asset = not state.ready
        self.summary.converted = {page.name: page.converted for page in pages if page.converted}
        self.summary.left_out = dict(sorted(self._left_out(undeclared).items()))
        self.found.extend(warning(Code.NAME_NOT_PORTABLE, why, path) for path, why in paths.unportable(self.contents))
        self.state = replace(
            state,
            asset=state.asset | ({"name": request.name} if request.name else {}),
            documents=ids,
            files=marks,
            capabilities=declared,
            undeclared=undeclared,
            source=self.source.memory if self.source else state.source,
            by_hand=self._by_hand,
            resting=self._resting(ids),
            unfinished={},
        )

    def changes_to_workspace(self) -> tuple[dict[str, Content], list[str]]:
        """The files to write and to remove, so that the workspace holds the Release."""
        workspace = self._workspace
        writes = {
            path: content
            for path, content in self.contents.items()
            if path not in workspace.files or workspace.sha256(path) != self.hashes[path]
        }
        return writes, [
            path for path in workspace.files if path not in self.contents and path not in paths.CAPABILITY_OF
        ]

    def _follow(self) -> Source | None:
        """Read the source that was given or is remembered, unless the workspace's own pages are to be packed."""
        request, workspace, memory = self._request, self._workspace, self._before.source
        if not request.source and not memory:
            if request.exclude or request.include or request.images:
                raise OctxUsageError("--exclude, --include and --images choose from a source: pass --from too")
            # In a workspace of PyPI octx, the pages that match its manifest may have come from a source.
            is_own = self._before.by_hand is None and (self._before.files or not self._before.ready)
            self._by_hand = None if is_own else sorted(hand_edits(workspace, self._before, {}, self._chats))
            return None
        folder = request.source or (workspace.root / memory["path"]).resolve()
        found, source = Findings(sys.maxsize), None
        if request.source or folder.is_dir():
            exclude = (
                memory.get("exclude", ()) if request.exclude is None else relative_to_source(request.exclude, folder)
            )
            include = (
                memory.get("include", ()) if request.include is None else relative_to_source(request.include, folder)
            )
            images = bool(memory.get("images") if request.images is None else request.images)
            source = Source(folder, workspace, exclude, include, images, found)
        edits = hand_edits(
            workspace, self._before, {page.path: page for page in source.pages} if source else {}, self._chats
        )
        if edits and not request.source and (not source or (source.memory == memory and not found.errors)):
            # Only the workspace changed, so packing it as it stands loses nothing.
            self._by_hand = sorted(edits)
            self.found.extend(warning(Code.WORKSPACE_EDITED, f"{edits[path]} by hand", path) for path in self._by_hand)
            return None
        if not source:
            message = (
                f"the source {folder} is gone: pass --from, or delete `source` in {STATE_FILE} to stop following it"
            )
            raise OctxUsageError(message, code="OCTX_SOURCE_INVALID", path=str(folder))
        self.found.merge(found)
        for path, how in sorted(edits.items()):
            if how != "deleted":
                where = os.path.join(workspace.root.name, path)
                self.found.error(Code.WORKSPACE_CONFLICT, f"{how} by hand in the workspace, and not overwritten", where)
        return source

    def _pages(self, generated: dict[str, bytes]) -> list[Page]:
        workspace, followed = self._workspace, self.source.pages if self.source else []
        own = self._chats if self.source else set(filter(paths.is_markdown, workspace.files))
        taken = {page.path for page in followed} | (own - self._chats)
        for path in sorted(taken & (generated.keys() | self._chats)):
            raise OctxUsageError(f"{path} would be both a page and a conversation; rename one", path=path)
        for path in sorted(extras.edited_conversation_pages(workspace, generated.keys() & self._chats)):
            self.found.error(Code.WORKSPACE_CONFLICT, "edited by hand, and not replaced by the new messages", path)
        files = {path: workspace.page(path) for path in own} | generated
        return followed + complete_in_place(files, workspace.limits, self.found)

    def _require_packable(self, ids: dict[str, str]) -> None:
        if not ids and not self.found.errors:
            left_out = ", ".join(sorted(set(self.source.left_out.values()))) if self.source else ""
            self.found.error(
                Code.CONCEPT_REQUIRED, "there is no page to pack" + f" (left out: {left_out})" * bool(left_out)
            )
        self._raise_errors()

    def _raise_errors(self) -> None:
        if self.found.errors:
            shown = Findings(self._request.limits.max_issues)
            shown.extend(self.found.errors)
            raise OctxValidationError(
                f"nothing was packed: {summarize(self.found.errors)}", report_of(shown, self._request.rules)
            )

    def _require_current_data(
        self, marks: dict[str, Fingerprint], earlier: dict[str, Fingerprint], ids: dict[str, str]
    ) -> None:
        """Text or a file that was withdrawn must not live on in what the workspace happens to hold."""
        chunks = paths.STRUCTURE_FILES["chunk"]
        edited = [path for path in self.summary.changed if path in ids]
        is_kept = chunks in marks and marks[chunks] == earlier.get(chunks) and self._request.capabilities is None
        if self.source and edited and is_kept:
            self.found.error(Code.STRUCTURE_STALE, f"the chunks were made before {edited[0]} changed", chunks)
        for path in stale_files(self._workspace, self._before):
            if self.contents.get(path) == self._workspace.files[path] and path != ATTACHMENT_INDEX:
                self.found.error(Code.WORKSPACE_STALE, "it is left from an earlier Release than the state's last", path)
        self._raise_errors()

    def _resting(self, ids: dict[str, str]) -> dict[str, str]:
        known, used = self._before.resting | self._before.documents, set(ids.values())
        drafts = self.source.draft_paths if self.source else self._before.resting.keys()
        return {path: known[path] for path in drafts if path in known and known[path] not in used}

    def _data_files(self, undeclared: list[str]) -> dict[str, Content]:
        files: dict[str, Content] = {
            path: file
            for path, file in self._workspace.files.items()
            if not paths.is_markdown(path) and paths.CAPABILITY_OF.get(path) not in undeclared
        }
        return files | (capabilities.mend_profiles(self._workspace) if paths.VECTOR_PROFILES in files else {})

    def _attach(self, pages: list[Page], ids: dict[str, str]) -> None:
        if not self.source and not self._request.attachments:
            return
        attachments = extras.Attachments(self._workspace)
        if self.source:
            attachments.follow(ids.values(), [(ids[page.path], name, file) for page, name, file in self.source.images])
        if self._request.attachments:
            names = {paths.nfc(page.name).removeprefix(paths.KNOWLEDGE): ids[page.path] for page in pages if page.head}
            attachments.add_all(self._request.attachments, names | ids)
        attachments.apply_to(self.contents)

    def _fingerprints(
        self, pages: list[Page], texts: dict[str, str], earlier: dict[str, Fingerprint]
    ) -> dict[str, Fingerprint]:
        marks = {}
        for page in pages:
            sha256, mark = self.hashes[page.path], earlier.get(page.path)
            plain = plain_crc(page.raw) if self.source and page.is_plain and page.path not in self._chats else ""
            if not (mark and (mark.text, mark.plain) == (texts[page.path], plain) and mark.matches(sha256)):
                mark = of_page(sha256, page.raw, texts[page.path])._replace(plain=plain)
            marks[page.path] = mark
        return marks | {path: Fingerprint(short(self.hashes[path])) for path in self.hashes.keys() - marks.keys()}

    def _left_out(self, undeclared: list[str]) -> dict[str, str]:
        files = (path for name in undeclared for path in paths.CAPABILITY_FILES[name] if path in self._workspace.files)
        left_out = dict.fromkeys(files, "capability not declared")
        left_out |= dict.fromkeys(self._workspace.strays, "no place in a Package")
        return left_out | (self.source.left_out if self.source else {})
