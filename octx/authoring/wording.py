"""Whether a page still says what was copied from it. Markup, spacing and letter case do not count."""

import re

from octx.format.paths import nfc

_WORD = r"[^\W_]+"


class Wording:
    """The words of some text, in order."""

    def __init__(self, text: str) -> None:
        self._words = _words(text)

    def holds(self, text: str) -> bool:
        """Whether each line of `text` stands somewhere in this one."""
        return all(_words(line) in self._words for line in text.splitlines())


def _words(text: str) -> str:
    # With no separator, a chunk may be cut anywhere, as it is in scripts that have no spaces.
    return "".join(re.findall(_WORD, nfc(text).casefold()))
