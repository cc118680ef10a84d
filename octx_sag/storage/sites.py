"""An Installation as a site: what it is about, where it is published, and where its links lead.

The store holds the text of documents. The manifest, frontmatter and OKF's navigation pages are read from the kept
Package or a saved file, once for each Release in a process.
Lines count from the end of a page's frontmatter, as in a hit.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import octx
from octx_sag.storage import saved
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation
from octx_sag.storage.packages import kept_path, limits_of

if TYPE_CHECKING:
    from octx.links import LinkResolver

T = TypeVar("T")

_RELEASES_KEPT = 64
# A manifest is the publisher's text. Only a plain web address may become a link in a page or an answer.
_WEB_ADDRESS = r"(?i)https?://[^\s/\\@?#<>\"'`()]+(?:/[^\s\\?#<>\"`]{0,1000})?"
_FRONTMATTER = re.compile(rb"(?s)(?:\xef\xbb\xbf)?---[\r\n].*?(?<=[\r\n])---(?:\r\n|\n|\r|\Z)")
_NAVIGATION = ("/index.md", "/log.md")


class _Kept(NamedTuple):
    """A kept Package, and the key of the Installation that it serves."""

    home: Home
    installation: int
    digest: str
    limits: "octx.ArchiveLimits"

    def read(self, kind: str, read: Callable[["octx.OctxPackage"], T]) -> T | None:
        """What `read` makes of the Package, or what was saved of that."""
        try:
            content: T = json.loads(saved.path_of(self.home, self._file(kind)).read_bytes())
        except OSError:
            return self._from_package(read)
        except ValueError:
            saved.discard(self.home, self._file(kind))
            return self._from_package(read)
        return content

    def save(self, kind: str, read: Callable[["octx.OctxPackage"], object]) -> None:
        if saved.is_due(self.home, self._file(kind)) and (content := self._from_package(read)) is not None:
            saved.save(self.home, self._file(kind), [json.dumps(content).encode()])

    def _file(self, kind: str) -> str:
        return f"{saved.stamp(self.digest)}.{kind}"

    def _from_package(self, read: Callable[["octx.OctxPackage"], T]) -> T | None:
        # Search needs only the store, so a kept Package that is lost or damaged must not stop it.
        path = kept_path(self.home, self.digest)
        with suppress(OSError, octx.OctxError), octx.open_octx(path, validate=False, limits=self.limits) as package:
            return read(package)
        return None


class Site:
    """One Release that serves. Use it inside the `home.read()` in which its Installation was found.

    Attributes:
        description: The publisher's, on one line.
        url: Where the pages are published.
        navigation: The text of each reserved `index.md` and `log.md`, by path.
    """

    def __init__(self, kept: _Kept, description: str | None, url: str | None, navigation: dict[str, str]) -> None:
        self._kept, self._home, self._key = kept, kept.home, kept.installation
        self.description, self.url, self.navigation = description, url, navigation

    @cached_property
    def paths(self) -> list[str]:
        """The path of every page, in order."""
        with self._home.read() as db:
            rows = db.execute("SELECT path FROM installed_documents WHERE installation = ?", (self._key,))
            return sorted({path for (path,) in rows} | self.navigation.keys())

    @cached_property
    def links(self) -> "LinkResolver":
        """The resolver of its links, outlines and addresses."""
        from octx.links import LinkResolver

        def frontmatter(path: str) -> bytes:
            return self._frontmatter.get(path, "").encode()

        return LinkResolver(self.paths, self.body, site_url=self.url, read_frontmatter=frontmatter)

    def address(self, path: str, line: int | None = None) -> str | None:
        """The URL of a page, with the anchor of the section that holds `line`. None without a site URL."""
        if not self.url:
            return None
        return self.links.address(path, self.links.anchor_at(path, line) if line else None)

    def body(self, path: str) -> bytes:
        """What follows a page's frontmatter."""
        query = "SELECT CAST(text AS BLOB) FROM installed_documents WHERE installation = ? AND path = ?"
        with self._home.read() as db:
            row = db.execute(query, (self._key, path)).fetchone()
        return bytes(row[0]) if row else self.navigation.get(path, "").encode()

    def save(self) -> None:
        """Save what was read from the kept Package, unless that has been done. Call it outside a transaction."""
        self._kept.save("site", _read_site)
        # A hit's address needs the frontmatter.
        if self.url:
            self._kept.save("frontmatter", _read_frontmatter)

    @cached_property
    def _frontmatter(self) -> dict[str, str]:
        return self._kept.read("frontmatter", _read_frontmatter) or {}


def site_of(home: Home, installation: Installation) -> Site:
    """The site of the Release that serves."""
    release = installation.release
    return _load(_Kept(home, installation.key, release.package_digest, limits_of(release)))


@lru_cache(_RELEASES_KEPT)
def _load(kept: _Kept) -> Site:
    description, url, navigation = kept.read("site", _read_site) or (None, None, {})
    description = " ".join(description.split()) if isinstance(description, str) else None
    is_address = isinstance(url, str) and url.isprintable() and re.fullmatch(_WEB_ADDRESS, url)
    return Site(kept, description or None, str(url) if is_address else None, navigation)


def _read_site(package: "octx.OctxPackage") -> tuple[object, object, dict[str, str]]:
    """The publisher's description and site URL, and the navigation."""
    asset, navigation = package.manifest["asset"], {}
    for path in package.files:
        if path.startswith("knowledge/") and path.endswith(_NAVIGATION):
            page = package.read_payload(path)
            frontmatter = _FRONTMATTER.match(page)
            navigation[path] = page[frontmatter.end() if frontmatter else 0 :].decode()
    return asset.get("description"), asset.get("site_url"), navigation


def _read_frontmatter(package: "octx.OctxPackage") -> dict[str, str]:
    pages = (path for path in package.files if path.startswith("knowledge/"))
    matches = ((path, _FRONTMATTER.match(package.read_payload(path))) for path in pages)
    return {path: match[0].decode() for path, match in matches if match}
