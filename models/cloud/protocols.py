"""How the OpenAI and Anthropic protocols spell a request, and what their events mean."""

import json
import re
from dataclasses import dataclass
from typing import Any

from models.cloud.provider import Provider
from models.language.interface import Prompt, Turn, encodable

# These count hidden reasoning against the reply's limit, so they get room for it.
REASONS = re.compile(r"\b(gpt-([5-9]|oss)|o[1-9]|r1|qwq|qwen3|gemini)|reason|think", re.IGNORECASE)
REASONING_TOKENS = 4096
MOST_TOKENS = 10**8  # A larger count is no count, and the estimate stands in.
REJECTS_MAX_TOKENS = re.compile(r"gpt-[5-9]|o[1-9]")


@dataclass
class Progress:
    """What a stream's events have said so far."""

    began: bool = False
    ended: bool = False
    refused: bool = False
    out_of_tokens: bool = False
    error: Any = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class OpenAI:
    path = "chat/completions"
    models_path = "models"

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def body(self, provider: Provider, prompt: Prompt) -> dict[str, Any]:
        # No temperature: the newest models of both protocols reject one.
        is_openai = provider.host == "api.openai.com" or REJECTS_MAX_TOKENS.match(provider.model)
        room = REASONING_TOKENS if REASONS.search(provider.model) else 0
        body = {
            "model": provider.model,
            "messages": _messages(prompt),
            "max_completion_tokens" if is_openai else "max_tokens": prompt.max_tokens + room,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if provider.host == "api.deepseek.com":
            body["thinking"] = {"type": "disabled"}
        return body

    def read(self, data: str, progress: Progress) -> str:
        if data.startswith("[DONE]"):
            progress.ended = True
            return ""
        event = json.loads(data)
        progress.error = event.get("error")
        if usage := event.get("usage"):
            progress.input_tokens = _count(usage, "prompt_tokens")
            progress.output_tokens = _count(usage, "completion_tokens")
        choice = (event.get("choices") or [{}])[0]
        delta = choice.get("delta") or {}
        progress.refused |= bool(delta.get("refusal")) or choice.get("finish_reason") == "content_filter"
        progress.out_of_tokens |= choice.get("finish_reason") == "length"
        return delta.get("content") or ""


class Anthropic:
    path = "messages"
    models_path = "models?limit=1000"

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def body(self, provider: Provider, prompt: Prompt) -> dict[str, Any]:
        messages = _messages(prompt)
        system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
        return {
            "model": provider.model,
            **({"system": system} if system else {}),
            "messages": [message for message in messages if message["role"] != "system"],
            "max_tokens": prompt.max_tokens,
            "stream": True,
        }

    def read(self, data: str, progress: Progress) -> str:
        event = json.loads(data)
        kind, delta = event.get("type"), event.get("delta") or {}
        progress.error = event.get("error")
        progress.ended = kind == "message_stop"
        usage = (event.get("message") or event).get("usage") or {}
        if (fresh := _count(usage, "input_tokens")) is not None:
            cached = (_count(usage, f"cache_{use}_input_tokens") or 0 for use in ("read", "creation"))
            progress.input_tokens = fresh + sum(cached)
        if kind == "message_delta":
            progress.output_tokens = _count(usage, "output_tokens")
            progress.refused |= delta.get("stop_reason") == "refusal"
            progress.out_of_tokens |= delta.get("stop_reason") == "max_tokens"
        return delta["text"] if delta.get("type") == "text_delta" else ""


PROTOCOLS: dict[str, OpenAI | Anthropic] = {"openai": OpenAI(), "anthropic": Anthropic()}


def _messages(prompt: Prompt) -> list[dict[str, str]]:
    turns = (*prompt.prefix, Turn("user", prompt.message))
    return [{"role": turn.role, "content": encodable(turn.text)} for turn in turns]


def _count(usage: dict[str, Any], name: str) -> int | None:
    value = usage.get(name)
    return value if isinstance(value, int) and 0 <= value <= MOST_TOKENS else None
