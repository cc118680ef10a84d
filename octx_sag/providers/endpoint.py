"""An OpenAI-compatible endpoint that the user configured, and what one call to it came to."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import urlsplit

from octx_sag.errors import SagError

if TYPE_CHECKING:
    import openai

Status = Literal["completed", "refused", "cut_off", "unreadable", "http_error", "timeout", "connection_error"]


class ProviderError(SagError):
    """A language model or an embedder gave no usable answer."""

    code = "OCTX_SAG_PROVIDER"


@dataclass(frozen=True)
class Outcome:
    """All that one call came to. It holds no key and no address, so it can be archived.

    Attributes:
        status: `completed`, or why there is no whole answer. `unreadable` is a body that is not the protocol's.
        text: The answer, or as much of it as came.
        detail: The model's refusal, or the error.
        raw: The response's body.
        retry_after: The seconds that the server asked us to wait.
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

    def to_dict(self) -> dict[str, Any]:
        """The outcome as JSON values."""
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Undo `to_dict`."""
        return cls(**data)

    @property
    def transient(self) -> bool:
        """Whether the same call may succeed later."""
        if self.status == "http_error":
            return self.http_status in (408, 409, 429) or (self.http_status or 0) >= 500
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
    def client(self) -> openai.OpenAI:
        """A client that sends each request once: it neither retries nor follows a redirect."""
        import openai

        # Whatever is left unsaid here is filled from OPENAI_*, which was meant for another server.
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")]
        headers: dict[str, Any] = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project", *custom), openai.Omit())
        needed = {"Authorization": f"Bearer {self.key or 'none'}", "Content-Type": "application/json"}
        return openai.OpenAI(
            base_url=self.url,
            api_key=self.key or "none",
            timeout=self.timeout,
            max_retries=0,
            default_headers=headers | needed,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def send(self, call: Callable[[openai.OpenAI], Any]) -> Outcome:
        """Make one `with_raw_response` call. A body that arrives is `completed`, and is left for the caller to read."""
        import openai

        try:
            response = call(self.client).http_response
        except openai.APIError as error:
            return self.failure(error)
        return Outcome("completed", http_status=response.status_code, raw=response.text)

    def failure(self, error: openai.APIError) -> Outcome:
        """The outcome that the client's exception stands for."""
        import openai

        if isinstance(error, openai.APITimeoutError):
            return Outcome("timeout", detail=f"no answer in {self.timeout:g} s")
        if isinstance(error, openai.APIStatusError):
            message = error.body.get("message") if isinstance(error.body, dict) else None
            return Outcome(
                "http_error",
                detail=self._redact(str(message or error.response.text)),
                http_status=error.status_code,
                retry_after=_seconds(error.response.headers.get("retry-after", "")),
                raw=self._redact(error.response.text),
            )
        return Outcome("connection_error", detail=self._redact(str(error.__cause__ or error)))

    def _redact(self, text: str) -> str:
        # Servers quote the key that they reject.
        text = text.replace(self.url.rstrip("/"), "[endpoint]")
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
