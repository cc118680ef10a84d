"""Make text from a Package safe to print."""

import re

# C0 and C1 controls but tab and newline, the bidirectional overrides, and lone surrogates.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Spell out each character that a terminal would obey instead of showing, as `\\x1b`."""
    return re.sub(_UNSAFE, lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def printable_line(text: str) -> str:
    """Like `printable`, for a value that must not start a line of its own."""
    return printable(text).replace("\n", "\\n")
