"""An OpenAI-compatible endpoint that the user configured, and what one call to it came to."""

from __future__ import annotations

import math
import os
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import urlsplit

from octx_sag.errors import SagError

if TYPE_CHECKING:
    import openai

Status = Literal["completed", "refused", "cut_off", "unreadable", "http_error", "timeout", "connection_error", "erased"]
Call = Callable[["openai.AsyncOpenAI"], Awaitable[Any]]

# Each wait is as `Retry-After` says, else up to 8 seconds. This many waits outlast a limit by the minute.
RATE_LIMIT_RETRIES = 15
_LONGEST_BACKOFF = 8
_RATE_LIMIT_SECONDS = 300
_LONGEST_RETRY_AFTER = 120


class ProviderError(SagError):
    """A language model or an embedder gave no usable answer."""

    code = "OCTX_SAG_PROVIDER"


class TextsRefused(ProviderError):
    """The embedder works, but refuses some texts, even in pieces.

    Attributes:
        causes: Why each refused text was refused, by its index in the call.
        vectors: The vector of each other text, by its index.
    """

    def __init__(self, causes: dict[int, str], vectors: dict[int, Any]) -> None:
        super().__init__(next(iter(causes.values())))
        self.causes, self.vectors = causes, vectors


@dataclass(frozen=True)
class Outcome:
    """All that one call came to. It holds no key and no address, so it can be archived.

    Attributes:
        status: `completed`, or why there is no whole answer. `unreadable` is a body that is not the protocol's.
        text: The answer, or as much of it as came.
        detail: The model's refusal, or the error.
        raw: The response's body.
        retry_after: The seconds that the server asked us to wait.
        adapted: The parameters that the server refused, and that were left out or renamed for it.
    """

    status: Status
    text: str | None = None
    detail: str | None = None
    finish_reason: str | None = None
    model: str | None = None
    usage: dict[str, Any] | None = None
    http_status: int | None = None
    retry_after: float | None = None
    raw: str | None = None
    adapted: list[str] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The outcome as JSON values."""
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Undo `to_dict`."""
        return cls(**data)

    @property
    def transient(self) -> bool:
        """Whether the same call may succeed in a moment. A rate limit takes longer: see `Endpoint.send`."""
        if self.status == "http_error":
            return self.http_status in (408, 409) or (self.http_status or 0) >= 500
        return self.status in ("timeout", "connection_error", "unreadable")

    def describe(self) -> str:
        """One line for a person."""
        headline = {
            "completed": "it answered",
            "refused": "it refused",
            "cut_off": "its answer was cut off",
            "unreadable": "its answer was unreadable",
            "http_error": f"it answered HTTP {self.http_status}",
            "timeout": "it timed out",
            "connection_error": "the connection failed",
            "erased": "the call was erased with its source",
        }[self.status]
        return f"{headline} ({' '.join(self.detail.split())[:200]})" if self.detail else headline


@dataclass(frozen=True)
class Endpoint:
    """A base URL, such as `http://localhost:8080/v1`, and the model to ask there. Threads may share it."""

    url: str = field(repr=False)
    model: str
    key: str = field(default="", repr=False)
    timeout: float = 120
    concurrency: int = 4

    @classmethod
    def from_environment(cls, prefix: str) -> Self | None:
        """Read `<prefix>_URL`, `_MODEL`, `_KEY`, `_TIMEOUT` and `_CONCURRENCY`. None without the first two.

        Raises:
            SagError: A variable is missing or malformed.
        """
        url, model, key, timeout, calls = (
            os.environ.get(f"{prefix}_{name}", "").strip() for name in ("URL", "MODEL", "KEY", "TIMEOUT", "CONCURRENCY")
        )
        if not url and not model:
            return None
        if not (url and model):
            raise SagError(f"Set both {prefix}_URL and {prefix}_MODEL, or neither.", code="OCTX_SAG_SETTING")
        if not _is_http_url(url):
            raise SagError(f"{prefix}_URL must look like http://localhost:8080/v1.", code="OCTX_SAG_SETTING")
        if not (key.isascii() and key.isprintable()):
            raise SagError(f"{prefix}_KEY holds a character that no header can carry.", code="OCTX_SAG_SETTING")
        if not (seconds := _seconds(timeout) if timeout else cls.timeout):
            raise SagError(f"{prefix}_TIMEOUT must be a positive number of seconds.", code="OCTX_SAG_SETTING")
        if calls and not (calls.isdecimal() and 0 < int(calls) <= 256):
            raise SagError(f"{prefix}_CONCURRENCY must be a number from 1 to 256.", code="OCTX_SAG_SETTING")
        return cls(url, model, key, seconds, int(calls or cls.concurrency))

    @cached_property
    def client(self) -> openai.AsyncOpenAI:
        """A client that sends each request once: it neither retries nor follows a redirect.

        Raises:
            ProviderError: The proxy settings cannot be used.
        """
        from octx_sag.providers.connections import new_client

        try:
            return new_client(self.url, self.key, self.timeout)
        except (ImportError, ValueError):
            # The library's message would show the proxy's address, which may hold a password.
            raise ProviderError(
                "HTTP_PROXY, HTTPS_PROXY or ALL_PROXY names a proxy that cannot be used; "
                "write it as http://, https:// or socks5://"
            ) from None

    def send(self, call: Call, *, seconds: float | None = None, patient: bool = False) -> Outcome:
        """Make one `with_raw_response` call. A body that arrives is `completed`, and is left for the caller to read.

        Args:
            seconds: The deadline for the whole answer, in place of `timeout`.
            patient: Wait out a rate limit, and send again.
        """
        outcome = self._send(call, seconds or self.timeout)
        # The client's own retries would also repeat a request that timed out or broke off, and so may have run.
        waited = 0.0
        for attempt in range(RATE_LIMIT_RETRIES if patient else 0):
            # OpenAI also answers 429 to an account with no credit, which no wait mends.
            if outcome.http_status != 429 or "insufficient_quota" in (outcome.raw or ""):
                break
            pause = outcome.retry_after or min(0.5 * 2**attempt, _LONGEST_BACKOFF) * random.uniform(0.75, 1)
            waited += pause
            if pause > _LONGEST_RETRY_AFTER or waited > _RATE_LIMIT_SECONDS:
                break
            time.sleep(pause)
            outcome = self._send(call, seconds or self.timeout)
        return outcome

    def _send(self, call: Call, seconds: float) -> Outcome:
        import openai

        from octx_sag.providers.connections import finish_within

        try:
            response = finish_within(call(self.client), seconds).http_response
        except (openai.APIError, ProviderError, TimeoutError) as error:
            return self.failure(error, seconds)
        return Outcome("completed", http_status=response.status_code, raw=response.text)

    def failure(self, error: Exception, seconds: float) -> Outcome:
        """The outcome that an exception stands for, in a call that had `seconds`."""
        import openai

        if isinstance(error, openai.APITimeoutError | TimeoutError):
            return Outcome("timeout", detail=f"no whole answer in {seconds:g} s")
        if isinstance(error, openai.APIStatusError):
            message = error.body.get("message") if isinstance(error.body, dict) else None
            return Outcome(
                "http_error",
                detail=self.redact(str(message or error.response.text)),
                http_status=error.status_code,
                retry_after=_seconds(error.response.headers.get("retry-after", "")),
                raw=self.redact(error.response.text),
            )
        return Outcome("connection_error", detail=self.redact(str(error.__cause__ or "") or str(error)))

    def redact(self, text: str) -> str:
        """`text` without the address and the key. Servers quote the key that they reject."""
        text = text.replace(self.url.partition("?")[0].rstrip("/"), "[endpoint]")
        return text.replace(self.key, "[key]") if self.key else text


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _seconds(text: str) -> float | None:
    try:
        return float(text) if 0 < float(text) < math.inf else None
    except ValueError:
        return None
