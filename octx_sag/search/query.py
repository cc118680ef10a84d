"""What a query asks for: its words, and the names and messages that it spells out."""

import re
from typing import NamedTuple

from octx_sag.indexing.keys import words_key
from octx_sag.indexing.words import STOP_WORDS, phrases_of, split_words, tokens_of
from octx_sag.text.languages import FOREIGN_WORDS, leans_foreign
from octx_sag.text.spelling import name_parts, spelled

_CHARACTERS = 2000
_WORDS = 128
_NAMES = 8
_LEAST_MESSAGE_WORDS = 3
# A sign inside or after a word, a leading dash or sign, a digit beside a letter, or camel case.
_NAME = re.compile(r"\w[_./:@=\\]+\w|[^\W\d_]\d|\d[^\W\d_]|\w[-+]\d|\d-\w|\w[+#_]$|^[-$@_.#/%]+\w|[a-z][A-Z]")
# `e.g.` and `and/or` only look like names.
_PROSE = re.compile(r"(?:[^\W\d]\.)+[^\W\d]|and/or")
_CODE_WORD = re.compile(r"[a-z]+[A-Z]")
_OPENING, _CLOSING = "\"'([{<*¿¡«", "\"')]}>(*?!,;:.»。"


class Word(NamedTuple):
    """A word in lowercase, its number among all the words of the query, and its parts if it is in camel case."""

    text: str
    number: int
    parts: list[str]


class Query(NamedTuple):
    """A query, taken apart.

    Attributes:
        text: What the embedder reads.
        words: Without the stop words, unless there is nothing else.
        literal: The whole query, if a passage that has it letter for letter is what was asked for.
        names: The flags, versions, paths and the like in a longer query.
        is_foreign: Whether it seems to be in another language than English.
        phrases: Each short run of words, by the key that a name spelled so has.
    """

    text: str
    words: list[Word]
    literal: str
    names: list[str]
    is_foreign: bool
    phrases: dict[int, list[str]]


def parse_query(query: str) -> Query:
    """Take any text as a query."""
    text = query[:_CHARACTERS]
    plain = spelled(text)
    parts = {word.lower(): name_parts(word) for word in re.findall("[A-Za-z0-9]+", plain)}
    every = [Word(word, number, parts.get(word, [])) for number, word in enumerate(split_words(plain)[:_WORDS])]
    is_foreign = leans_foreign(text)
    stop_words = STOP_WORDS | FOREIGN_WORDS if is_foreign else STOP_WORDS
    tokens = [token.lstrip(_OPENING).rstrip(_CLOSING) for token in plain.split() if token != "v"]
    names = list(dict.fromkeys(token for token in tokens if _NAME.search(token) and not _PROSE.fullmatch(token)))
    # In `--to`, even that word counts.
    stop_words = stop_words - {word for name in names for word in split_words(name) if name.startswith("-")}
    words = [word for word in every if word.text not in stop_words] or every
    literal = plain.strip("\"'").rstrip("?.") if every else plain
    if len(tokens) == 1:
        # Alone, a word with a hyphen is a name too. A plain word is not: its other forms are as good.
        literal = "" if literal.isalpha() and not names else literal.removeprefix("v ")
    elif len(every) < _LEAST_MESSAGE_WORDS and all(map(str.isalpha, plain.split())):
        literal = ""
    # `SageMaker` and `M3` are found as the words that they are. `userName` is meant letter for letter.
    names = [name for name in names if name != literal and not (name.isalnum() and not _CODE_WORD.match(name))]
    phrases = {words_key(phrase): phrase for phrase in phrases_of(tokens_of(split_words(text))[:_WORDS])}
    return Query(text, words, literal, names[:_NAMES], is_foreign, phrases)


def has_literal(text: str, literal: str) -> bool:
    """Whether the text has the literal, other than inside a longer name such as `--force-all` or `3.1.20`."""
    start = text.find(literal)
    while start >= 0:
        end = start + len(literal)
        if not _continues(literal, text[max(start - 2, 0) : start].rjust(2), text[end : end + 2].ljust(2)):
            return True
        start = text.find(literal, start + 1)
    return False


def _continues(literal: str, before: str, after: str) -> bool:
    """Whether the two characters on either side make the literal a part of something longer."""
    first, last = literal[0], literal[-1]
    if (_in_word(first) and _in_word(before[1])) or (_in_word(last) and _in_word(after[0])):
        return True
    if first == "-" and (_in_word(before[1]) or before[1] == "-" or (after[0] == "-" and _in_word(after[1]))):
        return _in_word(last)
    in_version = first.isdigit() and before[0].isdigit() and before[1] == "."
    return in_version or (last.isdigit() and after[0] == "." and after[1].isdigit())


def _in_word(character: str) -> bool:
    return character.isalnum() or character == "_"
