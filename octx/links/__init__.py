"""Where links lead: to which page and section, to which image, and at which address of a site.

    resolver = LinkResolver(package.files, package.read_payload)
    resolver.resolve("knowledge/guide/intro.md", "../api/#errors")    # Target(path, anchor, line)

All of it is pure, and none of it changes a page.
"""

from octx.links.files import IMAGE_SUFFIXES, FileFinder
from octx.links.finding import Link, find_links
from octx.links.resolver import LinkResolver, Target
from octx.links.routes import author_path
from octx.links.sections import HEADING_ATTRIBUTES, Heading, outline
from octx.links.targets import parse_target

__all__ = [
    "HEADING_ATTRIBUTES",
    "IMAGE_SUFFIXES",
    "FileFinder",
    "Heading",
    "Link",
    "LinkResolver",
    "Target",
    "author_path",
    "find_links",
    "outline",
    "parse_target",
]
