"""The chunks of the Installations that a query searches, as one run of positions.

A corpus is built from views, so it agrees with every snapshot that shows the same generations. It keeps the words that
were looked up: the common ones, which cost most to read, come up again and again.
"""

import bisect
import sqlite3
import threading
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from octx_sag.indexing.keys import key_of, name_key, names_of
from octx_sag.indexing.names import proper_names
from octx_sag.indexing.words import phrases_of, unspaced_runs
from octx_sag.search.array_files import Arrays, load_arrays, save_arrays
from octx_sag.search.hop import Link
from octx_sag.search.meaning import Meanings, Measures, measure
from octx_sag.search.paths import path_matches
from octx_sag.search.postings import Positions, Term, layout_of, occurrences, once_in_each, term_of
from octx_sag.search.views import View, are_held, forget_others, numbers
from octx_sag.storage import index, keywords, saved
from octx_sag.storage.home import Home

# Reading every occurrence of a word in more chunks than this is slow and says little, so it counts only as present.
_COMMON = 15_000
_KEPT_OCCURRENCES = 4_000_000  # at most about 100 MB with their scores
_KEPT_WORDS = 20_000
_KEPT_CORPORA = 4
_NONE: Positions = np.zeros(0, np.int64)


class Stem(NamedTuple):
    """A word that some chunk holds. A very common one comes without its occurrences."""

    occurrences: Positions
    term: Term


class Corpus:
    """The views must come in the order of their Installations' keys, which keeps the chunks' keys in order too."""

    def __init__(self, home: Home, db: sqlite3.Connection, views: Sequence[View]) -> None:
        self.views = views
        self.members = members = [view.links for view in views]
        self.starts = np.cumsum([0, *(len(member.chunks) for member in members)]).tolist()
        self.keys = np.concatenate([member.chunks for member in members])
        sizes = np.concatenate([member.sizes for member in members])
        self.has_words = sizes > 0
        first_pages = np.cumsum([0, *(len(member.documents) for member in members)])
        pages = np.concatenate([member.pages + first for member, first in zip(members, first_pages, strict=False)])
        self.layout = layout_of(pages, sizes)
        self._file = _file_for(db, views)
        self.meanings = _meanings(views, self.starts, pages, load_arrays(home, self._file))
        self._within: tuple[Sequence[str], NDArray[np.bool_]] = (), self.has_words
        self._stems: dict[str, Stem | None] = {}
        self._kept = 0

    def stem(self, db: sqlite3.Connection, stem: str, word: str) -> Stem | None:
        """Where the stem of a word occurs, if anywhere."""
        if self._kept > _KEPT_OCCURRENCES or len(self._stems) > _KEPT_WORDS:
            self._stems, self._kept = {}, 0
        stems = self._stems  # another thread may replace it
        if stem not in stems:
            found = stems[stem] = self._read_stem(db, stem, word)
            self._kept += max(len(found.occurrences), len(found.term.positions)) if found else 0
        return stems[stem]

    def _read_stem(self, db: sqlite3.Connection, stem: str, word: str) -> Stem | None:
        if keywords.count_chunks_with(db, word, _COMMON + 1) > _COMMON:
            positions = self.positions_of(keywords.chunks_with_phrase(db, word))
            return Stem(_NONE, term_of(once_in_each(positions), self.layout)) if len(positions) else None
        keys, places = map(numbers, keywords.places_of(db, stem))
        positions, searched = self._locate(keys)
        found = occurrences(positions[searched], places[searched])
        return Stem(found, term_of(found, self.layout)) if len(found) else None

    def positions_of(self, keys: str) -> Positions:
        """The positions of the searched chunks among some keys from the store."""
        positions, searched = self._locate(numbers(keys))
        return positions[searched]

    def within(self, db: sqlite3.Connection, patterns: Sequence[str]) -> NDArray[np.bool_]:
        """For each chunk, whether it may be a result: it has words, and its page is among the `patterns`, if any."""
        if not patterns:
            return self.has_words
        last, chunks = self._within
        if last != tuple(patterns):
            pages = np.array([path_matches(path, patterns) for path in self._paths(db)], np.bool_)
            chunks = self.has_words & pages[self.layout.pages]
            self._within = tuple(patterns), chunks
        return chunks

    def _paths(self, db: sqlite3.Connection) -> Iterator[str]:
        for view in self.views:
            paths = index.document_paths(db, view.installation)
            yield from (paths[document.decode()] for document in view.links.documents.tolist())

    def unsaved(self, home: Home) -> dict[str, Arrays]:
        """What is large enough to save, and is not saved yet, by the name of its file."""
        files = {view.file: view.arrays() for view in self.views if len(view.links.chunks) >= saved.WORTH_SAVING}
        if self.meanings and len(self.keys) >= saved.WORTH_SAVING:
            files[self._file] = self.meanings.measures
        return {name: arrays for name, arrays in files.items() if saved.is_due(home, name)}

    def headed(self, names: Sequence[int]) -> Iterator[tuple[int, Positions]]:
        """Each name that is some chunks' title or heading, with those chunks."""
        for start, member in zip(self.starts, self.members, strict=False):
            for name, positions in member.headings.find(names).items():
                yield name, positions + start

    def links(self, seed: int, chunk: index.ChunkRow, asked: Collection[int]) -> list[Link]:
        """Where the seed's entities lead, which is never out of its own Asset. `asked` are the query's names."""
        start, member = self.starts[self.member_at(seed)], self.members[self.member_at(seed)]
        names = names_of(chunk)
        if not member.has_entities and not chunk.text.isascii():
            # No capital marks a name in Chinese, so there the Asset's own headings serve as the dictionary.
            spans = ("".join(phrase) for run in unspaced_runs(chunk.text) for phrase in phrases_of(list(run)))
            names = {key_of(span): span for span in spans if len(span) > 1} | names
        # Most names are in this chunk alone.
        mentioning = member.entities.find([*names], shared_with=seed - start)
        about = member.subjects.find([*mentioning])
        linking = {names[key] for key in mentioning}
        if linking and not member.has_entities and not chunk.extractor:
            # That two pages use one word in code or bold says little. It leads only to a page about that word.
            linking = proper_names(linking, chunk.title, chunk.text)
        return [
            Link(
                names[key],
                positions + start if names[key] in linking else _NONE,
                about.get(key, _NONE) + start,
                name_key(names[key]) in asked,
            )
            for key, positions in mentioning.items()
            if key in about or names[key] in linking
        ]

    def chunk(self, db: sqlite3.Connection, position: int) -> index.ChunkRow:
        """The chunk at a position."""
        key = int(self.keys[position])
        return index.read_chunks(db, [key])[key]

    def member_at(self, position: int) -> int:
        """The number of the member that holds the chunk at a position."""
        return bisect.bisect_right(self.starts, position) - 1

    def _locate(self, keys: Positions) -> tuple[Positions, NDArray[np.bool_]]:
        positions = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return positions, self.keys[positions] == keys


def _file_for(db: sqlite3.Connection, views: Sequence[View]) -> str:
    """The name of the saved measures. Those of several views last only until anything in the home changes."""
    stamp = views[0].file.partition(".")[0] if len(views) == 1 else saved.home_stamp(db)
    return f"{stamp}.{saved.stamp([view.file for view in views])}.measures"


def _meanings(views: Sequence[View], starts: list[int], pages: Positions, measures: Arrays | None) -> Meanings | None:
    embedded = [(start, view) for start, view in zip(starts, views, strict=False) if len(view.links.chunks)]
    matrices = [(start, view.vectors) for start, view in embedded if view.vectors is not None]
    probes = [view.probe for _, view in embedded if view.probe is not None]
    # Until a query's vector says which size is the model's, spaces of one name may differ.
    if len({len(probe) for probe in probes}) != 1:
        return None
    return Meanings(matrices, pages, Measures(*measures) if measures else measure(matrices, pages, probes[0]))


_corpora: WeakKeyDictionary[Home, list[Corpus]] = WeakKeyDictionary()
_building = threading.Lock()


def save_corpora(home: Home) -> None:
    """Save what this Home's last few searches loaded. Call it outside a transaction."""
    files = {name: arrays for corpus in _corpora.get(home, []) for name, arrays in corpus.unsaved(home).items()}
    for name, arrays in files.items():
        save_arrays(home, name, arrays)
    if any(saved.path_of(home, name).exists() for name in files):
        # The next search maps the files, so our own copies of the vectors can go.
        forget_others(home, ())
        _corpora.pop(home, None)


def corpus_of(home: Home, db: sqlite3.Connection, views: Sequence[View]) -> Corpus:
    """The corpus of these views. The last few are kept, for as long as their views are."""
    with _building:
        kept = _corpora[home] = [each for each in _corpora.get(home, []) if are_held(home, each.views)]
        for corpus in kept:
            if list(map(id, corpus.views)) == list(map(id, views)):
                return corpus
        corpus = Corpus(home, db, views)
        _corpora[home] = [corpus, *kept][:_KEPT_CORPORA]
        return corpus
