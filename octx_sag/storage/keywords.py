"""The keyword index: the form in which it takes text, and what it knows of a phrase."""

import math
import re
import sqlite3

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: spaces do not mark their words, so each character is a token.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
)
_SPECIAL_RUN = re.compile(f"[{UNSPACED}\uff01-\uff5e]+")
_FULL_WIDTH = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}


def indexable(text: str) -> str:
    """The text as the index takes it.

    The index forgets a chunk by being given this text again, so a change here needs a migration. That is also why
    nothing here asks Python's Unicode tables, which change between versions.
    """
    return text if text.isascii() else _SPECIAL_RUN.sub(_respell, text)


def _respell(run: re.Match[str]) -> str:
    return "".join([_FULL_WIDTH.get(character) or f" {character} " for character in run[0]])


def chunks_with(db: sqlite3.Connection, phrase: str) -> str:
    """The keys of the chunks that hold the phrase, in any Installation, separated by commas."""
    query = "SELECT group_concat(rowid) FROM chunk_words WHERE chunk_words MATCH ?"
    return db.execute(query, (_quoted(phrase),)).fetchone()[0] or ""


def frequencies_of(db: sqlite3.Connection, phrase: str, found: int) -> str:
    """BM25's frequency factor for each of those `found` chunks, in thousandths, in the same form and order.

    FTS5's own inverse document frequency is divided out. It counts every Installation, and it is next to nothing for
    a word in half of the chunks, which in a small Package is most words.
    """
    total = db.execute("SELECT sum(chunks) FROM installations").fetchone()[0]
    idf = math.log((total - found + 0.5) / (found + 0.5))
    # Whole numbers print several times faster than floats.
    scale = 1000 / (idf if idf > 0 else 1e-6)
    query = "SELECT group_concat(CAST(rank * ? AS INTEGER)) FROM chunk_words WHERE chunk_words MATCH ?"
    return db.execute(query, (-scale, _quoted(phrase))).fetchone()[0] or ""


def _quoted(phrase: str) -> str:
    return '"' + phrase.replace('"', '""') + '"'
