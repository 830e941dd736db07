"""What agents of one tree say to each other. A call's text in another agent's input shows what the tool does."""

from collections import deque

from msgspec import Struct, field

from . import cues
from .attempt import Attempt
from .likeness import longest_text
from .noise import KEPT_END

_SHARED_WORDS = 0.9
_LONGEST_CHATTER = 1000
_REPLIES_TO_A_CALL = 2  # An agent may answer, and then report that it has ended.


class _Said(Struct):
    by: object
    tool: str
    text: str
    is_own_task: bool
    may_delegate: bool


class Team(Struct):
    said: deque[_Said] = field(default_factory=lambda: deque(maxlen=32))
    work: int = 0
    """Goes up when a call of any agent makes progress, or a subagent starts."""


class Member:
    def __init__(self, team: Team) -> None:
        self._team, self._name = team, object()
        self._assignment: _Said | None = None
        self._latest_tool = ""
        self._replies_due = 0
        self._work = team.work

    def take_task(self, prompt: str) -> None:
        if self._assignment is None:
            lines = f"\n{prompt[: 2 * KEPT_END]}\n"
            sources = (said for said in self._team.said if said.may_delegate and f"\n{said.text}\n" in lines)
            self._assignment = max(sources, key=lambda said: len(said.text), default=None)

    def add_call(self, attempt: Attempt) -> None:
        self._latest_tool, self._replies_due = attempt.tool, _REPLIES_TO_A_CALL
        text, task = longest_text(attempt), self._assignment
        if not 0 < len(text) <= KEPT_END:
            return
        near = False
        if task and attempt.tool == task.tool:
            given, passed = set(task.text.lower().split()), set(text.lower().split())
            near = len(given & passed) >= _SHARED_WORDS * len(given | passed)
            # A part of a task may come with all of its instructions, but a part of that part is suspect.
            attempt.hands_on_task = near and (task.is_own_task or given == passed)
        self._team.said.append(
            _Said(self._name, attempt.tool, text, near, not (attempt.command or attempt.call.effect))
        )

    def add_work(self) -> None:
        self._team.work += 1

    def hear(self, message: str) -> tuple[bool, bool]:
        """Whether it is a short reply with no work behind it, and whether it is the first reply to a message."""
        tool, due = self._latest_tool, self._replies_due
        self._replies_due -= 1
        idle, self._work = self._work == self._team.work, self._team.work
        if due <= 0 or not idle or len(message) > _LONGEST_CHATTER:
            return False, False
        others = (said.text for said in self._team.said if said.by is not self._name and said.tool == tool)
        return True, due == _REPLIES_TO_A_CALL and (cues.MESSAGE.is_in(tool) or any(text in message for text in others))
