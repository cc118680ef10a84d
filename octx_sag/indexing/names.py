"""Names found in text with no language model. They link chunks in the local index, and are never Entities."""

import re
from collections.abc import Collection

from octx_sag.indexing.words import STOP_WORDS
from octx_sag.text.languages import is_foreign
from octx_sag.text.spelling import UNSPACED

_CAPITALS = "A-ZÀ-ÖØ-ÞĀĆČĎĐĞİĽŁŌŐŘŚŞŠȘŢȚŪŹŻŽΑ-ΩЀ-Я"
_REST = rf"[^\W{UNSPACED}]*"
_WORD = rf"[{_CAPITALS}]{_REST}(?:[-'’.][{_CAPITALS}]{_REST})*"
_PARTICLE = r"(?:of|the|de|del|della|di|da|do|du|la|le|van|von|der|den|bin|al|for|on|in|upon|and|&)"
# The look-behind follows the first letter, so that the engine can skip ahead to a capital.
_CAPITALISED = re.compile(
    rf"[{_CAPITALS}](?<![^\W{UNSPACED}].){_REST}(?:[-'’.][{_CAPITALS}]{_REST})*"
    rf"(?:(?:(?<= [A-Z])\.)? (?:{_PARTICLE} ){{0,2}}{_WORD})*"
)
_JOINT = re.compile(r" (?:of|for|on|in|and|&|the) (?:the )?")
# A span of any length is matched, or its closing mark would open a span of the words after it.
_MARKED = re.compile(r'`([^`\n]+)`|\*\*([^*\n]+)\*\*|"([^"\n]+)"|[“《「]([^“《「”》」\n]+)[”》」]')
_LONGEST_MARKED = 60
_QUALIFIER = re.compile(r"\s*[(（][^()（）]*[)）]$")
_LONGEST = 100
_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|`[^`]*`|^#[^\n]*", re.DOTALL | re.MULTILINE)
_INSIDE_SENTENCE = re.compile(r"""[\w,;)] ["“(\[]?\Z""")


def find_names(text: str) -> list[str]:
    """Capitalised phrases, and short spans in code, bold or quotes, in order and without repeats."""
    spans = ("".join(groups).strip() for groups in _MARKED.findall(text))
    # Two Latin letters, as in `i8`, are rarely a name. Two Chinese characters often are.
    names = [span for span in spans if 2 * span.isascii() < len(span) <= _LONGEST_MARKED]
    names = [name for name in names if name.lower() not in STOP_WORDS]
    for phrase in dict.fromkeys(_CAPITALISED.findall(text)):
        first, _, rest = phrase.partition(" ")
        # A capital that only opens the sentence.
        while first.lower() in STOP_WORDS:
            phrase = rest
            first, _, rest = phrase.partition(" ")
        names.append(phrase)
        if rest and len(parts := _JOINT.split(phrase)) > 1:
            names += parts
    return [name for name in dict.fromkeys(names) if 1 < len(name) <= _LONGEST]


def proper_names(names: Collection[str], title: str, text: str) -> set[str]:
    """Those of a chunk's names that its prose uses as it would a person's or a place's, or that its title has."""
    prose = _NOT_PROSE.sub(".", text)
    # A script without capitals has only names that were marked, or that are headings.
    uncased = {name for name in names if not name.isascii() and name.upper() == name.lower()}
    if is_foreign(prose):
        # What a capital means depends on the language: German gives one to every noun.
        return uncased
    return uncased | {name for name in names if name in title or _is_proper(name, prose)}


def _is_proper(name: str, prose: str) -> bool:
    start = prose.find(name) if name[0].isupper() else -1
    while start >= 0:
        # Any one word has a capital at the start of a sentence.
        if " " in name or _INSIDE_SENTENCE.search(prose, max(start - 3, 0), start):
            return True
        start = prose.find(name, start + 1)
    return False


def subject_of(heading: str) -> str:
    """What a heading is about: `Mercury (planet)` is about Mercury."""
    return _QUALIFIER.sub("", heading[: _LONGEST * 2])
