"""A Claude Code session: `~/.claude/projects/PROJECT/SESSION.jsonl`.

A record of the type `user` is whatever went to the model in the user's turn: tool results, skills, hooks' output and
summaries as well as the person's words.
"""

from collections.abc import Iterator

from octx.logs.messages import Part, Record, Said, as_record, as_text, texts_of, tool_call, tool_result
from octx.logs.typed import typed_words

# In a side chain, the user's turn is written by the agent that started it. A plan was written by the model.
_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isSidechain", "isSynthetic", "planContent")


def recognises(record: Record) -> bool:
    """Whether only this format has such a record."""
    return (
        record.get("type") in ("user", "assistant") and as_record(record.get("message")).get("role") == record["type"]
    )


class Reader:
    """Reads the records of one session, in order."""

    def __init__(self, records: list[Record]) -> None:
        self.id = next((each["sessionId"] for each in records if "sessionId" in each), "")
        titles = (each.get("customTitle") or each.get("aiTitle") for each in reversed(records))
        self.title = next(filter(None, titles), "")
        self._seen: set[str] = set()
        self._tools: dict[str, str] = {}

    def parts(self, record: Record) -> Iterator[Part]:
        """What one record says. The session's own bookkeeping says nothing."""
        # Resuming a session can write earlier records again.
        if uuid := as_text(record.get("uuid")):
            if uuid in self._seen:
                return
            self._seen.add(uuid)
        time = as_text(record.get("timestamp")) or None
        message, attachment = as_record(record.get("message")), as_record(record.get("attachment"))
        if record.get("type") in ("user", "assistant"):
            yield from self._turn(record, message.get("content"), time)
        elif attachment.get("type") == "queued_command":
            # Typed while a tool was running.
            is_prompt = attachment.get("commandMode", "prompt") == "prompt"
            yield from _user(record | attachment, texts_of(attachment.get("prompt")) if is_prompt else [], time)

    def _turn(self, record: Record, content: object, time: str | None) -> Iterator[Part]:
        if texts := texts_of(content):
            if record["type"] == "user":
                yield from _user(record, texts, time)
            elif record.get("isApiErrorMessage") or record["message"].get("model") == "<synthetic>":
                yield "injected"
            else:
                yield Said("assistant", "\n\n".join(texts), time)
        yield from other_blocks(content, self._tools, time)


def other_blocks(content: object, tools: dict[str, str], time: str | None) -> Iterator[Part]:
    """The blocks of an Anthropic message that are not text. `tools` gathers the name of each call, by its ID."""
    for block in content if isinstance(content, list) else ():
        match as_record(block).get("type"):
            case "tool_use" | "server_tool_use":
                tools[as_text(block.get("id"))] = name = as_text(block.get("name"))
                yield tool_call(name, block.get("input"), time)
            case "tool_result":
                name = tools.get(as_text(block.get("tool_use_id")), "")
                yield tool_result(name, block.get("content"), time, failed=bool(block.get("is_error")))
            case "thinking" | "redacted_thinking":
                yield "reasoning"
            case _ if not texts_of([block]):
                yield "no_text"


def _user(record: Record, texts: list[str], time: str | None) -> Iterator[Part]:
    is_human = as_record(record.get("origin")).get("kind", "human") == "human"
    if not texts or not is_human or any(record.get(flag) for flag in _NOT_TYPED):
        yield "injected"
        return
    words = []
    for text in map(str.strip, texts):
        if text.startswith("<bash-input>"):
            yield tool_call("the user's shell", _inside("bash-input", text), time)
        elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
            yield tool_result("The user's shell", [_inside("bash-stdout", text), _inside("bash-stderr", text)], time)
        else:
            typed = _command(text) if text.startswith("<command-") else typed_words(text)
            if typed:
                words.append(typed)
            else:
                yield "injected"
    if words:
        yield Said("user", "\n\n".join(words), time)


def _command(text: str) -> str:
    """A slash command as it was typed. One with no arguments, such as /clear, says nothing."""
    arguments = _inside("command-args", text)
    return f"{_inside('command-name', text)} {arguments}" if arguments else ""


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
