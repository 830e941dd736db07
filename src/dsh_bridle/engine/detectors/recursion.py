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
        self._is_second_hand = False

    def on_message(self, message: AutoTurn | Report) -> None:
        if isinstance(message, Report) or self._task:
            return
        # The call that started this agent shows which tool delegates, whatever its name.
        prompt = f"\n{message.text[: 2 * KEPT_END]}\n"
        sources = [source for source in self.tree.latest_texts if f"\n{source[1]}\n" in prompt]
        if sources:
            self._delegating_tool, task, self._is_second_hand = max(sources, key=lambda source: len(source[1]))
            self._task = _words(task)

    def on_call(self, attempt: Attempt) -> Finding | None:
        if not isinstance(attempt.arguments, dict):
            return None
        text = max((value for value in attempt.arguments.values() if isinstance(value, str)), key=len, default="")
        if not 0 < len(text) <= KEPT_END:
            return None
        words = _words(text) if attempt.tool == self._delegating_tool and not attempt.rules.exempt else None
        near = words is not None and len(words & self._task) >= _SHARED_WORDS * len(words | self._task)
        self.tree.latest_texts.append((attempt.tool, text, near))
        # A part of a task may come with all of its instructions, but a part of that part is suspect.
        if not (near and (self._is_second_hand or words == self._task)):
            return None
        reason = f"A subagent used {quoted(attempt.tool)} to pass on the very task that it was given."
        return self.finding("deny", reason, "Do the task yourself, or hand over a smaller part of it.")


def _words(text: str) -> set[str]:
    return set(text.lower().split())
