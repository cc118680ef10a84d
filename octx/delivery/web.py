"""HTTP with time-outs, retries and caps. A credential goes only to the origin that it was given for."""

import io
import os
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, TypeVar
from urllib.parse import unquote_to_bytes, urljoin, urlsplit

import requests
import urllib3

from octx import __version__
from octx.delivery.locations import check_url, is_loopback, origin, public_location
from octx.delivery.transfer import BLOCK_SIZE, Cap, copy_capped
from octx.errors import OctxUsageError, SourceError
from octx.payloads import Progress

T = TypeVar("T")

_DEFAULT_TIMEOUT = 15.0
_PAUSES = (0.5, 2.0)
_MAX_REDIRECTS = 10
_MIN_BYTES_PER_SECOND = 1024
_REDIRECTS = (301, 302, 303, 307, 308)
_PASSING_FAILURES = (408, 429, 500, 502, 503, 504)
_NETWORK_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError, TimeoutError)


class StatusError(SourceError):
    """The server answered, but not with what was asked for."""

    def __init__(self, response: requests.Response) -> None:
        self.status = response.status_code
        message = f"the server answered {self.status} {response.reason[:60]}"
        if self.status in (401, 403):
            message += "; if it needs a password, put that in ~/.netrc"
        super().__init__(message, path=public_location(response.url))


class Web(requests.Session):
    """A session that follows redirects by our rules. Proxies and `.netrc` work as in `requests`."""

    def __init__(self) -> None:
        super().__init__()
        self.timeout = _timeout()
        self.headers.update({"User-Agent": f"octx/{__version__}", "Accept-Encoding": "identity"})

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Hide redirects from `requests`, which would read their bodies without a cap."""
        return

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """Apply our settings last, since those that `requests` takes from the environment would overrule them."""
        if is_loopback(urlsplit(request.url or "").hostname):
            options["proxies"] = {}
        if authorities := os.environ.get("SSL_CERT_FILE"):
            options["verify"] = authorities
        return super().send(request, **options | {"timeout": self.timeout})

    def open(self, method: str, url: str, headers: dict[str, str], body: BinaryIO | None = None) -> requests.Response:
        """Send one request and follow its redirects. The answer's body is not read yet."""
        first, parts = url, urlsplit(url)
        if parts.username:
            login = b64encode(unquote_to_bytes(f"{parts.username}:{parts.password or ''}")).decode()
            headers = headers | {"Authorization": f"Basic {login}"}
        for _ in range(_MAX_REDIRECTS):
            if body:
                body.seek(0)
            # With no `auth`, requests would put what `.netrc` holds in place of the header.
            keep_header = (lambda request: request) if "Authorization" in headers else None
            response = self.request(method, url, headers=headers, data=body, auth=keep_header, stream=True)
            if response.status_code not in _REDIRECTS or "Location" not in response.headers:
                return response
            response.close()
            url = next_url(url, response.headers["Location"])
            if origin(url) != origin(first):
                headers = {name: value for name, value in headers.items() if name != "Authorization"}
        raise SourceError("the server redirects without end", path=public_location(first))

    def download(self, url: str, target: BinaryIO, cap: Cap, progress: Progress | None = None) -> None:
        """Fetch a URL into a file. Raises `SourceError`, or the cap's error."""

        def attempt() -> None:
            with self.open("GET", url, {"Cache-Control": "no-cache"}) as response:
                self.save(response, target, cap, progress)

        with_retries(attempt, url)

    def save(self, response: requests.Response, target: BinaryIO, cap: Cap, progress: Progress | None = None) -> None:
        """Read a successful answer into a file."""
        if response.status_code != 200:
            raise StatusError(response)
        announced = response.raw.length_remaining or 0
        cap.check(announced)
        copy_capped(self._blocks(response), target, cap, progress, announced)

    def read(self, response: requests.Response, cap: Cap) -> bytes:
        """Read a small successful answer."""
        body = io.BytesIO()
        self.save(response, body, cap)
        return body.getvalue()

    def _blocks(self, response: requests.Response) -> Iterator[bytes]:
        # The socket's time-out starts again with each byte, so a trickle needs a deadline of its own.
        deadline = time.monotonic() + self.timeout
        while block := response.raw.read1(BLOCK_SIZE, decode_content=True):
            deadline += len(block) / _MIN_BYTES_PER_SECOND
            if time.monotonic() > deadline:
                raise TimeoutError
            yield block


def next_url(url: str, reference: str) -> str:
    """The URL to which a server sends us on. Raises `SourceError` unless it is as safe as the last."""
    try:
        target = urljoin(url, reference)
        check_url(target)
        if origin(url)[0] == "https" and origin(target)[0] != "https":
            raise ValueError(target)
    except ValueError:
        message = f"the server sends us on to {public_location(reference).partition('?')[0]}, which is no https URL"
        raise SourceError(message, path=public_location(url)) from None
    return target


def with_retries(attempt: Callable[[], T], url: str) -> T:
    """Run an exchange, again after a failure that may pass. Raises `SourceError` after the last."""
    pauses = list(_PAUSES)
    while True:
        try:
            return attempt()
        except StatusError as error:
            if error.status not in _PASSING_FAILURES or not pauses:
                raise
        except _NETWORK_ERRORS as error:
            if isinstance(error, requests.exceptions.SSLError) or not pauses:
                # The library's own message quotes the URL with its query, so it is not passed on.
                raise SourceError(_cause(error), path=public_location(url)) from None
        time.sleep(pauses.pop(0))


def _cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    if isinstance(error, TimeoutError):
        return "the server timed out; OCTX_HTTP_TIMEOUT sets how many seconds to wait"
    if reason := getattr(error, "verify_message", None):
        return f"the server's certificate is not trusted ({reason}); SSL_CERT_FILE names your own authorities"
    if isinstance(error, OSError) and error.strerror:
        return f"the server cannot be reached: {error.strerror}"
    return f"the connection broke off ({type(error).__name__})"


def _timeout() -> float:
    text = os.environ.get("OCTX_HTTP_TIMEOUT") or str(_DEFAULT_TIMEOUT)
    if not text.replace(".", "", 1).isdecimal() or float(text) == 0:
        raise OctxUsageError(f"OCTX_HTTP_TIMEOUT needs a number of seconds, not {text!r}")
    return float(text)
