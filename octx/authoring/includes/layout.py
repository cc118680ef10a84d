"""Fit included lines into the place of their directive."""

import re

from octx.authoring.includes.dialect import Content
from octx.format import frontmatter

_MARGIN = rb"(?:[ \t>]|(?:[-*+]|[0-9]{1,9}[.)])(?=[ \t]))*"


def as_markdown(content: Content, in_code: bool) -> bytes:
    """The content's text. A listing gains its fences, and a whole page loses its frontmatter."""
    text = b"\n".join(content.lines)
    if content.fence is not None:
        fence = b"`" * max(3, 1 + max(map(len, re.findall(rb"`+", text)), default=0))
        return b"\n".join([fence + content.fence.replace("`", "").encode(), text, fence])
    is_page = content.name.lower().endswith((".md", ".markdown", ".mdx"))
    if is_page and not in_code and not content.part and (span := frontmatter.locate(text)):
        return text[span[2] :].lstrip(b"\n")
    return text


def margin_of(line: bytes) -> bytes:
    """The indentation, quotation marks and list markers with which a line starts."""
    match = re.match(_MARGIN, line)
    return match[0] if match else b""


def fitted(text: bytes, before: bytes, after: bytes, is_block: bool) -> bytes:
    """`text` within the list or quotation that holds its directive.

    Args:
        before: With `after`, the rest of the directive's line.
    """
    margin = margin_of(before)
    if is_block:
        text = text.strip(b"\n")
        if before[len(margin) :].startswith(b"|"):
            # A table's cell has one line.
            return b" ".join(text.replace(b"|", b"\\|").split())
        if b"\n" in text or text.startswith(b"#"):
            text = (b"\n\n" if before[len(margin) :] else b"") + text + (b"\n\n" if after.strip() else b"")
    indent = re.sub(rb"[^\t>]", b" ", margin)
    first, *rest = text.split(b"\n")
    lines = [first, *(indent + line if line else indent.rstrip() for line in rest)]
    if rest and not rest[-1] and after.strip():
        lines[-1] = indent
    return b"\n".join(lines)
