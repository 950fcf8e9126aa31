"""A mock provider on loopback that speaks both protocols.

with CloudServer() as server:
    server.script(RATE_LIMIT, Answer("Paris.", end="cut"))  # One step a request; then `server.default`.
    model = CloudModel(server.provider("anthropic"), "key")  # Or: os.environ | server.environment()
    ...
    assert "secret" not in server.wire
"""

import json
import re
from dataclasses import dataclass, field

from models.cloud.provider import Provider
from tests.support.loopback import LoopbackServer

KEY = "sk-test-4f9a1c7e2b8d6035"


@dataclass(frozen=True)
class Answer:
    text: str = "The cloud's answer."
    end: str = "done"  # Or "cut", "stall", "error", "refusal" or "length".
    usage: tuple | None = (120, 7)
    thinking: str = ""


@dataclass(frozen=True)
class Failure:
    status: int
    error: dict | bytes = field(default_factory=dict)  # Bytes are sent as they are.
    headers: dict = field(default_factory=dict)


REFUSED_KEY = Failure(401, {"type": "authentication_error", "message": f"Incorrect key: {KEY}"})
NO_BALANCE = Failure(429, {"type": "insufficient_quota", "message": "Quota exceeded."})
RATE_LIMIT = Failure(429, {"type": "rate_limit_error", "message": "Slow down."}, {"retry-after-ms": 1})
OVERLOADED = Failure(529, {"type": "overloaded_error", "message": "Overloaded."}, {"retry-after-ms": 1})
CUT = Answer("The cloud began", end="cut")
REFUSAL = Answer("", end="refusal")
STALL = Answer("", end="stall")
SILENCE = "not even a status line"
STREAM_ERROR = {"type": "overloaded_error", "message": "Overloaded."}


class CloudServer(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.url = f"{self.origin}/v1"
        self.default = Answer()
        self.models = ["mock-large", "mock-small"]
        self._steps = []

    def script(self, *steps):
        """A step may also be a function from the Request to a step."""
        self._steps += steps

    def provider(self, api="openai", model="mock-large"):
        return Provider(api, self.url, model)

    def environment(self, api="openai"):
        values = {"API": api, "URL": self.url, "MODEL": "mock-large", "KEY": KEY}
        return {f"CITEWELL_CLOUD_{name}": value for name, value in values.items()}

    @property
    def wire(self):
        """All that was ever sent here, both raw and with JSON's escapes undone."""
        return "\n".join(
            f"{request.path} {request.headers} {request.body.decode()} {request.body and request.json}"
            for request in self.requests
        )

    def answer(self, request, connection):
        step = self._steps.pop(0) if self._steps else self.default
        step = step(request) if callable(step) else step
        if step is SILENCE:
            connection.stall()
        elif isinstance(step, Failure):
            body = step.error if isinstance(step.error, bytes) else {"error": step.error}
            connection.whole(step.status, body, step.headers)
        elif request.path.startswith("/v1/models"):
            connection.whole(200, self._model_page(request))
        else:
            connection.begin(200, {"content-type": "text/event-stream"})
            connection.wfile.write(b": keep-alive\n\n")
            for event in (_anthropic if request.path == "/v1/messages" else _openai)(step):
                name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
                data = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
                connection.wfile.write(f"{name}data: {data}\n\n".encode())
            if step.end == "stall":
                connection.stall()

    def _model_page(self, request):
        if "anthropic-version" not in request.headers:
            return {"data": [{"id": name} for name in self.models]}
        after = request.path.partition("after_id=")[2]
        page = self.models[self.models.index(after) + 1 if after else 0 :][:20]
        more = page[-1] != self.models[-1]
        return {"data": [{"id": name} for name in page], "has_more": more, "last_id": page[-1]}


def _words(text):
    return re.findall(r"\s*\S+|\s+", text)


def _openai(answer):
    def chunk(finish_reason=None, **delta):
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}], "usage": None}

    yield chunk(role="assistant", content=None)
    yield from (chunk(reasoning_content=word) for word in _words(answer.thinking))
    yield from (chunk(content=word) for word in _words(answer.text))
    if answer.end == "error":
        yield {"error": STREAM_ERROR}
    if answer.end in ("cut", "stall", "error"):
        return
    if answer.end == "refusal":
        yield chunk(refusal="No.")
    yield chunk("length" if answer.end == "length" else "stop")
    if answer.usage:
        read, written = answer.usage
        yield {"choices": [], "usage": {"prompt_tokens": read, "completion_tokens": written}}
    yield "[DONE]"


def _anthropic(answer):
    def block(**delta):
        return {"type": "content_block_delta", "index": 0, "delta": delta}

    read, written = answer.usage or (None, None)
    yield {"type": "message_start", "message": {"usage": {"input_tokens": read, "output_tokens": 1}}}
    yield {"type": "ping"}
    yield from (block(type="thinking_delta", thinking=word) for word in _words(answer.thinking))
    yield from (block(type="text_delta", text=word) for word in _words(answer.text))
    if answer.end == "error":
        yield {"type": "error", "error": STREAM_ERROR}
    if answer.end in ("cut", "stall", "error"):
        return
    reason = {"done": "end_turn", "length": "max_tokens", "refusal": "refusal"}[answer.end]
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": written}}
    yield {"type": "message_stop"}
