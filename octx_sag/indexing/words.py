"""Split text into the words and phrases that search looks up."""

import re
import unicodedata
from collections.abc import Iterator

from octx_sag.text.spelling import UNSPACED

_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_ASCII_WORD = re.compile("[a-z0-9]+")
_LONGEST_PHRASE = 8

STOP_WORDS = frozenset(
    """a about after also an and any are as at be been before being both but by can could did do does during each
    for from had has have he her here him his how however i if in into is it its many me much my no not of on one
    or other our s she should since so some such t than that the their them then there these they this those to
    was we were what when where which while who whom whose why will with would you your""".split()  # noqa: SIM905
)


def split_words(text: str) -> list[str]:
    """The lowercase runs of letters, marks and digits, with a run of an unspaced script as a word of its own."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    # NFKC would respell a few letters, such as ligatures, that the index keeps as they are.
    text = unicodedata.normalize("NFC", re.sub("[\uff01-\uff5e]+", _narrow, text)).replace("İ", "i").lower()
    plain = "".join([character if unicodedata.category(character)[0] in "LMN" else " " for character in text])
    return _UNSPACED_RUN.sub(r" \1 ", plain).split()


def _narrow(run: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", run[0])


def unspaced_runs(text: str) -> list[str]:
    """The runs of text in scripts that are written without spaces."""
    return _UNSPACED_RUN.findall(text)


def tokens_of(words: list[str]) -> list[str]:
    """The words, with those of unspaced scripts split into characters."""
    return [token for word in words for token in (word if _UNSPACED_RUN.match(word) else [word])]


def phrases_of(tokens: list[str]) -> Iterator[list[str]]:
    """Every short run of tokens."""
    for start in range(len(tokens)):
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(tokens)) + 1):
            yield tokens[start:end]
