"""An Installation as a site: what it is about, where it is published, and where its links lead.

The store holds the text of documents. The manifest, frontmatter and OKF's navigation pages are read from the kept
Package, once for each Release in a process. Lines count from the end of a page's frontmatter, as in a hit.
"""

import re
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import octx
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation
from octx_sag.storage.packages import kept_path, limits_of

if TYPE_CHECKING:
    from octx.links import LinkResolver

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

    def open(self) -> "octx.OctxPackage":
        return octx.open_octx(kept_path(self.home, self.digest), validate=False, limits=self.limits)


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

        return LinkResolver(
            self.paths, self.body, site_url=self.url, read_frontmatter=lambda path: self._frontmatter.get(path, b"")
        )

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

    @cached_property
    def _frontmatter(self) -> dict[str, bytes]:
        found = {}
        with suppress(OSError, octx.OctxError), self._kept.open() as package:
            for path in self.paths:
                if match := _FRONTMATTER.match(package.read_payload(path)):
                    found[path] = match[0]
        return found


def site_of(home: Home, installation: Installation) -> Site:
    """The site of the Release that serves."""
    release = installation.release
    return _load(_Kept(home, installation.key, release.package_digest, limits_of(release)))


@lru_cache(_RELEASES_KEPT)
def _load(kept: _Kept) -> Site:
    asset, navigation = {}, {}
    # Search needs only the store, so a kept Package that is lost or damaged must not stop it.
    with suppress(OSError, octx.OctxError), kept.open() as package:
        asset = package.manifest["asset"]
        for path in package.files:
            if path.startswith("knowledge/") and path.endswith(_NAVIGATION):
                page = package.read_payload(path)
                frontmatter = _FRONTMATTER.match(page)
                navigation[path] = page[frontmatter.end() if frontmatter else 0 :].decode()
    description, url = asset.get("description"), asset.get("site_url")
    description = " ".join(description.split()) if isinstance(description, str) else None
    is_address = isinstance(url, str) and url.isprintable() and re.fullmatch(_WEB_ADDRESS, url)
    return Site(kept, description or None, url if is_address else None, navigation)
