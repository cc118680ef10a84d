"""Make libyaml, which knows the syntax of YAML 1.1, read three things that YAML 1.2 changed.

- U+0085, U+2028 and U+2029 are text, and no longer end a line.
- Inside brackets, a plain scalar may start with `:` or `?`.
- A character may be written as two escaped surrogates, as in JSON.

Each character that libyaml would misread is swapped for an unused one, and swapped back in the scalars.
One character stands for one, so positions in the text stay true.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from yaml import ScalarEvent

OLD_LINE_ENDS = "\x85\u2028\u2029"
_HIGH, _LOW = "u([dD][89abAB][0-9a-fA-F]{2})", "u([dD][c-fC-F][0-9a-fA-F]{2})"
_STARTS_SCALAR = r"(?<=[\[{,: \t\r\n].)(?=[^ \t\r\n,\[\]{}])"
# Each branch opens with one plain character, which lets the search skip all the others quickly.
_MISREAD = re.compile(rf"\x85|\u2028|\u2029|:{_STARTS_SCALAR}|\?{_STARTS_SCALAR}|\\{_HIGH}\\{_LOW}")
# These only look like it: an escaped backslash, and the colon after a quoted key, as in {"a" :1}.
_READ_WELL = r"""\\\\|["'][ \t\r\n]*:"""
_SWAPPED = OLD_LINE_ENDS + ":?\\"


def needs_stand_ins(text: str) -> bool:
    """Whether libyaml may misread `text`."""
    if text.isascii() and "[" not in text and "{" not in text and "\\" not in text:
        return False
    return _MISREAD.search(text) is not None


def with_stand_ins(text: str) -> tuple[str, dict[str, str]]:
    """The text for libyaml, and the stand-in of each swapped character."""
    taken = {*map(ord, text), *(int(digits, 16) for digits in re.findall(r"\\U([0-9a-fA-F]{8})", text))}
    unused = (chr(code) for code in range(0x10FFFD, 0xFFFF, -1) if code not in taken)
    stand_ins = dict(zip(_SWAPPED, unused, strict=False))
    table = str.maketrans(stand_ins)

    def swap(match: re.Match[str]) -> str:
        return match["fine"] or match[0].translate(table)

    return re.sub(f"(?P<fine>{_READ_WELL})|{_MISREAD.pattern}", swap, text), stand_ins


def restored(events: Iterable[Any], stand_ins: dict[str, str]) -> Iterator[Any]:
    """The parser's events, with the true characters in their scalars."""
    table = {ord(stand_in): character for character, stand_in in stand_ins.items()}
    backslash = stand_ins["\\"]
    for event in events:
        if type(event) is ScalarEvent:
            # Only double quotes have escapes.
            if event.style == '"':
                event.value = re.sub(f"{backslash}{_HIGH}{backslash}{_LOW}", _joined, event.value)
            event.value = event.value.translate(table)
        yield event


def _joined(pair: re.Match[str]) -> str:
    return bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be")
