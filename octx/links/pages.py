"""Look a page up by file name, by route or by bare name.

The tables that need a page's frontmatter are built only when a name alone does not find the page.
"""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from octx.format.paths import folders_of, nfc
from octx.links import routes
from octx.links.files import by_base, folders_above, nearest
from octx.links.routes import INDEX_NAMES, PAGE_SUFFIXES, Declared
from octx.links.targets import Destination

# Where most sites mount their documentation.
_USUAL_MOUNTS = ("docs/", "doc/", "documentation/")


class Pages:
    """The pages of one site. Each has a path, which callers use, and a name, which is from the site's root.

    Args:
        mount: The path of the site's URL, such as `manual/`. A link from the host's root starts with it.
    """

    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes], root: str, mount: str) -> None:
        self._read = read
        self._mount = mount
        pages = [path for path in paths if path.startswith(root) and path.lower().endswith(PAGE_SUFFIXES)]
        self.names = {path: nfc(path[len(root) :]) for path in pages}
        # Of two paths with one NFC form, the one that is written so comes last and wins.
        self._by_name = {self.names[path]: path for path in sorted(pages, key=lambda path: path == nfc(path))}

    def find(self, page: str, destination: Destination) -> str | None:
        """The path of the page that a link in the page named `page` means."""
        path = destination.path
        if path.lower().endswith(PAGE_SUFFIXES):
            for name in self._file_names(page, path):
                if found := self._by_name.get(name) or self._by_stem.get(routes.stem_of(name)):
                    return found
            return self._by_bare_name(page, routes.stem_of(path)) if destination.by_name else None
        if destination.by_name and (found := self._by_bare_name(page, path)):
            return found
        if destination.by_name and not path.startswith(("/", ".")):
            return self._at_route(routes.route_of(path), is_folder=True) or self._aliases.get(routes.route_key(path))
        return self._by_route(page, path)

    def is_folder(self, page: str, destination: Destination) -> bool:
        """Whether a link names a folder of pages, for which a site may make a list."""
        return any(route.lower() in self._folders for route in self._routes(page, destination.path))

    def declared(self, path: str) -> Declared:
        """What one page's frontmatter says about its names."""
        return routes.declared(routes.stem_of(self.names[path]), self._read(path))

    def _file_names(self, page: str, path: str) -> Iterator[str]:
        if path.startswith("/"):
            yield from self._from_root(page, path)
            return
        yield _joined(posixpath.dirname(page), path)
        if _may_be_from_root(path):
            yield _joined("", path)

    def _from_root(self, page: str, path: str) -> Iterator[str]:
        """The site's root may be ours, above ours, or a folder on the way to the page."""
        route = _joined("", path.lstrip("/"))
        if self._mount and f"{route}/".startswith(self._mount):
            yield route[len(self._mount) :]
        yield route
        for mount in _USUAL_MOUNTS:
            if f"{route}/".startswith(mount):
                yield route[len(mount) :]
        if route:
            yield from (f"{folder}/{route}" for folder in folders_above(page) if folder)

    def _routes(self, page: str, path: str) -> list[str]:
        if path.startswith("/"):
            return list(self._from_root(page, path))
        from_file = _joined(posixpath.dirname(page), path)
        if path.endswith(".html") or not path.startswith(".."):
            return [from_file]
        # A site that serves `a/b.md` at `a/b/` reads `../c/` from there. Its links end in a slash.
        from_address = _joined(routes.route_of(routes.stem_of(page)), path)
        return [from_address, from_file] if path.endswith("/") else [from_file, from_address]

    def _by_route(self, page: str, path: str) -> str | None:
        candidates = self._routes(page, path)
        if not path.startswith(("/", "..")):
            candidates.append(_joined(routes.stem_of(page), path))
        if _may_be_from_root(path):
            candidates.append(_joined("", path))
        for route in candidates:
            if route.startswith("../"):
                continue
            if found := self._at_route(route.removesuffix(".html"), is_folder=path.endswith("/")):
                return found
            key = routes.route_key(route)
            if found := self._served.get(key) or self._derived.get(key) or self._redirects.get(key):
                return found
        return self._derived.get(dated) if (dated := routes.dated_key(path)) else None

    def _at_route(self, route: str, is_folder: bool) -> str | None:
        indexes = [posixpath.join(route, index) for index in INDEX_NAMES]
        for stem in [*indexes, route] if is_folder else [route, *indexes]:
            if found := self._by_stem.get(stem):
                return found
        # Hugo serves every page in lower case.
        return self._by_lower_route.get(route.lower())

    def _by_bare_name(self, page: str, stem: str) -> str | None:
        from_folder = _joined(posixpath.dirname(page), stem)
        found = self._by_stem.get(from_folder) or self._by_stem.get(stem.lstrip("/"))
        if not found and (match := nearest(page, stem, self._by_base.get(posixpath.basename(stem).lower(), []))):
            return self._by_stem[match]
        return found

    @cached_property
    def _by_stem(self) -> dict[str, str]:
        return {routes.stem_of(name): path for name, path in sorted(self._by_name.items(), reverse=True)}

    @cached_property
    def _by_base(self) -> dict[str, list[str]]:
        return by_base(self._by_stem)

    @cached_property
    def _by_lower_route(self) -> dict[str, str]:
        return _unambiguous((routes.route_of(stem).lower(), path) for stem, path in self._by_stem.items())

    @cached_property
    def _folders(self) -> set[str]:
        return {"", *(folder.lower() for folder in folders_of(self._by_name))}

    @cached_property
    def _derived(self) -> dict[str, str]:
        return _unambiguous((key, path) for stem, path in self._by_stem.items() for key in routes.derived_keys(stem))

    @cached_property
    def _declared(self) -> dict[str, Declared]:
        return {path: self.declared(path) for path in self.names}

    @cached_property
    def _served(self) -> dict[str, str]:
        pages = self._declared.items()
        return _unambiguous((routes.route_key(page.route), path) for path, page in pages if page.route is not None)

    @cached_property
    def _aliases(self) -> dict[str, str]:
        pages = self._declared.items()
        return _unambiguous((routes.route_key(alias), path) for path, page in pages for alias in page.aliases)

    @cached_property
    def _redirects(self) -> dict[str, str]:
        """The aliases that are routes. The others are names for wiki links."""
        aliases = ((alias, path) for path, page in self._declared.items() for alias in page.aliases)
        return _unambiguous((routes.route_key(alias), path) for alias, path in aliases if "/" in alias)


def _may_be_from_root(path: str) -> bool:
    """Docusaurus and Hugo look for `api/store` from the root, if it is not beside the page."""
    return "/" in path.rstrip("/") and not path.startswith((".", "/"))


def _joined(folder: str, path: str) -> str:
    name = posixpath.normpath(posixpath.join(folder, path))
    return "" if name == "." else name


def _unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A table without the keys that two pages claim: no page is better than a wrong one."""
    table: dict[str, str] = {}
    contested = set()
    for key, path in pairs:
        if table.setdefault(key, path) != path:
            contested.add(key)
    return {key: path for key, path in table.items() if key not in contested}
