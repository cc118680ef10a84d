"""One spelling for the keyword index and for queries, so that both meet whatever marks and forms they were typed in."""

import re
import string
import unicodedata
from functools import lru_cache

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: spaces do not mark their words, so each character is a token.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
)
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_NOT_ASCII = re.compile("[^\x01-\x7f]+")
_NOT_A_LETTER = re.compile(r"\W")
# Accents, Hebrew and Arabic vowels, and invisible characters. The vowels of Indic scripts are letters, and stay.
_OPTIONAL_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
    "\u00ad\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff]"
)
_PLAINER = str.maketrans(
    {"ß": "ss", "ẞ": "SS", "\0": " ", "\u200b": " "} | dict(zip("ıłŁøØđĐςٱ‘’“”‐", "ilLoOdDσا''\"\"-", strict=True))
)
_VERSION_MARK = re.compile(r"v(?<!\wv)(?=\d+\.\d)")
# From a capital inside a word to the word's end. The look-behind follows it, so that the engine can skip to a capital.
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|[A-Z][a-z]{2})[A-Za-z0-9]*")
_LETTERS_AND_DIGITS = string.ascii_letters + string.digits
_CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*")
_LONGEST_NAME = 100


def spelled(text: str) -> str:
    """The text on one line, without optional marks, and with a space wherever a word ends unseen. Case stays."""
    if not text:
        return text
    if not text.isascii() or "\0" in text:
        text = _NOT_ASCII.sub(lambda run: _respelled(run[0]), text)
    # `v1.2` and `1.2` are one version, and code is quoted with backticks or without.
    return " ".join(_VERSION_MARK.sub("v ", text).replace("`", "").split())


def name_parts(text: str) -> list[str]:
    """The parts of the text's names in camel case. Other compound names come apart at their punctuation."""
    names: dict[str, None] = {}
    for hump in _HUMP.finditer(text):
        before = text[max(hump.start() - _LONGEST_NAME, 0) : hump.start()]
        names[before[len(before.rstrip(_LETTERS_AND_DIGITS)) :] + hump[0][:_LONGEST_NAME]] = None
    return [part for name in names if not name.isupper() for part in _CAMEL_PART.findall(name)]


@lru_cache(maxsize=8192)
def _respelled(run: str) -> str:
    decomposed = unicodedata.normalize("NFKD", _NOT_A_LETTER.sub(_set_apart, run))
    plain = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", decomposed)).translate(_PLAINER)
    return _UNSPACED_RUN.sub(lambda characters: f" {' '.join(characters[0])} ", plain)


def _set_apart(character: re.Match[str]) -> str:
    # SQLite takes every character that is newer than its tables for a letter, as it does most emoji and `₽`.
    category = unicodedata.category(character[0])
    return f" {character[0]} " if category in ("So", "Sc", "Sk", "Cn") else character[0]
