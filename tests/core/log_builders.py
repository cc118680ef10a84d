"""Logs and exports in the shapes that their tools write."""

import io
import json
import zipfile


def lines(*records):
    return "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in records).encode()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in files.items():
            archive.writestr(name, json.dumps(value))
    return packed.getvalue()


def claude(role, content, **fields):
    return {"type": role, "sessionId": "s1", "message": {"role": role, "content": content}, **fields}


def text(words):
    return {"type": "text", "text": words}


def claude_tool(name, arguments, output, **fields):
    """The two records of one call."""
    return (
        claude("assistant", [{"type": "tool_use", "id": name, "name": name, "input": arguments}]),
        claude("user", [{"type": "tool_result", "tool_use_id": name, "content": output, **fields}]),
    )


def codex(kind, **payload):
    return {"timestamp": "2026-05-01T10:00:00Z", "type": kind, "payload": payload}


def codex_message(role, words):
    return codex("response_item", type="message", role=role, content=[{"type": "input_text", "text": words}])


def chatgpt_message(role, words, kind="text", **fields):
    content = {"content_type": kind, "parts": [words]}
    return {"author": {"role": role}, "create_time": 1777629600.5, "content": content, **fields}


def chatgpt(title, *messages):
    """A conversation with one branch, whose nodes are n1, n2 and so on."""
    mapping = {"n0": {"parent": None, "message": None}}
    mapping |= {f"n{at}": {"parent": f"n{at - 1}", "message": each} for at, each in enumerate(messages, 1)}
    identity = title.lower().replace(" ", "-")
    return {"conversation_id": identity, "title": title, "current_node": f"n{len(messages)}", "mapping": mapping}


def slack(user, words, second, **fields):
    return {"type": "message", "user": user, "text": words, "ts": f"{1777629600 + second}.000100", **fields}


SLACK_EXPORT = {
    "users.json": [{"id": "U1", "name": "ops", "profile": {"real_name": "On-call"}}, {"id": "U2", "name": "dev"}],
    "channels.json": [{"id": "C1", "name": "builds"}],
    "builds/2026-05-01.json": [
        slack("U2", "<@U2> has joined the channel", 0, subtype="channel_join"),
        slack("U1", "<@U2> is 1 &lt; 2 &amp;&amp; <https://example.com/a|the build> slow?", 1),
        slack("U1", "Lunch?", 2),
    ],
    "builds/2026-05-02.json": [slack("U2", "The cache is off.", 90_000, thread_ts="1777629601.000100")],
    "alerts/2026-05-01.json": [slack("", "", 3, bot_id="B1", username="CI", attachments=[{"fallback": "Red."}])],
}
