"""Replace provisional vectors in spare time. Only the default model does so, since it costs nothing but that time."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from octx_sag.errors import SagError
from octx_sag.indexing.inputs import embedding_inputs
from octx_sag.indexing.renewing import renew_chunks, without_waiting
from octx_sag.indexing.serving import Serving, Superseded
from octx_sag.providers.embedder_settings import configured_embedder
from octx_sag.providers.embedders import PROBE, Embedder
from octx_sag.providers.local_embedder import DEFAULT_MODEL
from octx_sag.storage import enrichments, index, installations
from octx_sag.storage.home import Home

# Search loads an Installation's vectors again after each save.
_SAVED_AT_ONCE = 1000


def catch_up(home: Home, should_stop: Callable[[], bool] = lambda: False) -> None:
    """Work until all is done or `should_stop`. What fails is left for the next time, and nothing is raised."""
    with suppress(SagError, sqlite3.OperationalError, Superseded):
        renew_chunks(home)
        embedder = configured_embedder()
        if not embedder or embedder.name != DEFAULT_MODEL:
            return
        with home.read() as db:
            outdated = index.outdated(db)
            spaces = [
                (each.asset_id, enrichments.find_space(db, each.key, DEFAULT_MODEL))
                for each in installations.all_installations(db)
                if each.key not in outdated
            ]
            due = [(asset_id, space) for asset_id, space in spaces if space and enrichments.has_provisional(db, space)]
        for asset_id, space in due:
            with without_waiting(home):
                _replace(Serving(home, asset_id), space, embedder, should_stop)


@contextmanager
def catching_up(home: Home, afterwards: Callable[[Home], None]) -> Iterator[None]:
    """Catch up in a thread, for as long as a server runs. If there is time, that thread then calls `afterwards`."""
    stopping = threading.Event()

    def work() -> None:
        with home:
            catch_up(home, stopping.is_set)
            if not stopping.is_set():
                afterwards(home)

    thread = threading.Thread(target=work, name="catching-up")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _replace(serving: Serving, space: enrichments.Space, embedder: Embedder, should_stop: Callable[[], bool]) -> None:
    # Writing first finds a read-only home before any work is spent.
    declaration = embedder.declare(embedder.embed([PROBE])[0])
    with serving.write() as db:
        enrichments.redeclare(db, space, declaration)
        due = enrichments.unembedded(db, serving.key, space)
    for keys in index.batches(due.values(), _SAVED_AT_ONCE):
        with serving.read() as db:
            chunks = index.read_chunks(db, keys).values()
        vectors: dict[bytes, bytes] = {}
        inputs = embedding_inputs(chunks, embedder)
        for read, text in inputs.items():
            if should_stop():
                break
            vectors[read] = embedder.embed([text])[0].tobytes()
        with serving.write() as db:
            enrichments.add_vectors(db, serving.key, space, vectors)
        if len(vectors) < len(inputs):
            return
    with serving.write() as db:
        enrichments.drop_provisional(db, serving.key, space)
