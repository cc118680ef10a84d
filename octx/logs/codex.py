"""A Codex session: `~/.codex/sessions/YEAR/MONTH/DAY/rollout-*.jsonl`.

Each message is written twice: as a `response_item`, which is what the model saw, and as an `event_msg`, which is what
the person saw. So the user's words come from the events, and all else from the items, wherever the log has both.
"""

from collections.abc import Iterator

from octx.logs.messages import Part, Record, Said, as_record, as_text, decoded, texts_of, tool_call, tool_result
from octx.logs.typed import typed_words


def recognises(record: Record) -> bool:
    """Whether only this format has such a record. The first releases wrote bare items, between `state` records."""
    is_wrapped = record.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in record
    return is_wrapped or record.get("record_type") == "state"


class Reader:
    """Reads the records of one session, in order."""

    def __init__(self, records: list[Record]) -> None:
        meta = as_record(next((each.get("payload") for each in records if each.get("type") == "session_meta"), None))
        self.id, self.title = meta.get("id"), ""
        self._is_subagent = "subagent" in as_record(meta.get("source"))
        self._has_user_events = any(_event(each)[0] == "user" for each in records)
        self._has_assistant_items = any(_item(each).get("role") == "assistant" for each in records)
        self._tools: dict[str, str] = {}

    def parts(self, record: Record) -> Iterator[Part]:
        """What one record says. The session's own bookkeeping says nothing."""
        time = as_text(record.get("timestamp")) or None
        role, texts = _event(record)
        if role == "user":
            yield self._user(texts, time)
        elif role == "assistant" and not self._has_assistant_items:
            yield Said(role, "\n\n".join(texts), time)
        elif record.get("type") == "compacted":
            yield "injected"
        else:
            yield from self._from_item(_item(record), time)

    def _from_item(self, item: Record, time: str | None) -> Iterator[Part]:
        kind, call = as_text(item.get("type")), as_text(item.get("call_id"))
        if kind == "message":
            yield from self._message(item.get("role"), texts_of(item.get("content")), time)
        elif kind == "reasoning":
            yield "reasoning"
        elif kind.endswith("_call"):
            self._tools[call] = name = as_text(item.get("name")) or kind.removesuffix("_call")
            yield tool_call(name, item.get("arguments") or item.get("input") or item.get("action") or {}, time)
        elif kind.endswith("_call_output"):
            yield _result(self._tools.get(call, ""), item.get("output"), time)

    def _message(self, role: object, texts: list[str], time: str | None) -> Iterator[Part]:
        if role == "assistant":
            yield Said("assistant", "\n\n".join(texts), time)
        elif role != "user" or not any(map(typed_words, texts)):
            yield "injected"
        elif not self._has_user_events:
            yield self._user(texts, time)

    def _user(self, texts: list[str], time: str | None) -> Part:
        words = "\n\n".join(filter(None, map(typed_words, texts)))
        return Said("user", words, time) if words and not self._is_subagent else "injected"


def _item(record: Record) -> Record:
    if "payload" not in record:
        return record
    return as_record(record["payload"]) if record.get("type") == "response_item" else {}


def _event(record: Record) -> tuple[str | None, list[str]]:
    """Who spoke in an event, and their words. Newer releases write `item_completed` in place of the first two."""
    match record.get("payload") if record.get("type") == "event_msg" else None:
        case {"type": "user_message", "message": content} | {
            "type": "item_completed",
            "item": {"type": "UserMessage", "content": content},
        }:
            return "user", texts_of(content)
        case {"type": "agent_message", "message": content} | {
            "type": "item_completed",
            "item": {"type": "AgentMessage", "content": content},
        }:
            return "assistant", texts_of(content)
    return None, []


def _result(name: str, output: object, time: str | None) -> Part:
    match decoded(output):
        case {"output": text, "metadata": {"exit_code": code}}:
            return tool_result(name, text, time, failed=code != 0)
        case {"content": text, "success": success}:
            return tool_result(name, text, time, failed=success is False)
    return tool_result(name, output, time)
