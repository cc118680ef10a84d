"""Look at Installations, and label them. `asset` is an ID or a unique name; an unknown one raises `NotFound`."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import octx
from octx_sag.errors import NotFound, Refused
from octx_sag.storage import enrichments, index, installations
from octx_sag.storage.home import Home
from octx_sag.storage.installations import HistoryEntry, Installation, Release
from octx_sag.storage.locks import is_locked
from octx_sag.storage.packages import kept_path, open_kept
from octx_sag.storage.paging import page_end

_LABEL_LIMIT = 200


@dataclass(frozen=True)
class InstallationDetails:
    """An Installation, with how much of it is indexed.

    Attributes:
        embedded: The chunks that have a vector.
        extracted: The rebuilt chunks that a language model has read.
        is_indexing: Whether a process is at work on it now. The state stays `indexing` after a kill.
    """

    installation: Installation
    package_path: Path
    documents: int
    embedded: int
    embedding_model: str | None
    extracted: int
    is_indexing: bool

    @property
    def structure(self) -> str:
        """`imported` from the Package, or `rebuilt` here."""
        return "imported" if self.installation.release.structure == "valid" else "rebuilt"

    def to_dict(self) -> dict[str, Any]:
        """The details as `octx-sag show --json` prints them."""
        return self.installation.to_dict() | {
            "release": self.installation.release.to_dict(),
            "package_path": str(self.package_path),
            "structure": self.structure,
            "documents": self.documents,
            "chunks": self.installation.chunks,
            "embedded": self.embedded,
            "embedding_model": self.embedding_model,
            "extracted": self.extracted,
            "is_indexing": self.is_indexing,
        }


@dataclass(frozen=True)
class DocumentPage:
    """Some of an Installation's `total` documents, each as its `document_id`, `path` and `title`."""

    asset_id: str
    version: str
    total: int
    documents: list[dict[str, str]]

    def to_dict(self) -> dict[str, Any]:
        """The page as JSON data."""
        return asdict(self)


@dataclass(frozen=True)
class InstalledDocument:
    """A document of the Release that serves. `text` is its Markdown after the frontmatter; `sha256` is its file's."""

    asset_id: str
    version: str
    package_digest: str
    document_id: str
    path: str
    title: str
    sha256: str
    text: str

    def to_dict(self) -> dict[str, Any]:
        """The document as JSON data."""
        return asdict(self)


def list_installations(home: Home) -> list[Installation]:
    """Every Installation, by name."""
    with home.read() as db:
        return sorted(installations.all_installations(db), key=lambda each: each.name.casefold())


def get_installation(home: Home, asset: str) -> Installation:
    """One Installation."""
    with home.read() as db:
        return installations.resolve(db, asset)


def describe_installation(home: Home, asset: str) -> InstallationDetails:
    """One Installation, with its counts."""
    with home.read() as db:
        found = installations.resolve(db, asset)
        space = enrichments.find_space(db, found.key, found.embedder)
        return InstallationDetails(
            found,
            kept_path(home, found.release.package_digest),
            index.count_documents(db, found.key),
            enrichments.count_embedded(db, found.key, space) if space else 0,
            space.declaration["model"] if space else None,
            enrichments.count_extracted(db, found.key),
            found.state in ("installed", "indexing") and is_locked(home, found.asset_id),
        )


def history(home: Home, asset: str) -> list[HistoryEntry]:
    """Every switch of the Installation, oldest first."""
    with home.read() as db:
        return installations.history_of(db, installations.resolve(db, asset).key)


def list_releases(home: Home, asset: str) -> list[Release]:
    """Every kept Release, in the order in which they were first installed."""
    with home.read() as db:
        return installations.releases_of(db, installations.resolve(db, asset).key)


def find_release(home: Home, asset: str, release: str | None = None) -> Release:
    """The kept Release with this version or Package Digest. Defaults to the one that serves.

    Raises:
        NotFound: None has it, or after a Release Conflict several have that version and none of them serves.
    """
    with home.read() as db:
        current = installations.resolve(db, asset)
        kept = installations.releases_of(db, current.key)
    if release in (None, current.release.version):
        return current.release
    matches = [each for each in kept if release in (each.version, each.package_digest)]
    if len(matches) == 1:
        return matches[0]
    choices = ", ".join(each.package_digest for each in matches) or ", ".join(
        dict.fromkeys(each.version for each in kept)
    )
    raise NotFound(f"{current.name} has {len(matches) or 'no'} Releases {release!r} here. Choose from {choices}.")


def package_path(home: Home, asset: str, release: str | None = None) -> Path:
    """The kept `.octx` file of a Release, chosen as by `find_release`. Never change it."""
    return kept_path(home, find_release(home, asset, release).package_digest)


def open_installed(home: Home, asset: str, release: str | None = None) -> "octx.OctxPackage":
    """Open the kept Package of a Release, chosen as by `find_release`. Close it, or use it in a `with` block."""
    return open_kept(home, find_release(home, asset, release))


def list_documents(home: Home, asset: str, *, offset: int = 0, limit: int | None = None) -> DocumentPage:
    """The documents of the Release that serves, in the order of their paths.

    Raises:
        Refused: `offset` or `limit` is out of range.
    """
    end = page_end(limit, offset)
    with home.read() as db:
        found = installations.resolve(db, asset)
        total = index.count_documents(db, found.key)
        rows = index.list_documents(db, found.key, offset, end - offset)
    return DocumentPage(found.asset_id, found.release.version, total, [dict(row) for row in rows])


def read_document(home: Home, asset: str, document: str) -> InstalledDocument:
    """The document with this ID or path, in the Release that serves.

    Raises:
        NotFound: There is none.
    """
    with home.read() as db:
        found = installations.resolve(db, asset)
        row = index.find_document(db, found.key, document.encode(errors="replace").decode())
    if not row:
        raise NotFound(f"{found.name} {found.release.version} has no document with the ID or path {document!r}.")
    return InstalledDocument(found.asset_id, found.release.version, found.release.package_digest, *row)


def label(
    home: Home, asset: str, *, name: str | None = None, add_tags: Iterable[str] = (), remove_tags: Iterable[str] = ()
) -> Installation:
    """Set the local name and tags, which outlive upgrades and never leave the home. An empty `name` removes it.

    Raises:
        Refused: A label is not one short line, or another Installation has that name, or a project pins it.
    """
    added = [_label(tag) for tag in add_tags]
    with home.write() as db:
        found = installations.resolve(db, asset)
        require_own(found)
        local_name = found.local_name
        if name is not None:
            local_name = _label(name) if name else None
        others = (each for each in installations.all_installations(db) if each.key != found.key)
        if name and (rival := next((each for each in others if local_name in (each.name, each.asset_id)), None)):
            raise Refused(f"The Installation {rival.asset_id} already goes by {local_name!r}.")
        installations.set_label(db, found.key, local_name, sorted({*found.tags, *added} - set(remove_tags)))
        return installations.resolve(db, found.asset_id)


def require_own(installation: Installation) -> None:
    """Refuse to change an Installation behind its project's back.

    Raises:
        Refused: A project pins it.
    """
    if installation.role != "own":
        raise Refused(
            f"{installation.name} is pinned by this project. Change it with `octx-sag add`, `update` or `remove`, "
            "or in octx.toml."
        )


def _label(text: str) -> str:
    text = " ".join(text.split())
    if not (0 < len(text) <= _LABEL_LIMIT and text.isprintable()):
        raise Refused(f"A name or a tag has 1 to {_LABEL_LIMIT} printable characters.")
    return text
