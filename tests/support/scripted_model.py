"""A real HTTP server on loopback that plays back scripted replies. It is not a model."""

import json
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """An answer exactly as given. A body is text, an iterator of texts, or else JSON."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)
    drips: bool = False
    may_stream: bool = False  # A completion, which goes out as events if they are asked for.


def say(text):
    return {"role": "assistant", "content": text}


def call(name, /, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return say(None) | {"tool_calls": [{"id": "call_1", "type": "function", "function": function}]}


def together(*replies):
    """One reply that makes all their calls."""
    return say(None) | {"tool_calls": [each for reply in replies for each in reply["tool_calls"]]}


def propose(title="Mend it", paths=(), item=0):
    """Takes on one of whatever items are presented."""

    def reply(request):
        demand = presented_in(request)[item]
        return call("propose", demand_id=demand, title=title, plan=f"{title}.", paths=list(paths))

    reply.is_for_the_proposer = True
    return reply


def edit(path, old, new):
    return call("edit_file", path=path, old=old, new=new)


def write(path, content):
    return call("write_file", path=path, content=content)


def finish(summary="Done.", **more):
    return call("finish", summary=summary, **more)


def give_up(reason="It cannot be done.", **more):
    return call("give_up", reason=reason, **more)


def offers(request, tool):
    return any(each["function"]["name"] == tool for each in request.get("tools", []))


def presented_in(request):
    return re.findall(r"^## ([a-z-]+-[0-9a-f]{12})$", request["messages"][1]["content"], re.M)


def completion(message, request, finish_reason="stop", **fields):
    usage = {
        "prompt_tokens": len(json.dumps(request)) // 4,
        "completion_tokens": len(json.dumps(message)) // 4,
    }
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    body = {"model": request["model"], "choices": [choice], "usage": usage} | fields
    return Raw(200, body, may_stream="choices" not in fields)


def events(*chunks):
    return "".join(f"data: {json.dumps(each, ensure_ascii=False)}\n\n" for each in chunks)


def delta(finish_reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


def as_stream(body, size=200):
    """As OpenAI sends it: texts and arguments in pieces, and the usage in a chunk of its own."""

    def pieces(text):
        return [text[start : start + size] for start in range(0, len(text), size)] or [""]

    chunks, choice = [], body["choices"][0]
    for key, value in choice["message"].items():
        if key != "tool_calls":
            is_text = key != "role" and isinstance(value, str)
            chunks += [delta(**{key: each}) for each in (pieces(value) if is_text else [value])]
    for index, made in enumerate(choice["message"].get("tool_calls") or []):
        arguments = made["function"].get("arguments", "")
        parts = [made | {"function": made["function"] | {"arguments": ""}}]
        written = pieces(arguments) if isinstance(arguments, str) else [arguments]
        parts += [{"function": {"arguments": each}} for each in written]
        chunks += [delta(tool_calls=[part | {"index": index}]) for part in parts]
    chunks += [delta(choice.get("finish_reason")), body | {"choices": []}]
    text = events(*({"model": body.get("model")} | chunk for chunk in chunks))
    return f": waiting\n\n{text}data: [DONE]\n\n".encode(errors="backslashreplace").decode()


class ScriptedModel:
    """A reply is a message, a `Raw`, or a function from the request to one of those."""

    def __init__(self, port=0):
        self.replies = []
        self.requests = []
        self.headers = []
        self.paths = []
        self.stopping = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def will(self, *replies):
        self.replies = list(replies)

    def heard(self):
        """The last message of each request: what the harness answered to the reply before."""
        return [request["messages"][-1]["content"] for request in self.requests]

    def answer(self, request):
        self.requests.append(request)
        if self.replies and offers(request, "give_up") and len(request["messages"]) == 2:
            self._pass_over_the_proposer()
        if not self.replies:
            return Raw(400, {"error": {"message": "the script has no more replies"}})
        reply = self.replies.pop(0)
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Raw) else completion(reply, request)

    def _pass_over_the_proposer(self):
        """So that one script serves whether or not the proposer is skipped."""
        first = self.replies[0]
        if hasattr(first, "is_for_the_proposer"):
            del self.replies[0]
        for made in first.get("tool_calls", []) if isinstance(first, dict) else []:
            if made["function"]["name"] == "decline":
                self.replies[0] = give_up(json.loads(made["function"]["arguments"])["reason"])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        model.headers.append(dict(self.headers))
        model.paths.append(self.path)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        raw = model.answer(request)
        if raw.may_stream and request.get("stream"):
            raw = Raw(200, as_stream(raw.body), {"Content-Type": "text/event-stream"})
        try:
            self.send_response(raw.status)
            for name, value in raw.headers.items():
                self.send_header(name, value)
            self.end_headers()
            while raw.drips and not model.stopping.wait(0.1):
                self.wfile.write(b" ")
            if isinstance(raw.body, Iterator):
                self.wfile.writelines(piece.encode() for piece in raw.body)
            else:
                text = raw.body if isinstance(raw.body, str) else json.dumps(raw.body)
                self.wfile.write(text.encode())
        except ConnectionError:
            pass  # The client gave up, or was killed, as the test meant it to.

    def log_message(self, *_):
        pass
