"""A scripted reply, and its server-sent events in the two formats that the host's versions read."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Any = field(default_factory=dict)
    chunk: int | None = None
    """Stream the arguments' JSON in pieces of this length."""

    def pieces(self) -> list[str]:
        text = json.dumps(self.arguments, ensure_ascii=self.chunk is None)
        size = self.chunk or len(text)
        return [text[start : start + size] for start in range(0, len(text), size)]


@dataclass(frozen=True)
class Reply:
    """`text` and `reasoning` are one string, or the chunks to stream."""

    text: Iterable[str] = ""
    reasoning: Iterable[str] = ""
    calls: Sequence[ToolCall] = ()
    input_tokens: int = 1000
    output_tokens: int = 50
    cache_tokens: int = 0
    broken: bool = False
    """End with a server's error, so that the host tries the request again."""


def call(name: str, /, **arguments: object) -> Reply:
    """A reply that makes one tool call."""
    return Reply(calls=[ToolCall(name, arguments)])


def messages_events(reply: Reply) -> Iterator[str]:
    def event(kind: str, **data: object) -> str:
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"

    usage = {"input_tokens": reply.input_tokens, "cache_read_input_tokens": reply.cache_tokens, "output_tokens": 0}
    yield event("message_start", message={"id": uuid4().hex, "role": "assistant", "content": [], "usage": usage})
    for index, (block, deltas) in enumerate(_blocks(reply)):
        yield event("content_block_start", index=index, content_block=block)
        for delta in deltas:
            yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    if reply.broken:
        yield event("error", error={"type": "overloaded_error", "message": "Overloaded"})
        return
    ending = {"stop_reason": "tool_use" if reply.calls else "end_turn"}
    yield event("message_delta", delta=ending, usage={"output_tokens": reply.output_tokens})
    yield event("message_stop")


def chat_completion_events(reply: Reply) -> Iterator[str]:
    def event(delta: object, finish: str | None = None, **extra: object) -> str:
        return f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta, 'finish_reason': finish}], **extra})}\n\n"

    for key, text in (("reasoning_content", reply.reasoning), ("content", reply.text)):
        for chunk in _chunks(text):
            yield event({key: chunk})
    for index, made in enumerate(reply.calls):
        first, *rest = made.pieces()
        function = {"name": made.name, "arguments": first}
        yield event({"tool_calls": [{"index": index, "id": _call_id(), "type": "function", "function": function}]})
        for piece in rest:
            yield event({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    if reply.broken:
        return
    usage = {
        "prompt_tokens": reply.input_tokens + reply.cache_tokens,
        "prompt_cache_hit_tokens": reply.cache_tokens,
        "completion_tokens": reply.output_tokens,
    }
    yield event({}, "tool_calls" if reply.calls else "stop", usage=usage)
    yield "data: [DONE]\n\n"


def _blocks(reply: Reply) -> Iterator[tuple[dict[str, Any], Iterable[dict[str, str]]]]:
    for kind, text in (("thinking", reply.reasoning), ("text", reply.text)):
        if text:
            yield {"type": kind, kind: ""}, _deltas(kind, text)
    for made in reply.calls:
        block = {"type": "tool_use", "id": _call_id(), "name": made.name, "input": {}}
        yield block, ({"type": "input_json_delta", "partial_json": piece} for piece in made.pieces())


def _deltas(kind: str, text: Iterable[str]) -> Iterator[dict[str, str]]:
    return ({"type": f"{kind}_delta", kind: chunk} for chunk in _chunks(text))


def _chunks(text: Iterable[str]) -> Iterable[str]:
    return filter(None, [text] if isinstance(text, str) else text)


def _call_id() -> str:
    return f"call_{uuid4().hex[:16]}"
