"""Save what a first search would have to work out, so that a new process answers about as soon in a large home."""

import sqlite3
from contextlib import suppress

from octx_sag.errors import SagError
from octx_sag.storage import enrichments, installations, saved
from octx_sag.storage.home import Home
from octx_sag.storage.sites import site_of

# Search works without the files, and says for itself what is wrong with a home.
_HARMLESS = (SagError, sqlite3.OperationalError, OSError, MemoryError)


def prepare_search(home: Home) -> None:
    """Load every Installation as a search of all would, and save it. Call it once indexing has ended."""
    with suppress(*_HARMLESS), home.read() as db:
        installed = installations.all_installations(db)
        # A small home does without, and so does not wait for numpy to be imported.
        if sum(each.chunks for each in installed) >= saved.WORTH_SAVING:
            from octx_sag.search.corpus import corpus_of
            from octx_sag.search.views import view_of

            spaces = [enrichments.find_space(db, each.key, each.embedder) for each in installed]
            corpus_of(home, db, [view_of(home, db, *pair) for pair in zip(installed, spaces, strict=True)])
    save_loaded(home)


def save_loaded(home: Home) -> None:
    """Save what this Home's searches have loaded and is not saved yet."""
    with suppress(*_HARMLESS):
        saved.sweep(home)
        with home.read() as db:
            installed = installations.all_installations(db)
        if sum(each.chunks for each in installed) < saved.WORTH_SAVING:
            return
        from octx_sag.search.corpus import save_corpora

        save_corpora(home)
        for each in installed:
            if each.chunks >= saved.WORTH_SAVING:
                site_of(home, each).save()
