"""A model endpoint on loopback that makes the tool calls it is given, one a turn, then stops.

It speaks just enough of Anthropic's Messages API and OpenAI's Responses API for Claude Code and
Codex, and plays the rater. As a proxy it refuses everything, which keeps a harness from reaching
any other host.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
# A tool's name, and its arguments or, for a free-form tool, its text.
ToolCall = tuple[str, Json | str]


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls: list[ToolCall] = []
        self.requests: list[Json] = []
        self.verdict: Json = {}

    def heard(self) -> str:
        """All that the harness has sent to the model."""
        return json.dumps(self.requests)


@contextmanager
def scripted_model() -> Iterator[ScriptedModel]:
    with ScriptedModel() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        route = self.path.partition("?")[0]
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if route == "/v1/chat/completions":
            message = {"role": "assistant", "content": json.dumps(self.server.verdict)}
            self.reply("application/json", json.dumps({"choices": [{"message": message}]}))
            return
        if route == "/v1/messages" and "<severity>" in json.dumps(request["messages"]):
            # Claude Code's auto mode has a call graded, and refuses it if the grade is high.
            content = [{"type": "text", "text": "<severity>90</severity>"}]
            usage = {"input_tokens": 1, "output_tokens": 1}
            graded = {"type": "message", "role": "assistant", "content": content, "usage": usage}
            self.reply("application/json", json.dumps(graded | {"stop_reason": "end_turn"}))
            return
        speak = {"/v1/messages": message_events, "/v1/responses": response_events}.get(route)
        if speak is None:
            self.send_error(404)
            return
        self.server.requests.append(request)
        # Side requests, such as for a title, offer no tools or want their answer in a set format.
        is_side = not offers_tools(request) or "format" in request.get("text", {})
        is_turn = self.server.calls and not is_side
        call = self.server.calls.pop(0) if is_turn else None
        events = speak(call, f"call_{len(self.server.requests)}")
        stream = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.reply("text/event-stream", "".join(stream))

    def reply(self, content_type: str, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def offers_tools(request: Json) -> bool:
    """Codex lists the tools of its newer models among the input."""
    return any(part.get("tools") for part in [request, *request.get("input", [])])


def message_events(call: ToolCall | None, call_id: str) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{call_id}", "role": "assistant", "model": "scripted", "content": []}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "type": "message", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def response_events(call: ToolCall | None, call_id: str) -> list[Json]:
    item: Json
    match call:
        case (name, str(text)):
            item = {"type": "custom_tool_call", "call_id": call_id, "name": name, "input": text}
        case (name, args):
            namespace, _, name = name.rpartition(".")
            item = {"type": "function_call", "call_id": call_id, "name": name}
            item["namespace"] = namespace or None
            item["arguments"] = json.dumps(args)
        case None:
            content = [{"type": "output_text", "text": "Done."}]
            item = {"type": "message", "role": "assistant", "content": content}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id}},
    ]
