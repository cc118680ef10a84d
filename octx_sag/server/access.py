"""Who may ask for what: the tokens, and the names by which the server may be reached. Pure."""

import hmac
from dataclasses import dataclass, field
from functools import cached_property

from octx_sag.errors import SagError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_UPLOAD_PATHS = ("/api/uploads", "/api/installations", "/api/sources/outline", "/api/sources/windows")
_ASSISTANT_PATHS = ("/mcp", "/v1/chat/completions", "/v1/models")


@dataclass(frozen=True)
class Access:
    """The rules for one server.

    Attributes:
        token: Opens everything.
        hosts: The names that the server goes by, beside those of loopback.
        max_upload: The size of an uploaded Package or source, in bytes.
        max_request: The size of any other body, in bytes.
    """

    token: str = field(repr=False)
    hosts: tuple[str, ...] = ()
    max_upload: int = 2 * 2**30
    max_request: int = 8 * 2**20

    def __post_init__(self) -> None:
        if not self.token or not all("!" <= letter <= "~" for letter in self.token):
            raise SagError("OCTX_SAG_TOKEN must be printable ASCII with no spaces.", code="OCTX_SAG_SETTING")

    @cached_property
    def assistant_token(self) -> str:
        """Opens only MCP and chat, so that an assistant which can read its own settings still cannot approve."""
        return hmac.digest(self.token.encode(), b"assistant", "sha256").hex()[:40]

    def knows_host(self, header: str, own_address: str) -> bool:
        """Whether a Host header names this server. Any other name could be a web page's, pointed here through DNS.

        The port is free, since a tunnel changes it.
        """
        name, colon, port = header.rpartition(":")
        name = name if colon and port.isdecimal() else header
        return _bare(name) in map(_bare, (*_LOOPBACK, *self.hosts, own_address)) and bool(name)

    def is_token(self, given: str) -> bool:
        """Whether this is either token."""
        return _same(given, self.token) or _same(given, self.assistant_token)

    def opens(self, given: str, path: str) -> bool:
        """Whether this token may be used for `path`."""
        is_for_assistants = any(f"{path}/".startswith(f"{each}/") for each in _ASSISTANT_PATHS)
        return self.is_token(given) if is_for_assistants else _same(given, self.token)

    def body_limit(self, path: str) -> int:
        """The most bytes that a request to `path` may carry."""
        return self.max_upload if path in _UPLOAD_PATHS else self.max_request


def is_same_origin(origin: str, host: str) -> bool:
    """Whether a page from `origin` was served under this Host, perhaps through a proxy that adds TLS."""
    return origin.lower() in (f"http://{host.lower()}", f"https://{host.lower()}")


def is_public(path: str) -> bool:
    """Whether `path` is one of the Studio's own files, which a browser asks for before it has a token."""
    return path in ("/", "/docs") or path.startswith("/studio/")


def _bare(name: str) -> str:
    return name.lower().removeprefix("[").removesuffix("]")


def _same(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(), token.encode())
