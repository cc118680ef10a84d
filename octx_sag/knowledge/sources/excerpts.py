"""Cut the chosen lines of a source into excerpts: the paragraphs of a text, or the messages of a log.

Credentials are masked here, so none reaches a window, a prompt or a quote.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from octx import logs
from octx.logs import mask_credentials
from octx_sag.errors import Refused
from octx_sag.knowledge.sources.windows import Excerpt, LineRange, Origin

MAX_WINDOW_BYTES = 256 * 1024
_TOOL_CHARACTERS = 2000
_ERROR_WORDS = re.compile(r"error|fail|exception|fatal|panic|denied|not found")
_KEY_LINES = 120  # a private key may begin or end this far outside the chosen lines


class Cut(NamedTuple):
    """An excerpt, and the lines that it takes. In an export, messages' numbers stand for lines."""

    first: int
    last: int
    excerpt: Excerpt
    is_shortened: bool = False

    @property
    def size(self) -> int:
        """What it takes of a window, in bytes."""
        excerpt = self.excerpt
        return len(f"{excerpt.ref}{excerpt.role or ''}{excerpt.timestamp or ''}{excerpt.text}".encode())


class Reading(NamedTuple):
    """All that was chosen from a source, before it is shared out among windows.

    Attributes:
        unit: `lines` or `messages`: what `length`, `ranges` and the positions count.
        omissions: Where something was left out, and why.
    """

    origin: Origin
    unit: str
    length: int
    ranges: list[LineRange]
    cuts: list[Cut]
    omissions: Sequence[tuple[int, str]] = ()


def parse_lines(text: str) -> list[LineRange]:
    """Read a choice of lines such as `3-10,14`.

    Raises:
        Refused: It is not one.
    """
    matches = [re.fullmatch(r"\s*[LM]?(\d{1,9})\s*(?:-\s*[LM]?(\d{1,9})\s*)?", part) for part in text.split(",")]
    if not all(matches):
        raise Refused(f"Lines are chosen as 3-10 or 3-10,14, not as {text!r}.")
    return [(int(match[1]), int(match[2] or match[1])) for match in matches if match]


def refusal(origin: Origin, cause: str) -> Refused:
    """An error that names the source."""
    return Refused(f"{origin.path}: {cause}", path=origin.path)


def read_text(origin: Origin, data: bytes, lines: Sequence[LineRange], longest: int | None = None) -> Reading:
    """The paragraphs in `lines` of a text, or in all of it. One of more than `longest` bytes is cut between lines.

    Raises:
        Refused: The lines do not exist, or are not UTF-8.
    """
    rows = data.removeprefix(codecs.BOM_UTF8).splitlines()
    ranges = _merged(origin, lines, len(rows), "lines")
    cuts: list[Cut] = []
    for first, last in ranges:
        require_utf8(origin, rows, first, last)
        start = max(first - _KEY_LINES, 1)
        around = b"\n".join(rows[start - 1 : last + _KEY_LINES]).decode(errors="replace")
        masked = mask_credentials(around, keep_lines=True)[0].split("\n")
        cuts += _paragraphs(masked[first - start : last - start + 1], first, longest)
    return Reading(origin, "lines", len(rows), ranges, cuts)


def read_conversation(origin: Origin, conversation: logs.Conversation, lines: Sequence[LineRange]) -> Reading:
    """The messages in `lines` of a conversation, or in all of it.

    Raises:
        Refused: The lines do not exist.
    """
    ranges = _merged(origin, lines, conversation.length, conversation.unit)
    cuts = []
    for message in conversation.messages:
        if any(first <= message.position <= last for first, last in ranges):
            # Masking comes first, since half of a token would not be recognised.
            whole = mask_credentials(message.text)[0]
            text = _shortened(whole, message.role)
            excerpt = Excerpt(ref=message.ref, role=message.role, timestamp=message.timestamp, text=text)
            cuts.append(Cut(message.position, message.position, excerpt, text != whole))
    return Reading(origin, conversation.unit, conversation.length, ranges, cuts, conversation.omissions)


def require_utf8(origin: Origin, rows: list[bytes], first: int, last: int) -> None:
    """Check some lines of a text.

    Raises:
        Refused: One is in another encoding.
    """
    for number, row in enumerate(rows[first - 1 : last], first):
        try:
            row.decode()
        except UnicodeDecodeError:
            raise refusal(origin, f"Line {number} is not UTF-8 text. Save the file as UTF-8.") from None


def _merged(origin: Origin, lines: Sequence[LineRange], count: int, unit: str) -> list[LineRange]:
    ranges: list[LineRange] = []
    for first, last in sorted(lines):
        if not 1 <= first <= last <= count:
            raise refusal(origin, f"It has {count} {unit}, so {unit} {first}-{last} cannot be chosen.")
        if ranges and first <= ranges[-1][1] + 1:
            ranges[-1] = (ranges[-1][0], max(last, ranges[-1][1]))
        else:
            ranges.append((first, last))
    return ranges or [(1, count)]


def _paragraphs(lines: list[str], first: int, longest: int | None) -> Iterator[Cut]:
    for has_text, run in groupby(enumerate(lines, first), key=lambda line: bool(line[1].strip())):
        if not has_text:
            continue
        held: list[str] = []
        size = 0
        for number, line in run:
            size += len(line.encode()) + 1
            if held and longest and size > longest:
                yield _paragraph(held, number - 1)
                held, size = [], len(line.encode()) + 1
            held.append(line)
        yield _paragraph(held, number)


def _paragraph(lines: list[str], last: int) -> Cut:
    first = last - len(lines) + 1
    return Cut(first, last, Excerpt(ref=f"L{first}", text="\n".join(lines)))


def _shortened(text: str, role: str | None) -> str:
    """The start and the end of a long text, and a few lines between them that tell of an error."""
    if role == logs.TOOL:
        most = _TOOL_CHARACTERS
    elif len(text.encode()) > MAX_WINDOW_BYTES - 1024:
        most = MAX_WINDOW_BYTES // 16  # or no window could hold the message
    else:
        return text
    if len(text) <= most:
        return text
    edge = most * 2 // 5
    errors = [line[:120] for line in text[edge:-edge].splitlines() if _ERROR_WORDS.search(line.lower())]
    return "\n[…]\n".join([text[:edge], *errors[:3], text[-edge:]])
