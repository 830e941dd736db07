"""A subagent hands its own task to another subagent."""

from ..attempt import Attempt
from ..events import AutoTurn, Report
from ..findings import Finding
from ..text import KEPT_END, quoted
from .base import Detector

_SHARED_WORDS = 0.9


class Recursion(Detector):
    name = "recursion"

    def start(self) -> None:
        self._delegating_tool: str | None = None
        self._task: set[str] = set()

    def on_message(self, message: AutoTurn | Report) -> None:
        if isinstance(message, Report) or self._task:
            return
        # The call that started this agent shows which tool delegates, whatever its name.
        prompt = f"\n{message.text[: 2 * KEPT_END]}\n"
        sources = [(tool, text) for tool, text in self.tree.latest_texts if f"\n{text}\n" in prompt]
        if sources:
            self._delegating_tool, task = max(sources, key=lambda source: len(source[1]))
            self._task = _words(task)

    def on_call(self, attempt: Attempt) -> Finding | None:
        if not isinstance(attempt.arguments, dict):
            return None
        text = max((value for value in attempt.arguments.values() if isinstance(value, str)), key=len, default="")
        if not 0 < len(text) <= KEPT_END:
            return None
        self.tree.latest_texts.append((attempt.tool, text))
        if attempt.tool != self._delegating_tool or attempt.rules.exempt:
            return None
        words = _words(text)
        if len(words & self._task) < _SHARED_WORDS * len(words | self._task):
            return None
        reason = f"A subagent used {quoted(attempt.tool)} to pass on the very task that it was given."
        return self.finding("deny", reason, "Do the task yourself, or hand over a smaller part of it.")


def _words(text: str) -> set[str]:
    return set(text.lower().split())
