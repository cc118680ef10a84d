"""The checks inside a regular expression."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""
      (?P<set> \[\^? (?:\\.|[^\]])+ \] | \\S )
    | (?P<count> \+ | \{[0-9]+\} )
    | (?P<anchor> [\^$] )
    | (?P<syntax> \(\?s\) | \((?:\?:)? | [)|*?.] )
    | (?P<text> (?: \\[^S] | [^\\\[(){|*+?.^$] )+ )
    """,
    re.VERBOSE,
)
_LOOSER = {"set": ".", "anchor": "", "text": "(?:.*)"}


def loosened(pattern: str) -> Iterator[tuple[str, str]]:
    """Each demand of the pattern, with a pattern that lacks it. Equal parts are one demand."""
    tokens = [(match.lastgroup, match[0]) for match in _TOKEN.finditer(pattern)]
    parts = [text for _, text in tokens]
    demands: dict[str, dict[int, str]] = {}
    for place, (kind, text) in enumerate(tokens):
        if kind == "count":
            owner = "(...)" if parts[place - 1] == ")" else parts[place - 1]
            demands.setdefault(f"length of {owner}{text}", {})[place] = "*"
        elif kind in _LOOSER:
            demands.setdefault(text, {})[place] = _LOOSER[kind]
    for demand, changes in demands.items():
        yield demand, "".join(changes.get(place, part) for place, part in enumerate(parts))
