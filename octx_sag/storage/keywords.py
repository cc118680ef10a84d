"""The keyword index: the form in which it takes a chunk, and what it knows of a word or a phrase."""

import json
import re
import sqlite3
import threading
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from octx_sag.text.spelling import UNSPACED, name_parts, spelled
from octx_sag.text.visible import visible_text

# As in the schema.
_TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
_SPECIAL_RUN = re.compile(f"[{UNSPACED}\uff01-\uff5e]+")
_FULL_WIDTH = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_stemming = threading.Lock()


class Words(NamedTuple):
    """The columns of `chunk_words`. Their first letters differ, and `places_of` numbers them by that."""

    heading: str
    text: str
    events: str
    about: str
    parts: str

    def size(self) -> int:
        """How long the chunk is, in words. A chunk of size 0 is never a result."""
        return self.text.count(" ") + 1 if self.text else int(bool(self.about or self.events))


def words_of(title: str, heading: str, text: str, events: str, about: str) -> Words:
    """A chunk as the index takes it."""
    heading = spelled(heading if heading.startswith(title) else f"{title} {heading}")
    text, about = spelled(visible_text(text)), spelled(about)
    return Words(heading, text, spelled(events), about, " ".join(name_parts(f"{heading} {text} {about}")))


def indexable(text: str) -> str:
    """The text as the index of knowledge items takes it. A change here needs a migration."""
    return text if text.isascii() else _SPECIAL_RUN.sub(_respell, text)


def _respell(run: re.Match[str]) -> str:
    return "".join([_FULL_WIDTH.get(character) or f" {character} " for character in run[0]])


@lru_cache(maxsize=16_384)
def stems_of(word: str) -> tuple[str, ...]:
    """What the index holds for a word: as a rule one stem."""
    with _stemming:
        db = _stemmer()
        db.execute("INSERT INTO words VALUES (?)", (word,))
        stems = tuple(stem for (stem,) in db.execute("SELECT term FROM stems ORDER BY offset"))
        db.rollback()
    return stems


@cache
def _stemmer() -> sqlite3.Connection:
    # SQL has no function for FTS5's stemmer, so a word goes through an index of its own.
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.execute(f'CREATE VIRTUAL TABLE words USING fts5 (word, tokenize = "{_TOKENIZER}")')
    db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance)")
    # A word of 32 kB is cut at any byte.
    db.text_factory = lambda stem: stem.decode(errors="ignore")
    return db


def places_of(db: sqlite3.Connection, stem: str) -> tuple[str, str]:
    """Every occurrence of a stem in any Installation, as two lists of integers that are separated by commas.

    A stem that ends in `*` stands for all that begin with it.

    The first has the chunks' keys. The second has the word's number in its column times 128, plus the code of the
    column's first letter.
    """
    query = """SELECT group_concat(doc), group_concat(offset * 128 + unicode(col))
               FROM chunk_word_places WHERE term BETWEEN ? AND ?"""
    bounds = (stem[:-1], f"{stem[:-1]}\U0010ffff") if stem.endswith("*") else (stem, stem)
    keys, places = db.execute(query, bounds).fetchone()
    return keys or "", places or ""


def count_chunks_with(db: sqlite3.Connection, word: str, most: int) -> int:
    """How many chunks, in any Installation, have a word. It stops counting at `most`."""
    query = "SELECT count(*) FROM (SELECT 1 FROM chunk_words WHERE chunk_words MATCH ? LIMIT ?)"
    return int(db.execute(query, (_quoted(word), most)).fetchone()[0])


def chunks_with_phrase(db: sqlite3.Connection, phrase: str) -> str:
    """The keys of the chunks, in any Installation, that have the phrase's words in a row; separated by commas."""
    query = "SELECT group_concat(rowid) FROM chunk_words WHERE chunk_words MATCH ?"
    return db.execute(query, (_quoted(phrase),)).fetchone()[0] or ""


def _quoted(phrase: str) -> str:
    return '"' + phrase.replace('"', '""') + '"'


def chunks_with_signs(db: sqlite3.Connection, signs: str) -> str:
    """The same for text that has no word, such as `=>`. It reads every chunk."""
    query = "SELECT group_concat(rowid) FROM chunk_words WHERE instr(text, ?)"
    return db.execute(query, (signs,)).fetchone()[0] or ""


def read_words(db: sqlite3.Connection, keys: Iterable[int]) -> dict[int, Words]:
    """What the index holds for the chunks that have these keys."""
    query = "SELECT w.rowid, w.* FROM json_each(?) AS k CROSS JOIN chunk_words AS w ON w.rowid = k.value"
    return {row[0]: Words(*row[1:]) for row in db.execute(query, (json.dumps(list(keys)),))}


def merge(db: sqlite3.Connection) -> None:
    """Rewrite the index as one segment. Until then it keeps the words of removed chunks."""
    db.execute("INSERT INTO chunk_words (chunk_words) VALUES ('optimize')")
