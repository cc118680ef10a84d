"""Look a query's words, pairs of words and exact names up in a corpus."""

import itertools
import sqlite3
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from octx_sag.indexing.words import split_words
from octx_sag.search.corpus import Corpus, Stem
from octx_sag.search.postings import Positions, Scores, Term, followed_by, idf, outside_parts, term_of
from octx_sag.search.query import Query, Word, has_literal
from octx_sag.search.ranking import Keywords
from octx_sag.storage import index, keywords

# The candidates for an exact name are read best first, until there are enough that have it or too many that do not.
_READ_AT_ONCE, _ENOUGH, _MOST_READ = 50, 40, 5000
# Direct scores are at most 1, so a passage that has the whole query comes before any that has not.
SURE = 1.5
_EXACT = 2 * SURE
_NAME_SHARE = 1.8  # the bonus for a name in a longer query, against its share of the query
_BEGINNING = 5  # letters


def find_keywords(db: sqlite3.Connection, corpus: Corpus, query: Query) -> Keywords:
    """Look up the query's words."""
    looked_up = [
        (word, stem, _with_parts(db, corpus, corpus.stem(db, stem, word.text), word.parts))
        for word in query.words
        for stem in keywords.stems_of(word.text)
    ]
    pairs = list(_pairs(corpus, looked_up))
    if query.is_foreign:
        # Only English is stemmed. In other languages, a word's beginning finds most of its other forms.
        beginnings = [(word, f"{stem[:_BEGINNING]}*") for word, stem, _ in looked_up if len(stem) >= _BEGINNING]
        looked_up += [(word, beginning, corpus.stem(db, beginning, word.text)) for word, beginning in beginnings]
    words = {stem: found.term for _, stem, found in looked_up if found}
    rarities = {word.text: found.term.idf for word, _, found in looked_up if found}
    headed = [
        (positions, sum(rarities.get(token, 0) for token in set(query.phrases[name])))
        for name, positions in corpus.headed([*query.phrases])
    ]
    # Two forms of one word count once.
    forms = {stem: word.text for word, stem, _ in looked_up}
    asked = {text: rarities.get(text, idf(0, len(corpus.keys))) for text in forms.values()}
    return Keywords(list(words.values()), pairs, headed, asked)


def _with_parts(db: sqlite3.Connection, corpus: Corpus, whole: Stem | None, parts: list[str]) -> Stem | None:
    """A name in camel case also occurs where its parts stand in a row: `maxFileSize` is `max_file_size`."""
    if whole and not len(whole.occurrences):
        return whole
    found = None
    stems = [(text, stem) for text in parts for stem in keywords.stems_of(text)]
    for text, stem in reversed(stems):
        if not (part := corpus.stem(db, stem, text)):
            return whole
        found = part.occurrences if found is None else followed_by(part.occurrences, found, 1)
        if not len(found):
            return whole
    if found is None or not len(found := outside_parts(found)):
        return whole
    if whole:
        found = np.sort(np.concatenate([whole.occurrences, found]), kind="stable")
    return Stem(found, term_of(found, corpus.layout))


def _pairs(corpus: Corpus, looked_up: list[tuple[Word, str, Stem | None]]) -> Iterator[Term]:
    seen = set()
    for (word, stem, first), (next_word, next_stem, second) in itertools.pairwise(looked_up):
        if first and second and (stem, next_stem) not in seen:
            seen.add((stem, next_stem))
            # There is room for the stop words that the query has between them.
            found = followed_by(first.occurrences, second.occurrences, max(next_word.number - word.number, 1))
            if len(found):
                yield term_of(found, corpus.layout)


def literal_bonus(
    db: sqlite3.Connection, corpus: Corpus, query: Query, found: Keywords, direct: Scores, allowed: NDArray[np.bool_]
) -> Scores:
    """What each allowed chunk gains by spelling the query, or a name in it, letter for letter."""
    bonus = np.zeros_like(direct)
    asked = sum(found.rarities.values()) or 1
    for name in query.names:
        share = sum(found.rarities.get(word, 0) for word in set(split_words(name))) / asked
        # The more of the query the name is, the surer it is what was asked for. In a long question it may be an aside.
        bonus[np.concatenate(_find_literal(db, corpus, name, direct, allowed))] += min(_NAME_SHARE * share, SURE)
    if query.literal:
        exact, other_case = _find_literal(db, corpus, query.literal, direct, allowed)
        bonus[exact] += _EXACT
        # `-k` is not `-K`, but a heading in title case is the same phrase.
        bonus[other_case] += _EXACT if " " in query.literal else SURE
    return bonus


def _find_literal(
    db: sqlite3.Connection, corpus: Corpus, literal: str, direct: Scores, allowed: NDArray[np.bool_]
) -> tuple[Positions, Positions]:
    """The chunks whose text has the literal; and those that have it in another case, or above their text."""
    has_words = any(map(str.isalnum, literal))
    keys = keywords.chunks_with_phrase(db, literal) if has_words else keywords.chunks_with_signs(db, literal)
    candidates = corpus.positions_of(keys)
    candidates = candidates[allowed[candidates]]
    candidates = candidates[np.argsort(-direct[candidates], kind="stable")][:_MOST_READ]
    exact: list[int] = []
    other: list[int] = []
    for batch in index.batches(candidates.tolist(), _READ_AT_ONCE):
        held = keywords.read_words(db, corpus.keys[batch].tolist())
        for position in batch:
            words = held[int(corpus.keys[position])]
            if has_literal(words.text, literal):
                exact.append(position)
            elif has_literal(f"{words.heading}\n{words.text}\n{words.about}".lower(), literal.lower()):
                other.append(position)
        if len(exact) >= _ENOUGH or (exact and len(exact) + len(other) >= _ENOUGH):
            break
    return np.array(exact, np.int64), np.array(other, np.int64)
