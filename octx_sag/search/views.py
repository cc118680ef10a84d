"""What search holds in memory of each Installation, so that a warm query reads little from the store.

A view is tied to the generations that the caller's snapshot shows, so it always agrees with that snapshot. It comes
from its saved file if there is one, and otherwise from the store.
"""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from octx_sag.search.array_files import Arrays, load_arrays
from octx_sag.search.postings import Positions, Scores
from octx_sag.storage import enrichments, index, saved
from octx_sag.storage.home import Home
from octx_sag.storage.installations import Installation

_PAGE = 2048
_LINK_COLUMNS = ("entities", "subjects", "headings")


def numbers(text: str) -> NDArray[np.int64]:
    """The integers that the store joined with commas."""
    return np.fromstring(text, np.int64, sep=",")


class Lookup(NamedTuple):
    """From the key of an entity or a name to the positions of its chunks. The keys are in order."""

    keys: NDArray[np.int64]
    positions: Positions

    def find(self, keys: Sequence[int], shared_with: int = -1) -> dict[int, Positions]:
        """The positions for each of the keys that has any, other than `shared_with` alone."""
        if not keys or not len(self.keys):
            return {}
        wanted = np.array(keys, np.int64)
        starts, ends = self.keys.searchsorted(wanted), self.keys.searchsorted(wanted, "right")
        others = ends - starts - (self.positions.take(starts, mode="clip") == shared_with)
        return {keys[at]: self.positions[starts[at] : ends[at]] for at in (others > 0).nonzero()[0].tolist()}


class Links(NamedTuple):
    """An Installation's chunks by position, and their links.

    Attributes:
        chunks: Their keys.
        sizes: Their lengths in words.
        pages: For each, the place of its page among `documents`.
        documents: The ID of each page.
        has_entities: Whether the links are a Package's own entities, and not names.
    """

    chunks: NDArray[np.int64]
    sizes: NDArray[np.int64]
    pages: Positions
    documents: NDArray[np.bytes_]
    has_entities: bool
    entities: Lookup
    subjects: Lookup
    headings: Lookup


class View(NamedTuple):
    """An Installation in memory. `vectors` has a row for each chunk, of NaN if that has no vector.

    Attributes:
        file: The name under which it is saved, or would be.
    """

    installation: int
    file: str
    chunk_generation: int
    vector_stamp: tuple[int, int | None]
    links: Links
    vectors: Scores | None
    probe: Scores | None

    def arrays(self) -> Arrays:
        """What is saved of it, in the order in which `_from_arrays` takes it."""
        links = self.links
        vectors = [] if self.vectors is None else [self.vectors]
        lookups = [*links.entities, *links.subjects, *links.headings]
        return [links.chunks, links.sizes, links.pages, links.documents, *lookups, *vectors]


_views: WeakKeyDictionary[Home, dict[int, View]] = WeakKeyDictionary()
_loading = threading.Lock()


def view_of(home: Home, db: sqlite3.Connection, installation: Installation, space: enrichments.Space | None) -> View:
    """The Installation as the snapshot `db` shows it, with the vectors of `space`."""
    generation, stamp = installation.chunk_generation, (installation.vector_generation, space and space.key)
    held = _views.get(home, {}).get(installation.key)
    if held and (held.chunk_generation, held.vector_stamp) == (generation, stamp):
        return held
    with _loading:
        held = _views.setdefault(home, {}).get(installation.key)
        if held and (held.chunk_generation, held.vector_stamp) == (generation, stamp):
            return held
        file = f"{saved.index_stamp(db, installation)}.{saved.stamp(space and (space.key, space.probe))}.view"
        if arrays := load_arrays(home, file):
            links, vectors = _from_arrays(arrays, installation)
        else:
            links = held.links if held and held.chunk_generation == generation else _links(db, installation)
            vectors = _vectors(db, links.chunks, space) if space else None
        probe = np.frombuffer(space.probe, "<f4") if space else None
        view = View(installation.key, file, generation, stamp, links, vectors, probe)
        # A reader that began before an upgrade must not push the newer view out.
        if not held or (held.chunk_generation, held.vector_stamp[0]) <= (generation, stamp[0]):
            _views[home][installation.key] = view
        return view


def are_held(home: Home, views: Sequence[View]) -> bool:
    """Whether each of the views is still the newest of its Installation."""
    return set(map(id, views)) <= set(map(id, list(_views.get(home, {}).values())))


def forget_others(home: Home, installed: Sequence[Installation]) -> None:
    """Free the views of all but these Installations."""
    held = _views.get(home, {})
    for key in set(held) - {each.key for each in installed}:
        held.pop(key, None)


def _from_arrays(arrays: Arrays, installation: Installation) -> tuple[Links, Scores | None]:
    rest = iter(arrays)
    chunks, sizes, pages, documents = (next(rest) for _ in range(4))
    lookups = [Lookup(next(rest), next(rest)) for _ in _LINK_COLUMNS]
    links = Links(chunks, sizes, pages, documents, installation.release.structure == "valid", *lookups)
    return links, next(rest, None)


def _links(db: sqlite3.Connection, installation: Installation) -> Links:
    keys, sizes, documents = index.page_columns(db, installation.key)
    page_of = {document: page for page, document in enumerate(dict.fromkeys(documents.split(",") if keys else []))}
    pages = np.array([page_of[document] for document in documents.split(",") if document], np.int64)
    order = np.argsort(numbers(keys))
    chunks = numbers(keys)[order]
    return Links(
        chunks,
        numbers(sizes)[order],
        pages[order],
        np.array(list(page_of), np.bytes_),
        installation.release.structure == "valid",
        *(_lookup(db, chunks, column) for column in _LINK_COLUMNS),
    )


def _lookup(db: sqlite3.Connection, chunks: NDArray[np.int64], column: str) -> Lookup:
    pages = [index.link_columns(db, first, last, column) for first, last in _pages(chunks)]
    owners = np.concatenate([np.repeat(numbers(keys), numbers(sizes)) for keys, sizes, _ in pages])
    keys = np.frombuffer(b"".join(lists for _, _, lists in pages), "<i8")
    order = np.argsort(keys)
    return Lookup(keys[order], np.searchsorted(chunks, owners)[order])


def _vectors(db: sqlite3.Connection, chunks: NDArray[np.int64], space: enrichments.Space) -> Scores:
    dimensions = space.declaration["dimensions"]
    matrix = np.full((len(chunks), dimensions), np.nan, np.float32)
    for first, last in _pages(chunks):
        keys, vectors = enrichments.vector_columns(db, space, first, last)
        matrix[np.searchsorted(chunks, numbers(keys))] = np.frombuffer(vectors, "<f4").reshape(-1, dimensions)
    return matrix


def _pages(chunks: NDArray[np.int64]) -> Iterator[tuple[int, int]]:
    for start in range(0, len(chunks), _PAGE):
        page = chunks[start : start + _PAGE]
        yield int(page[0]), int(page[-1])
