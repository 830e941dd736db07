"""A call, less what is only cosmetic."""

import json
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..events import Call
from ..patterns import lazy
from ..tools import ToolBook, ToolRules
from ..verdicts import LoopedCall
from . import cues
from .noise import clip, digest

COMMANDS = ("command", "cmd")
_ORDERS = frozenset({*COMMANDS, "code", "prompt"})
_LABELS = ("justification", "explanation")
_LONGEST_LABEL = 300
_LONGEST_NAME = 1024
_PREVIEW = 200
_LEADING_COMMENTS = lazy(r"(?:\s*+#[^\n]*+\n)*+")
_TRAILING_COMMENT = lazy(r"\s#(\s?)[^'\"#]*+$")
_encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False, default=repr).encode


class Attempt(Struct):
    call: Call
    rules: ToolRules
    named: dict[str, Any]
    """Its arguments, if they have names."""
    command: str
    text: str
    """Its arguments as JSON."""
    key: str
    """Equal for identical calls."""
    denied: bool = False
    hold: float = 0
    """The seconds for which it was to be held back."""
    made_calls: bool = False
    had_denial: bool = False
    """One of the calls that it made was denied."""
    hands_on_task: bool = False

    @property
    def tool(self) -> str:
        return self.call.tool

    @property
    def topic(self) -> str:
        """Equal also for polls of one subject, while that runs."""
        return digest(self.tool, self.call.subject) if self.call.subject and self.call.alive is not False else self.key

    @property
    def creates(self) -> bool:
        return _creates(self.tool)

    @property
    def presses_a_key(self) -> bool:
        return self.call.effect is None and cues.KEY.is_in(self.tool)

    def looped(self, times: int) -> LoopedCall:
        return LoopedCall(self.key, _preview(self.call.tool), _preview(self.text), times)


def attempt_of(call: Call, tools: ToolBook) -> Attempt:
    if len(call.tool) > _LONGEST_NAME:
        call = replace(call, tool=call.tool[:_LONGEST_NAME])
    rules, arguments = tools.rules_of(call.tool), call.arguments
    named: dict[str, Any] = {}
    if isinstance(arguments, dict):
        arguments = named = _essential(call.tool, arguments, rules.ignore_arguments)
    try:
        text = _encode(arguments)
    except (RecursionError, TypeError, ValueError):
        text = call.id  # What cannot be compared is never called a repeat.
    command = next(filter(None, map(named.get, COMMANDS)), None)
    command = command if isinstance(command, str) else ""
    return Attempt(call, rules.for_command(command), named, command, clip(text), digest(call.tool, text))


def _preview(text: str) -> str:
    return text[:_PREVIEW].encode(errors="replace").decode()


def _creates(tool: str) -> bool:
    return cues.CREATE.is_in(tool) and not cues.LOOK.is_in(tool)


def _essential(tool: str, arguments: dict[str, Any], ignored: tuple[str, ...]) -> dict[str, Any]:
    kept = {name: value for name, value in arguments.items() if name not in ignored}
    describes_its_product = "description" in kept and _ORDERS.isdisjoint(kept) and _creates(tool)
    for name in _LABELS if describes_its_product else (*_LABELS, "description"):
        # Alone, or at length, it is what the call is about.
        if isinstance(label := kept.get(name), str) and len(label) <= _LONGEST_LABEL and len(kept) > 1:
            del kept[name]
    for name in COMMANDS:
        if isinstance(command := kept.get(name), str):
            kept[name] = _without_comments(command, tool)
    return kept


def _without_comments(command: str, tool: str) -> str:
    command = _LEADING_COMMENTS.sub("", command, count=1).strip()
    # Among several lines, a comment may belong to a file that is being written.
    comment = None if "\n" in command else _TRAILING_COMMENT.search(command)
    # Outside a shell, `#name` may be a selector or a channel.
    return command[: comment.start()].rstrip() if comment and (comment[1] or cues.SHELL.is_in(tool)) else command
