"""Read the conversations extension."""

from octx.errors import OctxFormatError
from octx.format import schemas
from octx.format.extensions import CONVERSATION_INDEX, CONVERSATION_MESSAGES
from octx.format.strict_json import Record
from octx.package import OctxPackage


def extract(package: OctxPackage) -> list[Record]:
    """The conversations, in the form that `create_octx` takes.

    Raises:
        OctxFormatError: The index is malformed or disagrees with the messages. Validation does not look at this.
    """
    listed = set(package.files)
    if CONVERSATION_INDEX not in listed:
        return []
    conversations = []
    for line, entry in enumerate(package.iter_jsonl(CONVERSATION_INDEX), 1):
        if first_problem := next(schemas.problems("conversation", entry), None):
            _, problem = first_problem
            raise _invalid(problem, line)
        if (path := CONVERSATION_MESSAGES + entry["message_file"]) not in listed:
            raise _invalid(f"the manifest does not list {path}", line)
        messages = list(package.iter_jsonl(path))
        if len(messages) != entry["message_count"]:
            raise _invalid(f"{path} holds {len(messages)} messages, not {entry['message_count']}", line)
        conversation = {"conversation_id": entry["id"], "name": entry["name"], "messages": messages}
        if "source" in entry:
            conversation["source"] = entry["source"]
        conversations.append(conversation)
    return conversations


def _invalid(problem: str, line: int) -> OctxFormatError:
    return OctxFormatError(problem, code="OCTX_CONVERSATION_INVALID", path=CONVERSATION_INDEX, line=line)
