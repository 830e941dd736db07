"""A call, reduced to the ways in which it can equal another."""

import json
import re
from dataclasses import dataclass
from typing import Any

from .events import Call
from .text import WORD, clip, without_numbers
from .tools import ToolRules

_LABELS = ("justification", "explanation")
_LONGEST_LABEL = 300
_COMMANDS = ("command", "cmd")
_ORDERS = frozenset({*_COMMANDS, "code", "prompt"})
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MAKES = frozenset({"create", "add", "new", "post", "submit", "save", "insert", "generate"})
_LOOKS = frozenset({"get", "list", "search", "read", "find"})
_SHELLS = frozenset({"bash", "sh", "shell", "pwsh", "powershell", "terminal", "exec"})
_PLANS = re.compile(r"todo|plan|checklist", re.IGNORECASE)
_LEADING_COMMENTS = re.compile(r"(?:\s*+#[^\n]*+\n)*+")
_TRAILING_COMMENT = re.compile(r"\s#(\s?)[^'\"#]*+$")
_PRINTS = re.compile(r"(?:echo|printf|write-output|write-host) [^<>|&;$`*(\n]*+", re.IGNORECASE)
_BOOKKEEPING = re.compile(r'"(?:timeout\w{0,10}|attempt|retry|nonce)": \d+')
_NUMBERED_THING = re.compile(r"(?:(?<=[a-z_/.#])(?<! -.)|(?<=[a-z]-)|id\W{1,4})(\d++)")
_OPEN_STATUSES = ("pending", "in_progress", "todo")
_encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False, default=repr).encode


@dataclass(slots=True)
class Attempt:
    call: Call
    rules: ToolRules
    arguments: Any
    """Without the cosmetic ones."""
    text: str
    key: int
    """Equal for identical calls."""
    denied: bool = False
    made_calls: bool = False
    had_denial: bool = False
    """One of the calls that it made was denied."""

    @property
    def tool(self) -> str:
        return self.call.tool

    def words(self) -> frozenset[str]:
        spaced = _BOOKKEEPING.sub("", self.text.lower()).replace("\\n", " ").replace("\\t", " ")
        return frozenset(WORD.findall(spaced))

    def only_prints(self) -> bool:
        commands = [self.arguments.get(name) for name in _COMMANDS] if isinstance(self.arguments, dict) else []
        return any(isinstance(command, str) and _PRINTS.fullmatch(command) for command in commands)

    def likeness(self) -> tuple[int, int]:
        """Two keys: equal for calls in the same words, and equal also where numbers differ that name nothing."""
        words = self.words()
        things = frozenset(_NUMBERED_THING.findall(self.text.lower()))
        return hash((self.tool, words)), hash((self.tool, things, frozenset(without_numbers(" ".join(words)).split())))

    def plan_statuses(self) -> str | None:
        """A to-do list moves on when its statuses do, whatever its wording."""
        if not (isinstance(self.arguments, dict) and _PLANS.search(self.tool)):
            return None
        lists = (value for value in self.arguments.values() if isinstance(value, list))
        items = [item for value in lists for item in value if isinstance(item, dict)]
        if not any(item.get("status") in _OPEN_STATUSES for item in items):
            return None
        return " ".join(sorted(f"{item.get('id')}:{item.get('status')}" for item in items))


def attempt_of(call: Call, rules: ToolRules) -> Attempt:
    arguments = _essential(call.tool, call.arguments, rules.ignore_arguments)
    try:
        text = _encode(arguments)
    except (RecursionError, TypeError, ValueError):
        text = call.id  # What cannot be compared is never called a repeat.
    return Attempt(call, rules, arguments, clip(text), hash((call.tool, text)))


def _essential(tool: str, arguments: Any, ignored: tuple[str, ...]) -> Any:
    if not isinstance(arguments, dict):
        return arguments
    kept = {name: value for name, value in arguments.items() if name not in ignored}
    parts = {part.lower() for part in _NAME_PART.findall(tool)}
    describes_its_product = parts & _MAKES and not parts & _LOOKS and _ORDERS.isdisjoint(kept)
    for name in _LABELS if describes_its_product else (*_LABELS, "description"):
        # Alone, or at length, it is what the call is about.
        if isinstance(label := kept.get(name), str) and len(label) <= _LONGEST_LABEL and len(kept) > 1:
            del kept[name]
    for name in _COMMANDS:
        if isinstance(command := kept.get(name), str):
            kept[name] = _without_comments(command, in_shell=bool(parts & _SHELLS))
    return kept


def _without_comments(command: str, *, in_shell: bool) -> str:
    command = _LEADING_COMMENTS.sub("", command, count=1).strip()
    # Among several lines, a comment may belong to a file that is being written.
    comment = None if "\n" in command else _TRAILING_COMMENT.search(command)
    # Outside a shell, `#name` may be a selector or a channel.
    return command[: comment.start()].rstrip() if comment and (in_shell or comment[1]) else command
