"""The includes of Hugo and Liquid. They are templates, which we never run, so each is reported as missing content."""

import re

from octx.authoring.includes.dialect import Dialect, Place
from octx.authoring.includes.sources import Unreadable

# Hugo has no include of its own. These are the names that themes give to theirs.
_HUGO = (
    rb"\{\{[<%]-?\s*[\w/-]{0,40}?(?i:include|read-?file|code_sample|codenew|snippet|partial|reuse)"
    rb"[\w/-]*\s[^}]{0,1000}\}\}"
)
# The first branch passes over what Liquid itself treats as text.
_LIQUID = (
    rb"(?s)\{%-?\s*(?P<verbatim>raw|comment)\s*-?%\}.*?(?:\{%-?\s*end(?P=verbatim)\s*-?%\}|\Z)"
    rb"|\{%-?\s*(?:include[\w-]*|render|remote_include)\s.{0,2000}?%\}"
)


def _refuse(_: re.Match[bytes], __: Place) -> None:
    raise Unreadable("templates are not run")


def _works_in_code(place: Place) -> bool:
    """A listing that is one directive between two fences. Among other lines, it is more likely an example."""
    code = place.code
    return bool(code and len(code.text.splitlines()) <= 3 and not code.shows_markup and code.language != "html")


HUGO = Dialect(_HUGO, _refuse, _works_in_code)
LIQUID = Dialect(_LIQUID, _refuse, _works_in_code)
