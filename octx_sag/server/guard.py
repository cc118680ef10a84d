"""Hold every request to the `Access` rules before a route sees it, and tell browsers to trust nothing else."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from octx_sag.server.access import Access, is_public, is_same_origin
from octx_sag.server.failures import http_failure

_HEADERS = {
    # The second line of defence for a Package's text. The first is that the Studio never parses a string as HTML.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    """ASGI middleware. A path needs a token unless it is known to be public, so a new route starts out closed."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        limit, received = self._access.body_limit(scope["path"]), 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:  # a chunked body declares no length
                raise _too_large(limit)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-cache" if is_public(scope["path"]) else "no-store"
                MutableHeaders(scope=message).update(_HEADERS | {"Cache-Control": caching})
            await send(message)

        refusal = self._refusal(scope, limit)
        await (http_failure(refusal) if refusal else self._app)(scope, counted, with_headers)

    def _refusal(self, scope: Scope, limit: int) -> HTTPException | None:
        headers, path = Headers(scope=scope), scope["path"]
        host = headers.get("host", "")
        if not self._access.knows_host(host, scope["server"][0]):
            return HTTPException(403, "The Host header does not name this server. `serve --allow-host` adds a name.")
        if "origin" in headers and not is_same_origin(headers["origin"], host):
            return HTTPException(403, "The request comes from a page that this server did not serve.")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if not is_public(path) and not self._access.opens(token, path):
            if self._access.is_token(token):
                return HTTPException(403, "The assistant token opens only /mcp and /v1.")
            message = "Send the server's token in the header `Authorization: Bearer TOKEN`."
            return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        return _too_large(limit) if int(headers.get("content-length", 0)) > limit else None


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The request is over the limit of {limit / 2**20:g} MiB.")
