"""Names found in text with no language model. They link chunks in the local index, and are never Entities."""

import re
from functools import lru_cache
from hashlib import blake2b

from octx_sag.indexing.words import STOP_WORDS, split_words
from octx_sag.storage.keywords import UNSPACED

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
_MARKED = re.compile(r'`([^`\n]{3,60})`|\*\*([^*\n]{2,60})\*\*|"([^"\n]{3,60})"|[“《「]([^”》」\n]{2,60})[”》」]')
_QUALIFIER = re.compile(r"\s*[(（][^()（）]*[)）]$")
_LONGEST = 100


def find_names(text: str) -> list[str]:
    """Capitalised phrases, and short spans in code, bold or quotes, in order and without repeats."""
    names = ["".join(groups) for groups in _MARKED.findall(text)]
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


def subject_of(heading: str) -> str:
    """What a heading is about: `Mercury (planet)` is about Mercury."""
    return _QUALIFIER.sub("", heading[: _LONGEST * 2])


@lru_cache(maxsize=65_536)
def name_key(name: str) -> int:
    """A 64-bit number that is the same for names that differ only in case, punctuation or a leading `the`."""
    return words_key(split_words(name))


def words_key(words: list[str]) -> int:
    """The `name_key` of a name that is already split."""
    return key_of("".join(words[1:] if words[:1] == ["the"] else words))


def key_of(text: str) -> int:
    """A signed 64-bit hash, which SQLite and numpy both hold."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)
