"""`octx-sag serve` and `octx-sag mcp`."""

import os
import secrets
from contextlib import suppress
from ipaddress import ip_address

import click

from octx_sag.cli.common import emit, notify, with_home
from octx_sag.storage.home import Home


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes a free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="Another host name that it goes by.")
@click.option(
    "--max-upload",
    type=click.IntRange(min=1),
    default=2048,
    show_default=True,
    metavar="MIB",
    help="The largest Package that can be uploaded.",
)
@with_home
def serve(home: Home, port: int, host: str, names: tuple[str, ...], max_upload: int) -> None:
    """Serve the Studio, the HTTP API, MCP and chat.

    Every request needs a token: OCTX_SAG_TOKEN, else a new one, which is shown in a sign-in link.

    \b
        octx-sag serve
        curl -H "Authorization: Bearer $OCTX_SAG_TOKEN" "localhost:8765/api/search?q=deploys"
    """
    from octx_sag.indexing.catching_up import catching_up
    from octx_sag.providers.chat import configured_model
    from octx_sag.search.preparing import prepare_search
    from octx_sag.server.access import Access
    from octx_sag.server.app import create_app
    from octx_sag.server.listening import listen, url_of, web_server

    chosen = os.environ.get("OCTX_SAG_TOKEN", "").strip()
    access = Access(chosen or secrets.token_urlsafe(32), (host, *names), max_upload * 2**20)
    model = configured_model()
    with home.read():  # a store that cannot be used should stop the command, not each request
        pass
    with listen(host, port) as listener:
        server, url = web_server(create_app(home, access)), url_of(listener)
        # A browser never sends the fragment. A token that the user chose lasts, so it is kept out of logs.
        link = url if chosen else f"{url}/#token={access.token}"
        lines = [
            f"Studio  {link}" + (" (sign in with OCTX_SAG_TOKEN)" if chosen else ""),
            f"API     {url}/api (described at {url}/docs)",
            f"MCP     {url}/mcp",
            f"Chat    {url}/v1 (answers with {model.model})" if model else "Chat    off: no language model is set",
            "Stop with Ctrl+C.",
        ]
        emit({"url": url, "sign_in": link, "token": None if chosen else access.token}, "\n".join(lines))
        if not ip_address(listener.getsockname()[0]).is_loopback:
            notify("Other machines can reach this port, and its traffic is not encrypted. Put a TLS proxy in front.")
        with suppress(KeyboardInterrupt), catching_up(home, prepare_search):
            server.run([listener])


@click.command()
@click.option("--read-only", is_flag=True, help="Leave out the tool that submits drafts.")
@with_home
def mcp(home: Home, read_only: bool) -> None:
    """Serve an assistant over MCP, on stdin and stdout.

    The assistant's client starts this command. It can search, grep, read and submit drafts, and never approve, install
    or publish.

    \b
        claude mcp add octx -- octx-sag mcp
    """
    import anyio

    from octx_sag.indexing.catching_up import catching_up
    from octx_sag.search.preparing import prepare_search
    from octx_sag.server.assistant import serve_stdio

    with suppress(KeyboardInterrupt), catching_up(home, prepare_search):
        anyio.run(serve_stdio, home, read_only)
