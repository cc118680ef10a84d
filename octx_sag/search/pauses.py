"""Tell the next process that an endpoint left a query unanswered, so that each command does not wait for it again."""

import time
from contextlib import suppress

from octx_sag.providers import endpoint_embedder
from octx_sag.providers.endpoint_embedder import EndpointEmbedder
from octx_sag.storage.home import Home

_FILE = "unanswered"


def pause(home: Home, embedder: EndpointEmbedder) -> None:
    """Note that the endpoint timed out just now. A home that cannot be written remembers nothing."""
    with suppress(OSError):
        (home.path / _FILE).write_bytes(embedder.address_digest)


def is_paused(home: Home, embedder: EndpointEmbedder) -> bool:
    """Whether this endpoint timed out within the last `REST_SECONDS`."""
    path = home.path / _FILE
    try:
        age, digest = time.time() - path.stat().st_mtime, path.read_bytes()
    except OSError:
        return False
    # The file's clock may be ahead of ours.
    return digest == embedder.address_digest and abs(age) < endpoint_embedder.REST_SECONDS
