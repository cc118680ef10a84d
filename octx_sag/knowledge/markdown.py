"""Put users' text into Markdown so that it stays text: it can open no heading, link, image, tag or marker.

Code spans and fenced blocks are kept as code, since a command with backslashes added is a different command.
Elsewhere only what a parser would act on is escaped, because assistants read these files unrendered.
"""

import re
from collections.abc import Iterable

from octx.terminal import printable

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_CODE_SPAN = r"((?<!`)`[^`]+`(?!`))"
_ACTIVE = (
    rf"\\(?={_PUNCTUATION}|$)|[`\[~]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])"  # `a * b` and snake_case do nothing
    r"|<(?!=? )|&(?=#?\w+;)"
)
_BLOCK_START = r"^(\s*(?:[0-9]+(?=[.)](?:\s|$))|(?=[-+*#>=|:])))"
# No carrier may hold a second marker, even in code.
_MARKER = "octx:knowledge"


def inline(text: str) -> str:
    """`text` on one line, to follow other text."""
    return _escaped(" ".join(_cleaned(text).split()))


def block(text: str) -> str:
    """`text` as paragraphs, with its line breaks."""
    blocks: list[str] = []
    lines = _cleaned(text).split("\n")
    paragraph: list[str] = []
    unclosed = False
    index = 0
    while index < len(lines):
        line = lines[index]
        fence = None if unclosed else re.fullmatch(r"(```+)[\w+#-]*", line.rstrip())
        end = next((at for at in range(index + 1, len(lines)) if lines[at].rstrip() == fence[1]), 0) if fence else 0
        unclosed = unclosed or (fence is not None and not end)
        code = "\n".join(lines[index + 1 : end])
        if fence and end and fence[1] not in code and _MARKER not in code.lower():
            blocks += ["  \n".join(paragraph), "\n".join(each.rstrip() for each in lines[index : end + 1])]
            paragraph, index = [], end
        elif line.strip():
            kept = line.rstrip() if paragraph else line.strip()
            paragraph.append(re.sub(_BLOCK_START, r"\1\\", _escaped(kept)))
        else:
            blocks.append("  \n".join(paragraph))
            paragraph = []
        index += 1
    return joined([*blocks, "  \n".join(paragraph)])


def heading(level: int, text: str) -> str:
    """A heading of `text`."""
    return "#" * level + " " + re.sub(r"(?<!\S)(?=#+$)", r"\\", inline(text))


def link(text: str, target: str) -> str:
    """A link to a file beside this one. OKF allows no `]` in an index's link text, even escaped."""
    words = re.sub(_ACTIVE, _escape, " ".join(_cleaned(text).split()))
    return f"[{words.replace(']', '&#93;')}]({target})"


def labelled(label: str, text: str = "") -> str:
    """`label` in bold, then `text`."""
    body = block(text)
    if not body:
        return f"**{inline(label)}**"
    gap = "\n\n" if body.startswith("```") else ": "
    return f"**{inline(label)}**{gap}{body}"


def bullets(entries: Iterable[str]) -> str:
    """A list of entries that are already Markdown."""
    return "\n".join(_entry("- ", entry) for entry in entries)


def numbered(entries: Iterable[str]) -> str:
    """A numbered list of entries that are already Markdown."""
    return "\n".join(_entry(f"{number}. ", entry) for number, entry in enumerate(entries, 1))


def table(header: list[str], rows: list[list[str]]) -> str:
    """A table of users' text. Short rows are filled, and a long one widens the table."""
    width = max(map(len, [header, *rows]))
    cells = [[inline(cell).replace("|", r"\|") for cell in row] + [""] * (width - len(row)) for row in [header, *rows]]
    cells.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def joined(blocks: Iterable[str]) -> str:
    """Blocks of Markdown, without the empty ones."""
    return "\n\n".join(filter(None, blocks))


def shortened(text: str, longest: int) -> str:
    """Plain `text` on one line, cut to `longest` characters."""
    line = " ".join(text.split())
    return line if len(line) <= longest else line[: longest - 1].rstrip() + "…"


def _entry(mark: str, entry: str) -> str:
    return mark + re.sub(r"\n(?=.)", "\n" + " " * len(mark), entry)


def _cleaned(text: str) -> str:
    return printable("\n".join(text.splitlines()))


def _escaped(line: str) -> str:
    pieces = [line] if _MARKER in line.lower() else re.split(_CODE_SPAN, line)
    return "".join(piece if index % 2 else re.sub(_ACTIVE, _escape, piece) for index, piece in enumerate(pieces))


def _escape(match: re.Match[str]) -> str:
    # With a backslash, a marker would still be there for a plain text search to find.
    return "&lt;" if match.string.startswith("<!", match.start()) else "\\" + match[0]
