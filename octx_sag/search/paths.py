"""Choose pages by their paths."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def path_matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a page of a Package is at or under one of the patterns, each a path or a glob.

    A pattern may leave out `knowledge/`, and may name the page as its author does: `index.md` for `index.page.md`, or
    with `.mdx` or `.markdown`. In a glob, `*` crosses folders.
    """
    short = path.removeprefix("knowledge/")
    stem = short.removesuffix(".md").removesuffix(".page")
    names = (path, short, f"{stem}.md", f"{stem}.mdx", f"{stem}.markdown")
    for pattern in patterns:
        wanted = pattern.replace("\\", "/").removeprefix("./").strip("/")
        if wanted in ("", ".") or any(_is_within(name, wanted) for name in names):
            return True
    return False


def _is_within(name: str, wanted: str) -> bool:
    if name == wanted or name.startswith(f"{wanted}/"):
        return True
    # `**/` also stands for no folder at all.
    return any(fnmatchcase(name, glob) for glob in (wanted, f"{wanted}/*", wanted.replace("**/", "")))
