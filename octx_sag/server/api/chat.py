"""The OpenAI chat protocol, answered from installed knowledge."""

import json
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

from fastapi import HTTPException, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field

from octx import new_id
from octx_sag.installation.catalog import get_installation, list_installations
from octx_sag.providers.chat import ProviderError, configured_model
from octx_sag.server.api.common import AtHome, Json, routes
from octx_sag.workflows.answering import Answer, Turn, answer, prepare_question, stream_answer

router = routes("Chat", "/v1")
_EVERYTHING = "octx"
_ONE_ASSET = "octx/"
_FINISH_REASONS = {"completed": "stop", "cut_off": "length", "refused": "content_filter"}


class TextPart(BaseModel):
    """Only text can be asked about."""

    type: Literal["text"]
    text: str


class ChatMessage(BaseModel):
    """One turn of the conversation."""

    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[TextPart] | None = None

    def turn(self) -> Turn:
        """The message as plain text."""
        text = self.content if isinstance(self.content, str) else "\n".join(p.text for p in self.content or ())
        return Turn("system" if self.role == "developer" else self.role, text)


class StreamOptions(BaseModel):
    """`include_usage` adds a last event with the token counts."""

    include_usage: bool = False


class TextFormat(BaseModel):
    """An answer is prose with its sources."""

    type: Literal["text"]


class Completion(BaseModel):
    """A request for an answer. Other fields of the protocol are ignored."""

    model: str = Field(default=_EVERYTHING, description="`octx/ASSET` searches one Installation; any other name, all.")
    messages: list[ChatMessage]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_tokens: int | None = Field(default=None, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)
    n: Literal[1] | None = None
    response_format: TextFormat | None = None


@router.post("/chat/completions")
def chat(home: AtHome, asked: Completion) -> Response:
    """Answer from installed knowledge. The text ends with its sources, and `citations` has them as data."""
    if not (model := configured_model()):
        message = "No language model is configured. Set OCTX_SAG_LLM_URL and OCTX_SAG_LLM_MODEL, then restart."
        raise HTTPException(503, message, {"X-Should-Retry": "false"})
    question = prepare_question(
        home,
        [message.turn() for message in asked.messages],
        assets=[asked.model.removeprefix(_ONE_ASSET)] if asked.model.startswith(_ONE_ASSET) else [],
        temperature=asked.temperature,
        max_tokens=asked.max_tokens,
        max_completion_tokens=asked.max_completion_tokens,
    )
    head = {"id": f"chatcmpl-{new_id()}", "created": int(time.time()), "model": asked.model}
    if not asked.stream:
        return JSONResponse(_completion(head, answer(question, model)))
    pieces = stream_answer(question, model)
    # Until the first piece comes, a failure can still have its own status.
    events = _chunks(head, chain([next(pieces)], pieces), asked.stream_options or StreamOptions())
    return StreamingResponse(_server_sent(events), media_type="text/event-stream")


@router.get("/models")
def list_models(home: AtHome) -> Json:
    """`octx` for all installed knowledge, and `octx/NAME` for each Installation."""
    installed = list_installations(home)
    names = [each.name for each in installed]
    assets = [each.name if names.count(each.name) == 1 else each.asset_id for each in installed]
    return {"object": "list", "data": [_model(name) for name in (_EVERYTHING, *(_ONE_ASSET + a for a in assets))]}


@router.get("/models/{name:path}")
def get_model(home: AtHome, name: str) -> Json:
    """One of those."""
    if name.startswith(_ONE_ASSET):
        get_installation(home, name.removeprefix(_ONE_ASSET))
    return _model(name)


def _model(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "octx-sag"}


def _completion(head: Json, given: Answer) -> Json:
    message = {"role": "assistant", "content": given.text, "refusal": given.refusal}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": _FINISH_REASONS[given.status]}
    body = {"object": "chat.completion", "choices": [choice], "citations": given.citations}
    return head | body | ({"usage": given.usage} if given.usage else {})


def _chunks(head: Json, pieces: Iterable[str | Answer], options: StreamOptions) -> Iterator[Json]:
    def chunk(delta: Json, finish_reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        return head | {"object": "chat.completion.chunk", "choices": [choice]}

    yield chunk({"role": "assistant", "content": ""})
    for piece in pieces:
        if isinstance(piece, str):
            yield chunk({"content": piece})
            continue
        if piece.refusal:
            yield chunk({"refusal": piece.refusal})
        yield chunk({}, _FINISH_REASONS[piece.status]) | {"citations": piece.citations}
        if options.include_usage and piece.usage:
            yield chunk({}) | {"choices": [], "usage": piece.usage}


def _server_sent(events: Iterable[Json]) -> Iterator[str]:
    try:
        for event in events:
            yield f"data: {json.dumps(event)}\n\n"
    except ProviderError as error:
        yield f"data: {json.dumps({'error': error.to_dict()})}\n\n"
    else:
        yield "data: [DONE]\n\n"
