"""Work out every file that a Release will hold, and the state that it will leave. Nothing here writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from typing import Any

from octx.authoring import attachments, capabilities, conversations
from octx.authoring.attachments import Attachment
from octx.authoring.fingerprints import Fingerprint, short
from octx.authoring.gathering import Gathered
from octx.authoring.images import shows_image
from octx.authoring.pages import PackedPage, PageFile
from octx.authoring.request import Request
from octx.authoring.state import State
from octx.authoring.workspace import Workspace, sha256_of
from octx.container.loose_files import Content
from octx.forking import in_shares
from octx.format import paths
from octx.links import Link, find_links


@dataclass(frozen=True)
class Plan:
    """The content of the next Release.

    Attributes:
        contents: Every file but the manifest.
        hashes: Their SHA-256.
        state: The state to save once the Release is ready, except for the Release's own entry.
    """

    gathered: Gathered
    contents: dict[str, Content]
    hashes: dict[str, str]
    state: State

    @property
    def capabilities(self) -> dict[str, Any]:
        """The declarations."""
        return self.state.capabilities or {}

    def page(self, document_id: str) -> bytes:
        """A document as it will be packed; nothing if there is none with this ID."""
        content = self.contents.get(self._paths.get(document_id, ""))
        return content.read() if isinstance(content, PackedPage) else b""

    @cached_property
    def _paths(self) -> dict[str, str]:
        return {identity: path for path, identity in self.state.documents.items()}


def plan_release(
    request: Request, workspace: Workspace, before: State, gathered: Gathered, ids: dict[str, str]
) -> Plan:
    """Put the pages, with their IDs, together with what belongs to them."""
    declared = capabilities.choose_capabilities(request.capabilities, workspace, before)
    undeclared = sorted(capabilities.present_capabilities(workspace) - declared.keys())
    contents = capabilities.data_files(workspace, undeclared) | gathered.messages
    contents |= {page.path: PackedPage(page, ids.get(page.path)) for page in gathered.pages}

    stored = attachments.stored_attachments(workspace)
    attached = _attachments(request, gathered, ids, stored)
    contents = attachments.with_attachments(contents, stored, attached)
    # A page that was moved by hand is still its conversation's.
    present = set(ids.values())
    pages = ids.keys() | {path for path in gathered.stored_conversations if before.documents.get(path) in present}
    contents = conversations.with_conversations(
        contents, gathered.stored_conversations, gathered.given_conversations, pages
    )

    hashes = _hashes(contents, workspace)
    state = replace(
        before,
        asset=_asset(request, before.asset),
        documents=ids,
        files=_fingerprints(gathered, hashes),
        capabilities=declared,
        undeclared=undeclared,
        source=gathered.source.followed if gathered.source else before.source,
        own_pages=gathered.are_all_own,
        edited_by_hand=sorted(gathered.hand_edits.edited),
        deleted_by_hand=gathered.hand_edits.deleted,
        draft_ids=_draft_ids(before, gathered, present),
        linked_images=sorted(path for path, attachment in attached.items() if attachment.is_linked_image),
        unfinished={},
    )
    return Plan(gathered, contents, hashes, state)


def _hashes(contents: Mapping[str, Content], workspace: Workspace) -> dict[str, str]:
    def hash_each(share: Sequence[str]) -> list[str]:
        return [sha256_of(contents[path]) for path in share]

    made = [path for path, content in contents.items() if _file_of(content) != workspace.files.get(path, "")]
    hashes = dict(zip(made, chain.from_iterable(in_shares(hash_each, made)), strict=True))
    return {path: hashes.get(path) or workspace.sha256(path) for path in contents}


def _file_of(content: Content) -> str | None:
    """The file that holds this very content, if there is one."""
    if not isinstance(content, PackedPage):
        return content if isinstance(content, str) else None
    page = content.page
    return page.origin.file if isinstance(page.origin, PageFile) and page.is_complete and not page.rewritten else None


def _asset(request: Request, asset: Mapping[str, Any]) -> dict[str, Any]:
    """An empty description or site URL removes the remembered one."""
    changed = dict(asset)
    for key, value in (("name", request.name), ("description", request.description), ("site_url", request.site_url)):
        if value:
            changed[key] = value
        elif value is not None:
            changed.pop(key, None)
    return changed


def _attachments(
    request: Request, gathered: Gathered, ids: Mapping[str, str], stored: list[Attachment]
) -> dict[str, Attachment]:
    """By path. A given one replaces a stored one, and either takes the place of a linked image."""
    pages = {ids[page.path]: page for page in gathered.pages if page.path in ids}
    kept = [each for each in stored if each.entry["document_id"] in pages]
    images = [each for each in kept if each.is_linked_image]
    if source := gathered.source:
        shown = {(image.page, image.name): image.file for image in source.images if image.page in ids}
        images = [attachments.linked_image(ids[path], name, file) for (path, name), file in shown.items()]

    @cache
    def links_of(document_id: str) -> list[Link]:
        return find_links(pages[document_id].body)

    def is_shown(image: Attachment) -> bool:
        document_id = image.entry["document_id"]
        page = pages[document_id]
        return not page.is_own or shows_image(page.path, links_of(document_id), image.entry["name"])

    given = []
    if request.attachments:
        names = {paths.nfc(page.name).removeprefix(paths.KNOWLEDGE): identity for identity, page in pages.items()}
        given = attachments.given_attachments(request.attachments, {**names, **ids})
    chosen = [*filter(is_shown, images), *(each for each in kept if not each.is_linked_image), *given]
    return {attachment.entry["path"]: attachment for attachment in chosen}


def _fingerprints(gathered: Gathered, hashes: Mapping[str, str]) -> dict[str, Fingerprint]:
    marks = {}
    for page in gathered.pages:
        _, text, size, samples, crc = page.mark
        marks[page.path] = Fingerprint(short(hashes[page.path]), text, size, samples, crc if page.is_plain else "")
    return marks | {path: Fingerprint(short(hashes[path])) for path in hashes.keys() - marks.keys()}


def _draft_ids(before: State, gathered: Gathered, used: set[str]) -> dict[str, str]:
    """The IDs that wait for their pages to return."""
    known = before.draft_ids | before.documents
    waiting = set(before.draft_ids)
    if gathered.source:
        # A draft was not given its path, and may have been renamed when it had one.
        stems = [page.path.removesuffix(".md") for page in gathered.source.drafts]
        waiting = {stem + ending for stem in stems for ending in (".md", ".page.md")}
    return {path: known[path] for path in waiting if path in known and known[path] not in used}
