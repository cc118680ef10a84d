"""Read from mkdocs.yml where the extensions of Python-Markdown look for included files."""

import posixpath
from functools import lru_cache
from typing import NamedTuple

import yaml

from octx.authoring.includes.dialect import Place

_NAMES = ("mkdocs.yml", "mkdocs.yaml")


class Settings(NamedTuple):
    """One extension's settings.

    Attributes:
        folders: Where to look for a file, in order.
    """

    folders: list[str]
    dedents: bool = False


def is_mkdocs_site(place: Place) -> bool:
    """Whether a mkdocs.yml lies above the page."""
    return place.sources.nearest(place.page, _NAMES) is not None


def works_in_code(place: Place) -> bool:
    """These extensions run before Markdown is parsed, so on their own site every directive counts."""
    return is_mkdocs_site(place) or not (place.code and place.code.shows_markup)


def settings_of(place: Place, *extensions: str) -> Settings:
    """The settings of the first of these extensions that the site configures."""
    sources, page_folder = place.sources, posixpath.dirname(place.page)
    file = sources.nearest(place.page, _NAMES)
    if file is None:
        return Settings(["", *sources.above, *sources.folders_up(place.page)])
    folder = posixpath.dirname(file)
    site = _parsed(sources.text(file) or b"")
    options = _options(site, extensions)
    if not options and (parent := _scalar(_entry(site, "INHERIT"))):
        options = _options(_parsed(sources.text(posixpath.normpath(posixpath.join(folder, parent))) or b""), extensions)
    relative = {
        "": page_folder,
        "$config_dir": folder,
        "$docs_dir": posixpath.join(folder, _scalar(_entry(site, "docs_dir")) or "docs"),
    }
    given = _entry(options, "base_path") or yaml.ScalarNode("", ".")
    folders, from_root = [], []
    for node in given.value if isinstance(given, yaml.SequenceNode) else [given]:
        start, _, rest = _scalar(node).partition("/")
        if node.tag == "!relative" and start in relative:
            folders.append(posixpath.join(relative[start], rest))
        else:
            # A base path counts from where MkDocs is run: beside its settings, or else at the repository's root.
            folders.append(posixpath.join(folder, _scalar(node)))
            from_root.append(posixpath.join(sources.folders_up(place.page)[-1], _scalar(node)))
    return Settings(folders + from_root, _scalar(_entry(options, "dedent_subsections")).lower() in ("true", "yes"))


@lru_cache(8)
def _parsed(text: bytes) -> yaml.Node | None:
    """Only the tree is built. The file's tags name Python objects, which must never be made."""
    try:
        tree: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        return None
    return tree


def _options(site: yaml.Node | None, extensions: tuple[str, ...]) -> yaml.Node | None:
    listed = _entry(site, "markdown_extensions")
    holders = listed.value if isinstance(listed, yaml.SequenceNode) else [listed]
    found = (_entry(holder, extension) for holder in holders for extension in extensions)
    return next((options for options in found if isinstance(options, yaml.MappingNode)), None)


def _entry(mapping: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = mapping.value if isinstance(mapping, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def _scalar(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""
