"""Take a port, and serve an application on it."""

import os
import socket
import sys
import threading
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from octx_sag.errors import SagError

_GRACE_SECONDS = 5


def listen(host: str, port: int) -> socket.socket:
    """A socket that queues connections from now on, so that its address can be announced. Port 0 takes a free one.

    Raises:
        SagError: The address cannot be used.
    """
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise SagError(f"Cannot listen on {host} port {port}: {cause}. Choose another --port or --host.") from None
    # asyncio sets this only on sockets that it made. Without it each response waits 40 ms between head and body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    """Where a client on this machine reaches `listener`."""
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def web_server(app: ASGIApp) -> uvicorn.Server:
    """A server to `run([listener])`. It keeps no access log, since queries are private."""
    config = uvicorn.Config(
        app,
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        # Longer than clients keep an idle connection, so that none is closed under a request.
        timeout_keep_alive=75,
    )
    return _Server(config)


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        deadline = threading.Timer(_GRACE_SECONDS, _abandon_requests)
        deadline.daemon = True
        deadline.start()


def _abandon_requests() -> None:
    # No thread can be interrupted, and one may wait minutes on a model. Every workflow is safe to kill.
    print("Stopped with requests unfinished.", file=sys.stderr, flush=True)
    os._exit(1)
