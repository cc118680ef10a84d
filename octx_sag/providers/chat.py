"""The language model: a port that sends exactly once, and its OpenAI-compatible implementation."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, Protocol, Self

import jiter

from octx_sag.providers.endpoint import Endpoint, Outcome, ProviderError, Status

__all__ = ["ChatModel", "ChatRequest", "Executor", "Outcome", "ProviderError", "configured_model", "json_answer"]


@dataclass(frozen=True)
class ChatRequest:
    """What to ask, as JSON values. The executor adds the model's name.

    Attributes:
        messages: OpenAI chat messages: `{"role", "content"}`.
        schema: A JSON Schema that the answer should follow. Not every server holds the model to it.
        max_tokens: Local servers know the limit by this name, and reasoning models only by the next.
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
        """Send `request` exactly once. A failure is an outcome too, and is neither raised nor retried."""


class ChatModel:
    """The `Executor` for an OpenAI-compatible endpoint. Threads may share it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.model, self.concurrency = endpoint.model, endpoint.concurrency
        self._endpoint = endpoint

    def execute(self, request: ChatRequest) -> Outcome:
        """Send `request` exactly once. A failure is an outcome too, and is neither raised nor retried."""
        body = self._body(request)
        outcome = self._endpoint.send(lambda client: client.chat.completions.with_raw_response.create(**body))
        return _read_completion(outcome) if outcome.status == "completed" else outcome

    def stream(self, request: ChatRequest) -> Iterator[str | Outcome]:
        """Send `request` exactly once. Yield each piece of text as it comes, then the `Outcome`, failed or not."""
        import openai

        text, refusal, finish_reason, usage = "", "", None, None
        try:
            with self._endpoint.client.chat.completions.create(**self._body(request), stream=True) as events:
                for event in events:
                    usage = event.usage.to_dict() if event.usage else usage
                    for choice in event.choices or ():
                        finish_reason = choice.finish_reason or finish_reason
                        refusal += getattr(choice.delta, "refusal", None) or ""
                        if piece := getattr(choice.delta, "content", None):
                            text += piece
                            yield piece
        except openai.APIError as error:
            yield replace(self._endpoint.failure(error), text=text or None)
        except json.JSONDecodeError:
            yield Outcome("unreadable", text or None, "an event was not JSON")
        else:
            status = _status(finish_reason, refusal) if finish_reason else "cut_off"
            yield Outcome(status, text, refusal or None, finish_reason, self.model, usage, http_status=200)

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


def configured_model() -> ChatModel | None:
    """The model that the `OCTX_SAG_LLM_*` variables name, if they name one.

    Raises:
        SagError: A variable is missing or malformed.
    """
    endpoint = Endpoint.from_environment("OCTX_SAG_LLM")
    return _model_at(endpoint) if endpoint else None


# A server asks for the model at each request, and a new client would load the certificates and connect again.
_model_at = lru_cache(maxsize=2)(ChatModel)


def json_answer(text: str) -> Any:
    """Parse an answer as strict JSON, inside the code fence that models like to add or without one.

    Raises:
        ValueError: It is not JSON.
    """
    text = text.strip()
    if text.startswith("```") and text.endswith("```"):
        text = text.partition("\n")[2].removesuffix("```")
    return jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)


def _read_completion(outcome: Outcome) -> Outcome:
    try:
        body = jiter.from_json((outcome.raw or "").encode(), allow_inf_nan=False)
    except ValueError:
        body = None
    match body:
        case {"choices": [{"message": dict() as message} as choice, *_]}:
            text, refusal = _only(str, message.get("content")), _only(str, message.get("refusal"))
            finish_reason = _only(str, choice.get("finish_reason"))
            status = _status(finish_reason, refusal)
            return replace(
                outcome,
                status="unreadable" if status == "completed" and text is None else status,
                text=text,
                detail=refusal,
                finish_reason=finish_reason,
                model=_only(str, body.get("model")),
                usage=_only(dict, body.get("usage")),
            )
    return replace(outcome, status="unreadable", detail="not a chat completion")


def _status(finish_reason: str | None, refusal: str | None) -> Status:
    if refusal or finish_reason == "content_filter":
        return "refused"
    return "cut_off" if finish_reason == "length" else "completed"


def _only(kind: type, value: object) -> Any:
    return value if isinstance(value, kind) else None
