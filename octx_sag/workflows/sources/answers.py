"""Get a model's answer, from an endpoint or otherwise, and archive it before anything reads it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from octx_sag.errors import Refused, SagError
from octx_sag.providers.chat import ChatModel, ChatRequest, Executor, Outcome, configured_model, json_answer
from octx_sag.storage import calls
from octx_sag.storage.home import Home

HANDED_IN = "handed in"
SCRIPTED = "scripted demonstration"
MAX_ANSWER_BYTES = 4 * 1024 * 1024


@dataclass(frozen=True)
class Scripted:
    """An `Executor` that asks no model: `answer` gives the text. Records show `model` as who answered."""

    answer: Callable[[ChatRequest], str]
    model: str = SCRIPTED

    def execute(self, request: ChatRequest) -> Outcome:
        """The scripted answer, as a completed call."""
        return Outcome("completed", self.answer(request))


def handed_in(text: str, model: str) -> Scripted:
    """An answer that a person got elsewhere.

    Raises:
        Refused: It is too long.
    """
    if len(text.encode(errors="replace")) > MAX_ANSWER_BYTES:
        raise Refused(f"The answer is larger than {MAX_ANSWER_BYTES // 2**20} MiB.")
    return Scripted(lambda _: text, model)


def chosen_executor(executor: Executor | None) -> Executor:
    """`executor`, else the configured model.

    Raises:
        SagError: There is neither.
    """
    if chosen := executor or configured_model():
        return chosen
    raise SagError("No language model is configured. Set OCTX_SAG_LLM_URL and OCTX_SAG_LLM_MODEL.")


def patient_executor(executor: Executor | None) -> Executor:
    """Like `chosen_executor`, but an endpoint's rate limit is waited out: a request that it turns away has not run."""
    chosen = chosen_executor(executor)
    return chosen.patiently() if isinstance(chosen, ChatModel) else chosen


def as_prompt(request: ChatRequest) -> str:
    """A request as one text, to paste into an assistant."""
    return "\n\n".join(message["content"] for message in request.messages)


def send(home: Home, call_id: str, executor: Executor) -> Outcome:
    """Send a stored request that `calls.spend` has just granted, and commit its outcome."""
    with home.read() as db:
        request = calls.load_call(db, call_id).request
    outcome = executor.execute(request)
    with home.write() as db:
        calls.archive(db, call_id, outcome)
    return outcome


def decoded(outcome: Outcome, keys: Collection[str]) -> Any:
    """The JSON in a whole answer. Among other words, it is the object that has one of `keys`.

    Raises:
        Refused: There is no whole answer, or it is not JSON.
    """
    if outcome.status != "completed":
        raise Refused(f"The model gave no whole answer: {outcome.describe()}.")
    try:
        return json_answer(outcome.text or "", keys)
    except ValueError as error:
        raise Refused(f"The answer is not one JSON value: {error}.") from None
