"""The language model: a port that runs a request at most once, and its OpenAI-compatible implementation."""

import json
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, Protocol, Self

import jiter

from octx_sag.providers.endpoint import Endpoint, Outcome, ProviderError, Status
from octx_sag.providers.replies import ReasoningFilter, json_answer, starts_in_reasoning, without_reasoning

__all__ = ["ChatModel", "ChatRequest", "Executor", "Outcome", "ProviderError", "configured_model", "json_answer"]

# Parameters that some servers refuse, each with the words by which a refusal names it. The schema comes last.
_OPTIONAL = {
    "max_tokens": ("max_completion_tokens",),
    "temperature": ("temperature",),
    "stream_options": ("stream_options", "include_usage"),
    "response_format": ("response_format", "json_schema", "grammar"),
}


@dataclass(frozen=True)
class ChatRequest:
    """What to ask, as JSON values. The executor adds the model's name.

    Attributes:
        messages: OpenAI chat messages: `{"role", "content"}`.
        schema: A JSON Schema that the answer should follow. Not every server holds the model to it.
        max_tokens: Local servers know the limit by this name. For other servers it is renamed to the next field.
    """

    messages: Sequence[Mapping[str, Any]]
    schema: Mapping[str, Any] | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """The request as JSON values."""
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Undo `to_dict`."""
        return cls(**data)


class Executor(Protocol):
    """Whatever can put one request to a language model."""

    @property
    def model(self) -> str:
        """The model's name."""

    def execute(self, request: ChatRequest) -> Outcome:
        """Have `request` run at most once. A failure is an outcome too, and is neither raised nor retried."""


class ChatModel:
    """The `Executor` for an OpenAI-compatible endpoint. Threads may share it.

    A request that the server turns away for one of its parameters has not run. It is sent again without that one.

    Args:
        patient: Also wait out a rate limit.
    """

    def __init__(self, endpoint: Endpoint, *, patient: bool = False) -> None:
        self.model, self.concurrency = endpoint.model, endpoint.concurrency
        self._endpoint, self._patient = endpoint, patient
        self._unsupported: set[str] = set()
        self._starts_in_reasoning = starts_in_reasoning(self.model)

    def patiently(self) -> "ChatModel":
        """The same model, waiting out rate limits."""
        patient = ChatModel(self._endpoint, patient=True)
        patient._unsupported = self._unsupported
        return patient

    def execute(self, request: ChatRequest) -> Outcome:
        """Have `request` run at most once. A failure is an outcome too, and is neither raised nor retried."""
        wanted, avoided = self._body(request), set(self._unsupported)
        while True:
            outcome = self._complete(_adapted(wanted, avoided))
            if not (refused := _refused_parameter(outcome, wanted.keys() - avoided)):
                return self._settled(outcome, wanted, avoided)
            avoided.add(refused)

    def stream(self, request: ChatRequest) -> Iterator[str | Outcome]:
        """Like `execute`, but yield each piece of text as it comes, and then the `Outcome`, failed or not."""
        wanted = self._body(request) | {"stream_options": {"include_usage": True}}
        avoided = set(self._unsupported)
        while True:
            outcome = yield from self._pieces(_adapted(wanted, avoided))
            if not (refused := _refused_parameter(outcome, wanted.keys() - avoided)):
                yield self._settled(outcome, wanted, avoided)
                return
            avoided.add(refused)

    def _settled(self, outcome: Outcome, wanted: dict[str, Any], avoided: set[str]) -> Outcome:
        # Only success shows that the parameter was to blame.
        if outcome.http_status == 200:
            self._unsupported |= avoided
        return replace(outcome, adapted=sorted(avoided & wanted.keys()) or None)

    def _complete(self, body: dict[str, Any]) -> Outcome:
        outcome = self._endpoint.send(
            lambda client: client.chat.completions.with_raw_response.create(**body), patient=self._patient
        )
        if outcome.status != "completed":
            return outcome
        outcome = _read_completion(outcome)
        if outcome.status != "unreadable":
            return outcome
        redact = self._endpoint.redact
        return replace(outcome, detail=outcome.detail and redact(outcome.detail), raw=redact(outcome.raw or ""))

    def _pieces(self, body: dict[str, Any]) -> Generator[str, None, Outcome]:
        import openai

        text, refusal, finish_reason, usage = "", "", None, None
        reasoning = ReasoningFilter(is_open=self._starts_in_reasoning)
        try:
            for event in self._events(body):
                usage = event.usage.to_dict() if event.usage else usage
                for choice in event.choices or ():
                    finish_reason = choice.finish_reason or finish_reason
                    refusal += getattr(choice.delta, "refusal", None) or ""
                    if getattr(choice.delta, "reasoning_content", None) or getattr(choice.delta, "reasoning", None):
                        reasoning.is_open = False  # the server sets the reasoning apart
                    if piece := reasoning.passed(_text_of(getattr(choice.delta, "content", None)) or ""):
                        text += piece
                        yield piece
        except (openai.APIError, ProviderError, TimeoutError) as error:
            return replace(self._endpoint.failure(error, self._endpoint.timeout), text=text or None)
        except json.JSONDecodeError:
            return Outcome("unreadable", text or None, "an event was not JSON")
        if piece := reasoning.rest():
            text += piece
            yield piece
        status = _status(finish_reason, refusal) if finish_reason else "cut_off"
        answer = without_reasoning(text)
        if answer != text:
            self._starts_in_reasoning = True
        return Outcome(status, answer, refusal or None, finish_reason, self.model, usage, http_status=200)

    def _events(self, body: dict[str, Any]) -> Iterator[Any]:
        from octx_sag.providers.connections import finish_within

        client, seconds = self._endpoint.client, self._endpoint.timeout
        deadline = time.monotonic() + seconds
        events = finish_within(client.chat.completions.create(**body, stream=True), seconds)
        try:
            while (event := finish_within(anext(events, None), deadline - time.monotonic())) is not None:
                yield event
        finally:
            finish_within(events.close(), seconds)

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        body = {
            "model": self.model,
            "messages": request.messages,
            "temperature": request.temperature,
            "max_tokens": request.max_tokens,
            "max_completion_tokens": request.max_completion_tokens,
            "response_format": request.schema
            and {"type": "json_schema", "json_schema": {"name": "answer", "schema": request.schema}},
        }
        return {name: value for name, value in body.items() if value is not None}


def _adapted(body: dict[str, Any], avoided: set[str]) -> dict[str, Any]:
    kept = {name: value for name, value in body.items() if name not in avoided}
    if "max_tokens" in avoided and "max_tokens" in body:
        kept.setdefault("max_completion_tokens", body["max_tokens"])
    return kept


def _refused_parameter(outcome: Outcome, sent: set[str]) -> str | None:
    if outcome.http_status not in (400, 422, 500, 501):
        return None
    for name, words in _OPTIONAL.items():
        if name in sent and any(word in (outcome.raw or "") for word in words):
            return name
    # Not every server says what it does not know. The prompt gives the schema in words too.
    if outcome.http_status in (400, 422) and "response_format" in sent:
        return "response_format"
    return None


def configured_model() -> ChatModel | None:
    """The model that the `OCTX_SAG_LLM_*` variables name, if they name one.

    Raises:
        SagError: A variable is missing or malformed.
    """
    endpoint = Endpoint.from_environment("OCTX_SAG_LLM")
    return _model_at(endpoint) if endpoint else None


# A server asks for the model at each request, and a new client would load the certificates and connect again.
_model_at = lru_cache(maxsize=2)(ChatModel)


def _read_completion(outcome: Outcome) -> Outcome:
    try:
        body = jiter.from_json((outcome.raw or "").encode(), allow_inf_nan=False)
    except ValueError:
        body = None
    match body:
        case {"choices": [{"message": dict() as message} as choice, *_]}:
            text, refusal = _text_of(message.get("content")), _only(str, message.get("refusal"))
            finish_reason = _only(str, choice.get("finish_reason"))
            status = _status(finish_reason, refusal)
            return replace(
                outcome,
                status="unreadable" if status == "completed" and text is None else status,
                text=text and without_reasoning(text),
                detail=refusal,
                finish_reason=finish_reason,
                model=_only(str, body.get("model")),
                usage=_only(dict, body.get("usage")),
            )
        # A gateway has sent HTTP 200 by the time that its provider fails.
        case {"error": {"message": str(cause)} | str(cause)}:
            return replace(outcome, status="unreadable", detail=cause)
    return replace(outcome, status="unreadable", detail="not a chat completion")


def _text_of(content: object) -> str | None:
    # Mistral's reasoning models answer in parts, of which those of the type `thinking` have no `text`.
    if isinstance(content, list):
        return "".join(part["text"] for part in content if isinstance(part, dict) and _only(str, part.get("text")))
    return content if isinstance(content, str) else None


def _status(finish_reason: str | None, refusal: str | None) -> Status:
    if refusal or finish_reason == "content_filter":
        return "refused"
    return "cut_off" if finish_reason == "length" else "completed"


def _only(kind: type, value: object) -> Any:
    return value if isinstance(value, kind) else None
