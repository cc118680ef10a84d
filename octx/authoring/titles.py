"""Find a page's title in its Markdown."""

import re

from octx.links.markdown import events, with_line_feeds
from octx.links.sections import HEADING_ATTRIBUTES

# Most pages open like this, and need not be parsed: none of these characters is markup.
_PLAIN_OPENING = rb"[\r\n]*# ([A-Za-z0-9][A-Za-z0-9 ,]*)[\r\n]"


def find_title(body: bytes) -> str | None:
    """The plain text of the heading that opens the page, else of its first top-level heading."""
    if plain := re.match(_PLAIN_OPENING, body):
        return " ".join(plain[1].decode().split())
    words: list[str] | None = None
    at_top = True
    for event, _ in events(with_line_feeds(body).decode()):
        kind, value = next(iter(event.items())) if isinstance(event, dict) else (event, " ")
        if kind == "Start" and isinstance(value, dict) and "Heading" in value:
            words = [] if at_top or value["Heading"]["level"] == "H1" else None
        elif words is None:
            at_top = at_top and (kind != "Text" or value.startswith("import ") or not value.strip())
        elif kind in ("Text", "Code", "SoftBreak", "HardBreak"):
            words.append(value)
        elif kind == "End" and isinstance(value, dict) and "Heading" in value:
            if title := re.sub(HEADING_ATTRIBUTES, "", " ".join("".join(words).split())):
                return title
            words = None
    return None
