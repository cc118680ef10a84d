"""A scriptable OpenAI-compatible server on loopback: chat, streamed chat and embeddings.

    with StubServer() as stub:
        stub.script("first answer", Reply(status=429), Reply(hang=True))  # one for each call, in order
        stub.default = lambda call: call.prompt.upper()                   # once the script has run out
        ...run the product with stub.llm_environment...
        assert len(stub.chat_calls) == 3

A reply is a `Reply`, a text, a dict (sent as JSON text), or a function from the `Call` to one of those.
"""

import json
import re
import threading
import zlib
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DIMENSIONS = 64
_USAGE = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}


@dataclass
class Reply:
    text: str | None = ""
    refusal: str | None = None
    finish_reason: str | None = "stop"  # "length" is a cut-off answer
    status: int = 200  # any other sends `text` as an error
    headers: dict = field(default_factory=dict)
    body: bytes | None = None  # sent as it is, in place of a well-formed body
    hang: bool = False  # wait for `release()` before answering
    drop: bool = False  # close the connection without answering
    trickle: bool = False  # send a space now and then, and never the body


@dataclass
class Call:
    path: str
    headers: dict  # names in lower case
    body: dict
    query: str = ""

    @property
    def prompt(self):
        """The last message's text."""
        return self.body["messages"][-1]["content"]


def bag_of_words(text):
    """The stub's embedding: texts that share words are near each other."""
    vector = [0.0] * DIMENSIONS
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return vector


class StubServer:
    def __init__(self):
        self.calls = []
        self.default = "OK"
        self.default_embedding = Reply()  # the same for embedding calls
        self.embed = bag_of_words
        self._scripts = {"completions": deque(), "embeddings": deque()}
        self._arrived = threading.Condition()
        self._released = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.llm_environment = {"OCTX_SAG_LLM_URL": self.url, "OCTX_SAG_LLM_MODEL": "stub-chat"}
        self.embed_environment = {"OCTX_SAG_EMBED_URL": self.url, "OCTX_SAG_EMBED_MODEL": "stub-embed"}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies):
        """Queue the replies to the next chat calls."""
        self._scripts["completions"].extend(replies)

    def script_embeddings(self, *replies):
        """Queue the replies to the next embedding calls. A plain `Reply()` embeds as usual."""
        self._scripts["embeddings"].extend(replies)

    @property
    def chat_calls(self):
        return [call for call in self.calls if call.path.endswith("/chat/completions")]

    @property
    def embedded(self):
        """Every text sent for embedding."""
        return [text for call in self.calls if call.path.endswith("/embeddings") for text in call.body["input"]]

    def wait_for_calls(self, count, timeout=60):
        """Block until `count` calls have arrived, answered or not."""
        with self._arrived:
            assert self._arrived.wait_for(lambda: len(self.calls) >= count, timeout), f"{len(self.calls)} calls came"

    def release(self):
        """Let every hanging call, now and later, answer."""
        self._released.set()

    def _reply_to(self, call):
        kind = call.path.rpartition("/")[2]
        with self._arrived:
            self.calls.append(call)
            script = self._scripts[kind]
            reply = script.popleft() if script else self.default if kind == "completions" else self.default_embedding
            self._arrived.notify_all()
        if callable(reply):
            reply = reply(call)
        if not isinstance(reply, Reply):
            reply = Reply(reply if isinstance(reply, str) else json.dumps(reply))
        if reply.hang:
            self._released.wait()
        return reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path, _, query = self.path.partition("?")
        call = Call(path, {name.lower(): value for name, value in self.headers.items()}, request, query)
        reply = self.server.stub._reply_to(call)
        if reply.drop:
            return
        streamed = request.get("stream") and reply.status == 200
        body = reply.body
        if body is None:
            body = (_events(request, reply) if streamed else json.dumps(self._answer(request, reply))).encode()
        headers = {"Content-Type": "text/event-stream" if streamed else "application/json", "Content-Length": len(body)}
        if reply.trickle:
            headers["Content-Length"] = 10**9
        with suppress(ConnectionError):  # the client timed out, or was killed
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            while reply.trickle and not self.server.stub._released.wait(0.02):
                self.wfile.write(b" ")
            self.wfile.write(body)

    def _answer(self, request, reply):
        if reply.status != 200:
            return {"error": {"message": reply.text or "scripted failure", "type": "stub_error"}}
        if "input" in request:
            vectors = enumerate(map(self.server.stub.embed, request["input"]))
            data = [{"object": "embedding", "index": index, "embedding": vector} for index, vector in vectors]
            return {"object": "list", "model": request["model"], "data": data, "usage": _USAGE}
        message = {"role": "assistant", "content": None if reply.refusal else reply.text, "refusal": reply.refusal}
        return _completion(request, "chat.completion", {"message": message}, reply.finish_reason) | {"usage": _USAGE}

    def log_message(self, *_):
        pass


def _completion(request, kind, choice, finish_reason):
    choices = [{"index": 0, "finish_reason": finish_reason, **choice}]
    return {"id": "chatcmpl-stub", "object": kind, "created": 0, "model": request["model"], "choices": choices}


def _events(request, reply):
    deltas = [{"role": "assistant", "refusal": reply.refusal}]
    deltas += [{"content": word} for word in re.findall(r"\S+\s*|\s+", reply.text or "")]
    events = [_completion(request, "chat.completion.chunk", {"delta": delta}, None) for delta in deltas]
    events.append(_completion(request, "chat.completion.chunk", {"delta": {}}, reply.finish_reason) | {"usage": _USAGE})
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
