"""How an endpoint is reached: its address, its headers, proxies, and a deadline for the whole answer.

The client's own time-out starts again with every byte. So calls run on one event loop, where a late one is cancelled
and its connection closed.
"""

import asyncio
import ipaddress
import os
import threading
from collections.abc import Awaitable
from functools import cache
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import openai

_T = TypeVar("_T")
_starting = threading.Lock()


def new_client(url: str, key: str, timeout: float) -> openai.AsyncOpenAI:
    """A client for a base URL, which may have a query. An address on this machine is never given to a proxy.

    Raises:
        ImportError, ValueError: The client cannot use the proxy that the environment names.
    """
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    # Azure's portal shows the URL of the operation, not the base.
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/embeddings")
    # Whatever is left unsaid here is filled from OPENAI_*, which was meant for another server.
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")]
    headers: dict[str, Any] = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project", *custom), openai.Omit())
    headers |= {"Authorization": f"Bearer {key or 'none'}", "Content-Type": "application/json"}
    if key and "api-version" in query:
        headers["api-key"] = key  # where Azure looks for a key
    return openai.AsyncOpenAI(
        base_url=parts._replace(path=path, query="", fragment="").geturl(),
        api_key=key or "none",
        timeout=timeout,
        max_retries=0,
        default_headers=headers,
        default_query=query,
        http_client=openai.DefaultAsyncHttpxClient(
            follow_redirects=False, trust_env=not _is_this_machine(parts.hostname or "")
        ),
    )


def finish_within(step: Awaitable[_T], seconds: float) -> _T:
    """Wait for a step of the client, from any thread.

    Raises:
        TimeoutError: It took longer, and was cancelled.
    """
    with _starting:
        loop = _loop(os.getpid())
    future = asyncio.run_coroutine_threadsafe(asyncio.wait_for(step, seconds), loop)
    try:
        return future.result()
    finally:
        future.cancel()  # after Ctrl-C


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One loop for each process, since a thread does not survive a fork."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=f"endpoints-{process}", daemon=True).start()
    return loop


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host.rstrip('.')}".endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    # Servers print 0.0.0.0 as their address, and people copy it.
    return address.is_loopback or address.is_unspecified
