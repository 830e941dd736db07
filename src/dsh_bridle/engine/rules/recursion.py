"""A subagent hands its own task to another subagent."""

from ..findings import Finding, LoopRule
from ..messages import Loop, quoted
from ..observe.attempt import Attempt
from .base import Detector


class Recursion(Detector):
    name = LoopRule.RECURSION

    def on_call(self, attempt: Attempt) -> Finding | None:
        if attempt.hands_on_task and not attempt.rules.exempt:
            return self.finding("deny", Loop.OWN_TASK, tool=quoted(attempt.tool))
        return None
