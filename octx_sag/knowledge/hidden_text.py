"""Find Unicode that makes a reviewer and an assistant read different text."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from octx_sag.errors import Refused
from octx_sag.knowledge.skill_files import text_of

_SHOWN_PLACES = 20
_TAG_OFFSET = 0xE0000
# The only emoji that are spelled with tag characters.
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(_TAG_OFFSET + ord(letter)) for letter in region) + "\U000e007f"
    for region in ("gbeng", "gbsct", "gbwls")
)
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_SUSPECT = f"[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f{_SELECTORS}]"
_HIDDEN = (
    ("a tag character", "[\U000e0000-\U000e007f]"),
    ("a direction override", "[\u202d\u202e]"),
    # One selector picks a glyph. A run of them can spell out a message.
    ("a run of variation selectors", f"[{_SELECTORS}]{{3}}"),
)
_DIRECTION_CONTROL = "[\u202a-\u202c\u2066-\u2069]"


class HiddenText(NamedTuple):
    """The first hidden character on a line."""

    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


def find_hidden(path: str, data: bytes) -> Iterator[HiddenText]:
    """The places in a file, and in its name, that hold hidden Unicode. A binary file has no text to search."""
    if cause := _hidden_in(path):
        yield HiddenText(ascii(path)[1:-1], 1, f"the name has hidden Unicode: {cause}")
    text = "" if data.isascii() else text_of(path, data)
    if re.search(_SUSPECT, text):
        for number, line in enumerate(text.split("\n"), 1):
            if cause := _hidden_in(line):
                yield HiddenText(path, number, f"hidden Unicode: {cause}")


def refuse_hidden(what: str, files: Mapping[str, bytes]) -> None:
    """Stop if any of `files` holds hidden Unicode.

    Raises:
        Refused: With the file and the line of each place.
    """
    found = [place for path, data in files.items() for place in find_hidden(path, data)]
    if not found:
        return
    lines = [f"{what} holds characters that an assistant would read and a person would not see:"]
    lines += [f"  {place}" for place in found[:_SHOWN_PLACES]]
    if len(found) > _SHOWN_PLACES:
        lines.append(f"  and {len(found) - _SHOWN_PLACES} more lines")
    raise Refused("\n".join(lines), code="OCTX_SAG_HIDDEN_UNICODE", path=found[0].path, line=found[0].line)


def _hidden_in(line: str) -> str | None:
    if line.isascii():
        return None
    line = re.sub(_FLAGS, "", line)
    for kind, pattern in _HIDDEN:
        if match := re.search(pattern, line):
            return f"{kind}, U+{ord(match[0][0]):04X}"
    # Hebrew and Arabic need embeddings and isolates. In other text, they only reorder what is shown.
    match = re.search(_DIRECTION_CONTROL, line)
    if match and not any(unicodedata.bidirectional(character) in ("R", "AL") for character in line):
        return f"a direction control, U+{ord(match[0]):04X}"
    return None
