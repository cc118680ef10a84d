"""The few bytes that every directive of a dialect holds. A source with none of them never loads the dialects."""

import re

# The signs, by the byte at which a search for them starts. Most pages lack it, and finding one byte is very fast.
_SIGNS = {
    b"<": re.compile(rb"<(?:(?<=8<)-|<<)"),
    b"@": re.compile(rb"@include:"),
    b"!": re.compile(rb"!\[\["),
    b"{": re.compile(rb"\{[*!{%]"),
}


def signs_in(text: bytes) -> list[bytes]:
    """The signs that a text holds. `<-` stands for `8<-`."""
    found: set[bytes] = set()
    for byte, signs in _SIGNS.items():
        if (first := text.find(byte)) >= 0:
            found.update(signs.findall(text, first))
    return sorted(found)
