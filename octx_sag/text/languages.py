"""Tell text that an English model cannot read. Code, names and numbers belong to no language, so they count as read."""

import re
from itertools import filterfalse

from octx_sag.text.spelling import UNSPACED

_ENGLISH = frozenset(
    """the of and to is that for with are be this by from it you your can or which have has not when what how if on at
    who does there they their were been""".split()  # noqa: SIM905
)
# The commonest words of other languages in Latin letters, less those that English or program code uses too.
FOREIGN_WORDS = frozenset(
    """der und das ist nicht mit von den dem ein eine einer sich auf auch wird werden oder sind im zu wie sie bei wurde
    el los las que por para una del con como es se su sus la en de le les des une est dans pour qui sur pas du et au
    il di che della sono gli nel da em um uma com dos het een van zijn voor niet op te och att det som av er og til
    ve bir bu ile olarak olan daha gibi veya yang dan untuk dengan ini dari adalah na jest nie je ja ei ovat egy az
    """.split()  # noqa: SIM905
)
_LATIN = re.compile("[A-Za-z\u00c0-\u024f]+")
_OTHER_SCRIPT = re.compile("[^\\W\\d_A-Za-z\u00aa-\u024f\u1e00-\u1eff]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")


def latin_share(text: str) -> float:
    """The share of the text's words that are in Latin letters. Two characters of an unspaced script make a word."""
    if text.isascii():
        return 1
    spaced, characters = _UNSPACED.subn(" ", text)
    other = characters / 2 + len(_OTHER_SCRIPT.findall(spaced))
    latin = len(_LATIN.findall(text))
    return latin / (latin + other) if other else 1


def is_foreign(text: str) -> bool:
    """Whether the text's prose is plainly in another language than English."""
    english, foreign, words = _signs(text)
    if foreign >= 3 and foreign > 2 * english and foreign * 12 > words:
        return True
    return english * 8 < words and latin_share(text) < 0.5


def leans_foreign(text: str) -> bool:
    """The same for a text as short as a query, where one sign must do."""
    question = text.strip("¿?!. ")
    english, foreign, _ = _signs(question[:1].lower() + question[1:])
    return foreign > english


def _signs(text: str) -> tuple[int, int, int]:
    """How many words are signs of English, how many of another language, and how many there are."""
    words = text.split()
    english = sum(map(_ENGLISH.__contains__, text.lower().split()))
    foreign = sum(map(FOREIGN_WORDS.__contains__, words))
    if not text.isascii():
        # A capital marks a name, which English text takes from any language.
        foreign += sum(word.islower() and word.rstrip("?.,").isalpha() for word in filterfalse(str.isascii, words))
        foreign += len(_UNSPACED.findall(text)) // 2
    return english, foreign, len(words)
