"""The parts of the host's log formats, v0 to v4, that replay needs. Other fields are passed over."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import Annotated, Any

from msgspec import Meta, Struct

from .decode import Count

NEWEST_VERSION = 4

Milliseconds = Annotated[float, Meta(ge=0, le=32e12)]  # Every platform's calendar reaches this far.
Block = dict[str, Any]

NO_CONTENT: tuple[Block, ...] = ({"type": "text", "text": ""},)
"""Stands for a `content` that is missing, and not just empty."""


class _Record(Struct, rename="camel"):
    pass


class Header(_Record):
    version: Count
    id: str
    created_at: Milliseconds | None = None
    cwd: str | None = None
    parent_session: str | None = None
    origin: str | None = None
    delegation_depth: Count | None = None
    is_seeded: bool = False
    seed_length: Count | None = None

    @property
    def is_subagent(self) -> bool:
        return self.origin == "subagent" or (self.version == 0 and bool(self.delegation_depth))  # Early v0: no origin.


class Envelope(_Record):
    type: str
    data: Any = None
    time: Milliseconds | None = None
    surface_op: Any = None
    ignorable: Any = False
    """A plugin marks its own events so, and the host passes over them too."""


class Message(_Record):
    """Any message. A tool's result has `call_id` in early v0, and `tool_call_id` after."""

    content: Sequence[Block] = NO_CONTENT
    source: dict[str, Any] = {}
    call_id: str | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None

    @property
    def text(self) -> str:
        return "\n".join([str(block.get("text")) for block in self.content if block.get("type") == "text"])

    @property
    def digest(self) -> str | None:
        """Stands for the blocks that are not text. An image's id is a digest of it already."""
        others = [block.get("attachment", block) for block in self.content if block.get("type") != "text"]
        if not others:
            return None
        ids = [other.get("attachmentId", other) if isinstance(other, dict) else other for other in others]
        return sha256(json.dumps(ids).encode()).hexdigest()


class TokenUsage(_Record):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class Payload(Message):
    """An event's data, which is a message itself in early formats and wraps one in later ones."""

    message: Message | None = None
    usage: TokenUsage | None = None
    error: dict[str, Any] | None = None
    meta: Any = None

    @property
    def hunks(self) -> int | None:
        diffs = self.meta.get("diffs") if isinstance(self.meta, dict) else None
        return len(diffs) if isinstance(diffs, list) else None


class ToolCall(_Record):
    call_id: str
    name: str
    arguments: Any = ""


class SubCall(Payload, kw_only=True):
    root_call_id: str | None = None
    parent_call_id: str | None = None
    sub_call_id: str
    name: str
    arguments: Any = None


class StreamRecord(_Record):
    type: str
    texts: list[str] = []
    args: list[str] = []
    chunk: Block = {}


class Route(_Record):
    provider: str | None = None
    model: str | None = None


class Attempt(_Record):
    stream: list[StreamRecord] = []
